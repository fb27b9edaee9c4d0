/* Pooling with channels last. */
#include "ops/cpu/pictures/routines.h"

#include <string.h>

typedef struct {
    const hr_kernel_call *call;
    const hr_picture_routines *routines;
    hr_window window;
    size_t channels, row_floats; /* of the larger side: x or dx */
    hr_finish norm;
} work;

/* One window: where it lies in the larger side and in the smaller, in floats. */
typedef struct {
    hr_pool_patch patch;
    size_t large, small;
    float divisor;
} place;

static work measure(const hr_kernel_call *call, const hr_tensor *large) {
    const int64_t *dims = large->shape.dims;
    return (work){call, hr_picture_routines_of(call),
                  hr_pool2d_window(call->params, (hr_int_list){dims + 1, 2}), .channels = dims[3],
                  .row_floats = dims[2] * dims[3]};
}

/* `line` counts the rows of all the pictures of the smaller side. */
static place place_of(const work *w, size_t line, int64_t column) {
    const hr_slide *y = &w->window.y, *x = &w->window.x;
    int64_t row = (int64_t)line % y->output;
    hr_patch p = hr_pool2d_patch(w->call->params, &w->window, row, column);
    int64_t first_tap =
        (p.top - hr_slide_position(y, row, 0)) * x->size + p.left - hr_slide_position(x, column, 0);
    return (place){
        {w->row_floats, w->channels, (int)(p.bottom - p.top), (int)(p.right - p.left), (int)first_tap,
         (int)x->size},
        .large = (line / y->output * y->input + p.top) * w->row_floats + p.left * w->channels,
        .small = (line * x->output + column) * w->channels,
        .divisor = p.divisor,
    };
}

static void average(const place *at, const float *x, float *restrict y) {
    const hr_pool_patch *p = &at->patch;
    memset(y, 0, p->channels * sizeof *y);
    for (int i = 0; i < p->rows; i++)
        for (int j = 0; j < p->columns; j++)
            for (size_t c = 0; c < p->channels; c++) y[c] += x[i * p->row_step + j * p->channels + c];
    for (size_t c = 0; c < p->channels; c++) y[c] /= at->divisor;
}

static void spread(const place *at, const float *dy, float *restrict dx) {
    const hr_pool_patch *p = &at->patch;
    float share = 1 / at->divisor;
    for (int i = 0; i < p->rows; i++)
        for (int j = 0; j < p->columns; j++)
            for (size_t c = 0; c < p->channels; c++)
                dx[i * p->row_step + j * p->channels + c] += dy[c] * share;
}

static void pool_lines(const void *context, hr_piece piece) {
    const work *w = context;
    const float *x = w->call->in[0]->data;
    float *y = w->call->out[0]->data;
    uint8_t *taps = w->call->out[1] ? w->call->out[1]->data : NULL;
    for (size_t line = piece.begin; line < piece.end; line++) {
        for (int64_t column = 0; column < w->window.x.output; column++) {
            place at = place_of(w, line, column);
            if (taps)
                w->routines->max_pool(&at.patch, x + at.large, &w->norm, y + at.small, taps + at.small);
            else
                average(&at, x + at.large, y + at.small);
        }
    }
}

/* Windows overlap, so a thread takes whole pictures. It clears their rows just before it first adds to them.
 */
static void unpool_pictures(const void *context, hr_piece piece) {
    const work *w = context;
    const hr_slide *y = &w->window.y;
    const float *dy = w->call->in[0]->data;
    const uint8_t *taps = w->call->in[1] ? w->call->in[1]->data : NULL;
    float *dx = w->call->out[0]->data;
    size_t cleared = piece.begin * y->input;
    for (size_t line = piece.begin * y->output; line < piece.end * y->output; line++) {
        int64_t row = (int64_t)line % y->output, reached = hr_slide_position(y, row, y->size);
        size_t needed =
            line / y->output * y->input + (row + 1 == y->output ? y->input : HR_MIN(reached, y->input));
        memset(dx + cleared * w->row_floats, 0, (needed - cleared) * w->row_floats * sizeof *dx);
        cleared = needed;
        for (int64_t column = 0; column < w->window.x.output; column++) {
            place at = place_of(w, line, column);
            if (taps)
                w->routines->max_pool_grad(&at.patch, dy + at.small, taps + at.small, dx + at.large);
            else
                spread(&at, dy + at.small, dx + at.large);
        }
    }
}

static hr_status pool(const hr_kernel_call *call) {
    work w = measure(call, call->in[0]);
    if (call->op == &hr_op_max_pool2d_last)
        w.norm = hr_finish_of_input_norm(call, ((const hr_max_pool2d_last_params *)call->params)->input_norm);
    size_t lines = hr_shape_span(&call->out[0]->shape, 0, 2);
    hr_parallel_for(hr_cpu_of(call)->pool, lines, HR_CEIL_DIV(2 * HR_ELEMENTS_A_PIECE, w.row_floats),
                    pool_lines, &w);
    return HR_OK;
}

static hr_status unpool(const hr_kernel_call *call) {
    work w = measure(call, call->out[0]);
    size_t grain = HR_CEIL_DIV(2 * HR_ELEMENTS_A_PIECE, w.window.y.input * w.row_floats);
    hr_parallel_for(hr_cpu_of(call)->pool, call->out[0]->shape.dims[0], grain, unpool_pictures, &w);
    return HR_OK;
}

const hr_kernel hr_pooling_last_kernels[] = {
    {&hr_op_max_pool2d_last, .run = pool},
    {&hr_op_avg_pool2d_last, .run = pool},
    {&hr_op_max_pool2d_grad_last, .run = unpool},
    {&hr_op_avg_pool2d_grad_last, .run = unpool},
    {0},
};
