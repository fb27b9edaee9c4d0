#include "ops/pooling.h"
#include "ops/cpu/pictures/planes.h"

#include <math.h>
#include <string.h>

static hr_window window_of(const hr_kernel_call *call) {
    const hr_tensor *images = call->op == &hr_op_avg_pool2d_grad ? call->out[0] : call->in[0];
    return hr_pool2d_window(call->params, hr_sides_of(&images->shape));
}

/* The index in `x` of the largest value in one window of one plane. */
static int64_t find_largest(const float *x, const hr_window *w, int64_t plane, int64_t row, int64_t column) {
    int64_t best = -1;
    for (int64_t i = 0; i < w->y.size; i++) {
        for (int64_t j = 0; j < w->x.size; j++) {
            int64_t down = hr_slide_position(&w->y, row, i), across = hr_slide_position(&w->x, column, j);
            if (!hr_window_is_inside(w, down, across)) continue;
            int64_t at = (plane * w->y.input + down) * w->x.input + across;
            if (best < 0 || x[at] > x[best] || isnan(x[at])) best = at;
        }
    }
    return best;
}

static void pool_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_window w = window_of(call);
    const float *x = call->in[0]->data, *values = call->in[1] ? call->in[1]->data : x;
    float *y = call->out[0]->data;
    int64_t *places = call->out[1] ? call->out[1]->data : NULL;
    size_t at = piece.begin * w.y.output * w.x.output;
    for (size_t plane = piece.begin; plane < piece.end; plane++)
        for (int64_t row = 0; row < w.y.output; row++)
            for (int64_t column = 0; column < w.x.output; column++, at++) {
                int64_t largest = find_largest(x, &w, plane, row, column);
                y[at] = values[largest];
                if (places) places[at] = largest % (w.y.input * w.x.input);
            }
}

static void unpool_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_window w = window_of(call);
    const float *x = call->in[0]->data;
    const float *dy = (const float *)call->in[1]->data + piece.begin * w.y.output * w.x.output;
    float *dx = call->out[0]->data;
    size_t plane_size = w.y.input * w.x.input;
    for (size_t plane = piece.begin; plane < piece.end; plane++) {
        memset(dx + plane * plane_size, 0, plane_size * sizeof *dx);
        for (int64_t row = 0; row < w.y.output; row++)
            for (int64_t column = 0; column < w.x.output; column++)
                dx[find_largest(x, &w, plane, row, column)] += *dy++;
    }
}

static void average_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_window w = window_of(call);
    float *y = (float *)call->out[0]->data + piece.begin * w.y.output * w.x.output;
    for (size_t plane = piece.begin; plane < piece.end; plane++) {
        const float *x = (const float *)call->in[0]->data + plane * w.y.input * w.x.input;
        for (int64_t row = 0; row < w.y.output; row++)
            for (int64_t column = 0; column < w.x.output; column++) {
                hr_patch patch = hr_pool2d_patch(call->params, &w, row, column);
                double sum = 0;
                for (int64_t i = patch.top; i < patch.bottom; i++)
                    for (int64_t j = patch.left; j < patch.right; j++) sum += x[i * w.x.input + j];
                *y++ = (float)(sum / patch.divisor);
            }
    }
}

static void spread_planes(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_window w = window_of(call);
    const float *dy = (const float *)call->in[0]->data + piece.begin * w.y.output * w.x.output;
    for (size_t plane = piece.begin; plane < piece.end; plane++) {
        float *dx = (float *)call->out[0]->data + plane * w.y.input * w.x.input;
        memset(dx, 0, w.y.input * w.x.input * sizeof *dx);
        for (int64_t row = 0; row < w.y.output; row++)
            for (int64_t column = 0; column < w.x.output; column++) {
                hr_patch patch = hr_pool2d_patch(call->params, &w, row, column);
                float share = *dy++ / patch.divisor;
                for (int64_t i = patch.top; i < patch.bottom; i++)
                    for (int64_t j = patch.left; j < patch.right; j++) dx[i * w.x.input + j] += share;
            }
    }
}

static hr_status avg_pool2d(const hr_kernel_call *call) {
    return hr_for_each_plane(call, average_planes);
}

static hr_status avg_pool2d_grad(const hr_kernel_call *call) {
    return hr_for_each_plane(call, spread_planes);
}

static hr_status max_pool2d(const hr_kernel_call *call) {
    return hr_for_each_plane(call, pool_planes);
}

static hr_status max_pool2d_grad(const hr_kernel_call *call) {
    return hr_for_each_plane(call, unpool_planes);
}

const hr_kernel hr_pooling_kernels[] = {
    {&hr_op_max_pool2d, .run = max_pool2d},
    {&hr_op_max_pool2d_grad, .run = max_pool2d_grad},
    {&hr_op_max_pool2d_with_argmax, .run = max_pool2d},
    {&hr_op_max_pool2d_pick, .run = max_pool2d},
    {&hr_op_avg_pool2d, .run = avg_pool2d},
    {&hr_op_avg_pool2d_grad, .run = avg_pool2d_grad},
    {0},
};
