#include "twins.h"

#include "core/random.h"

#include <float.h>
#include <math.h>

enum { LANES = HR_FRAME_LANES };

static float *random_floats(size_t count, uint64_t seed) {
    float *values = (float *)test_random_bytes(count * sizeof *values, seed);
    hr_rng rng = {seed};
    for (size_t i = 0; i < count; i++) values[i] = (float)hr_rng_uniform(&rng, -1, 1);
    return values;
}

static void gather_frames(const hr_audio_kernels *kernels, size_t length, const float *samples,
                          const float *window, void *out) {
    const float *frames[LANES];
    for (size_t lane = 0; lane < LANES; lane++) frames[lane] = samples + lane;
    kernels->gather(out, frames, window, length);
}

TEST(the_spectrum_of_every_short_length_is_the_fourier_sum) {
    hr_audio_kernels kernels;
    hr_audio_kernels_init(&kernels, 0);
    for (size_t length = 1; length <= 100; length++) {
        hr_fft_plan plan;
        ck_assert(hr_fft_plan_init(&plan, length, test_arena()));
        const float *samples = random_floats(length + LANES - 1, 1), *window = random_floats(length, 2);
        float *frames = random_floats(2 * plan.points * LANES, 3);
        float *bins = random_floats((2 * plan.points + 2) * LANES, 4);
        gather_frames(&kernels, length, samples, window, frames);
        kernels.complex_spectrum(&plan, (hr_frame_lanes *)frames, (hr_frame_lanes *)bins);
        size_t lane = length % LANES;
        for (size_t k = 0; k <= length / 2; k++) {
            double re = bins[2 * k * LANES + lane], im = bins[(2 * k + 1) * LANES + lane];
            for (size_t i = 0; i < length; i++) {
                double angle = 2 * M_PI * (double)(i * k) / (double)length;
                re -= samples[lane + i] * window[i] * cos(angle);
                im += samples[lane + i] * window[i] * sin(angle);
            }
            if (!(hypot(re, im) < 1e-5)) ck_abort_msg("bin %zu of length %zu is wrong", k, length);
        }
    }
}

LOOP_TEST(spectra_match_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t length = 1; length <= 130; length++) {
        hr_fft_plan plan;
        ck_assert(hr_fft_plan_init(&plan, length, test_arena()));
        const float *samples = random_floats(length + LANES - 1, 1), *window = random_floats(length, 2);
        for (int as_power = 0; as_power < 2; as_power++) {
            new_outputs(&pair, (4 * plan.points + 2) * sizeof(hr_frame_lanes));
            for (int i = 0; i < 2; i++) {
                const hr_audio_kernels *kernels = &pair.dsp[i].audio;
                hr_frame_lanes *frames = (hr_frame_lanes *)pair.out[i], *bins = frames + 2 * plan.points;
                gather_frames(kernels, length, samples, window, frames);
                (as_power ? kernels->power_spectrum : kernels->complex_spectrum)(&plan, frames, bins);
                size_t used = hr_fft_bins(&plan) * (as_power ? 1 : 2); /* the rest is the kernel's own */
                memset(bins + used, 0, (2 * plan.points + 2 - used) * sizeof *bins);
            }
            assert_alike(&pair, "spectrum", length);
        }
    }
}

LOOP_TEST(filters_match_scalar, test_cpu_count()) {
    enum { BANDS = 12, STRIDE = LANES + 3, TAPS = 3 * LANES, OUTPUTS = 50 };
    twins pair = twins_of(_i);
    const float *in = random_floats(300, 1);
    hr_band bands[BANDS];
    for (size_t i = 0; i < BANDS; i++) bands[i] = (hr_band){i % 5, i, random_floats(i + 1, i)};
    new_outputs(&pair, sizeof(float) * BANDS * STRIDE);
    for (int i = 0; i < 2; i++)
        pair.dsp[i].audio.filter(&(hr_filter_bank){bands, BANDS}, in, STRIDE, (float *)pair.out[i], STRIDE);
    assert_alike(&pair, "filter", 0);

    hr_polyphase_filter filter = {3, 5, TAPS, (uint32_t[]){0, 2, 3}, random_floats((size_t)3 * TAPS, 2)};
    new_outputs(&pair, sizeof(float) * OUTPUTS);
    for (int i = 0; i < 2; i++) pair.dsp[i].audio.resample(&filter, in, (float *)pair.out[i], OUTPUTS);
    assert_alike(&pair, "resample", 0);
}

LOOP_TEST(logs_match_scalar, test_cpu_count()) {
    twins pair = twins_of(_i);
    for (size_t count = 1; count <= 70; count++) {
        const float *in = random_floats(count, count);
        new_outputs(&pair, count * sizeof *in);
        for (int i = 0; i < 2; i++) {
            pair.dsp[i].audio.log((hr_log_curve){0.5f, 1e-10f, 4.3f, -2}, in, (float *)pair.out[i], count);
            pair.dsp[i].audio.limit_range((float *)pair.out[i], count, 9);
        }
        assert_alike(&pair, "log", count);
    }
}

TEST(logs_are_exact_to_a_float_and_keep_what_is_not_finite) {
    const hr_log_curve natural = {.least = FLT_MIN, .scale = 1};
    hr_audio_kernels kernels;
    hr_audio_kernels_init(&kernels, 0);
    for (int step = -8000; step <= 8000; step++) {
        float x = (float)exp(step * 0.0107), got;
        kernels.log(natural, &x, &got, 1);
        double want = log((double)x);
        if (!(fabs(got - want) <= 3 * FLT_EPSILON * fabs(want))) ck_abort_msg("ln %g is not %g", x, got);
    }
    float odd[] = {NAN, INFINITY, -INFINITY, 0};
    kernels.log(natural, odd, odd, HR_COUNTOF(odd));
    ck_assert(isnan(odd[0]) && odd[1] == INFINITY && odd[2] == odd[3] && fabs(odd[3] + 126 * M_LN2) < 1e-4);
}
