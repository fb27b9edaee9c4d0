/* Each axis is resized by gathering at constant positions, which gives the gradients too. */
#include "ops/arrays/resize.h"

#include "ops/arrays/gather.h"
#include "ops/window.h"

#include <math.h>

typedef struct {
    const hr_resampling_params *params;
    int64_t from, to;
} stretch;

/* Where a position of the result lies in the input, whose pixels are at whole numbers. */
static double source_of(const stretch *s, int64_t position) {
    if (s->params->align_corners)
        return s->to > 1 ? (double)(position * (s->from - 1)) / (double)(s->to - 1) : 0;
    double half = s->params->half_pixel_centers ? 0.5 : 0;
    return fmax(((double)position + half) * (double)s->from / (double)s->to - half, 0);
}

static double nearest(const void *context, int64_t position) {
    const stretch *s = context;
    bool rounds = s->params->align_corners || s->params->half_pixel_centers;
    return fmin(floor(source_of(s, position) + (rounds ? 0.5 : 0)), (double)(s->from - 1));
}

static double lower(const void *context, int64_t position) {
    return floor(source_of(context, position));
}

static double upper(const void *context, int64_t position) {
    return fmin(lower(context, position) + 1, (double)(((const stretch *)context)->from - 1));
}

static double upper_share(const void *context, int64_t position) {
    return source_of(context, position) - lower(context, position);
}

static hr_ref take_at(hr_builder *b, hr_ref x, const stretch *s, hr_element_fn position, int axis) {
    return hr_take(b, x, hr_tabulate(b, HR_I64, s->to, position, s), axis);
}

static hr_ref interpolate(hr_builder *b, hr_ref x, const stretch *s, int axis) {
    hr_ref share = hr_tabulate(b, HR_F32, s->to, upper_share, s);
    if (axis == -2) share = hr_reshape(b, share, &(hr_shape){2, {s->to, 1}});
    hr_ref low = take_at(b, x, s, lower, axis), high = take_at(b, x, s, upper, axis);
    return HR_OP(b, add, low, HR_OP(b, mul, HR_OP(b, sub, high, low), share));
}

static void expand_resize(const hr_use *use, hr_ref *out) {
    const hr_resampling_params *params = use->params;
    const hr_type *type = use->in_type;
    hr_builder *b = use->builder;
    bool is_linear = use->op == &hr_op_resize_bilinear;
    int rank = type->shape.rank;
    if (rank < 2 || hr_shape_span(&type->shape, rank - 2, rank) == 0) {
        hr_refuse(b, "the input is %s, expected [..., height, width] with a pixel or more",
                  hr_type_format(type).text);
        return;
    }
    if (is_linear && !hr_require_floats(use, 0, "the input", HR_ANY_RANK)) return;
    hr_ref x = is_linear ? hr_cast_to(b, use->in[0], HR_F32) : use->in[0];
    for (int axis = -1; axis >= -2; axis--) {
        stretch s = {params, type->shape.dims[rank + axis],
                     (axis == -1 ? hr_width_of : hr_height_of)(params->size)};
        if (s.from != s.to) x = is_linear ? interpolate(b, x, &s, axis) : take_at(b, x, &s, nearest, axis);
    }
    *out = hr_cast_to(b, x, type->dtype);
}

/* clang-format off */
#define RESIZE_PARAMS(centers) { \
    {HR_SIDES_PARAM(hr_resampling_params, size), .doc = "The side of the result, or [height, width]."}, \
    {HR_PARAM(hr_resampling_params, align_corners, BOOL), .fallback = "false", \
     .doc = "Maps the corner pixels onto each other."}, \
    {HR_PARAM(hr_resampling_params, half_pixel_centers, BOOL), .fallback = (centers), \
     .doc = "Otherwise, whether a pixel lies at its centre rather than at its upper left corner."}}
/* clang-format on */

static const hr_param nearest_params[] = RESIZE_PARAMS("false"), bilinear_params[] = RESIZE_PARAMS("true");

const hr_op hr_op_resize_nearest_neighbor = {
    {"resize_nearest_neighbor", "Resizes the last two axes by copying pixels, as PyTorch's interpolate does.",
     HR_PARAMS(hr_resampling_params, nearest_params)},
    .inputs = "x",
    .expand = expand_resize,
};

const hr_op hr_op_resize_bilinear = {
    {"resize_bilinear",
     "Resizes the last two axes linearly, without antialiasing, as PyTorch's interpolate does.",
     HR_PARAMS(hr_resampling_params, bilinear_params)},
    .inputs = "x",
    .expand = expand_resize,
};

hr_op_family hr_resampling_ops = {&hr_op_resize_nearest_neighbor, &hr_op_resize_bilinear, NULL};
