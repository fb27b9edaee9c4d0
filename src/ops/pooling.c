#include "ops/pooling.h"

#include "ops/build.h"

hr_window hr_pool2d_window(const hr_pool2d_params *params, hr_int_list sides) {
    hr_window_rule rule = {params->size, params->stride.count ? params->stride : params->size,
                           params->padding, .rounds_up = params->ceil_mode};
    return hr_window_over(sides, rule);
}

hr_patch hr_pool2d_patch(const hr_pool2d_params *params, const hr_window *window, int64_t row,
                         int64_t column) {
    const hr_slide *y = &window->y, *x = &window->x;
    int64_t top = hr_slide_position(y, row, 0), bottom = HR_MIN(top + y->size, y->input + y->padding);
    int64_t left = hr_slide_position(x, column, 0), right = HR_MIN(left + x->size, x->input + x->padding);
    hr_patch patch = {HR_MAX(top, 0), HR_MIN(bottom, y->input), HR_MAX(left, 0), HR_MIN(right, x->input),
                      .divisor = (float)((bottom - top) * (right - left))};
    if (!params->count_include_pad)
        patch.divisor = (float)((patch.bottom - patch.top) * (patch.right - patch.left));
    return patch;
}

static hr_status infer_pool(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(hr_expect_float("the input", in[0], 4, err));
    hr_window window = hr_pool2d_window(params, hr_sides_of(&in[0]->shape));
    if (window.y.padding >= window.y.size || window.x.padding >= window.x.size)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"padding\" must be less than \"size\", or a window would be empty");
    return hr_window_output(&window, in[0], in[0]->shape.dims[1], out, err);
}

static hr_status infer_with_argmax(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    HR_TRY(infer_pool(params, in, out, err));
    out[1] = (hr_type){HR_I64, out[0].shape};
    return HR_OK;
}

static hr_status infer_max_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    hr_type y;
    HR_TRY(infer_pool(params, in, &y, err));
    *out = *in[0];
    return hr_expect_type("the gradient", in[1], &y, err);
}

static hr_status infer_pick(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(infer_pool(params, in, out, err));
    return hr_expect_type("the values", in[1], in[0], err);
}

static hr_status infer_avg_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    hr_int_list sides = ((const hr_pool2d_params *)params)->input_size;
    HR_TRY(hr_expect_float("the gradient", in[0], 4, err));
    hr_type x = *in[0];
    x.shape.dims[2] = hr_height_of(sides);
    x.shape.dims[3] = hr_width_of(sides);
    return infer_max_grad(params, (const hr_type *const[]){&x, in[0]}, out, err);
}

/* Where the largest lies does not vary, so only the last input has a gradient. */
static hr_ref max_gradient(const hr_backward *use, size_t input) {
    if (input + 1 < use->input_count) return HR_NO_REF;
    const hr_op *op = use->op == &hr_op_max_pool2d_grad ? &hr_op_max_pool2d_pick : &hr_op_max_pool2d_grad;
    return HR_APPLY(use->builder, op, use->params, use->in[0], use->out_gradient[0]);
}

static hr_ref avg_gradient(const hr_backward *use, size_t input) {
    hr_pool2d_params params = *(const hr_pool2d_params *)use->params;
    bool is_forward = use->op == &hr_op_avg_pool2d;
    params.input_size = is_forward ? hr_sides_of(&use->in_type[input].shape) : (hr_int_list){0};
    return HR_APPLY(use->builder, is_forward ? &hr_op_avg_pool2d_grad : &hr_op_avg_pool2d, &params,
                    use->out_gradient[0]);
}

/* clang-format off */
#define WINDOW_PARAMS \
    {HR_WINDOW_PARAM(hr_pool2d_params, size, 1), .doc = "The side of the window, or [height, width]."}, \
    {HR_WINDOW_PARAM(hr_pool2d_params, stride, 1), .fallback = "null", \
     .doc = "The step between windows; by default their size."}, \
    {HR_WINDOW_PARAM(hr_pool2d_params, padding, 0), .fallback = "0", \
     .doc = "How far a window may reach past each side."}, \
    {HR_PARAM(hr_pool2d_params, ceil_mode, BOOL), .fallback = "false", \
     .doc = "Keeps a last window that hangs over the end."}

#define AVERAGE_PARAMS WINDOW_PARAMS, \
    {HR_PARAM(hr_pool2d_params, count_include_pad, BOOL), .fallback = "true", \
     .doc = "Counts the padding as zeros, as PyTorch does."}
/* clang-format on */

const hr_param hr_pool2d_param_list[] = {WINDOW_PARAMS};
const hr_param hr_avg_pool2d_param_list[] = {AVERAGE_PARAMS};

static const hr_param avg_grad_params[] = {
    AVERAGE_PARAMS,
    {HR_SIDES_PARAM(hr_pool2d_params, input_size), .doc = "The height and width of the result."},
};

const hr_op hr_op_max_pool2d = {
    {"max_pool2d", "The largest value of each window.", HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    .inputs = "x",
    .infer = infer_pool,
    .gradient = max_gradient,
};

const hr_op hr_op_max_pool2d_with_argmax = {
    {"max_pool2d_with_argmax", "max_pool2d, and where each value lay: row * width + column, as in PyTorch.",
     HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    .inputs = "x",
    .outputs = 2,
    .infer = infer_with_argmax,
    .gradient = max_gradient,
};

const hr_op hr_op_max_pool2d_grad = {
    {"max_pool2d_grad", "The gradient of max_pool2d.", HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    .inputs = "x dy",
    .is_internal = true,
    .infer = infer_max_grad,
    .gradient = max_gradient,
};

const hr_op hr_op_max_pool2d_pick = {
    {"max_pool2d_pick", "The gradient of max_pool2d_grad.",
     HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    .inputs = "x values",
    .is_internal = true,
    .infer = infer_pick,
    .gradient = max_gradient,
};

const hr_op hr_op_avg_pool2d = {
    {"avg_pool2d", "The mean of each window.", HR_PARAMS(hr_pool2d_params, hr_avg_pool2d_param_list)},
    .inputs = "x",
    .infer = infer_pool,
    .gradient = avg_gradient,
};

const hr_op hr_op_avg_pool2d_grad = {
    {"avg_pool2d_grad", "The gradient of avg_pool2d.", HR_PARAMS(hr_pool2d_params, avg_grad_params)},
    .inputs = "dy",
    .is_internal = true,
    .infer = infer_avg_grad,
    .gradient = avg_gradient,
};

hr_op_family hr_pooling_ops = {&hr_op_max_pool2d,
                               &hr_op_max_pool2d_with_argmax,
                               &hr_op_max_pool2d_grad,
                               &hr_op_max_pool2d_pick,
                               &hr_op_avg_pool2d,
                               &hr_op_avg_pool2d_grad,
                               NULL};
