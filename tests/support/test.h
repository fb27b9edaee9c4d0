/* What every C test includes: Check, registration, and a few helpers. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/tensor.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

void test_register(const TTest *test, int loops, const char *needed_data);

#define DEFINE_TEST(name, loops, needed_data)                                                                \
    static void name(int _i);                                                                                \
    __attribute__((constructor)) static void register_##name(void) {                                         \
        static const TTest test = {#name, name, __FILE__, __LINE__};                                         \
        test_register(&test, loops, needed_data);                                                            \
    }                                                                                                        \
    static void name(int _i __attribute__((unused)))

/* A test registers itself, so none can be forgotten. Each runs in a process of its own. */
#define TEST(name) DEFINE_TEST(name, 1, NULL)

/* Runs with _i from 0 to count - 1. */
#define LOOP_TEST(name, count) DEFINE_TEST(name, (int)(count), NULL)

/* Needs `folder` of the outside test data, and is reported as skipped without it. */
#define DATA_TEST(name, folder) DEFINE_TEST(name, 1, folder)

/* Both expect an hr_error named `err` in scope. */
#define ASSERT_OK(call)                                                                                      \
    do {                                                                                                     \
        hr_status asserted_status = (call);                                                                  \
        ck_assert_msg(asserted_status == HR_OK, "status %d: %s", asserted_status, err.message);              \
    } while (0)

#define ASSERT_FAILS(call, status, words)                                                                    \
    do {                                                                                                     \
        hr_status asserted_status = (call);                                                                  \
        ck_assert_msg(asserted_status == (status), "status %d, expected %d: %s", asserted_status, status,    \
                      asserted_status == HR_OK ? "" : err.message);                                          \
        ASSERT_CONTAINS(err.message, words);                                                                 \
    } while (0)

#define ASSERT_CONTAINS(text, words) ck_assert_msg(strstr(text, words), "\"%s\" lacks \"%s\"", text, words)

/* Freed when the test ends. */
hr_arena *test_arena(void);

/* A path in a folder that is the test's own and is removed afterwards. */
const char *test_path(const char *name);

/* A path in the outside test data: HEADRACE_TEST_DATA, or ../shared/data beside the project. */
const char *test_data_path(const char *name);

/* Creates the folders above `path` too. */
void test_write_file(const char *path, const void *data, size_t size);
hr_span test_read_file(const char *path);

/* Exactly `size` bytes, so that AddressSanitizer sees an over-read. */
uint8_t *test_random_bytes(size_t size, uint64_t seed);

/* Collects notices, a line each, for test_notices(). */
const hr_observer *test_observer(void);
const char *test_notices(void);

/* The instruction sets that this processor has beyond scalar code, as flags for a kernel table. */
int test_cpu_count(void);
unsigned test_cpu_flags(int index);

#endif
