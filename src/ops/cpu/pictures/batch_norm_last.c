/* Batch normalisation, and sums by channel, with channels last. Each piece of the pixels sums in float32, and
 * the pieces are added in float64. */
#include "ops/cpu/pictures/norm_sums.h"
#include "ops/cpu/pictures/routines.h"

#include <math.h>
#include <string.h>

enum { MOST_PIECES = 256, LEAST_PIXELS = 128 };

/* The scratch starts with these rows of one float a channel. Two more for each piece follow. */
enum { SCALE, SHIFT, SLOPE, OFFSET, CENTRE, FIXED_ROWS };

typedef struct {
    const hr_kernel_call *call;
    const hr_picture_routines *routines;
    size_t pixels, channels, grain, pieces;
    hr_norm_backward norm;
} work;

static work measure(const hr_kernel_call *call) {
    const hr_shape *x = &call->in[0]->shape;
    work w = {call, hr_picture_routines_of(call), hr_shape_span(x, 0, 3), .channels = x->dims[3]};
    w.grain = HR_MAX(HR_CEIL_DIV(w.pixels, MOST_PIECES),
                     HR_MAX(LEAST_PIXELS, 2 * HR_ELEMENTS_A_PIECE / w.channels));
    w.pieces = HR_CEIL_DIV(w.pixels, w.grain);
    w.norm.x = call->in[0]->data;
    return w;
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    work w = measure(call);
    size_t rows = FIXED_ROWS + (call->op == &hr_op_normalize_last ? 0 : 2 * w.pieces);
    *scratch_size = rows * w.channels * sizeof(float);
    return HR_OK;
}

/* After the rows of floats, as hr_norm_sums_to_means() takes them. */
static size_t offset_of_means(const work *w) {
    return HR_ROUND_UP((FIXED_ROWS + 2 * w->pieces) * w->channels * sizeof(float), sizeof(double));
}

static hr_status prepare_grad(const hr_kernel_call *call, size_t *scratch_size) {
    work w = measure(call);
    *scratch_size = offset_of_means(&w) + (2 * w.channels + 1) * sizeof(double);
    return HR_OK;
}

static float *row_of(const work *w, size_t row) {
    return (float *)w->call->scratch + row * w->channels;
}

static void for_each_piece(const work *w, hr_piece_fn run) {
    hr_parallel_for(hr_cpu_of(w->call)->pool, w->pixels, w->grain, run, w);
}

static hr_pixels pixels_of(const work *w, hr_piece piece) {
    return (hr_pixels){piece.begin, piece.end, w->channels};
}

static void sum_piece(const void *context, hr_piece piece) {
    const work *w = context;
    float *sums = row_of(w, FIXED_ROWS + piece.begin / w->grain * 2);
    memset(sums, 0, 2 * w->channels * sizeof *sums);
    if (w->norm.dy)
        w->routines->sum_gradients(&w->norm, sums, pixels_of(w, piece));
    else
        w->routines->sum_moments(w->norm.x, w->norm.mean, sums, pixels_of(w, piece));
}

/* Leaves the two rows of totals at FIXED_ROWS. */
static void sum_pixels(const work *w) {
    enum { AT_ONCE = 64 };
    for_each_piece(w, sum_piece);
    float *sums = row_of(w, FIXED_ROWS);
    for (size_t start = 0, width = 2 * w->channels; start < width; start += AT_ONCE) {
        double totals[AT_ONCE] = {0};
        size_t count = HR_MIN(AT_ONCE, width - start);
        for (size_t piece = 0; piece < w->pieces; piece++)
            for (size_t i = 0; i < count; i++) totals[i] += sums[piece * width + start + i];
        for (size_t i = 0; i < count; i++) sums[start + i] = (float)totals[i];
    }
}

static hr_status channel_sum(const hr_kernel_call *call) {
    work w = measure(call);
    w.norm.mean = memset(row_of(&w, CENTRE), 0, w.channels * sizeof(float));
    sum_pixels(&w);
    memcpy(call->out[0]->data, row_of(&w, FIXED_ROWS), w.channels * sizeof(float));
    return HR_OK;
}

/* Sums about a value near the mean lose nothing to a large one. Any single pixel may be far out. */
static void guess_means(const work *w, float *centre) {
    enum { SAMPLES = 13 };
    memset(centre, 0, w->channels * sizeof *centre);
    for (size_t i = 0; i < SAMPLES; i++) {
        const float *x = w->norm.x + w->pixels * (2 * i + 1) / (2 * SAMPLES) * w->channels;
        for (size_t c = 0; c < w->channels; c++) centre[c] += x[c] / SAMPLES;
    }
}

static hr_status moments(const hr_kernel_call *call) {
    work w = measure(call);
    guess_means(&w, row_of(&w, CENTRE));
    w.norm.mean = row_of(&w, CENTRE);
    sum_pixels(&w);
    const float *sums = row_of(&w, FIXED_ROWS), *squares = row_of(&w, FIXED_ROWS + 1);
    float *means = call->out[0]->data, *variances = call->out[1]->data;
    for (size_t c = 0; c < w.channels; c++) {
        double offset = sums[c] / (double)w.pixels,
               variance = squares[c] / (double)w.pixels - offset * offset;
        means[c] = (float)(w.norm.mean[c] + offset);
        variances[c] = variance < 0 ? 0 : (float)variance;
    }
    return HR_OK;
}

static double inverse_deviation(const hr_kernel_call *call, const hr_tensor *variance, size_t channel) {
    const hr_norm_last_params *params = call->params;
    return 1 / sqrt(((const float *)variance->data)[channel] + params->base.epsilon);
}

/* `in` holds the weight, the bias, the mean and the variance. Without a bias there is no shift. */
static hr_finish find_coefficients(const hr_kernel_call *call, const hr_tensor *const *in, float *scale) {
    size_t channels = in[0]->shape.dims[0];
    const float *weight = in[0]->data, *bias = in[1] ? in[1]->data : NULL, *mean = in[2]->data;
    float *shift = bias ? scale + channels : NULL;
    for (size_t c = 0; c < channels; c++) {
        scale[c] = (float)(weight[c] * inverse_deviation(call, in[3], c));
        if (bias) shift[c] = (float)(bias[c] - mean[c] * (double)scale[c]);
    }
    hr_finish finish = hr_finish_of_activation(((const hr_norm_last_params *)call->params)->activation);
    finish.scale = scale;
    finish.shift = shift;
    return finish;
}

static hr_status norm_coefficients(const hr_kernel_call *call) {
    find_coefficients(call, call->in, call->out[0]->data);
    return HR_OK;
}

static void normalize_piece(const void *context, hr_piece piece) {
    const work *w = context;
    w->routines->finish(&w->norm.forward, w->norm.x, w->call->out[0]->data, pixels_of(w, piece));
}

static hr_status normalize(const hr_kernel_call *call) {
    work w = measure(call);
    w.norm.forward = find_coefficients(call, call->in + 1, row_of(&w, SCALE));
    w.norm.forward.addend = call->in[5] ? call->in[5]->data : NULL;
    for_each_piece(&w, normalize_piece);
    return HR_OK;
}

static void input_grad_piece(const void *context, hr_piece piece) {
    const work *w = context;
    w->routines->norm_input_grad(&w->norm, w->call->out[0]->data, pixels_of(w, piece));
}

static hr_status batch_norm_grad(const hr_kernel_call *call) {
    work w = measure(call);
    float *slope = row_of(&w, SLOPE), *offset = row_of(&w, OFFSET);
    const hr_tensor *by_channel[] = {call->in[2], call->in[5], call->in[3], call->in[4]};
    hr_finish forward = find_coefficients(call, by_channel, row_of(&w, SCALE));
    w.norm =
        (hr_norm_backward){call->in[0]->data, call->in[1]->data, call->in[3]->data, forward, slope, offset};
    sum_pixels(&w);
    const float *sums = row_of(&w, FIXED_ROWS), *products = row_of(&w, FIXED_ROWS + 1);
    float *dweight = call->out[1]->data, *dbias = call->out[2]->data;
    double *means = (double *)((uint8_t *)call->scratch + offset_of_means(&w));
    for (size_t c = 0; c < w.channels; c++) {
        double inverse = inverse_deviation(call, call->in[4], c);
        dweight[c] = (float)(products[c] * inverse);
        dbias[c] = sums[c];
        means[2 * c] = sums[c];
        means[2 * c + 1] = products[c] * inverse * inverse;
    }
    HR_TRY(hr_norm_sums_to_means(call->params, means, w.channels, w.pixels, call->err));
    for (size_t c = 0; c < w.channels; c++) {
        offset[c] = (float)(-forward.scale[c] * means[2 * c]);
        slope[c] = (float)(-forward.scale[c] * means[2 * c + 1]);
    }
    for_each_piece(&w, input_grad_piece);
    return HR_OK;
}

const hr_kernel hr_batch_norm_last_kernels[] = {
    {&hr_op_channel_sum_last, .prepare = prepare, .run = channel_sum},
    {&hr_op_moments_last, .prepare = prepare, .run = moments},
    {&hr_op_norm_coefficients, .run = norm_coefficients},
    {&hr_op_normalize_last, .prepare = prepare, .run = normalize, .works_in_place = true},
    {&hr_op_batch_norm_grad_last, .prepare = prepare_grad, .run = batch_norm_grad, .works_in_place = true},
    {0},
};
