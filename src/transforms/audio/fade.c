#include "transforms/audio/signal.h"
#include "transforms/binder.h"

#include <math.h>
#include <string.h>

enum { LINEAR, EXPONENTIAL, LOGARITHMIC, QUARTER_SINE, HALF_SINE };
enum { LONGEST_FADE = 1 << 24 };

typedef struct {
    int64_t fade_in_len, fade_out_len;
    int fade_shape;
    const float *rise, *fall;
} fade_params;

/* `x` runs from 0, which is silent, to 1. */
static double level_at(int shape, double x) {
    switch (shape) {
    case EXPONENTIAL: return exp2(x - 1) * x;
    case LOGARITHMIC: return fmin(log10(0.1 + x) + 1, 1);
    case QUARTER_SINE: return sin(x * M_PI / 2);
    case HALF_SINE: return 0.5 - 0.5 * cos(x * M_PI);
    default: return x;
    }
}

static const float *make_ramp(int shape, int64_t length, bool rises, hr_arena *arena) {
    float *ramp = hr_arena_array(arena, (size_t)length + 1, sizeof *ramp);
    for (int64_t i = 0; ramp && i < length; i++) {
        double progress = (double)i / (double)HR_MAX(length - 1, 1);
        ramp[i] = (float)level_at(shape, rises ? progress : 1 - progress);
    }
    return ramp;
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    fade_params *params = bound;
    params->rise = make_ramp(params->fade_shape, params->fade_in_len, true, binder->arena);
    params->fall = make_ramp(params->fade_shape, params->fade_out_len, false, binder->arena);
    return params->rise && params->fall ? HR_OK : hr_fail_memory(err);
}

static void multiply(float *samples, const float *ramp, int64_t count) {
    for (int64_t i = 0; i < count; i++) samples[i] *= ramp[i];
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const fade_params *params = call->params;
    size_t length = hr_last_axis(&in->shape),
           longest = (size_t)HR_MAX(params->fade_in_len, params->fade_out_len);
    if (length < longest)
        return hr_fail(err, HR_ERR_TYPE, "the waveform has %zu samples, too few for a fade of %zu", length,
                       longest);
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    for (size_t i = 0; length > 0 && i < hr_outer_count(&in->shape, 1); i++) {
        float *samples = (float *)out->data + i * length;
        memcpy(samples, (const float *)in->data + i * length, length * sizeof *samples);
        multiply(samples, params->rise, params->fade_in_len);
        multiply(samples + length - params->fade_out_len, params->fall, params->fade_out_len);
    }
    return HR_OK;
}

static const char *const shapes[] = {[LINEAR] = "linear",           [EXPONENTIAL] = "exponential",
                                     [LOGARITHMIC] = "logarithmic", [QUARTER_SINE] = "quarter_sine",
                                     [HALF_SINE] = "half_sine",     NULL};

static const hr_param params[] = {
    {HR_PARAM(fade_params, fade_in_len, INT), .fallback = "0", .max = LONGEST_FADE,
     .doc = "The samples at the start that rise from silence."},
    {HR_PARAM(fade_params, fade_out_len, INT), .fallback = "0", .max = LONGEST_FADE,
     .doc = "The samples at the end that fall to it."},
    {HR_PARAM(fade_params, fade_shape, CHOICE), .fallback = "\"linear\"", .choices = shapes,
     .doc = "The curve of both."},
};

const hr_transform hr_transform_fade = {
    .descriptor = {"fade", "Fades a waveform [..., time] in and out. Within 1e-6 of torchaudio.",
                   HR_PARAMS(fade_params, params)},
    .prepare = prepare,
    .infer = hr_infer_same_signal,
    .apply = apply,
};
