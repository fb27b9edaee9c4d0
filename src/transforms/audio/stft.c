#include "transforms/audio/stft.h"

#include "transforms/tensor/border.h"

#include <math.h>
#include <string.h>

enum { HANN, HAMMING, BARTLETT, BLACKMAN, KAISER };

const char *const hr_window_names[] = {
    [HANN] = "hann",         [HAMMING] = "hamming", [BARTLETT] = "bartlett",
    [BLACKMAN] = "blackman", [KAISER] = "kaiser",   NULL};

static double window_at(int window, int64_t i, int64_t length) {
    const double kaiser_beta = 12;
    if (length == 1) return 1;
    double from_centre = 2 * (double)i / (double)length - 1, angle = M_PI * from_centre;
    switch (window) {
    case HANN: return 0.5 + 0.5 * cos(angle);
    case HAMMING: return 0.54 + 0.46 * cos(angle);
    case BARTLETT: return 1 - fabs(from_centre);
    case BLACKMAN: return 0.42 + 0.5 * cos(angle) + 0.08 * cos(2 * angle);
    default:
        return hr_bessel_i0(kaiser_beta * sqrt(1 - from_centre * from_centre)) / hr_bessel_i0(kaiser_beta);
    }
}

hr_status hr_stft_prepare(hr_stft *stft, hr_arena *arena, hr_error *err) {
    int64_t length = stft->win_length ? stft->win_length : stft->n_fft;
    if (length > stft->n_fft)
        return hr_fail(err, HR_ERR_INVALID, "\"win_length\" is %" PRId64 ", more than \"n_fft\", %" PRId64,
                       length, stft->n_fft);
    float *weights = hr_arena_array(arena, (size_t)stft->n_fft, sizeof *weights);
    if (!weights || !hr_fft_plan_init(&stft->plan, (size_t)stft->n_fft, arena)) return hr_fail_memory(err);
    double energy = 0;
    for (int64_t i = 0; i < length; i++) energy += pow(window_at(stft->window, i, length), 2);
    double scale = stft->normalized ? 1 / sqrt(energy) : 1;
    for (int64_t i = 0; i < length; i++)
        weights[(stft->n_fft - length) / 2 + i] = (float)(window_at(stft->window, i, length) * scale);
    stft->weights = weights;
    stft->hop = stft->hop_length ? stft->hop_length : HR_MAX(length / 2, 1);
    return HR_OK;
}

static int64_t centring(const hr_stft *stft) {
    return stft->center ? stft->n_fft / 2 : 0;
}

static size_t row_count(const hr_stft *stft) {
    if (stft->bank) return stft->bank->count;
    return stft->onesided ? hr_fft_bins(&stft->plan) : (size_t)stft->n_fft;
}

static hr_status reshape(const hr_stft *stft, hr_shape *shape, hr_status if_short, hr_error *err) {
    int64_t length = shape->dims[shape->rank - 1], frames = -1;
    if (length >= 0) {
        int64_t least = HR_MAX(stft->n_fft - 2 * centring(stft), 1) - 2 * stft->pad;
        if (length < least)
            return hr_fail(err, if_short,
                           "the waveform has %" PRId64 " samples, and one frame needs %" PRId64, length,
                           least);
        frames = 1 + (length + 2 * (stft->pad + centring(stft)) - stft->n_fft) / stft->hop;
    }
    shape->dims[shape->rank - 1] = (int64_t)row_count(stft);
    shape->dims[shape->rank++] = frames;
    if (stft->complex) shape->dims[shape->rank++] = 2;
    return HR_OK;
}

hr_status hr_stft_infer(const void *params, hr_column *column, hr_error *err) {
    const hr_stft *stft = params;
    HR_TRY(hr_require_waveform(column, err));
    if (column->shape.rank + 1 + stft->complex > HR_MAX_RANK)
        return hr_refuse_input(column, "fewer axes", err);
    return reshape(stft, &column->shape, HR_ERR_INVALID, err);
}

/* The work on one channel. */
typedef struct {
    const hr_stft *stft;
    const hr_audio_kernels *kernels;
    const float *samples;
    int64_t length;
    float *out;
    size_t frame_count;
    float *edge_frames; /* [lane, n_fft] */
    hr_frame_lanes *frames, *bins, *bands;
} channel;

/* A frame that reaches past an end is put together in `room`. */
static const float *find_frame(const channel *work, size_t frame, float *room) {
    const hr_stft *stft = work->stft;
    int64_t start = (int64_t)frame * stft->hop - centring(stft) - stft->pad;
    if (start >= 0 && start + stft->n_fft <= work->length) return work->samples + start;
    for (int64_t i = 0; i < stft->n_fft; i++) {
        int64_t at = start + i;
        if (at < 0 || at >= work->length)
            at = hr_position_within(at + stft->pad, work->length + 2 * stft->pad, stft->pad_mode) - stft->pad;
        room[i] = at >= 0 && at < work->length ? work->samples[at] : 0;
    }
    return room;
}

static void raise_squares(float *squares, size_t count, double power) {
    if (power == 1)
        for (size_t i = 0; i < count; i++) squares[i] = sqrtf(squares[i]);
    else if (power != 2)
        for (size_t i = 0; i < count; i++) squares[i] = (float)pow(squares[i], power / 2);
}

/* The bins above the middle mirror those below it. */
static size_t bin_of_row(const hr_stft *stft, size_t row) {
    return stft->bank || row < hr_fft_bins(&stft->plan) ? row : (size_t)stft->n_fft - row;
}

static void store_complex(const channel *work, size_t first, size_t count) {
    for (size_t row = 0; row < row_count(work->stft); row++) {
        size_t bin = bin_of_row(work->stft, row);
        float *out = work->out + 2 * (row * work->frame_count + first), sign = bin == row ? 1 : -1;
        for (size_t lane = 0; lane < count; lane++) {
            out[2 * lane] = work->bins[2 * bin][lane];
            out[2 * lane + 1] = work->bins[2 * bin + 1][lane] * sign;
        }
    }
}

static void store_rows(const channel *work, const hr_frame_lanes *rows, size_t first, size_t count) {
    for (size_t row = 0, end = row_count(work->stft); row < end; row++) {
        float *out = work->out + row * work->frame_count + first;
        const hr_frame_lanes *values = &rows[bin_of_row(work->stft, row)];
        if (count == HR_FRAME_LANES)
            memcpy(out, values, sizeof *values);
        else
            memcpy(out, values, count * sizeof *out);
    }
}

static void transform_frames(const channel *work, size_t first, size_t count) {
    const hr_stft *stft = work->stft;
    const float *frames[HR_FRAME_LANES] = {0};
    for (size_t lane = 0; lane < HR_FRAME_LANES; lane++) {
        float *room = work->edge_frames + lane * stft->plan.length;
        frames[lane] = lane < count ? find_frame(work, first + lane, room) : frames[0];
    }
    work->kernels->gather(work->frames, frames, stft->weights, stft->plan.length);
    if (stft->complex) {
        work->kernels->complex_spectrum(&stft->plan, work->frames, work->bins);
        store_complex(work, first, count);
        return;
    }
    float *bins = (float *)work->bins;
    work->kernels->power_spectrum(&stft->plan, work->frames, work->bins);
    raise_squares(bins, hr_fft_bins(&stft->plan) * HR_FRAME_LANES, stft->power);
    if (!stft->bank) {
        store_rows(work, work->bins, first, count);
    } else if (count == HR_FRAME_LANES) {
        work->kernels->filter(stft->bank, bins, HR_FRAME_LANES, work->out + first, work->frame_count);
    } else {
        work->kernels->filter(stft->bank, bins, HR_FRAME_LANES, (float *)work->bands, HR_FRAME_LANES);
        store_rows(work, work->bands, first, count);
    }
}

hr_status hr_stft_apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const hr_stft *stft = call->params;
    hr_shape shape = in->shape;
    HR_TRY(reshape(stft, &shape, HR_ERR_TYPE, err));
    HR_TRY(hr_call_output(call, HR_F32, &shape, out, err));
    hr_arena *scratch = &call->work->scratch;
    channel work = {
        .stft = stft,
        .kernels = &call->work->dsp.audio,
        .length = (int64_t)hr_last_axis(&in->shape),
        .frame_count = (size_t)shape.dims[in->shape.rank],
        .edge_frames = hr_arena_alloc(scratch, stft->plan.length * sizeof(hr_frame_lanes)),
        .frames = hr_arena_alloc(scratch, 2 * stft->plan.points * sizeof(hr_frame_lanes)),
        .bins = hr_arena_alloc(scratch, (2 * stft->plan.points + 2) * sizeof(hr_frame_lanes)),
        .bands = hr_arena_alloc(scratch, row_count(stft) * sizeof(hr_frame_lanes)),
    };
    if (!work.edge_frames || !work.frames || !work.bins || !work.bands) return hr_fail_memory(err);
    size_t values_each = row_count(stft) * work.frame_count * (stft->complex ? 2 : 1);
    for (size_t i = 0; i < hr_outer_count(&in->shape, 1); i++) {
        work.samples = (const float *)in->data + i * (size_t)work.length;
        work.out = (float *)out->data + i * values_each;
        for (size_t first = 0; first < work.frame_count; first += HR_FRAME_LANES)
            transform_frames(&work, first, HR_MIN(work.frame_count - first, (size_t)HR_FRAME_LANES));
    }
    return HR_OK;
}
