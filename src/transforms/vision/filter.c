#include "transforms/vision/filter.h"

typedef struct {
    int first, end; /* in the picture */
} support;

/* The loops below run the same number of times for every output, adding weights of zero where its support is
 * shorter: building a filter is otherwise dominated by mispredicted loop ends. */

HR_ALWAYS_INLINE int64_t weight_within(const hr_axis *axis, int index, int position, support pixels) {
    int64_t weight = hr_axis_weight(axis, index, position);
    return weight & -(int64_t)((position >= pixels.first) & (position < pixels.end));
}

/* For a plane with a sample for every pixel. Returns the sum. */
static int64_t weigh_pixels(int64_t *by_sample, int first_sample, int taps, const hr_axis *axis, int index,
                            support pixels) {
    int64_t sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        by_sample[tap] = weight_within(axis, index, first_sample + tap, pixels);
        sum += by_sample[tap];
    }
    return sum;
}

/* Adds the weight of each pixel to the samples that it is made from. Returns the sum. */
static int64_t spread_weights(int64_t *by_sample, int first_sample, int longest_support, const hr_axis *axis,
                              int index, support pixels, const hr_sampling *sampling) {
    int64_t sum = 0;
    for (int i = 0; i < longest_support; i++) {
        int64_t weight = weight_within(axis, index, pixels.first + i, pixels);
        int position = HR_MIN(pixels.first + i, pixels.end - 1);
        sum += 4 * weight;
        if (sampling->smooth) {
            by_sample[position / 2 - first_sample] += 3 * weight;
            by_sample[hr_sampling_neighbour(sampling, position) - first_sample] += weight;
        } else {
            by_sample[position / sampling->factor - first_sample] += 4 * weight;
        }
    }
    return sum;
}

/* Rounds the running total rather than each weight, so that they sum to exactly one and a flat area stays
 * flat. Leaves `by_sample` zeroed for the next output. */
static void quantise(int16_t *weights, int64_t *by_sample, int taps, int64_t sum) {
    double unit = (double)(1 << HR_WEIGHT_BITS) / (double)sum;
    int64_t running = 0;
    int given = 0;
    for (int tap = 0; tap < taps; tap++) {
        running += by_sample[tap];
        by_sample[tap] = 0;
        int rounded =
            (int)((double)running * unit + 0.5); /* NOLINT(bugprone-incorrect-roundings): never negative */
        weights[tap] = (int16_t)(rounded - given);
        given = rounded;
    }
}

hr_status hr_filter_build(hr_filter *out, const hr_axis *given_axis, const hr_sampling *given_sampling,
                          hr_filter_kind kind, hr_arena *arena, hr_error *err) {
    const hr_axis axis = *given_axis; /* copies, which no store below can be thought to change */
    const hr_sampling sampling = *given_sampling;
    int count = axis.window_length;
    size_t padded = HR_ROUND_UP((size_t)count, HR_FILTER_GROUP);
    support *supports = hr_arena_alloc(arena, count * sizeof *supports);
    int32_t *first = hr_arena_array(arena, padded, sizeof *first);
    if (!supports || !first) return hr_fail_memory(err);

    int taps = 2, longest_support = 0;
    for (int index = 0; index < count; index++) {
        int output = kind == HR_FILTER_MIRRORED ? count - 1 - index : index;
        support *pixels = &supports[index];
        hr_axis_support(&axis, index, &pixels->first, &pixels->end);
        hr_sampling used = sampling;
        hr_sampling_cover(&used, pixels->first, pixels->end);
        int start = used.first - sampling.first;
        first[output] = kind == HR_FILTER_VERTICAL ? start : start & ~1;
        taps = HR_MAX(taps, start + used.count - first[output]);
        longest_support = HR_MAX(longest_support, pixels->end - pixels->first);
    }
    taps = HR_ROUND_UP(taps, 2);

    int16_t *weights = hr_arena_array(arena, padded * taps, sizeof *weights);
    int64_t *by_sample = hr_arena_array(arena, (size_t)taps, sizeof *by_sample);
    if (!weights || !by_sample) return hr_fail_memory(err);
    int last_start = HR_ROUND_UP(sampling.count, 2) - taps;
    for (int index = 0; index < count; index++) {
        int output = kind == HR_FILTER_MIRRORED ? count - 1 - index : index;
        first[output] = HR_MIN(first[output], last_start);
        int first_sample = sampling.first + first[output];
        int64_t sum = sampling.factor == 1
                          ? weigh_pixels(by_sample, first_sample, taps, &axis, index, supports[index])
                          : spread_weights(by_sample, first_sample, longest_support, &axis, index,
                                           supports[index], &sampling);
        quantise(weights + (size_t)output * taps, by_sample, taps, sum);
    }
    *out = (hr_filter){count, taps, first, weights};
    return HR_OK;
}
