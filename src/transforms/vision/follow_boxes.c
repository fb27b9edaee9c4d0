/* Boxes that follow a picture, and the columns that lose an entry with each box. */
#include "core/cast.h"
#include "transforms/vision/followers.h"
#include "transforms/vision/moves.h"

#include <math.h>
#include <string.h>

enum { BOX_NUMBERS = 4 };

static const char expected_boxes[] = "boxes: [count, 4], or with further numbers after the four";

static hr_status infer_boxes(const hr_follow_options *options, hr_size size, hr_column *column,
                             hr_error *err) {
    (void)options;
    (void)size;
    const hr_shape *shape = &column->shape;
    if (hr_dtype_is_span(column->dtype) || shape->rank != 2 ||
        (shape->dims[1] >= 0 && shape->dims[1] < BOX_NUMBERS))
        return hr_refuse_input(column, expected_boxes, err);
    column->dtype = hr_coordinate_type(column->dtype);
    return HR_OK;
}

static hr_status infer_kept(const hr_follow_options *options, hr_size size, hr_column *column,
                            hr_error *err) {
    HR_TRY(infer_boxes(options, size, column, err));
    column->dtype = HR_BOOL;
    column->shape = (hr_shape){1, {column->shape.dims[0]}};
    return HR_OK;
}

static hr_status read_box(const hr_tensor *boxes, size_t index, int format, hr_bounds *out, hr_error *err) {
    if (boxes->shape.dims[1] < BOX_NUMBERS)
        return hr_fail(err, HR_ERR_TYPE, "it is %s, expected %s", hr_shape_format(&boxes->shape).text,
                       expected_boxes);
    double given[BOX_NUMBERS];
    for (size_t i = 0; i < BOX_NUMBERS; i++)
        given[i] = hr_tensor_number(boxes, index * boxes->shape.dims[1] + i);
    *out = (hr_bounds){given[0], given[1], given[2], given[3]};
    if (format == HR_BOX_XYWH) {
        out->right += out->left;
        out->bottom += out->top;
    }
    double width = out->right - out->left, height = out->bottom - out->top;
    if (width >= 0 && height >= 0 && isfinite(width * height)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "box %zu is [%g, %g, %g, %g], which is not %s; see \"box_format\"",
                   index, given[0], given[1], given[2], given[3],
                   format == HR_BOX_XYWH ? "x, y, width, height" : "left, top, right, bottom");
}

static double area(hr_bounds box) {
    return (box.right - box.left) * (box.bottom - box.top);
}

static double clip(double position, int length) {
    return fmin(fmax(position, 0), length);
}

/* Clips after each move, because what was cut away does not come back. Returns the share that is left. */
static double carry(hr_bounds *box, hr_move_log log) {
    double share = 1;
    for (const hr_move *move = log.moves; move < log.moves + log.count; move++) {
        hr_bounds whole = hr_move_bounds(move, *box);
        hr_size size = move->placement.size;
        *box = (hr_bounds){clip(whole.left, size.width), clip(whole.top, size.height),
                           clip(whole.right, size.width), clip(whole.bottom, size.height)};
        if (area(*box) <= 0) return 0;
        share *= area(*box) / area(whole);
    }
    return share;
}

static hr_status move_boxes(const hr_call *call, const hr_tensor *in, const hr_tensor *moves, hr_tensor *out,
                            hr_error *err) {
    int format = ((const hr_follow_options *)call->params)->box_format;
    HR_TRY(hr_call_output(call, hr_coordinate_type(in->dtype), &in->shape, out, err));
    if (hr_shape_count(&in->shape)) hr_cast(out, in);
    for (size_t index = 0; index < (size_t)in->shape.dims[0]; index++) {
        hr_bounds box;
        HR_TRY(read_box(in, index, format, &box, err));
        carry(&box, hr_moves_of_tensor(moves));
        if (format == HR_BOX_XYWH) {
            box.right -= box.left;
            box.bottom -= box.top;
        }
        const double numbers[BOX_NUMBERS] = {box.left, box.top, box.right, box.bottom};
        for (size_t i = 0; i < BOX_NUMBERS; i++)
            hr_store_number(out, index * in->shape.dims[1] + i, numbers[i]);
    }
    return HR_OK;
}

static hr_status find_kept(const hr_call *call, const hr_tensor *in, const hr_tensor *moves, hr_tensor *out,
                           hr_error *err) {
    const hr_follow_options *options = call->params;
    HR_TRY(hr_call_output(call, HR_BOOL, &(hr_shape){1, {in->shape.dims[0]}}, out, err));
    for (size_t index = 0; index < (size_t)in->shape.dims[0]; index++) {
        hr_bounds box;
        HR_TRY(read_box(in, index, options->box_format, &box, err));
        double share = carry(&box, hr_moves_of_tensor(moves));
        ((bool *)out->data)[index] = share > 0 && share >= options->min_visibility;
    }
    return HR_OK;
}

static hr_status infer_rows(const hr_follow_options *options, hr_size size, hr_column *column,
                            hr_error *err) {
    (void)options;
    (void)size;
    if (column->shape.rank == 0) return hr_refuse_input(column, "an array with an entry for each box", err);
    column->shape.dims[0] = -1;
    return HR_OK;
}

static hr_status infer_channels(const hr_follow_options *options, hr_size size, hr_column *column,
                                hr_error *err) {
    (void)options;
    (void)size;
    if (column->shape.rank != 3) return hr_refuse_input(column, "masks: [height, width, boxes]", err);
    column->shape.dims[2] = -1;
    return HR_OK;
}

static hr_status keep_along(int axis, const hr_call *call, const hr_tensor *in, const hr_tensor *kept,
                            hr_tensor *out, hr_error *err) {
    int64_t count = kept->shape.dims[0];
    if (in->shape.dims[axis] != count)
        return hr_fail(err, HR_ERR_TYPE, "it has entries for %" PRId64 " boxes, but there are %" PRId64,
                       in->shape.dims[axis], count);
    const bool *keeps = kept->data;
    hr_shape shape = in->shape;
    for (int64_t i = 0; i < count; i++) shape.dims[axis] -= !keeps[i];
    *out = *in;
    if (shape.dims[axis] == count) return HR_OK;
    HR_TRY(hr_call_output(call, in->dtype, &shape, out, err));
    size_t entry_bytes = hr_dtype_size(in->dtype), total = hr_tensor_bytes(in);
    for (int i = axis + 1; i < shape.rank; i++) entry_bytes *= (size_t)shape.dims[i];
    uint8_t *to = out->data;
    for (size_t offset = 0; offset < total;) {
        for (int64_t i = 0; i < count; i++, offset += entry_bytes) {
            if (!keeps[i]) continue;
            memcpy(to, (const uint8_t *)in->data + offset, entry_bytes);
            to += entry_bytes;
        }
    }
    return HR_OK;
}

static hr_status keep_rows(const hr_call *call, const hr_tensor *in, const hr_tensor *kept, hr_tensor *out,
                           hr_error *err) {
    return keep_along(0, call, in, kept, out, err);
}

static hr_status keep_channels(const hr_call *call, const hr_tensor *in, const hr_tensor *kept,
                               hr_tensor *out, hr_error *err) {
    return keep_along(2, call, in, kept, out, err);
}

const hr_follower hr_follower_boxes = {"boxes", infer_boxes, move_boxes};
const hr_follower hr_follower_kept_boxes = {"kept boxes", infer_kept, find_kept};
const hr_follower hr_follower_per_box = {"per box", infer_rows, keep_rows};
const hr_follower hr_follower_mask_per_box = {"mask per box", infer_channels, keep_channels};
