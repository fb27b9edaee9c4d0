/* A phase vocoder. Each step turns the phase by as much as it turns between two frames of the input. The
 * usual form unwraps that angle first, which only adds whole turns; so here phases are unit complex numbers,
 * and neither the hop nor any trigonometry is needed. */
#include "transforms/audio/signal.h"

#include <math.h>

typedef struct {
    double fixed_rate;
} time_stretch_params;

typedef struct {
    double magnitude, cosine, sine;
} polar;

/* Zero beyond the last frame. */
static polar polar_at(const hr_complex *row, size_t frames, size_t frame) {
    double re = frame < frames ? row[frame].re : 0, im = frame < frames ? row[frame].im : 0;
    double magnitude = sqrt(re * re + im * im);
    return magnitude == 0 ? (polar){0, 1, 0} : (polar){magnitude, re / magnitude, im / magnitude};
}

static void stretch_row(const hr_complex *row, size_t frames, double rate, hr_complex *out, size_t count) {
    polar phase = polar_at(row, frames, 0);
    for (size_t i = 0; i < count; i++) {
        float time = (float)((double)i * rate); /* so that 30 * 0.7 is 21 */
        size_t frame = (size_t)time;
        polar before = polar_at(row, frames, frame), after = polar_at(row, frames, frame + 1);
        double share = time - (double)frame,
               magnitude = before.magnitude * (1 - share) + after.magnitude * share;
        out[i] = (hr_complex){(float)(magnitude * phase.cosine), (float)(magnitude * phase.sine)};
        double cosine = after.cosine * before.cosine + after.sine * before.sine;
        double sine = after.sine * before.cosine - after.cosine * before.sine;
        phase =
            (polar){1, phase.cosine * cosine - phase.sine * sine, phase.cosine * sine + phase.sine * cosine};
    }
}

static hr_shape stretched(const time_stretch_params *params, hr_shape shape) {
    int64_t *frames = &shape.dims[shape.rank - 2];
    if (*frames >= 0) *frames = (int64_t)ceil((double)*frames / params->fixed_rate);
    return shape;
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    if (column->dtype != HR_F32 || column->shape.rank < 3 || hr_last_axis(&column->shape) != 2)
        return hr_refuse_input(column, "float32 [..., frequency, time, 2], from a \"complex\" spectrogram",
                               err);
    column->shape = stretched(params, column->shape);
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const time_stretch_params *params = call->params;
    *out = *in;
    if (params->fixed_rate == 1) return HR_OK;
    hr_shape shape = stretched(params, in->shape);
    HR_TRY(hr_call_output(call, HR_F32, &shape, out, err));
    size_t frames = (size_t)in->shape.dims[shape.rank - 2], count = (size_t)shape.dims[shape.rank - 2];
    for (size_t row = 0; row < hr_outer_count(&shape, 2); row++)
        stretch_row((const hr_complex *)in->data + row * frames, frames, params->fixed_rate,
                    (hr_complex *)out->data + row * count, count);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(time_stretch_params, fixed_rate, NUMBER), .min = 0.01, .max = 100,
     .doc = "Above 1 is faster: the result has ceil(frames / fixed_rate) frames."},
};

const hr_transform hr_transform_time_stretch = {
    .descriptor =
        {"time_stretch",
         "Changes the speed, but not the pitch, of a complex spectrogram [..., frequency, frame, 2]. "
         "Within 5e-5 of the largest value of torchaudio's in float64.",
         HR_PARAMS(time_stretch_params, params)},
    .infer = infer,
    .apply = apply,
};
