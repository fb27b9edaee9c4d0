/* Tensors of one value, diagonals, and axes that are added, dropped or repeated. */
#include "ops/arrays/slice.h"
#include "ops/shape.h"

typedef struct {
    hr_int_list shape;
    double value;
    int dtype;
} fill_params;

static void expand_fill(const hr_use *use, hr_ref *out) {
    const fill_params *params = use->params;
    *out = hr_full(use->builder, &(hr_type){(hr_dtype)params->dtype, hr_shape_of_list(params->shape)},
                   params->value);
}

static const hr_param fill_param_list[] = {
    {HR_SHAPE_PARAM(fill_params, shape, 0), .doc = "The result's shape."},
    {HR_PARAM(fill_params, value, NUMBER), .doc = "What every element is."},
    HR_RESULT_TYPE_PARAM(fill_params),
};

static const hr_op fill = {
    {"fill", "A tensor of one value.", HR_PARAMS(fill_params, fill_param_list)},
    .expand = expand_fill,
};

static void expand_ones(const hr_use *use, hr_ref *out) {
    *out = hr_full(use->builder, use->in_type, 1);
}

static void expand_zeros(const hr_use *use, hr_ref *out) {
    *out = hr_full(use->builder, use->in_type, 0);
}

static const hr_op ones_like = {
    {.name = "ones_like", .doc = "Ones, of the type and shape of x."}, .inputs = "x", .expand = expand_ones};

static const hr_op zeros_like = {{.name = "zeros_like", .doc = "Zeros, of the type and shape of x."},
                                 .inputs = "x",
                                 .expand = expand_zeros};

/* The diagonal within the elements of a matrix, taken as one axis. */
static hr_grid diagonal_of(int64_t rows, int64_t columns) {
    return (hr_grid){
        .small = {1, {HR_MIN(rows, columns)}}, .large = {1, {rows * columns}}, .step = {columns + 1}};
}

static hr_ref spread_diagonal(hr_builder *b, hr_ref elements, int64_t rows, int64_t columns,
                              const hr_shape *shape) {
    size_t size;
    if (!hr_shape_bytes(shape, HR_I64, &size))
        return hr_refuse(b, "%s is too large", hr_shape_format(shape).text);
    hr_grid grid = diagonal_of(rows, columns);
    return hr_reshape(b, hr_embed(b, hr_reshape(b, elements, &grid.small), &grid, 0), shape);
}

typedef struct {
    int64_t rows, columns;
    int dtype;
} eye_params;

static void expand_eye(const hr_use *use, hr_ref *out) {
    const eye_params *params = use->params;
    int64_t rows = params->rows, columns = params->columns ? params->columns : rows;
    hr_ref ones = hr_full(use->builder, &(hr_type){(hr_dtype)params->dtype, {1, {HR_MIN(rows, columns)}}}, 1);
    *out = spread_diagonal(use->builder, ones, rows, columns, &(hr_shape){2, {rows, columns}});
}

static const hr_param eye_param_list[] = {
    {HR_LENGTH_PARAM(eye_params, rows, 0), .doc = "The number of rows."},
    {HR_LENGTH_PARAM(eye_params, columns, 1), .fallback = "null", .doc = "By default as many."},
    HR_RESULT_TYPE_PARAM(eye_params),
};

static const hr_op eye = {
    {"eye", "A matrix with ones on its diagonal.", HR_PARAMS(eye_params, eye_param_list)},
    .expand = expand_eye,
};

static void expand_diag(const hr_use *use, hr_ref *out) {
    const hr_shape *shape = &use->in_type[0].shape;
    int64_t count = (int64_t)hr_shape_count(shape);
    hr_shape doubled;
    hr_error cause;
    if (hr_require(use->builder, hr_splice_axes(shape, 0, 0, shape, &doubled, &cause), &cause))
        *out = spread_diagonal(use->builder, use->in[0], count, count, &doubled);
}

static const hr_op diag = {
    {.name = "diag",
     .doc = "A tensor with the axes of x twice, which has x on its diagonal and zeros elsewhere."},
    .inputs = "x",
    .expand = expand_diag,
};

static void expand_diag_part(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    const hr_shape *shape = &use->in_type[0].shape;
    hr_shape half = hr_shape_of_list((hr_int_list){shape->dims, (size_t)shape->rank / 2});
    if (shape->rank % 2 != 0 ||
        memcmp(half.dims, shape->dims + half.rank, half.rank * sizeof(int64_t)) != 0) {
        hr_refuse(b, "the two halves of the shape %s must be equal", hr_shape_format(shape).text);
        return;
    }
    int64_t count = (int64_t)hr_shape_count(&half);
    hr_grid grid = diagonal_of(count, count);
    *out = hr_reshape(b, hr_extract(b, hr_reshape(b, use->in[0], &grid.large), &grid), &half);
}

static const hr_op diag_part = {{.name = "diag_part", .doc = "The opposite of diag: the diagonal."},
                                .inputs = "x",
                                .expand = expand_diag_part};

static void expand_new_axis(const hr_use *use, hr_ref *out) {
    int axis;
    if (hr_find_axis(use->builder, ((const hr_axis_params *)use->params)->axis,
                     use->in_type[0].shape.rank + 1, &axis))
        *out = hr_replace_axes(use->builder, use->in[0], axis, axis, &(hr_shape){1, {1}});
}

static const hr_param new_axis_params[] = {
    {HR_AXIS_PARAM(hr_axis_params, axis), .doc = "Its place in the result."}};

static const hr_op expand_dims = {
    {"expand_dims", "Adds an axis of length 1.", HR_PARAMS(hr_axis_params, new_axis_params)},
    .inputs = "x",
    .expand = expand_new_axis,
};

typedef struct {
    hr_int_list axis;
} squeeze_params;

static void expand_squeeze(const hr_use *use, hr_ref *out) {
    hr_int_list axes = ((const squeeze_params *)use->params)->axis;
    const hr_shape *shape = &use->in_type[0].shape;
    bool is_named[HR_MAX_RANK] = {false};
    for (size_t i = 0; i < axes.count; i++) {
        int axis;
        if (!hr_find_axis(use->builder, axes.values[i], shape->rank, &axis)) return;
        is_named[axis] = true;
        if (shape->dims[axis] == 1) continue;
        hr_refuse(use->builder, "axis %d of %s does not have a length of 1", axis,
                  hr_shape_format(shape).text);
        return;
    }
    hr_shape rest = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes.values ? !is_named[axis] : shape->dims[axis] != 1)
            rest.dims[rest.rank++] = shape->dims[axis];
    *out = hr_reshape(use->builder, use->in[0], &rest);
}

static const hr_param squeeze_param_list[] = {
    {HR_AXES_PARAM(squeeze_params, axis), .fallback = "null",
     .doc = "Which; by default all that have that length."},
};

static const hr_op squeeze = {
    {"squeeze", "Drops axes of length 1.", HR_PARAMS(squeeze_params, squeeze_param_list)},
    .inputs = "x",
    .expand = expand_squeeze,
};

typedef struct {
    hr_int_list multiples;
} tile_params;

static void expand_tile(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_int_list multiples = ((const tile_params *)use->params)->multiples;
    hr_shape shape = use->in_type[0].shape;
    while (shape.rank < (int)multiples.count) shape = hr_shape_prepend(&shape, 1);
    hr_ref x = use->in[0];
    for (size_t back = 1; back <= multiples.count; back++) {
        int axis = shape.rank - (int)back;
        int64_t times = multiples.values[multiples.count - back];
        int64_t outer = (int64_t)hr_shape_span(&shape, 0, axis),
                block = (int64_t)hr_shape_span(&shape, axis, shape.rank);
        if (times == 1) continue;
        x = hr_broadcast(b, hr_reshape(b, x, &(hr_shape){3, {outer, 1, block}}),
                         &(hr_shape){3, {outer, times, block}});
        if (x == HR_NO_REF) return;
        if (!__builtin_mul_overflow(shape.dims[axis], times, &shape.dims[axis])) continue;
        hr_refuse(b, "axis %d would be too long", axis);
        return;
    }
    *out = hr_reshape(b, x, &shape);
}

static const hr_param tile_param_list[] = {
    {HR_SHAPE_PARAM(tile_params, multiples, 0), .doc = "How often along each of the last axes, as in NumPy."},
};

static const hr_op tile = {
    {"tile", "Repeats the whole of x.", HR_PARAMS(tile_params, tile_param_list)},
    .inputs = "x",
    .expand = expand_tile,
};

hr_op_family hr_creation_ops = {&expand_dims, &squeeze, &tile, &fill,      &ones_like,
                                &zeros_like,  &eye,     &diag, &diag_part, NULL};
