#include "transforms/audio/resampler.h"
#include "transforms/audio/sound_file.h"

typedef struct {
    int64_t sample_rate;
    bool mono, with_sample_rate;
} decode_audio_params;

/* A thread's filters, one for each rate that it has met. */
typedef struct {
    hr_resampler resamplers[16];
    size_t count;
    hr_arena arena;
} known_rates;

static void forget_rates(void *state) {
    hr_arena_free(&((known_rates *)state)->arena);
    *(known_rates *)state = (known_rates){0};
}

static hr_status find_resampler(const hr_call *call, int64_t from, const hr_resampler **out, hr_error *err) {
    const decode_audio_params *params = call->params;
    known_rates *known = hr_workspace_state(call->work, params, sizeof *known, forget_rates);
    if (!known) return hr_fail_memory(err);
    for (*out = known->resamplers; *out < known->resamplers + known->count; ++*out)
        if ((*out)->orig_freq == from) return HR_OK;
    if (known->count == HR_COUNTOF(known->resamplers)) forget_rates(known);
    hr_resampler *added = &known->resamplers[known->count];
    *added = hr_usual_resampler(from, params->sample_rate);
    HR_TRY(hr_resampler_prepare(added, &known->arena, err));
    known->count++;
    *out = added;
    return HR_OK;
}

static hr_status decode(const hr_call *call, const hr_tensor *in, hr_sound *out, hr_error *err) {
    const decode_audio_params *params = call->params;
    HR_TRY(hr_sound_decode(*(const hr_span *)in->data, params->mono, &call->work->scratch, out, err));
    if (params->sample_rate == 0 || params->sample_rate == out->sample_rate) return HR_OK;
    const hr_resampler *resampler;
    HR_TRY(find_resampler(call, out->sample_rate, &resampler, err));
    hr_tensor stored = out->waveform;
    out->sample_rate = (int32_t)params->sample_rate;
    return hr_resample(call, resampler, &stored, &out->waveform, err);
}

static hr_status prepare(void *params, hr_binder *binder, hr_error *err) {
    (void)params, (void)binder;
    return hr_sound_load_library(err);
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    if (column->dtype != HR_BYTES || column->shape.rank != 0)
        return hr_refuse_input(column, "the bytes of one sound file", err);
    column->dtype = HR_F32;
    column->shape = (hr_shape){2, {((const decode_audio_params *)params)->mono ? 1 : -1, -1}};
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    assert(!call->into); /* the length is not known beforehand, so it has no place in a batch yet */
    hr_sound sound;
    HR_TRY(decode(call, in, &sound, err));
    *out = sound.waveform;
    return HR_OK;
}

static bool is_joint(const void *params) {
    return ((const decode_audio_params *)params)->with_sample_rate;
}

static hr_status infer_columns(const void *params, hr_column *columns, size_t *count, hr_error *err) {
    HR_TRY(hr_require_columns(*count, 1, err));
    columns[(*count)++] = (hr_column){"sample_rate", HR_I32, {0}};
    return infer(params, &columns[0], err);
}

static hr_status apply_columns(hr_call *call, const hr_joint_values *values, hr_error *err) {
    hr_sound sound;
    HR_TRY(decode(call, values->in, &sound, err));
    HR_TRY(hr_tensor_clone(&values->out[0], &sound.waveform, values->arena, err));
    hr_tensor rate = {.dtype = HR_I32, .data = &sound.sample_rate};
    return hr_tensor_clone(&values->out[1], &rate, values->arena, err);
}

static const hr_param params[] = {
    {HR_PARAM(decode_audio_params, sample_rate, INT), .fallback = "null", .min = 1,
     .max = HR_HIGHEST_SAMPLE_RATE,
     .doc =
         "Resamples every file to this rate, with the defaults of resample. By default each keeps its own."},
    {HR_PARAM(decode_audio_params, mono, BOOL), .fallback = "false",
     .doc = "Averages the channels into one."},
    {HR_PARAM(decode_audio_params, with_sample_rate, BOOL), .fallback = "false",
     .doc = "Adds the result's rate as NAME_sample_rate (int32). Further transforms then need a map of their "
            "own."},
};

const hr_transform hr_transform_decode_audio = {
    .descriptor =
        {"decode_audio",
         "From the bytes of a WAV, FLAC, Ogg, MP3, AIFF or other file that libsndfile reads, to float32 "
         "[channels, time]. Whole numbers are scaled to [-1, 1). A cut-off file is a bad row.",
         HR_PARAMS(decode_audio_params, params)},
    .revision = 2,
    .prepare = prepare,
    .infer = infer,
    .apply = apply,
    .infer_columns = infer_columns,
    .apply_columns = apply_columns,
    .is_joint = is_joint,
};
