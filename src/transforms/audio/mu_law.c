/* Companding: quiet sounds get finer steps. */
#include "transforms/audio/signal.h"
#include "transforms/binder.h"

#include <float.h>
#include <math.h>

typedef struct {
    int64_t quantization_channels;
    const float *levels; /* by code, for decoding */
} mu_law_params;

static hr_status infer_encoding(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    HR_TRY(hr_require_waveform(column, err));
    column->dtype = HR_I64;
    return HR_OK;
}

static hr_status encode(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    float mu = (float)(((const mu_law_params *)call->params)->quantization_channels - 1);
    size_t count = hr_shape_count(&in->shape);
    const float *samples = in->data;
    float *sizes = hr_arena_alloc(&call->work->scratch, (count + 1) * sizeof *sizes);
    if (!sizes) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) sizes[i] = mu * (fabsf(samples[i]) > 1 ? 1 : fabsf(samples[i]));
    hr_log_curve curve = {.add = 1, .least = FLT_MIN, .scale = (float)(1 / log1p((double)mu))};
    call->work->dsp.audio.log(curve, sizes, sizes, count);
    HR_TRY(hr_call_output(call, HR_I64, &in->shape, out, err));
    int64_t *codes = out->data;
    for (size_t i = 0; i < count; i++) {
        if (isnan(samples[i])) return hr_fail(err, HR_ERR_TYPE, "sample %zu is not a number", i);
        codes[i] = (int64_t)((copysignf(sizes[i], samples[i]) + 1) / 2 * mu + 0.5f);
    }
    return HR_OK;
}

static hr_status prepare_decoding(void *bound, hr_binder *binder, hr_error *err) {
    mu_law_params *params = bound;
    float *levels = hr_arena_array(binder->arena, (size_t)params->quantization_channels, sizeof *levels);
    if (!levels) return hr_fail_memory(err);
    double mu = (double)params->quantization_channels - 1;
    for (int64_t code = 0; code < params->quantization_channels; code++) {
        double x = (double)code / mu * 2 - 1;
        levels[code] = (float)copysign(expm1(fabs(x) * log1p(mu)) / mu, x);
    }
    params->levels = levels;
    return HR_OK;
}

static hr_status infer_decoding(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    if (!hr_dtype_is_integer(column->dtype)) return hr_refuse_input(column, "whole numbers", err);
    column->dtype = HR_F32;
    return HR_OK;
}

static hr_status decode(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const mu_law_params *params = call->params;
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++) {
        int64_t code = hr_tensor_integer(in, i);
        if (code < 0 || code >= params->quantization_channels)
            return hr_fail(err, HR_ERR_TYPE, "the code %" PRId64 " is outside 0 to %" PRId64, code,
                           params->quantization_channels - 1);
        ((float *)out->data)[i] = params->levels[code];
    }
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(mu_law_params, quantization_channels, INT), .fallback = "256", .min = 2, .max = 1 << 16,
     .doc = "The number of codes."},
};

const hr_transform hr_transform_mu_law_encoding = {
    .descriptor =
        {"mu_law_encoding",
         "From a waveform, clipped to [-1, 1], to int64 codes. They are torchaudio's, except that a "
         "sample on a boundary may get the next.",
         HR_PARAMS(mu_law_params, params)},
    .infer = infer_encoding,
    .apply = encode,
};

const hr_transform hr_transform_mu_law_decoding = {
    .descriptor = {"mu_law_decoding", "From codes back to a float32 waveform. Within 1e-6 of torchaudio.",
                   HR_PARAMS(mu_law_params, params)},
    .prepare = prepare_decoding,
    .infer = infer_decoding,
    .apply = decode,
};
