#include "transforms/audio/signal.h"
#include "transforms/tensor/border.h"

#include <string.h>

typedef struct {
    int64_t win_length;
    int pad_mode;
} deltas_params;

static float value_at(const float *row, int64_t length, int64_t position, int ends) {
    int64_t within = hr_position_within(position, length, ends);
    return within < 0 ? 0 : row[within];
}

/* `padded` has room from -reach to length + reach. */
static void find_slopes(const deltas_params *params, const float *row, int64_t length, float *padded,
                        float *restrict out) {
    int64_t reach = (params->win_length - 1) / 2, sum_of_squares = reach * (reach + 1) * (2 * reach + 1) / 3;
    memcpy(padded, row, (size_t)length * sizeof *row);
    for (int64_t step = 1; step <= reach; step++) {
        padded[-step] = value_at(row, length, -step, params->pad_mode);
        padded[length - 1 + step] = value_at(row, length, length - 1 + step, params->pad_mode);
    }
    memset(out, 0, (size_t)length * sizeof *out);
    for (int64_t step = 1; step <= reach; step++) {
        float weight = (float)step / (float)sum_of_squares;
        for (int64_t t = 0; t < length; t++) out[t] += weight * (padded[t + step] - padded[t - step]);
    }
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const deltas_params *params = call->params;
    size_t length = hr_last_axis(&in->shape), window = (size_t)params->win_length;
    float *room = hr_arena_array(&call->work->scratch, length + window, sizeof *room);
    if (!room) return hr_fail_memory(err);
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    for (size_t row = 0; length > 0 && row < hr_outer_count(&in->shape, 1); row++)
        find_slopes(params, (const float *)in->data + row * length, (int64_t)length, room + window / 2,
                    (float *)out->data + row * length);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(deltas_params, win_length, INT), .fallback = "5", .min = 3, .max = 4095,
     .doc = "The frames that the line is fitted to; an even number counts as one fewer."},
    {HR_PARAM(deltas_params, pad_mode, CHOICE), .fallback = "\"edge\"", .choices = hr_signal_ends_names,
     .doc = "What lies beyond the ends, as in NumPy's pad."},
};

const hr_transform hr_transform_compute_deltas = {
    .descriptor = {"compute_deltas",
                   "The least-squares slope along the last axis, at each frame. Within 1e-5 of the largest "
                   "value of torchaudio's.",
                   HR_PARAMS(deltas_params, params)},
    .infer = hr_infer_same_signal,
    .apply = apply,
};
