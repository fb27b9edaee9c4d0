/* The samplers that draw by class. */
#include "dataset/samplers/harness.h"

#include <math.h>

enum { ROWS = 12, CLASSES = 5 };
static const double labels[ROWS] = {5, -1, 5, 2, 5, 2, 5, 9, 5, 2, 7, 7};
static const int class_of_row[ROWS] = {2, 0, 2, 1, 2, 1, 2, 4, 2, 1, 3, 3};
static const int class_size[CLASSES] = {1, 3, 5, 2, 1};
static const sampler_input labelled = {.rows = ROWS, .values = labels};

static const struct {
    const char *name, *params, *expected;
} sequences[] = {
    {"class_balanced_sampler", "{}", "7 3 10 8 1 6 5 1 11 7 1 7"},
    {"class_balanced_sampler", "{'num_samples': 17}", "7 3 10 8 1 6 5 1 11 7 1 7 11 0 9 7 1"},
    {"pk_sampler", "{'num_val': 2}", "1 1 5 3 0 2 10 11 7 7"},
    {"pk_sampler", "{'num_val': 2, 'num_class': 3, 'shuffle': true}", "0 2 10 11 1 1 5 3 7 7 0 6"},
    {"pk_sampler", "{'num_val': 2, 'num_class': 3, 'shuffle': true, 'num_samples': 24}",
     "0 2 10 11 1 1 5 3 7 7 0 6 9 5 6 4 7 7 1 1 11 10 9 5"},
};

LOOP_TEST(gives_the_pinned_rows, HR_COUNTOF(sequences)) {
    sampler opened = sampler_open(sequences[_i].name, sequences[_i].params, labelled);
    ck_assert_str_eq(sampler_text(&opened, PINNED_EPOCH), sequences[_i].expected);
    ck_assert_str_eq(opened.kind->column(opened.context.params), "label");
}

TEST(classes_and_their_rows_stay_level_at_every_length) {
    sampler opened = sampler_open("class_balanced_sampler", "{'num_samples': 503}", labelled);
    int class_draws[CLASSES] = {0}, row_draws[ROWS] = {0};
    for (int i = 0; i < 503; i++) {
        uint64_t row = sampler_row(&opened, 0, i);
        int drawn = class_of_row[row];
        ck_assert_int_eq(row_draws[row], class_draws[drawn] / class_size[drawn]);
        ck_assert_int_eq(class_draws[drawn], i / CLASSES);
        row_draws[row]++;
        class_draws[drawn]++;
    }
}

TEST(a_short_epoch_favours_no_class_and_no_row) {
    enum { EPOCHS = 20000 };
    sampler opened = sampler_open("class_balanced_sampler", "{'num_samples': 1}", labelled);
    uint64_t tally[ROWS] = {0};
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++) tally[sampler_row(&opened, epoch, 0)]++;
    for (int row = 0; row < ROWS; row++)
        assert_frequency(tally[row], EPOCHS, 1.0 / CLASSES / class_size[class_of_row[row]]);
}

/* Returns the class. */
static int assert_one_class_without_needless_repeats(const uint64_t *rows, int count) {
    int visited = class_of_row[rows[0]];
    unsigned seen = 0;
    for (int i = 0; i < count; i++) {
        ck_assert_int_eq(class_of_row[rows[i]], visited);
        seen |= 1u << rows[i];
    }
    ck_assert_int_eq(__builtin_popcount(seen), HR_MIN(count, class_size[visited]));
    return visited;
}

LOOP_TEST(every_batch_holds_p_classes_of_k_rows, 2 * CLASSES) {
    enum { BATCHES = 40 };
    int p = _i / 2 + 1;
    for (int k = 1; k <= 6; k++) {
        const char *params = hr_arena_printf(
            test_arena(), "{'num_val': %d, 'num_class': %d, 'shuffle': %s, 'num_samples': %d}", k, p,
            _i % 2 ? "true" : "false", BATCHES * p * k);
        sampler opened =
            sampler_open("pk_sampler", params,
                         (sampler_input){.rows = ROWS, .values = labels, .batch_size = (uint64_t)p * k});
        const uint64_t *rows = sampler_epoch(&opened, 0);
        for (int batch = 0; batch < BATCHES; batch++) {
            unsigned classes = 0;
            for (int visit = batch * p; visit < (batch + 1) * p; visit++)
                classes |= 1u << assert_one_class_without_needless_repeats(rows + visit * k, k);
            ck_assert_int_eq(__builtin_popcount(classes), p);
        }
    }
}

TEST(three_rounds_of_two_reach_every_row_of_a_class_of_five) {
    const char *params = "{'num_val': 2, 'num_class': 2, 'shuffle': true, 'num_samples': 36}";
    sampler opened = sampler_open("pk_sampler", params, labelled);
    for (uint64_t epoch = 0; epoch < 50; epoch++) {
        const uint64_t *tally = sampler_tally(&opened, epoch);
        for (int row = 0; row < ROWS; row++) ck_assert_uint_gt(tally[row], 0);
    }
}

TEST(an_empty_input_gives_nothing) {
    ck_assert_uint_eq(sampler_open("class_balanced_sampler", "{}", (sampler_input){0}).count, 0);
    ck_assert_uint_eq(sampler_open("pk_sampler", "{'num_val': 2, 'num_class': 3}", (sampler_input){0}).count,
                      0);
}

static const struct {
    const char *name, *params;
    uint64_t rows;
    double second_label;
    const char *words;
} refusals[] = {
    {"class_balanced_sampler", "{}", 2, 0.5,
     "column \"label\": row 1: the label is 0.5, but must be a whole number"},
    {"class_balanced_sampler", "{'column': 'id'}", 2, NAN, "column \"id\": row 1: the label is nan"},
    {"class_balanced_sampler", "{}", 2, -0x1p53, "must lie between -2^53 and 2^53"},
    {"class_balanced_sampler", "{'num_samples': 1}", 0, 0, "the input is empty"},
    {"class_balanced_sampler", "{}", HR_ENDLESS, 0, "the input is endless"},
    {"pk_sampler", "{'num_val': 1, 'class_column': 'id'}", 2, INFINITY,
     "column \"id\": row 1: the label is inf"},
    {"pk_sampler", "{'num_val': 2, 'num_class': 3}", 2, 1,
     "\"num_class\" is 3, but the number of classes in \"label\" is 2"},
    {"pk_sampler", "{'num_val': 3, 'num_class': 2, 'num_samples': 7}", 2, 1,
     "\"num_samples\" is 7, but must be a multiple of \"num_class\" times \"num_val\", such as 12"},
    {"pk_sampler", "{'num_val': 4, 'num_class': 2}", 2, 1, "the batch size is 6, but must be a multiple"},
    {"pk_sampler", "{'num_val': 2, 'num_samples': 2}", 0, 0, "the input is empty"},
};

LOOP_TEST(refuses_what_it_cannot_do, HR_COUNTOF(refusals)) {
    const double values[] = {0, refusals[_i].second_label};
    sampler_input input = {.rows = refusals[_i].rows, .values = values, .batch_size = 6};
    const char *message = sampler_refusal(refusals[_i].name, refusals[_i].params, input);
    ASSERT_CONTAINS(message, refusals[_i].words);
}
