#include "ops/detection/boxes.h"

#include "ops/arrays/concat.h"
#include "ops/arrays/gather.h"
#include "ops/arrays/ranking.h"
#include "ops/arrays/slice.h"
#include "ops/window.h"

#include <math.h>

hr_status hr_expect_boxes(const char *role, const hr_type *type, int64_t columns, hr_error *err) {
    if (hr_dtype_is_real(type->dtype) && type->shape.rank == 2 && type->shape.dims[1] == columns)
        return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s is %s, expected floats [boxes, %" PRId64 "]", role,
                   hr_type_format(type).text, columns);
}

static bool require_boxes(const hr_use *use, size_t input, const char *role, int64_t columns) {
    hr_error cause;
    return hr_require(use->builder, hr_expect_boxes(role, &use->in_type[input], columns, &cause), &cause);
}

/* The columns of four-column rows, in float32, since areas overflow float16. */
typedef struct {
    hr_ref low[2], high[2]; /* for x and y */
} corners;

static corners corners_of(hr_builder *b, hr_ref boxes, const hr_shape *column) {
    const hr_ref *columns = hr_split(b, hr_cast_to(b, boxes, HR_F32), 1, 4);
    corners c;
    for (size_t i = 0; i < 2; i++) {
        c.low[i] = hr_reshape(b, hr_result(columns, i), column);
        c.high[i] = hr_reshape(b, hr_result(columns, i + 2), column);
    }
    return c;
}

static corners corners_down(const hr_use *use, hr_ref boxes) {
    return corners_of(use->builder, boxes, &(hr_shape){2, {use->in_type[0].shape.dims[0], 1}});
}

static hr_ref side_of(hr_builder *b, const corners *c, int direction) {
    return HR_OP(b, sub, c->high[direction], c->low[direction]);
}

static hr_ref area_of(hr_builder *b, const corners *c) {
    return HR_OP(b, mul, side_of(b, c, 0), side_of(b, c, 1));
}

enum { OVER_UNION, OVER_FOREGROUND };

typedef struct {
    int mode;
} iou_params;

static void expand_iou(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    if (!require_boxes(use, 0, "a", 4) || !require_boxes(use, 1, "b", 4)) return;
    corners first = corners_down(use, use->in[0]);
    corners second = corners_of(b, use->in[1], &(hr_shape){1, {use->in_type[1].shape.dims[0]}});
    hr_ref sides[2];
    for (int i = 0; i < 2; i++) {
        hr_ref low = HR_OP(b, maximum, first.low[i], second.low[i]);
        sides[i] = HR_OP(b, relu, HR_OP(b, sub, HR_OP(b, minimum, first.high[i], second.high[i]), low));
    }
    hr_ref shared = HR_OP(b, mul, sides[0], sides[1]), whole = area_of(b, &second);
    if (((const iou_params *)use->params)->mode == OVER_UNION)
        whole = HR_OP(b, sub, HR_OP(b, add, area_of(b, &first), whole), shared);
    whole = HR_OP(b, select, HR_OP(b, equal, whole, hr_scalar(b, HR_F32, 0)), hr_scalar(b, HR_F32, 1), whole);
    *out = hr_cast_to(b, HR_OP(b, div, shared, whole), use->in_type[0].dtype);
}

static const char *const iou_modes[] = {"iou", "iof", NULL};

static const hr_param iou_param_list[] = {
    {HR_PARAM(iou_params, mode, CHOICE), .choices = iou_modes, .fallback = "\"iou\"",
     .doc = "What divides the intersection: the union, or the area of the box of b."},
};

static const hr_op iou = {
    {"iou", "How each box of a overlaps each of b, as torchvision's box_iou, but 0 for boxes without area.",
     HR_PARAMS(iou_params, iou_param_list)},
    .inputs = "a b",
    .expand = expand_iou,
};

static hr_status infer_suppress(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params, (void)err;
    *out = (hr_type){HR_BOOL, {1, {in[0]->shape.dims[0]}}};
    return HR_OK;
}

static void expand_nms(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    if (!require_boxes(use, 0, "the input", 5)) return;
    int64_t count = use->in_type[0].shape.dims[0];
    hr_ref scores = hr_reshape(b, hr_slice_axis(b, use->in[0], 1, 4, 1), &(hr_shape){1, {count}});
    out[1] = HR_APPLY(b, &hr_op_top_k_indices, &(hr_top_k_params){.k = count}, scores);
    out[0] = hr_take(b, use->in[0], out[1], 0);
    out[2] = HR_APPLY(b, &hr_op_suppress, use->params, out[0]);
}

static const hr_param nms_params[] = {
    {HR_PARAM(hr_suppress_params, iou_threshold, NUMBER), .max = 1, .fallback = "0.5",
     .doc = "A box goes if it overlaps a better one that stays by more than this."},
};

const hr_op hr_op_suppress = {
    {"suppress", "The mask that nms_with_mask gives.", HR_PARAMS(hr_suppress_params, nms_params)},
    .inputs = "boxes",
    .is_internal = true,
    .infer = infer_suppress,
};

static const hr_op nms_with_mask = {
    {"nms_with_mask",
     "Non-maximum suppression of rows (x0, y0, x1, y1, score): the rows by falling score, their int64 "
     "indices, and "
     "which stay.",
     HR_PARAMS(hr_suppress_params, nms_params)},
    .inputs = "boxes",
    .outputs = 3,
    .expand = expand_nms,
};

typedef struct {
    hr_int_list max_shape;
    hr_number_list means, stds;
    double wh_ratio_clip;
} coding_params;

static double number_at(const void *list, int64_t position) {
    return ((const hr_number_list *)list)->values[position];
}

static hr_ref centre_of(hr_builder *b, const corners *c, int direction) {
    return hr_scale(b, HR_OP(b, add, c->low[direction], c->high[direction]), 0.5);
}

/* Corners are whole pixels here, so a side counts both ends. */
static hr_ref pixels_along(hr_builder *b, const corners *c, int direction) {
    return hr_shift(b, side_of(b, c, direction), 1);
}

static void expand_encode(const hr_use *use, hr_ref *out) {
    const coding_params *params = use->params;
    hr_builder *b = use->builder;
    if (!require_boxes(use, 0, "the list of anchors", 4) ||
        !hr_require_like_first(use, 1, "the list of boxes"))
        return;
    corners anchor = corners_down(use, use->in[0]), box = corners_down(use, use->in[1]);
    hr_ref columns[4];
    for (int i = 0; i < 2; i++) {
        hr_ref unit = pixels_along(b, &anchor, i);
        columns[i] = HR_OP(b, div, HR_OP(b, sub, centre_of(b, &box, i), centre_of(b, &anchor, i)), unit);
        columns[i + 2] = HR_OP(b, log, HR_OP(b, div, pixels_along(b, &box, i), unit));
    }
    hr_ref deltas =
        HR_OP(b, sub, hr_concat(b, columns, 4, 1), hr_tabulate(b, HR_F32, 4, number_at, &params->means));
    deltas = HR_OP(b, div, deltas, hr_tabulate(b, HR_F32, 4, number_at, &params->stds));
    *out = hr_cast_to(b, deltas, use->in_type[0].dtype);
}

static hr_ref limit(hr_builder *b, hr_ref x, double low, double high) {
    return HR_OP(b, minimum, HR_OP(b, maximum, x, hr_scalar(b, HR_F32, low)), hr_scalar(b, HR_F32, high));
}

static void expand_decode(const hr_use *use, hr_ref *out) {
    const coding_params *params = use->params;
    hr_builder *b = use->builder;
    if (!require_boxes(use, 0, "the list of anchors", 4) ||
        !hr_require_like_first(use, 1, "the list of deltas"))
        return;
    hr_ref deltas =
        HR_OP(b, mul, hr_cast_to(b, use->in[1], HR_F32), hr_tabulate(b, HR_F32, 4, number_at, &params->stds));
    deltas = HR_OP(b, add, deltas, hr_tabulate(b, HR_F32, 4, number_at, &params->means));
    const hr_ref *delta = hr_split(b, deltas, 1, 4);
    corners anchor = corners_down(use, use->in[0]);
    double most_growth = fabs(log(params->wh_ratio_clip));
    hr_ref columns[4];
    for (int i = 0; i < 2; i++) {
        hr_ref unit = pixels_along(b, &anchor, i);
        hr_ref centre = HR_OP(b, add, centre_of(b, &anchor, i), HR_OP(b, mul, unit, hr_result(delta, i)));
        hr_ref growth = HR_OP(b, exp, limit(b, hr_result(delta, i + 2), -most_growth, most_growth));
        hr_ref reach = hr_scale(b, hr_shift(b, HR_OP(b, mul, unit, growth), -1), 0.5);
        double edge = (double)(i == 0 ? hr_width_of : hr_height_of)(params->max_shape);
        columns[i] = limit(b, HR_OP(b, sub, centre, reach), 0, edge);
        columns[i + 2] = limit(b, HR_OP(b, add, centre, reach), 0, edge);
    }
    *out = hr_cast_to(b, hr_concat(b, columns, 4, 1), use->in_type[0].dtype);
}

/* clang-format off */
#define STATISTICS_PARAMS \
    {HR_PARAM(coding_params, means, NUMBERS), .min_count = 4, .max_count = 4, .fallback = "[0, 0, 0, 0]", \
     .doc = "What encoding subtracts from the deltas."}, \
    {HR_PARAM(coding_params, stds, NUMBERS), .min = 1e-6, .max = 1e6, .min_count = 4, .max_count = 4, \
     .fallback = "[1, 1, 1, 1]", .doc = "What it then divides them by."}
/* clang-format on */

static const hr_param encode_params[] = {STATISTICS_PARAMS};

static const hr_param decode_params[] = {
    {HR_SIDES_PARAM(coding_params, max_shape), .doc = "The largest y and x of a corner: [height, width]."},
    STATISTICS_PARAMS,
    {HR_PARAM(coding_params, wh_ratio_clip, NUMBER), .min = 1e-12, .max = 1e12, .fallback = "0.016",
     .doc = "A side shrinks or grows by at most this factor."},
};

static const hr_op bounding_box_encode = {
    {"bounding_box_encode",
     "Each box as deltas from its anchor: the centre's shift in sides, and the log of each side's ratio. A "
     "side is "
     "x1 - x0 + 1.",
     HR_PARAMS(coding_params, encode_params)},
    .inputs = "anchors boxes",
    .expand = expand_encode,
};

static const hr_op bounding_box_decode = {
    {"bounding_box_decode", "The opposite of bounding_box_encode.", HR_PARAMS(coding_params, decode_params)},
    .inputs = "anchors deltas",
    .expand = expand_decode,
};

static void expand_check_valid(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_error cause;
    hr_type expected = {use->in_type[0].dtype, {1, {3}}};
    if (!require_boxes(use, 0, "the list of boxes", 4) ||
        !hr_require(b, hr_expect_type("the size", &use->in_type[1], &expected, &cause), &cause))
        return;
    corners box = corners_of(b, use->in[0], &(hr_shape){1, {use->in_type[0].shape.dims[0]}});
    const hr_ref *size = hr_split(b, hr_cast_to(b, use->in[1], HR_F32), 0, 3);
    hr_ref fits[2];
    for (int i = 0; i < 2; i++) {
        hr_ref last = hr_shift(b, HR_OP(b, mul, hr_result(size, 1 - i), hr_result(size, 2)), -1);
        fits[i] = HR_OP(b, logical_and, HR_OP(b, greater_equal, box.low[i], hr_scalar(b, HR_F32, 0)),
                        HR_OP(b, less_equal, box.high[i], last));
    }
    *out = HR_OP(b, logical_and, fits[0], fits[1]);
}

static const hr_op check_valid = {
    {.name = "check_valid",
     .doc = "Whether each box lies on the pixels of a picture whose size is (height, width, ratio), once "
            "scaled."},
    .inputs = "boxes size",
    .expand = expand_check_valid,
};

hr_op_family hr_box_ops = {
    &iou, &nms_with_mask, &bounding_box_encode, &bounding_box_decode, &check_valid, &hr_op_suppress, NULL};
