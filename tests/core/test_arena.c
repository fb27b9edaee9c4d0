#include "support/test.h"

TEST(pieces_are_aligned_and_do_not_overlap) {
    enum { PIECES = 200 };
    uint8_t *pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++) {
        pieces[i] = hr_arena_alloc(test_arena(), i * i);
        ck_assert_uint_eq((uintptr_t)pieces[i] % (i * i < 64 ? 16 : 64), 0);
        memset(pieces[i], (int)i, i * i);
    }
    for (size_t i = 1; i < PIECES; i++) ck_assert(pieces[i][0] == i && pieces[i][i * i - 1] == i);
}

TEST(steady_work_stays_in_one_block) {
    hr_arena *arena = test_arena();
    const hr_arena_block *kept = NULL;
    for (int round = 0; round < 4; round++) {
        for (size_t size = 1; size < 100000; size *= 3) ck_assert_ptr_nonnull(hr_arena_alloc(arena, size));
        if (round > 0) ck_assert_ptr_eq(arena->blocks, kept);
        hr_arena_reset(arena);
        kept = arena->blocks;
    }
}

TEST(arrays_are_zeroed_in_reused_memory) {
    memset(hr_arena_alloc(test_arena(), 64), 0xFF, 64);
    hr_arena_reset(test_arena());
    ck_assert_mem_eq(hr_arena_array(test_arena(), 8, 8), (uint8_t[64]){0}, 64);
}

TEST(sizes_that_would_wrap_are_refused) {
    ck_assert_ptr_null(hr_arena_alloc(test_arena(), SIZE_MAX - 8));
    ck_assert_ptr_null(hr_arena_array(test_arena(), ((size_t)1 << 62) + 1, 4));
    ck_assert_str_eq(hr_arena_printf(test_arena(), "%s %d", "still", 7), "still 7");
}
