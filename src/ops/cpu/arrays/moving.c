/* The operators that are strided copies. */
#include "ops/arrays/concat.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
#include "ops/cpu/arrays/strided.h"
#include "ops/cpu/convert.h"
#include "ops/cpu/cpu.h"

static ptrdiff_t stride_of(const hr_tensor *tensor, int64_t axis) {
    return (ptrdiff_t)hr_shape_span(&tensor->shape, (int)axis + 1, tensor->shape.rank);
}

static hr_strided_copy copy_between(const hr_tensor *to, const hr_tensor *from) {
    return (hr_strided_copy){to->data, from->data, hr_dtype_size(to->dtype), .rank = to->shape.rank};
}

static hr_status permute(const hr_kernel_call *call) {
    const int64_t *perm = ((const hr_transpose_params *)call->params)->perm.values;
    const hr_tensor *x = call->in[0], *y = call->out[0];
    hr_strided_copy copy = copy_between(y, x);
    for (int axis = 0; axis < copy.rank; axis++)
        copy.axes[axis] =
            (hr_strided_axis){(size_t)y->shape.dims[axis], stride_of(y, axis), stride_of(x, perm[axis])};
    hr_strided_copy_run(hr_cpu_of(call)->pool, &copy);
    return HR_OK;
}

/* Runs a copy that is laid out as from the large tensor to the small one, or else its opposite. */
static void copy_part(const hr_kernel_call *call, hr_strided_copy copy, ptrdiff_t offset,
                      const hr_tensor *small, const hr_tensor *large, bool fills_large) {
    if (hr_shape_count(&small->shape) == 0) return;
    uint8_t *corner = (uint8_t *)large->data + offset * (ptrdiff_t)copy.element_size;
    copy.to = fills_large ? corner : small->data;
    copy.from = fills_large ? small->data : corner;
    for (hr_strided_axis *axis = copy.axes; fills_large && axis < copy.axes + copy.rank; axis++)
        *axis = (hr_strided_axis){axis->length, axis->from, axis->to};
    hr_strided_copy_run(hr_cpu_of(call)->pool, &copy);
}

static void copy_grid(const hr_kernel_call *call, const hr_tensor *small, const hr_tensor *large,
                      bool fills_large) {
    const hr_grid_params *params = call->params;
    hr_strided_copy copy = copy_between(small, large);
    ptrdiff_t offset = 0;
    for (int axis = 0; axis < copy.rank; axis++) {
        ptrdiff_t stride = stride_of(large, axis);
        offset += params->begin.values[axis] * stride;
        copy.axes[axis] = (hr_strided_axis){(size_t)small->shape.dims[axis], stride_of(small, axis),
                                            params->step.values[axis] * stride};
    }
    copy_part(call, copy, offset, small, large, fills_large);
}

static hr_status extract(const hr_kernel_call *call) {
    copy_grid(call, call->out[0], call->in[0], false);
    return HR_OK;
}

static hr_status embed(const hr_kernel_call *call) {
    const hr_tensor *y = call->out[0];
    uint64_t element;
    hr_convert_numbers(&element, y->dtype, &((const hr_grid_params *)call->params)->value, HR_F64, 1);
    hr_strided_copy fill = {
        y->data, &element, hr_dtype_size(y->dtype), 1, {{hr_shape_count(&y->shape), 1, 0}}};
    hr_strided_copy_run(hr_cpu_of(call)->pool, &fill);
    copy_grid(call, call->in[0], y, true);
    return HR_OK;
}

static void copy_parts(const hr_kernel_call *call, const hr_tensor *const *parts, const hr_tensor *whole,
                       int64_t axis, bool fills_whole) {
    hr_around around = hr_around_axis(&whole->shape, axis);
    for (size_t offset = 0; *parts; parts++) {
        size_t width = hr_around_axis(&(*parts)->shape, axis).length * around.inner;
        hr_strided_copy copy = {
            .element_size = hr_dtype_size(whole->dtype),
            .rank = 2,
            .axes = {{around.outer, (ptrdiff_t)width, (ptrdiff_t)(around.length * around.inner)},
                     {width, 1, 1}},
        };
        copy_part(call, copy, (ptrdiff_t)offset, *parts, whole, fills_whole);
        offset += width;
    }
}

static hr_status concat(const hr_kernel_call *call) {
    copy_parts(call, call->in, call->out[0], ((const hr_axis_params *)call->params)->axis, true);
    return HR_OK;
}

static hr_status split(const hr_kernel_call *call) {
    copy_parts(call, call->out, call->in[0], ((const hr_parts_params *)call->params)->axis, false);
    return HR_OK;
}

const hr_kernel hr_moving_kernels[] = {
    {&hr_op_permute, .run = permute, .takes_halves = true},
    {&hr_op_extract, .run = extract, .takes_halves = true},
    {&hr_op_embed, .run = embed, .takes_halves = true},
    {&hr_op_concat, .run = concat, .takes_halves = true},
    {&hr_op_split, .run = split, .takes_halves = true},
    {0},
};
