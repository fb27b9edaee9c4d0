/* As much of Check as the kernel tests use, for targets that it is not built for. A failure ends the program.
 */
#ifndef TESTS_EMULATED_STAND_INS_CHECK_H
#define TESTS_EMULATED_STAND_INS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    void (*fn)(int);
    const char *file;
    int line;
} TTest;

#define ck_abort_msg(...)                                                                                    \
    do {                                                                                                     \
        fprintf(stderr, "%s:%d: ", __FILE__, __LINE__);                                                      \
        fprintf(stderr, __VA_ARGS__);                                                                        \
        fputc('\n', stderr);                                                                                 \
        exit(EXIT_FAILURE);                                                                                  \
    } while (0)

#define ck_assert_msg(condition, ...)                                                                        \
    do {                                                                                                     \
        if (!(condition)) ck_abort_msg(__VA_ARGS__);                                                         \
    } while (0)

#define ck_assert(condition) ck_assert_msg(condition, "%s is false", #condition)
#define ck_assert_int_eq(a, b) ck_assert((a) == (b))
#define ck_assert_uint_eq(a, b) ck_assert((a) == (b))
#define ck_assert_mem_eq(a, b, size) ck_assert(memcmp(a, b, size) == 0)
#define ck_assert_ptr_nonnull(pointer) ck_assert((pointer) != NULL)

#endif
