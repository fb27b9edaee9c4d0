/* Each table of fast kernels against the scalar one. Inputs are exactly as long as the kernels may read, so
 * that AddressSanitizer sees more. */
#include "twins.h"

#include "core/random.h"

enum { LONGEST = 200 };

LOOP_TEST(split3_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        const uint8_t *pixels = test_random_bytes(3 * count, count);
        size_t step = count + GUARD;
        new_outputs(&pair, 3 * step);
        for (int i = 0; i < 2; i++)
            pair.dsp[i].pixel.split3((uint8_t *[]){pair.out[i], pair.out[i] + step, pair.out[i] + 2 * step},
                                     pixels, count);
        assert_alike(&pair, "split3", count);
    }
}

LOOP_TEST(merge3_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 0; count <= LONGEST; count++) {
        const uint8_t *planes[] = {test_random_bytes(count, 1), test_random_bytes(count, 2),
                                   test_random_bytes(count, 3)};
        new_outputs(&pair, 3 * count);
        for (int i = 0; i < 2; i++) pair.dsp[i].pixel.merge3(pair.out[i], planes, count);
        assert_alike(&pair, "merge3", count);
    }
}

/* Over the whole range that resampling gives, with both ends of it often. */
static const int16_t *random_resampled(size_t count, hr_rng *rng) {
    int16_t *values = hr_arena_array(test_arena(), count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        int value = (int)hr_rng_below(rng, 20000) - 2000;
        values[i] = (int16_t)HR_CLAMP(value, 0, 255 << HR_FRACTION_BITS);
    }
    return values;
}

LOOP_TEST(narrowing_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    hr_rng rng = {1};
    for (size_t count = HR_FILTER_GROUP; count <= 2048; count += HR_FILTER_GROUP) {
        const int16_t *ycc[] = {random_resampled(count, &rng), random_resampled(count, &rng),
                                random_resampled(count, &rng)};
        new_outputs(&pair, count);
        for (int i = 0; i < 2; i++) pair.dsp[i].pixel.narrow(pair.out[i], ycc[0], count);
        assert_alike(&pair, "narrow", count);

        size_t step = count + GUARD;
        new_outputs(&pair, 3 * step);
        for (int i = 0; i < 2; i++)
            pair.dsp[i].pixel.narrow_ycc(
                (uint8_t *[]){pair.out[i], pair.out[i] + step, pair.out[i] + 2 * step}, ycc, count);
        assert_alike(&pair, "narrow_ycc", count);
    }
}

/* Magnitudes that reach float16's subnormals and its infinity. */
static hr_affine random_affine(hr_rng *rng) {
    const float magnitudes[] = {1, 1, 1e-7f, 1e4f};
    float magnitude = magnitudes[hr_rng_below(rng, HR_COUNTOF(magnitudes))];
    hr_affine affine = {.dtype = (hr_dtype[]){HR_F32, HR_F16, HR_BF16}[hr_rng_below(rng, 3)]};
    affine.scale = magnitude * (float)hr_rng_uniform(rng, -2, 2);
    affine.shift = magnitude * (float)hr_rng_uniform(rng, -2, 2);
    affine.bypass_cache = hr_rng_below(rng, 2);
    for (int i = 0; i < HR_AFFINE_PERIOD; i++) {
        affine.mean[i] = magnitude * (float)hr_rng_uniform(rng, 0, 128);
        affine.std[i] = (float)hr_rng_uniform(rng, 0.2, 60);
    }
    return affine;
}

LOOP_TEST(affine_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    hr_rng rng = {2};
    for (size_t trial = 0; trial < (size_t)20 * LONGEST; trial++) {
        hr_affine affine = random_affine(&rng);
        size_t count = trial % LONGEST, element = affine.dtype == HR_F32 ? 4 : 2,
               offset = hr_rng_below(&rng, 32) * element;
        const uint8_t *in = test_random_bytes(count, trial);
        new_outputs(&pair, offset + count * element);
        for (int i = 0; i < 2; i++) {
            pair.dsp[i].pixel.affine(pair.out[i] + offset, in, count, &affine);
            pair.dsp[i].pixel.fence();
        }
        assert_alike(&pair, "affine", trial);
    }
}

/* Starts that rise, or fall as in a mirrored filter, across `length` inputs; weights that sum to one. */
static hr_filter random_filter(int count, int length, bool horizontal, hr_rng *rng) {
    int room = HR_ROUND_UP(length, 2), taps = 2 + 2 * (int)hr_rng_below(rng, HR_MIN(room / 2, 12));
    size_t padded = HR_ROUND_UP((size_t)count, HR_FILTER_GROUP);
    int32_t *first = hr_arena_array(test_arena(), padded, sizeof *first);
    int16_t *weights = hr_arena_array(test_arena(), padded * taps, sizeof *weights);
    bool mirrored = horizontal && hr_rng_below(rng, 2);
    for (int i = 0; i < count; i++) {
        first[i] = (room - taps) * (mirrored ? count - i : i + 1) / count & ~(int)horizontal;
        int left = 1 << HR_WEIGHT_BITS, start = (int)hr_rng_below(rng, taps);
        for (int tap = 0; tap < taps; tap++) {
            int weight = tap == taps - 1 ? left : (int)hr_rng_below(rng, left + 1);
            weights[i * taps + (start + tap) % taps] = (int16_t)weight;
            left -= weight;
        }
    }
    return (hr_filter){count, taps, first, weights};
}

LOOP_TEST(resample_matches_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    hr_rng rng = {3};
    for (size_t trial = 0; trial < (size_t)3 * LONGEST; trial++) {
        int width = 1 + (int)(trial % LONGEST), height = 1 + (int)hr_rng_below(&rng, 40);
        hr_filter horizontal = random_filter(1 + (int)hr_rng_below(&rng, 100), width, true, &rng);
        hr_filter vertical = random_filter(1 + (int)hr_rng_below(&rng, 40), height, false, &rng);
        hr_strip strip = {
            .source = test_random_bytes((size_t)width * (height + 1) + HR_PLANE_SLACK, trial),
            .source_stride = (size_t)width,
            .source_width = width,
            .horizontal = &horizontal,
            .vertical = &vertical,
            .first_row = (int)hr_rng_below(&rng, vertical.count) / HR_STRIP_ROWS * HR_STRIP_ROWS,
            .out_stride = HR_ROUND_UP((size_t)horizontal.count, HR_FILTER_GROUP),
            .scratch = (int16_t *)test_random_bytes(hr_strip_scratch_bytes(width), trial),
        };
        strip.rows = HR_MIN(HR_STRIP_ROWS, vertical.count - strip.first_row);
        size_t row_bytes = strip.out_stride * sizeof(int16_t);
        new_outputs(&pair, HR_STRIP_ROWS * row_bytes);
        for (int i = 0; i < 2; i++) {
            strip.out = (int16_t *)pair.out[i];
            pair.dsp[i].pixel.resample(&strip);
            /* The rows past the last may hold anything. */
            memset(pair.out[i] + strip.rows * row_bytes, 0, (HR_STRIP_ROWS - strip.rows) * row_bytes);
        }
        assert_alike(&pair, "resample", trial);
    }
}
