#include "core/path.h"
#include "core/spool.h"
#include "support/test.h"

#include <signal.h>
#include <sys/resource.h>

enum { MIB = 1 << 20 };

/* Empty parts, and parts that straddle or exceed what is read at a time. */
static const size_t sizes[][HR_SPOOL_PARTS] = {{0, 0},      {5, 0},       {0, 900000},
                                               {300000, 7}, {1, 3 * MIB}, {0, 0}};

static hr_span part_of(size_t item, int part) {
    size_t size = sizes[item][part];
    return (hr_span){test_random_bytes(size, 2 * item + (size_t)part), size};
}

static hr_status check_item(void *context, const hr_span item[HR_SPOOL_PARTS], hr_error *err) {
    (void)err;
    size_t *visited = context;
    for (int part = 0; part < HR_SPOOL_PARTS; part++) {
        hr_span expected = part_of(*visited, part);
        ck_assert_uint_eq(item[part].size, expected.size);
        ck_assert(expected.size == 0 || memcmp(item[part].data, expected.data, expected.size) == 0);
    }
    ++*visited;
    return HR_OK;
}

static size_t count_files(void) {
    hr_error err;
    hr_folder folder;
    ASSERT_OK(hr_list_folder(test_path("."), test_arena(), &folder, &err));
    return folder.count;
}

static const size_t memory_limits[] = {0, 40, MIB, 8 * MIB};

LOOP_TEST(items_come_back_in_order, HR_COUNTOF(memory_limits)) {
    hr_error err;
    hr_spool spool = {.path = test_path("x"), .memory_limit = memory_limits[_i]};
    for (size_t i = 0; i < HR_COUNTOF(sizes); i++) {
        ASSERT_OK(hr_spool_add(&spool, (hr_span[]){part_of(i, 0), part_of(i, 1)}, &err));
        ck_assert_uint_le(spool.memory.size, memory_limits[_i]);
    }
    ck_assert_uint_eq(count_files(), memory_limits[_i] < 8 * MIB);
    size_t visited = 0;
    ASSERT_OK(hr_spool_drain(&spool, check_item, &visited, &err));
    ck_assert_uint_eq(visited, HR_COUNTOF(sizes));
    ck_assert_uint_eq(count_files(), 0);
}

TEST(half_an_item_is_never_visited) {
    hr_error err;
    hr_spool spool = {.path = test_path("x"), .memory_limit = 40};
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}), 0);
    ASSERT_FAILS(hr_spool_add(&spool, (hr_span[]){part_of(4, 0), part_of(4, 1)}, &err), HR_ERR_IO,
                 "x: cannot write: File too large");
    size_t visited = 0;
    ASSERT_FAILS(hr_spool_drain(&spool, check_item, &visited, &err), HR_ERR_INVALID,
                 "x: an earlier write has failed");
    ck_assert_uint_eq(count_files(), 0);
}
