#include "ops/arrays/slice.h"

#include "ops/shape.h"

hr_grid hr_whole_grid(const hr_shape *shape) {
    hr_grid grid = {.small = *shape, .large = *shape};
    for (int axis = 0; axis < shape->rank; axis++) grid.step[axis] = 1;
    return grid;
}

static hr_ref apply_grid(hr_builder *builder, const hr_op *op, hr_ref x, const hr_grid *grid, double value) {
    size_t rank = (size_t)grid->large.rank;
    bool is_whole = hr_shape_equal(&grid->small, &grid->large);
    for (size_t axis = 0; axis < rank; axis++) is_whole &= grid->begin[axis] == 0;
    if (is_whole) return x;
    const hr_shape *result = op == &hr_op_extract ? &grid->small : &grid->large;
    hr_grid_params params = {{grid->begin, rank}, {grid->step, rank}, {result->dims, rank}, value};
    return HR_APPLY(builder, op, &params, x);
}

hr_ref hr_extract(hr_builder *builder, hr_ref x, const hr_grid *grid) {
    return apply_grid(builder, &hr_op_extract, x, grid, 0);
}

hr_ref hr_embed(hr_builder *builder, hr_ref x, const hr_grid *grid, double value) {
    return apply_grid(builder, &hr_op_embed, x, grid, value);
}

static hr_status infer_grid(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)err;
    *out = (hr_type){in[0]->dtype, hr_shape_of_list(((const hr_grid_params *)params)->shape)};
    return HR_OK;
}

static hr_ref grid_gradient(const hr_backward *use, size_t input) {
    hr_grid_params params = *(const hr_grid_params *)use->params;
    params.shape.values = use->in_type[input].shape.dims;
    params.value = 0;
    const hr_op *opposite = use->op == &hr_op_extract ? &hr_op_embed : &hr_op_extract;
    return HR_APPLY(use->builder, opposite, &params, use->out_gradient[0]);
}

static bool narrow(hr_builder *builder, hr_grid *grid, int axis, int64_t begin, int64_t size) {
    int64_t length = grid->large.dims[axis];
    grid->begin[axis] = begin < 0 ? begin + length : begin;
    int64_t rest = length - grid->begin[axis];
    grid->small.dims[axis] = size == -1 ? rest : size;
    if (grid->begin[axis] >= 0 && rest >= 0 && size >= -1 && size <= rest) return true;
    hr_refuse(builder, "a size of %" PRId64 " from %" PRId64 " does not fit in axis %d of %s", size, begin,
              axis, hr_shape_format(&grid->large).text);
    return false;
}

hr_ref hr_slice_axis(hr_builder *builder, hr_ref x, int64_t axis, int64_t begin, int64_t size) {
    hr_shape shape = hr_type_of(builder, x).shape;
    hr_grid grid = hr_whole_grid(&shape);
    int found;
    if (!hr_find_axis(builder, axis, shape.rank, &found) || !narrow(builder, &grid, found, begin, size))
        return HR_NO_REF;
    return hr_extract(builder, x, &grid);
}

static bool check_list(const hr_use *use, hr_int_list begin, hr_int_list other, const char *name) {
    if (begin.count > (size_t)use->in_type[0].shape.rank)
        hr_refuse(use->builder, "begin has %zu numbers, but the input is %s", begin.count,
                  hr_type_format(use->in_type).text);
    else if (other.count != begin.count)
        hr_refuse(use->builder, "begin has %zu numbers, but %s has %zu", begin.count, name, other.count);
    else
        return true;
    return false;
}

static void expand_slice(const hr_use *use, hr_ref *out) {
    const hr_slice_params *params = use->params;
    if (!check_list(use, params->begin, params->size, "size")) return;
    hr_grid grid = hr_whole_grid(&use->in_type[0].shape);
    for (size_t axis = 0; axis < params->begin.count; axis++)
        if (!narrow(use->builder, &grid, (int)axis, params->begin.values[axis], params->size.values[axis]))
            return;
    *out = hr_extract(use->builder, use->in[0], &grid);
}

static int64_t clamp_bound(int64_t bound, int64_t length, int64_t step) {
    int64_t least = step < 0 ? -1 : 0, position = bound < 0 ? bound + length : bound;
    return HR_CLAMP(position, least, length + least);
}

static void expand_strided_slice(const hr_use *use, hr_ref *out) {
    const hr_strided_slice_params *params = use->params;
    if (!check_list(use, params->begin, params->end, "end")) return;
    if (params->strides.values && !check_list(use, params->begin, params->strides, "strides")) return;
    hr_grid grid = hr_whole_grid(&use->in_type[0].shape);
    for (size_t axis = 0; axis < params->begin.count; axis++) {
        int64_t step = params->strides.values ? params->strides.values[axis] : 1;
        if (step == 0) {
            hr_refuse(use->builder, "the stride of axis %zu is 0", axis);
            return;
        }
        int64_t begin = clamp_bound(params->begin.values[axis], grid.large.dims[axis], step);
        int64_t end = clamp_bound(params->end.values[axis], grid.large.dims[axis], step);
        int64_t distance = step > 0 ? end - begin : begin - end, pace = step > 0 ? step : -step;
        int64_t count = distance > 0 ? HR_CEIL_DIV(distance, pace) : 0;
        grid.small.dims[axis] = count;
        grid.begin[axis] = count > 0 ? begin : 0;
        grid.step[axis] = count > 1 ? step : 1;
    }
    *out = hr_extract(use->builder, use->in[0], &grid);
}

#define POSITIONS(owner, field) HR_PARAM(owner, field, INTS), .max_count = HR_MAX_RANK

static const hr_param slice_params[] = {
    {HR_SHAPE_PARAM(hr_slice_params, begin, -0x1p48),
     .doc = "Where it starts on each of the first axes; a negative number counts from the end."},
    {HR_SHAPE_PARAM(hr_slice_params, size, -1), .doc = "Its length on those axes; -1 reaches the end."},
};

const hr_op hr_op_slice = {
    {"slice", "A block of x, which must lie inside it.", HR_PARAMS(hr_slice_params, slice_params)},
    .inputs = "x",
    .expand = expand_slice,
};

static const hr_param strided_params[] = {
    {POSITIONS(hr_strided_slice_params, begin), .doc = "The first position on each of the first axes."},
    {POSITIONS(hr_strided_slice_params, end), .doc = "The position that it stops before."},
    {HR_SHAPE_PARAM(hr_strided_slice_params, strides, -0x1p48), .fallback = "null",
     .doc = "The steps, which may be negative; by default 1."},
};

const hr_op hr_op_strided_slice = {
    {"strided_slice", "x[begin:end:stride, ...], by Python's rules.",
     HR_PARAMS(hr_strided_slice_params, strided_params)},
    .inputs = "x",
    .expand = expand_strided_slice,
};

static const hr_param grid_params[] = {
    {POSITIONS(hr_grid_params, begin), .doc = "The grid's first element."},
    {POSITIONS(hr_grid_params, step), .doc = "The distances between its elements."},
    {POSITIONS(hr_grid_params, shape), .doc = "The result's shape."},
    {HR_PARAM(hr_grid_params, value, NUMBER), .fallback = "0", .doc = "What lies off the grid."},
};

#define DEFINE_GRID(op, text)                                                                                \
    const hr_op hr_op_##op = {{#op, text, HR_PARAMS(hr_grid_params, grid_params)},                           \
                              .inputs = "x",                                                                 \
                              .is_internal = true,                                                           \
                              .infer = infer_grid,                                                           \
                              .gradient = grid_gradient}

DEFINE_GRID(extract, "The elements of x on a grid.");
DEFINE_GRID(embed, "A larger tensor with x on a grid.");

hr_op_family hr_slice_ops = {&hr_op_slice, &hr_op_strided_slice, &hr_op_extract, &hr_op_embed, NULL};
