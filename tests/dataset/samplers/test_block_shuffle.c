#include "dataset/samplers/harness.h"

static sampler open_blocks(uint64_t rows, int block_size, int lanes, int window, uint64_t batch_size) {
    const char *params = hr_arena_printf(test_arena(), "{'block_size': %d, 'lanes': %d, 'window': %d}",
                                         block_size, lanes, window);
    return sampler_open("block_shuffle", params, (sampler_input){.rows = rows, .batch_size = batch_size});
}

TEST(gives_the_pinned_rows) {
    sampler batched = open_blocks(23, 3, 2, 2, 4), unbatched = open_blocks(23, 3, 2, 2, 0);
    ck_assert_str_eq(sampler_text(&batched, PINNED_EPOCH),
                     "14 1 22 21 2 0 11 5 12 13 6 3 18 20 4 7 10 19 8 17 9 16 15");
    ck_assert_str_eq(sampler_text(&unbatched, PINNED_EPOCH),
                     "14 21 1 6 2 8 0 22 12 7 13 15 18 4 11 16 10 17 19 3 9 5 20");

    sampler by_default =
        sampler_open("block_shuffle", "{}", (sampler_input){.rows = 10000, .batch_size = 12});
    by_default.count = 12;
    ck_assert_str_eq(sampler_text(&by_default, PINNED_EPOCH),
                     "2890 2970 2956 7780 2114 3077 4735 7042 4734 5670 2717 6058");
}

static const struct {
    int block_size, lanes, window, batch_size;
} shapes[] = {
    {1, 1, 1, 0}, {1, 4, 3, 8},  {5, 1, 1, 7},   {5, 3, 2, 0},    {7, 4, 1, 4},
    {4, 8, 2, 0}, {8, 4, 3, 24}, {16, 6, 2, 12}, {200, 8, 8, 64}, {3, 2, 100, 10},
};

static sampler open_shape(int shape, uint64_t rows) {
    return open_blocks(rows, shapes[shape].block_size, shapes[shape].lanes, shapes[shape].window,
                       shapes[shape].batch_size);
}

LOOP_TEST(every_row_comes_once_at_every_size, HR_COUNTOF(shapes)) {
    for (uint64_t rows = 0; rows <= 260; rows++) {
        sampler opened = open_shape(_i, rows);
        ck_assert_uint_eq(opened.count, rows);
        const uint64_t *tally = sampler_tally(&opened, rows);
        for (uint64_t row = 0; row < rows; row++)
            if (tally[row] != 1)
                ck_abort_msg("row %" PRIu64 " of %" PRIu64 " came %" PRIu64 " times", row, rows, tally[row]);
    }
}

static uint64_t rank_of(const sampler *opened, uint64_t position, uint64_t world) {
    uint64_t size = opened->context.batch_size;
    if (size == 0) return position % world;
    uint64_t slot = position % size, rows = HR_MIN(size, opened->count - (position - slot)), rank = 0;
    while (slot >= (rank + 1) * rows / world) rank++;
    return rank;
}

/* The reads of a block beyond its first, if each rank reads every block that it needs a row of. */
static int extra_reads(const sampler *opened, uint64_t block_size, uint64_t world) {
    uint64_t blocks = HR_CEIL_DIV(opened->count, block_size);
    unsigned *readers = hr_arena_array(test_arena(), blocks, sizeof *readers);
    for (uint64_t i = 0; i < opened->count; i++)
        readers[sampler_row(opened, 0, i) / block_size] |= 1u << rank_of(opened, i, world);
    int extra = 0;
    for (uint64_t block = 0; block < blocks; block++) extra += __builtin_popcount(readers[block]) - 1;
    return extra;
}

LOOP_TEST(ranks_read_whole_blocks_but_for_the_cuts_between_them, HR_COUNTOF(shapes)) {
    int lanes = shapes[_i].lanes;
    for (uint64_t rows = 1; rows < 3000; rows += 97) {
        sampler opened = open_shape(_i, rows);
        for (int world = 2; world <= lanes; world++) {
            if (lanes % world != 0) continue;
            int cuts = shapes[_i].batch_size ? world - 1 : lanes - 1;
            ck_assert_int_le(extra_reads(&opened, shapes[_i].block_size, world), cuts);
        }
    }
}

TEST(a_lane_mixes_one_window_at_a_time) {
    enum { BLOCK = 8, LANES = 2, WINDOW = 4, BATCH = LANES * BLOCK * WINDOW, ROWS = 8 * BATCH };
    sampler opened = open_blocks(ROWS, BLOCK, LANES, WINDOW, BATCH);
    const uint64_t *rows = sampler_epoch(&opened, 0);
    for (int start = 0; start < ROWS; start += BLOCK * WINDOW) {
        uint64_t blocks = 0;
        int changes = 0;
        for (int i = start; i < start + BLOCK * WINDOW; i++) {
            blocks |= (uint64_t)1 << rows[i] / BLOCK;
            changes += i > start && rows[i] / BLOCK != rows[i - 1] / BLOCK;
        }
        ck_assert_int_eq(__builtin_popcountll(blocks), WINDOW);
        ck_assert_int_gt(changes, 14); /* 24 on average; 3 without mixing */
    }
}

TEST(any_block_can_come_first_even_the_short_one) {
    enum { EPOCHS = 10000 };
    sampler opened = open_blocks(18, 4, 1, 1, 0);
    uint64_t first_blocks[5] = {0};
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++) first_blocks[sampler_row(&opened, epoch, 0) / 4]++;
    for (int block = 0; block < 5; block++) assert_frequency(first_blocks[block], EPOCHS, 0.2);
}

TEST(the_largest_input_needs_no_table) {
    sampler opened = open_blocks(INT64_MAX, INT32_MAX, 1 << 16, 1 << 24, 1 << 30);
    ck_assert_uint_ne(sampler_row(&opened, 0, INT64_MAX - 1), sampler_row(&opened, 0, INT64_MAX - 2));
}

TEST(refuses_what_it_cannot_deal) {
    const char *message =
        sampler_refusal("block_shuffle", "{'lanes': 8}", (sampler_input){.rows = 100, .batch_size = 50});
    ck_assert_str_eq(message, "\"lanes\" is 8, but must divide the batch size, 50; 5 does");
    message = sampler_refusal("block_shuffle", "{}", (sampler_input){.rows = HR_ENDLESS});
    ASSERT_CONTAINS(message, "the input is endless");
}
