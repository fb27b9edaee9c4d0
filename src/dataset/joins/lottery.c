#include "dataset/joins/lottery.h"

#include "core/random.h"

#include <math.h>

enum { SHARE_BITS = 40 };

typedef __uint128_t wide;

bool hr_lottery_init(hr_lottery *lottery, const hr_join_context *context, const bool *ended, double *sums) {
    uint64_t phase = 0;
    sums[0] = 0;
    for (size_t i = 0; i < context->input_count; i++) {
        sums[i + 1] = sums[i] + (ended[i] ? 0 : context->params->weights.values[i]);
        phase += ended[i];
    }
    *lottery = (hr_lottery){sums, context->input_count,
                            hr_rng_derive(context->seed, 0, HR_STREAM_MIX + context->ordinal, phase).state};
    return sums[context->input_count] > 0;
}

typedef struct {
    bool goes_left;
    uint64_t left_before;
} division;

static uint64_t stratum_start(uint64_t stratum, uint64_t share) {
    return (uint64_t)HR_CEIL_DIV((wide)stratum << SHARE_BITS, share);
}

static division divide(const hr_lottery *lottery, size_t first, size_t middle, size_t end, uint64_t slot) {
    double left = lottery->sums[middle] - lottery->sums[first],
           right = lottery->sums[end] - lottery->sums[middle];
    if (left == 0 || right == 0) return (division){left > 0, left > 0 ? slot : 0};
    uint64_t share = HR_MAX((uint64_t)ceil(ldexp(HR_MIN(left, right) / (left + right), SHARE_BITS)), 1);
    uint64_t stratum = (uint64_t)((wide)slot * share >> SHARE_BITS), start = stratum_start(stratum, share);
    hr_rng rng = hr_rng_derive(lottery->key, 0, middle, stratum);
    uint64_t lighter_slot = start + hr_rng_below(&rng, stratum_start(stratum + 1, share) - start);
    uint64_t lighter_before = stratum + (lighter_slot < slot);
    if (left <= right) return (division){slot == lighter_slot, lighter_before};
    return (division){slot != lighter_slot, slot - lighter_before};
}

hr_pick hr_lottery_draw(const hr_lottery *lottery, uint64_t slot) {
    size_t first = 0, end = lottery->count;
    while (end - first > 1) {
        size_t middle = (first + end) / 2;
        division found = divide(lottery, first, middle, end, slot);
        slot = found.goes_left ? found.left_before : slot - found.left_before;
        *(found.goes_left ? &end : &first) = middle;
    }
    return (hr_pick){first, slot};
}

static void tally(const hr_lottery *lottery, size_t first, size_t end, uint64_t slots, uint64_t *counts) {
    if (end - first == 1) {
        counts[first] = slots;
        return;
    }
    size_t middle = (first + end) / 2;
    uint64_t left = divide(lottery, first, middle, end, slots).left_before;
    tally(lottery, first, middle, left, counts);
    tally(lottery, middle, end, slots - left, counts);
}

void hr_lottery_tally(const hr_lottery *lottery, uint64_t slots, uint64_t *counts) {
    tally(lottery, 0, lottery->count, slots, counts);
}
