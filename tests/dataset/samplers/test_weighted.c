#include "dataset/samplers/harness.h"

#include <math.h>
#include <pthread.h>

static const char name[] = "weighted_random_sampler";
static const double weights[] = {1, 0, 2.5, 0.25, 6, 3, 1, 0, 2.5, 0.25, 6, 3};
static const sampler_input six_rows = {.rows = 6, .values = weights},
                           twelve_rows = {.rows = 12, .values = weights};

TEST(gives_the_pinned_rows) {
    sampler listed = sampler_open(name, "{'weights': [1, 0, 2.5, 0.25, 6, 3], 'num_samples': 16}",
                                  (sampler_input){.rows = 6});
    ck_assert_str_eq(sampler_text(&listed, PINNED_EPOCH), "0 4 4 4 4 5 4 5 4 0 4 5 5 4 4 2");
    ck_assert_ptr_null(listed.kind->column(listed.context.params));

    sampler distinct = sampler_open(name, "{'column': 'w', 'replacement': false}", twelve_rows);
    ck_assert_str_eq(sampler_text(&distinct, PINNED_EPOCH), "4 0 11 10 5 8 2 6 3 9");
    ck_assert_str_eq(distinct.kind->column(distinct.context.params), "w");
}

TEST(draws_in_proportion_to_the_weights) {
    sampler opened = sampler_open(name, "{'column': 'w', 'num_samples': 200000}", six_rows);
    const uint64_t *tally = sampler_tally(&opened, 0);
    for (int row = 0; row < 6; row++) assert_frequency(tally[row], 200000, weights[row] / 12.75);
}

TEST(without_replacement_each_draw_is_by_the_weights_that_are_left) {
    enum { EPOCHS = 50000 };
    sampler opened = sampler_open(name, "{'column': 'w', 'replacement': false, 'num_samples': 2}", six_rows);
    uint64_t pairs[6][6] = {0};
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++)
        pairs[sampler_row(&opened, epoch, 0)][sampler_row(&opened, epoch, 1)]++;
    for (int first = 0; first < 6; first++)
        for (int second = 0; second < 6; second++) {
            double chance = weights[first] / 12.75 * weights[second] / (12.75 - weights[first]);
            assert_frequency(pairs[first][second], EPOCHS, first == second ? 0 : chance);
        }
}

TEST(weights_may_span_the_range_of_a_double) {
    const sampler_input input = {.rows = 4, .values = (const double[]){1.7e308, 5e-324, 0, 1.7e308}};
    sampler repeating = sampler_open(name, "{'column': 'w', 'num_samples': 10000}", input);
    const uint64_t *tally = sampler_tally(&repeating, 0);
    assert_frequency(tally[0], 10000, 0.5);
    ck_assert_uint_eq(tally[0] + tally[3], 10000);

    sampler distinct = sampler_open(name, "{'column': 'w', 'replacement': false}", input);
    ck_assert_uint_eq(distinct.count, 3);
    ck_assert_uint_eq(sampler_row(&distinct, 0, 2), 1);
}

TEST(an_empty_input_gives_nothing) {
    ck_assert_uint_eq(sampler_open(name, "{'weights': []}", (sampler_input){0}).count, 0);
    ck_assert_uint_eq(sampler_open(name, "{'column': 'w', 'replacement': false}", (sampler_input){0}).count,
                      0);
}

enum { RACED_EPOCHS = 80, RACERS = 4 }; /* more epochs than are kept */

typedef struct {
    const sampler *shared;
    uint64_t *const *expected;
    uint64_t stride, wrong;
} racer;

static void *race(void *argument) {
    racer *self = argument;
    for (uint64_t step = 0; step < 40000; step++) {
        uint64_t epoch = step / 3 * self->stride % RACED_EPOCHS, index = step % self->shared->count;
        self->wrong += sampler_row(self->shared, epoch << 40, index) != self->expected[epoch][index];
    }
    return NULL;
}

TEST(threads_that_push_out_each_others_epochs_get_the_same_rows) {
    const char *params = "{'column': 'w', 'replacement': false}";
    sampler alone = sampler_open(name, params, twelve_rows), shared = sampler_open(name, params, twelve_rows);
    uint64_t *expected[RACED_EPOCHS];
    for (uint64_t epoch = 0; epoch < RACED_EPOCHS; epoch++)
        expected[epoch] = sampler_epoch(&alone, epoch << 40);
    pthread_t threads[RACERS];
    racer racers[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (racer){.shared = &shared, .expected = expected, .stride = 2 * i + 1};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, race, &racers[i]), 0);
    }
    for (int i = 0; i < RACERS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < RACERS; i++) ck_assert_uint_eq(racers[i].wrong, 0);
}

static const struct {
    const char *params;
    uint64_t rows;
    double values[2];
    const char *words;
} refusals[] = {
    {"{}", 2, {0}, "give either \"weights\" or \"column\""},
    {"{'weights': [1, 1], 'column': 'w'}", 2, {1, 1}, "give either"},
    {"{'weights': [1]}", 2, {0}, "the number of weights is 1, but the number of rows is 2"},
    {"{'weights': [1, 1, 1]}", 2, {0}, "the number of weights is 3"},
    {"{'weights': [1, -0.5]}", 2, {0}, "row 1: the weight is -0.5, but must be finite and not negative"},
    {"{'weights': [0, 0]}", 2, {0}, "every weight is zero"},
    {"{'column': 'w'}", 2, {1, NAN}, "column \"w\": row 1: the weight is nan"},
    {"{'column': 'w'}", 2, {INFINITY, 1}, "column \"w\": row 0: the weight is inf"},
    {"{'weights': [0, 1], 'replacement': false, 'num_samples': 2}",
     2,
     {0},
     "above zero to draw without replacement is 1"},
    {"{'weights': [], 'num_samples': 2}", 0, {0}, "the input is empty"},
    {"{'weights': [1]}", HR_ENDLESS, {0}, "the input is endless"},
};

LOOP_TEST(refuses_bad_weights, HR_COUNTOF(refusals)) {
    sampler_input input = {.rows = refusals[_i].rows, .values = refusals[_i].values};
    const char *message = sampler_refusal(name, refusals[_i].params, input);
    ASSERT_CONTAINS(message, refusals[_i].words);
}
