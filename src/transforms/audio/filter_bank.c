#include "transforms/audio/filter_bank.h"

#include <math.h>
#include <string.h>

enum { NO_NORM, SLANEY_NORM };
enum { HTK, SLANEY };

const char *const hr_mel_norm_names[] = {[NO_NORM] = "none", [SLANEY_NORM] = "slaney", NULL};
const char *const hr_mel_scale_names[] = {[HTK] = "htk", [SLANEY] = "slaney", NULL};

/* Slaney's scale is linear up to its knee, and then takes 27 mels for each factor of 6.4. */
static const double knee_hertz = 1000, knee_mel = 15;

static double to_mel(double hertz, int scale) {
    if (scale == HTK) return 2595 * log10(1 + hertz / 700);
    if (hertz < knee_hertz) return hertz * knee_mel / knee_hertz;
    return knee_mel + 27 * log(hertz / knee_hertz) / log(6.4);
}

static double to_hertz(double mel, int scale) {
    if (scale == HTK) return 700 * (pow(10, mel / 2595) - 1);
    if (mel < knee_mel) return mel * knee_hertz / knee_mel;
    return knee_hertz * pow(6.4, (mel - knee_mel) / 27);
}

typedef struct {
    double left, peak, right; /* in hertz */
    double height;
} triangle;

static bool fill_band(hr_band *band, triangle shape, double bin_width, size_t bins, hr_arena *arena) {
    size_t end = (size_t)fmin(ceil(shape.right / bin_width), (double)bins);
    size_t first = (size_t)fmin(floor(shape.left / bin_width) + 1, (double)end);
    float *weights = hr_arena_array(arena, end - first + 1, sizeof *weights);
    for (size_t bin = first; weights && bin < end; bin++) {
        double hertz = (double)bin * bin_width;
        double rising = (hertz - shape.left) / (shape.peak - shape.left);
        double falling = (shape.right - hertz) / (shape.right - shape.peak);
        weights[bin - first] = (float)(fmax(fmin(rising, falling), 0) * shape.height);
    }
    *band = (hr_band){first < end ? first : 0, end - first, weights};
    return weights != NULL;
}

hr_status hr_mel_bank(const hr_mel_options *options, size_t bins, hr_arena *arena, hr_filter_bank *out,
                      hr_error *err) {
    int64_t half_rate = options->sample_rate / 2;
    double f_max = options->f_max ? options->f_max : (double)half_rate;
    if (options->f_min >= f_max)
        return hr_fail(err, HR_ERR_INVALID, "\"f_min\" is %g, and must be below \"f_max\", %g",
                       options->f_min, f_max);
    if (bins < 2) return hr_fail(err, HR_ERR_INVALID, "mel filters need two frequencies at least");
    hr_band *bands = hr_arena_array(arena, (size_t)options->n_mels, sizeof *bands);
    if (!bands) return hr_fail_memory(err);
    double lowest = to_mel(options->f_min, options->scale);
    double step = (to_mel(f_max, options->scale) - lowest) / (double)(options->n_mels + 1);
    for (int i = 0; i < options->n_mels; i++) {
        triangle shape = {.left = to_hertz(lowest + step * i, options->scale),
                          .peak = to_hertz(lowest + step * (i + 1), options->scale),
                          .right = to_hertz(lowest + step * (i + 2), options->scale)};
        shape.height = options->norm == SLANEY_NORM ? 2 / (shape.right - shape.left) : 1;
        if (!fill_band(&bands[i], shape, (double)half_rate / (double)(bins - 1), bins, arena))
            return hr_fail_memory(err);
    }
    *out = (hr_filter_bank){bands, (size_t)options->n_mels};
    return HR_OK;
}

hr_status hr_cosine_bank(size_t count, size_t length, bool is_orthonormal, hr_arena *arena,
                         hr_filter_bank *out, hr_error *err) {
    hr_band *bands = hr_arena_array(arena, count, sizeof *bands);
    float *weights = hr_arena_array(arena, count * length, sizeof *weights);
    if (!bands || !weights) return hr_fail_memory(err);
    for (size_t k = 0; k < count; k++, weights += length) {
        double scale = is_orthonormal ? sqrt((k == 0 ? 1 : 2) / (double)length) : 2;
        for (size_t i = 0; i < length; i++)
            weights[i] = (float)(scale * cos(M_PI * ((double)i + 0.5) * (double)k / (double)length));
        bands[k] = (hr_band){0, length, weights};
    }
    *out = (hr_filter_bank){bands, count};
    return HR_OK;
}

static void copy_columns(float *to, size_t to_stride, const float *from, size_t from_stride, size_t rows,
                         size_t columns) {
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, columns * sizeof *to);
}

hr_status hr_apply_bank(const hr_call *call, const hr_filter_bank *bank, const hr_tensor *in, hr_tensor *out,
                        hr_error *err) {
    hr_shape shape = in->shape;
    size_t rows = (size_t)shape.dims[shape.rank - 2], length = hr_last_axis(&shape);
    shape.dims[shape.rank - 2] = (int64_t)bank->count;
    HR_TRY(hr_call_output(call, HR_F32, &shape, out, err));
    float *last_in = hr_arena_array(&call->work->scratch, rows, sizeof(hr_frame_lanes));
    float *last_out = hr_arena_array(&call->work->scratch, bank->count, sizeof(hr_frame_lanes));
    if (!last_in || !last_out) return hr_fail_memory(err);
    const hr_audio_kernels *kernels = &call->work->dsp.audio;
    size_t rest = length % HR_FRAME_LANES, whole = length - rest;
    for (size_t plane = 0; plane < hr_outer_count(&shape, 2); plane++) {
        const float *from = (const float *)in->data + plane * rows * length;
        float *to = (float *)out->data + plane * bank->count * length;
        for (size_t t = 0; t < whole; t += HR_FRAME_LANES)
            kernels->filter(bank, from + t, length, to + t, length);
        if (rest == 0) continue;
        copy_columns(last_in, HR_FRAME_LANES, from + whole, length, rows, rest);
        kernels->filter(bank, last_in, HR_FRAME_LANES, last_out, HR_FRAME_LANES);
        copy_columns(to + whole, length, last_out, HR_FRAME_LANES, bank->count, rest);
    }
    return HR_OK;
}
