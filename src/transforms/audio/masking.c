/* SpecAugment's two masks. */
#include "transforms/audio/signal.h"

#include <math.h>
#include <string.h>

typedef struct {
    int64_t width, mask_start;
    double mask_value, p;
    bool iid_masks;
} masking_params;

typedef struct {
    size_t start, width;
} band;

static band choose_band(hr_call *call, size_t length) {
    const masking_params *params = call->params;
    double width = (double)params->width, start = (double)params->mask_start;
    if (params->p < 1) width = fmin(width, floor((double)length * params->p));
    if (params->mask_start < 0) {
        width *= hr_rng_uniform(&call->rng, 0, 1);
        start = fmax((double)length - width, 0) * hr_rng_uniform(&call->rng, 0, 1);
    }
    size_t first = HR_MIN((size_t)start, length);
    return (band){first, HR_MIN((size_t)width, length - first)};
}

static void fill(float *values, size_t count, double value) {
    for (size_t i = 0; i < count; i++) values[i] = (float)value;
}

static hr_status mask(hr_call *call, const hr_tensor *in, hr_tensor *out, bool is_of_time, hr_error *err) {
    const masking_params *params = call->params;
    size_t planes = hr_outer_count(&in->shape, 2), columns = hr_last_axis(&in->shape);
    size_t rows = (size_t)in->shape.dims[in->shape.rank - 2], draws = params->iid_masks ? planes : 1;
    double *starts = hr_arena_array(&call->work->scratch, 2 * draws + 1, sizeof *starts);
    if (!starts) return hr_fail_memory(err);
    double *widths = starts + draws;
    for (size_t i = 0; i < draws; i++) {
        band chosen = choose_band(call, is_of_time ? columns : rows);
        starts[i] = (double)chosen.start;
        widths[i] = (double)chosen.width;
    }
    HR_TELL_DRAWS(call, hr_numbers("start", starts, draws), hr_numbers("width", widths, draws));

    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    if (hr_tensor_bytes(in) == 0) return HR_OK;
    memcpy(out->data, in->data, hr_tensor_bytes(in));
    for (size_t i = 0; i < planes; i++) {
        float *plane = (float *)out->data + i * rows * columns;
        size_t start = (size_t)starts[i % draws], width = (size_t)widths[i % draws];
        if (is_of_time)
            for (size_t row = 0; row < rows; row++)
                fill(plane + row * columns + start, width, params->mask_value);
        else
            fill(plane + start * columns, width * columns, params->mask_value);
    }
    return HR_OK;
}

static hr_status mask_frequencies(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    return mask(call, in, out, false, err);
}

static hr_status mask_times(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    return mask(call, in, out, true, err);
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    return hr_require_spectrum(column, err);
}

/* clang-format off */
#define MASKING_PARAMS(width_name) \
    {.name = (width_name), .type = HR_PARAM_INT, .offset = offsetof(masking_params, width), .max = INT32_MAX, \
     .doc = "The band's width is uniform from 0 up to, but without, this."}, \
    {HR_PARAM(masking_params, mask_start, INT), .fallback = "-1", .min = -1, .max = INT32_MAX, \
     .doc = "Unless -1, nothing is random: the band starts here and has the full width, as far as it fits."}, \
    {HR_PARAM(masking_params, mask_value, NUMBER), .fallback = "0", .doc = "What the band is filled with."}, \
    {HR_PARAM(masking_params, iid_masks, BOOL), .fallback = "false", \
     .doc = "Draws a band for each channel, instead of one for all."}, \
    {HR_PARAM(masking_params, p, NUMBER), .fallback = "1", .max = 1, \
     .doc = "Limits the width to this share of the axis."}
/* clang-format on */

static const hr_param frequency_params[] = {MASKING_PARAMS("freq_mask_param")};
static const hr_param time_params[] = {MASKING_PARAMS("time_mask_param")};

const hr_transform hr_transform_frequency_masking = {
    .descriptor = {"frequency_masking",
                   "Fills a random band of frequencies of a spectrum [..., frequency, frame], drawn as "
                   "torchaudio draws it.",
                   HR_PARAMS(masking_params, frequency_params)},
    .random = true,
    .infer = infer,
    .apply = mask_frequencies,
};

const hr_transform hr_transform_time_masking = {
    .descriptor = {"time_masking",
                   "Fills a random band of frames of a spectrum [..., frequency, frame], drawn as torchaudio "
                   "draws it.",
                   HR_PARAMS(masking_params, time_params)},
    .random = true,
    .infer = infer,
    .apply = mask_times,
};
