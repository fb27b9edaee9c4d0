/* The samplers that treat every row alike. */
#include "dataset/samplers/harness.h"

static const sampler_input ten_rows = {.rows = 10};

static const struct {
    const char *name, *params;
    uint64_t rows;
    const char *expected;
} sequences[] = {
    {"sequential_sampler", "{}", 3, "0 1 2"},
    {"sequential_sampler", "{'start_index': 7}", 10, "7 8 9"},
    {"sequential_sampler", "{'start_index': 7, 'num_samples': 2}", HR_ENDLESS, "7 8"},
    {"sequential_sampler", "{}", 0, ""},
    {"random_sampler", "{}", 10, "3 9 1 7 0 4 2 8 6 5"},
    {"random_sampler", "{'num_samples': 6}", 1000, "410 677 304 667 207 469"},
    {"random_sampler", "{'replacement': true}", 10, "0 7 7 7 9 9 0 1 8 4"},
    {"random_sampler", "{'replacement': true}", 0, ""},
    {"subset_sampler", "{'indices': [9, 0, 0, 4]}", 10, "9 0 0 4"},
    {"subset_sampler", "{'indices': [9, 0, 0, 4], 'num_samples': 2}", HR_ENDLESS, "9 0"},
    {"subset_sampler", "{'indices': []}", 0, ""},
    {"subset_random_sampler", "{'indices': [40, 3, 3, 17, 0, 49]}", 50, "3 40 17 3 0 49"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 1, 'shuffle': false}", 10, "1 5 9"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 3, 'shuffle': false}", 10, "3 7 1"},
    {"distributed_sampler", "{'num_shards': 8, 'shard_id': 7, 'shuffle': false}", 3, "1"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 3}", 22, "14 19 9 12 21 7"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 3, 'num_samples': 2}", 22, "14 19"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 3}", 0, ""},
};

LOOP_TEST(gives_the_pinned_rows, HR_COUNTOF(sequences)) {
    sampler opened =
        sampler_open(sequences[_i].name, sequences[_i].params, (sampler_input){.rows = sequences[_i].rows});
    ck_assert_str_eq(sampler_text(&opened, PINNED_EPOCH), sequences[_i].expected);
}

static const struct {
    const char *name, *params;
    uint64_t rows;
    const char *words;
} refusals[] = {
    {"sequential_sampler", "{'start_index': 11}", 10, "\"start_index\" is 11, but the number of rows is 10"},
    {"sequential_sampler", "{'start_index': 7, 'num_samples': 4}", 10, "from \"start_index\" on is 3"},
    {"random_sampler", "{'num_samples': 11}", 10,
     "is 11, but the number of rows to draw without replacement is 10"},
    {"random_sampler", "{'num_samples': 0}", 10, "\"num_samples\" must be a whole number from 1"},
    {"random_sampler", "{'num_samples': 1, 'replacement': true}", 0, "is 1, but the input is empty"},
    {"random_sampler", "{'num_samples': 1, 'replacement': true}", HR_ENDLESS, "the input is endless"},
    {"subset_sampler", "{'indices': [0, 10]}", 10,
     "indices[1] is 10, but must be below the number of rows, 10"},
    {"subset_random_sampler", "{'indices': [-2]}", HR_ENDLESS, "indices[0] is -2, but rows count from 0"},
    {"subset_random_sampler", "{'indices': [1], 'num_samples': 2}", 10, "the number of indices is 1"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 4}", 10, "must be below \"num_shards\", 4"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 0, 'num_samples': 4}", 10, "rows in a shard is 3"},
    {"distributed_sampler", "{'num_shards': 4, 'shard_id': 0}", HR_ENDLESS, "the input is endless"},
};

LOOP_TEST(refuses_what_it_cannot_do, HR_COUNTOF(refusals)) {
    const char *message =
        sampler_refusal(refusals[_i].name, refusals[_i].params, (sampler_input){.rows = refusals[_i].rows});
    ASSERT_CONTAINS(message, refusals[_i].words);
}

TEST(a_sequence_from_an_endless_input_is_endless) {
    sampler opened =
        sampler_open("sequential_sampler", "{'start_index': 5}", (sampler_input){.rows = HR_ENDLESS});
    ck_assert_uint_eq(opened.count, HR_ENDLESS);
}

TEST(without_replacement_every_row_comes_once) {
    for (uint64_t rows = 1; rows <= 70; rows++) {
        sampler opened = sampler_open("random_sampler", "{}", (sampler_input){.rows = rows});
        const uint64_t *tally = sampler_tally(&opened, rows);
        for (uint64_t row = 0; row < rows; row++) ck_assert_uint_eq(tally[row], 1);
    }
}

TEST(every_order_of_three_rows_is_equally_likely) {
    enum { EPOCHS = 6000 };
    sampler opened = sampler_open("random_sampler", "{}", (sampler_input){.rows = 3});
    uint64_t starts[3][3] = {0};
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++)
        starts[sampler_row(&opened, epoch, 0)][sampler_row(&opened, epoch, 1)]++;
    for (int first = 0; first < 3; first++)
        for (int second = 0; second < 3; second++)
            assert_frequency(starts[first][second], EPOCHS, first == second ? 0 : 1.0 / 6);
}

TEST(with_replacement_an_epoch_can_be_longer_than_the_input) {
    sampler opened = sampler_open("random_sampler", "{'replacement': true, 'num_samples': 50000}", ten_rows);
    const uint64_t *tally = sampler_tally(&opened, 0);
    for (int row = 0; row < 10; row++) assert_frequency(tally[row], 50000, 0.1);
}

TEST(shuffled_shards_cover_the_rows_and_repeat_the_first) {
    uint64_t *shards[4];
    for (int id = 0; id < 4; id++) {
        const char *params = hr_arena_printf(test_arena(), "{'num_shards': 4, 'shard_id': %d}", id);
        sampler opened = sampler_open("distributed_sampler", params, ten_rows);
        ck_assert_uint_eq(opened.count, 3);
        shards[id] = sampler_epoch(&opened, 5);
    }
    unsigned seen = 0;
    for (int dealt = 0; dealt < 10; dealt++) seen |= 1u << shards[dealt % 4][dealt / 4];
    ck_assert_uint_eq(seen, 0x3FF);
    ck_assert_uint_eq(shards[2][2], shards[0][0]);
    ck_assert_uint_eq(shards[3][2], shards[1][0]);
}
