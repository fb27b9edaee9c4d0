#include "core/random.h"
#include "support/test.h"

#include <math.h>

TEST(the_generator_is_splitmix64) {
    hr_rng rng = {0}; /* the reference implementation's first outputs */
    ck_assert_uint_eq(hr_rng_next(&rng), 0xE220A8397B1DCDAFu);
    ck_assert_uint_eq(hr_rng_next(&rng), 0x6E789E6AA1B965F4u);
}

/* The values in the next two tests come from tests/support/draws.py. */
TEST(draws_are_pinned) {
    hr_rng rng = hr_rng_derive(1, 2, 3, 4);
    ck_assert_uint_eq(rng.state, 0xd55ccd4aeb3ccafbu);
    ck_assert_uint_eq(hr_rng_next(&rng), 0x68055585a968b899u);
    ck_assert_uint_eq(hr_rng_below(&rng, 1000), 972);
    ck_assert_double_eq(hr_rng_uniform(&rng, -1, 3), 0x1.6d17b552fb97cp-1);
    const uint64_t half_are_redrawn[] = {5006336096895800710u, 6765788149304637092u, 6482316396893119018u,
                                         8527728725265822113u};
    for (size_t i = 0; i < HR_COUNTOF(half_are_redrawn); i++)
        ck_assert_uint_eq(hr_rng_below(&rng, ((uint64_t)1 << 63) + 1), half_are_redrawn[i]);
}

TEST(permutations_are_pinned) {
    static const struct {
        uint64_t count, position, want;
    } cases[] = {{1, 0, 0},
                 {5, 3, 0},
                 {64, 63, 46},
                 {65, 64, 14},
                 {1000, 0, 716},
                 {1281167, 1000000, 406410},
                 {1099511627777, 1099511627776, 724831113554},
                 {9223372036854775807, 12345, 4966651513300475295}};
    for (size_t i = 0; i < HR_COUNTOF(cases); i++)
        ck_assert_uint_eq(hr_permute(42, cases[i].count, cases[i].position), cases[i].want);
}

static uint64_t key_of(uint64_t epoch) {
    return hr_rng_derive(0, epoch, HR_STREAM_SHUFFLE, 0).state;
}

TEST(a_permutation_gives_each_number_once) {
    for (uint64_t count = 1; count < 70000; count = count < 260 ? count + 1 : count * 2 - 1) {
        bool *seen = hr_arena_array(test_arena(), count, sizeof *seen);
        for (uint64_t position = 0; position < count; position++) {
            uint64_t value = hr_permute(key_of(count), count, position);
            if (value >= count || seen[value]) ck_abort_msg("%zu of %zu is %zu", position, count, value);
            seen[value] = true;
        }
    }
}

/* Pearson's statistic, against about five standard deviations. */
static void assert_uniform(const int *counts, int cells, int draws) {
    double expected = (double)draws / cells, statistic = 0;
    for (int i = 0; i < cells; i++) statistic += pow(counts[i] - expected, 2) / expected;
    ck_assert_double_lt(statistic, cells + 5 * sqrt(2.0 * cells));
}

LOOP_TEST(every_order_of_a_tiny_set_is_as_likely, 4) {
    enum { DRAWS = 12000 };
    int count = _i + 2, orders = 1, counts[120] = {0};
    for (int i = 2; i <= count; i++) orders *= i;
    for (int draw = 0; draw < DRAWS; draw++) {
        uint64_t order[5];
        int lehmer_code = 0;
        for (int i = 0; i < count; i++) order[i] = hr_permute(key_of(draw), count, i);
        for (int i = 0; i < count; i++) {
            lehmer_code *= count - i;
            for (int later = i + 1; later < count; later++) lehmer_code += order[later] < order[i];
        }
        counts[lehmer_code]++;
    }
    assert_uniform(counts, orders, DRAWS);
}

/* Sources are sorted by class, so neighbours that stayed close would fill batches with one class. */
LOOP_TEST(neighbours_land_at_any_distance, 4) {
    enum { DRAWS = 60000 };
    int count = (int[]){17, 64, 65, 1000}[_i], counts[1000] = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        uint64_t key = key_of(draw), position = draw % (count - 1);
        counts[(count + hr_permute(key, count, position + 1) - hr_permute(key, count, position)) % count]++;
    }
    assert_uniform(counts + 1, count - 1, DRAWS);
}

/* A run takes the processor's fastest kernel, and a single position the scalar one. */
TEST(runs_of_every_length_and_width_equal_their_single_positions) {
    for (int bits = 6; bits < 64; bits++) {
        uint64_t count = ((uint64_t)1 << bits) + 3, run[HR_LONGEST_PERMUTED_RUN];
        for (size_t length = 1; length <= HR_LONGEST_PERMUTED_RUN; length++) {
            hr_permute_run(key_of(count), count, count - length, length, run);
            for (size_t i = 0; i < length; i++)
                if (run[i] != hr_permute(key_of(count), count, count - length + i))
                    ck_abort_msg("place %zu of %zu differs, at %d bits", i, length, bits);
        }
    }
}

TEST(a_run_of_a_permutation_equals_its_single_positions) {
    for (uint64_t count = 1; count < 3000; count += 1 + count / 3) {
        for (uint64_t first = 0; first < count; first += 29) {
            uint64_t run[HR_LONGEST_PERMUTED_RUN];
            size_t length = HR_MIN(HR_LONGEST_PERMUTED_RUN, count - first);
            hr_permute_run(key_of(count), count, first, length, run);
            for (size_t i = 0; i < length; i++)
                if (run[i] != hr_permute(key_of(count), count, first + i))
                    ck_abort_msg("position %" PRIu64 " of %" PRIu64 " differs", first + i, count);
        }
    }
}
