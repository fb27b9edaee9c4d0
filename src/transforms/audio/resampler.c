#include "transforms/audio/resampler.h"

#include <math.h>
#include <string.h>

enum { MOST_WEIGHTS = 1 << 24 };

static int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The sinc is zero at each whole `t` but 0. */
static double windowed_sinc(const hr_resampler *resampler, double t) {
    double out = t / (double)resampler->lowpass_filter_width; /* the window ends at 1 */
    if (fabs(out) >= 1) return 0;
    double window = resampler->resample_method == HR_SINC_HANN
                        ? 0.5 + 0.5 * cos(M_PI * out)
                        : hr_bessel_i0(resampler->beta * sqrt(1 - out * out)) / hr_bessel_i0(resampler->beta);
    return t == 0 ? window : window * sin(M_PI * t) / (M_PI * t);
}

hr_status hr_resampler_prepare(hr_resampler *resampler, hr_arena *arena, hr_error *err) {
    int64_t divisor = common_divisor(resampler->orig_freq, resampler->new_freq);
    size_t up = (size_t)(resampler->new_freq / divisor), down = (size_t)(resampler->orig_freq / divisor);
    assert(up > 0 && down > 0);
    double cutoff = resampler->rolloff * (double)HR_MIN(up, down) / (double)down;
    double reach = (double)resampler->lowpass_filter_width / cutoff; /* in input samples */
    size_t taps = HR_ROUND_UP((size_t)ceil(2 * reach), HR_FRAME_LANES);
    if (taps > MOST_WEIGHTS / up)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "the filter from %" PRId64 " to %" PRId64 " Hz would have more than %d weights",
                       resampler->orig_freq, resampler->new_freq, MOST_WEIGHTS);
    uint32_t *starts = hr_arena_array(arena, up, sizeof *starts);
    float *weights = hr_arena_array(arena, up * taps, sizeof *weights);
    if (!starts || !weights) return hr_fail_memory(err);
    resampler->margin = (size_t)ceil(reach);
    for (size_t phase = 0; phase < up; phase++) {
        double centre = (double)resampler->margin + (double)(phase * down) / (double)up;
        starts[phase] = (uint32_t)(centre - reach) + 1;
        for (size_t i = 0; i < taps; i++) {
            double distance = (double)(starts[phase] + i) - centre;
            weights[phase * taps + i] = (float)(cutoff * windowed_sinc(resampler, distance * cutoff));
        }
    }
    resampler->filter = (hr_polyphase_filter){up, down, taps, starts, weights};
    return HR_OK;
}

int64_t hr_resampled_length(const hr_resampler *resampler, int64_t length) {
    return HR_CEIL_DIV(length * resampler->new_freq, resampler->orig_freq);
}

hr_status hr_resample(const hr_call *call, const hr_resampler *resampler, const hr_tensor *in, hr_tensor *out,
                      hr_error *err) {
    *out = *in;
    if (resampler->orig_freq == resampler->new_freq) return HR_OK;
    hr_shape shape = in->shape;
    size_t length = hr_last_axis(&shape), count = (size_t)hr_resampled_length(resampler, (int64_t)length);
    shape.dims[shape.rank - 1] = (int64_t)count;
    HR_TRY(hr_call_output(call, HR_F32, &shape, out, err));
    size_t before = resampler->margin, after = resampler->filter.taps + 1;
    float *padded = hr_arena_alloc(&call->work->scratch, (before + length + after) * sizeof *padded);
    if (!padded) return hr_fail_memory(err);
    memset(padded, 0, before * sizeof *padded);
    memset(padded + before + length, 0, after * sizeof *padded);
    for (size_t i = 0; count > 0 && i < hr_outer_count(&shape, 1); i++) {
        memcpy(padded + before, (const float *)in->data + i * length, length * sizeof *padded);
        call->work->dsp.audio.resample(&resampler->filter, padded, (float *)out->data + i * count, count);
    }
    return HR_OK;
}
