/* Each table of fast colour kernels against the scalar one, on inputs exactly as long as they may read. */
#include "twins.h"

enum { LONGEST = 130 };

LOOP_TEST(look_up_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        const uint8_t *in = test_random_bytes(count, count), *table = test_random_bytes(HR_LEVELS, count + 1);
        new_outputs(&pair, count);
        for (int i = 0; i < 2; i++) pair.dsp[i].colour.look_up(pair.out[i], in, count, table);
        assert_alike(&pair, "look_up", count);
    }
}

LOOP_TEST(blend_matches_scalar, test_cpu_count()) {
    static const hr_blend blends[] = {{0, 0}, {0.1f, 0}, {0.73f, 0.5f}, {1.9f, 0}, {HR_MOST_BLEND_FACTOR, 0}};
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        const uint8_t *from = test_random_bytes(count, 1), *to = test_random_bytes(count, 2);
        for (size_t which = 0; which < HR_COUNTOF(blends); which++) {
            new_outputs(&pair, count);
            for (int i = 0; i < 2; i++) pair.dsp[i].colour.blend(pair.out[i], from, to, count, blends[which]);
            assert_alike(&pair, "blend", count);
        }
    }
}

LOOP_TEST(sum_and_extremes_match_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        const uint8_t *in = test_random_bytes(count, count);
        hr_level_range start = count % 2 ? (hr_level_range){255, 0} : (hr_level_range){3, 250};
        new_outputs(&pair, sizeof(uint64_t) + sizeof start);
        for (int i = 0; i < 2; i++) {
            uint64_t total = pair.dsp[i].colour.sum(in, count);
            hr_level_range range = pair.dsp[i].colour.extremes(in, count, start);
            memcpy(pair.out[i], &total, sizeof total);
            memcpy(pair.out[i] + sizeof total, &range, sizeof range);
        }
        assert_alike(&pair, "sum or extremes", count);
    }
}

/* Masking makes channels that tie, and greys, common. */
static uint8_t *random_plane(size_t count, uint64_t seed) {
    uint8_t *plane = test_random_bytes(count, 3 * count + seed);
    for (size_t i = 0; i < count; i += 3) plane[i] = plane[i] & 1 ? 255 : plane[i] & 2;
    return plane;
}

LOOP_TEST(grey_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        uint8_t *rgb[] = {random_plane(count, 0), random_plane(count, 1), random_plane(count, 2)};
        new_outputs(&pair, count);
        for (int i = 0; i < 2; i++) pair.dsp[i].colour.grey(pair.out[i], rgb, count);
        assert_alike(&pair, "grey", count);
    }
}

LOOP_TEST(turn_hue_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        size_t step = count + GUARD;
        unsigned turn = (unsigned)((6 << HR_HUE_BITS) * count / LONGEST);
        new_outputs(&pair, 3 * step);
        for (int i = 0; i < 2; i++) {
            uint8_t *rgb[] = {pair.out[i], pair.out[i] + step, pair.out[i] + 2 * step};
            for (int channel = 0; channel < 3; channel++)
                memcpy(rgb[channel], random_plane(count, (uint64_t)channel), count);
            pair.dsp[i].colour.turn_hue(rgb, count, turn);
        }
        assert_alike(&pair, "turn_hue", count);
    }
}

LOOP_TEST(smooth_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        size_t step = count % 2 ? 3 : 1, stride = count + 2 * step;
        uint8_t *rows = test_random_bytes(3 * stride, count);
        for (size_t i = 0; count % 3 == 0 && i < 3 * stride; i++) rows[i] |= 0xFC; /* the largest totals */
        new_outputs(&pair, count);
        for (int i = 0; i < 2; i++)
            pair.dsp[i].colour.smooth(pair.out[i], rows + stride + step, count, step, stride);
        assert_alike(&pair, "smooth", count);
    }
}

LOOP_TEST(blurring_matches_scalar, test_cpu_count()) {
    static const float weights[] = {0.4f, 0.23f, 0.07f};
    twins pair = twins_of(_i);
    for (size_t count = 1; count <= LONGEST; count++) {
        new_outputs(&pair, count * (sizeof(float) + 1));
        for (int i = 0; i < 2; i++) {
            const hr_colour_kernels *kernels = &pair.dsp[i].colour;
            float *lines[5], *blurred = (float *)pair.out[i];
            for (size_t line = 0; line < 5; line++) {
                lines[line] = hr_arena_array(test_arena(), count, sizeof(float));
                kernels->to_floats(lines[line], test_random_bytes(count, line), count);
            }
            hr_symmetric_filter filter = {(const float *const *)lines + 2, weights, (int)(count % 3)};
            kernels->convolve(blurred, &filter, 0, count);
            kernels->to_bytes((uint8_t *)(blurred + count), blurred, count);
        }
        assert_alike(&pair, "to_floats, convolve or to_bytes", count);
    }
}
