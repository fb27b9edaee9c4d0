/* A convolution is a sum of terms y += x * weight. Its gradients sum the same terms with the roles changed.
 */
#include "ops/convolution.h"
#include "ops/cpu/cpu.h"

#include <string.h>

/* Where one term's three elements lie. */
typedef struct {
    size_t x, weight, y;
} term;

typedef void (*term_fn)(const hr_kernel_call *call, term at);

/* `planes` counts whole two-dimensional planes rather than elements. */
static void add_plane_terms(const hr_kernel_call *call, const hr_window *w, term planes, term_fn add) {
    for (int64_t row = 0; row < w->y.output; row++)
        for (int64_t column = 0; column < w->x.output; column++)
            for (int64_t i = 0; i < w->y.size; i++)
                for (int64_t j = 0; j < w->x.size; j++) {
                    int64_t y = hr_slide_position(&w->y, row, i), x = hr_slide_position(&w->x, column, j);
                    if (!hr_window_is_inside(w, y, x)) continue;
                    term at = {
                        .x = (planes.x * w->y.input + y) * w->x.input + x,
                        .weight = (planes.weight * w->y.size + i) * w->x.size + j,
                        .y = (planes.y * w->y.output + row) * w->x.output + column,
                    };
                    add(call, at);
                }
}

static hr_status sum_terms(const hr_kernel_call *call, term_fn add) {
    hr_convolution c = hr_convolution_of(call->op, call->params, &call->in[0]->shape, &call->in[1]->shape);
    size_t group_channels = c.channels / c.groups, group_filters = c.filters / c.groups;
    memset(call->out[0]->data, 0, hr_tensor_bytes(call->out[0]));
    for (size_t n = 0; n < c.batch; n++)
        for (size_t f = 0; f < c.filters; f++)
            for (size_t k = 0; k < group_channels; k++) {
                term planes = {
                    .x = n * c.channels + f / group_filters * group_channels + k,
                    .weight = f * group_channels + k,
                    .y = n * c.filters + f,
                };
                add_plane_terms(call, &c.window, planes, add);
            }
    return HR_OK;
}

static void add_to_output(const hr_kernel_call *call, term at) {
    const float *x = call->in[0]->data, *weight = call->in[1]->data;
    float *y = call->out[0]->data;
    y[at.y] += x[at.x] * weight[at.weight];
}

static void add_to_input_grad(const hr_kernel_call *call, term at) {
    const float *dy = call->in[0]->data, *weight = call->in[1]->data;
    float *dx = call->out[0]->data;
    dx[at.x] += dy[at.y] * weight[at.weight];
}

static void add_to_weight_grad(const hr_kernel_call *call, term at) {
    const float *x = call->in[0]->data, *dy = call->in[1]->data;
    float *dweight = call->out[0]->data;
    dweight[at.weight] += dy[at.y] * x[at.x];
}

static hr_status conv2d(const hr_kernel_call *call) {
    HR_TRY(sum_terms(call, add_to_output));
    if (!call->in[2]) return HR_OK;
    const hr_shape *shape = &call->out[0]->shape;
    const float *bias = call->in[2]->data;
    float *y = call->out[0]->data;
    size_t pixels = (size_t)(shape->dims[2] * shape->dims[3]), filters = (size_t)shape->dims[1];
    for (size_t i = 0, count = hr_shape_count(shape); i < count; i++) y[i] += bias[i / pixels % filters];
    return HR_OK;
}

static hr_status conv2d_input_grad(const hr_kernel_call *call) {
    return sum_terms(call, add_to_input_grad);
}

static hr_status conv2d_weight_grad(const hr_kernel_call *call) {
    return sum_terms(call, add_to_weight_grad);
}

const hr_kernel hr_convolution_kernels[] = {
    {&hr_op_conv2d, .run = conv2d},
    {&hr_op_conv2d_input_grad, .run = conv2d_input_grad},
    {&hr_op_conv2d_weight_grad, .run = conv2d_weight_grad},
    {0},
};
