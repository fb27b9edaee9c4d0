/* Key points that follow a picture. The last axis holds x and y, and perhaps a visibility. */
#include "core/cast.h"
#include "transforms/vision/followers.h"
#include "transforms/vision/moves.h"

static const char expected[] = "key points, with a last axis of x and y, or of x, y and visibility";

/* The points of one object. */
static int64_t group_size(const hr_shape *shape) {
    return shape->rank < 2 ? 1 : shape->dims[shape->rank - 2];
}

/* Lets an unknown axis pass. */
static hr_status check_shape(const hr_follow_options *options, const hr_shape *shape, hr_error *err) {
    int64_t numbers = shape->dims[shape->rank - 1], points = group_size(shape);
    if (numbers >= 0 && numbers != 2 && numbers != 3)
        return hr_fail(err, HR_ERR_TYPE, "it is %s, expected %s", hr_shape_format(shape).text, expected);
    size_t listed = options->flipped_key_points.count;
    if (listed == 0 || points < 0 || (size_t)points == listed) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "it is %s, but \"flipped_key_points\" lists %zu points",
                   hr_shape_format(shape).text, listed);
}

static hr_status infer(const hr_follow_options *options, hr_size size, hr_column *column, hr_error *err) {
    (void)size;
    if (hr_dtype_is_span(column->dtype) || column->shape.rank == 0)
        return hr_refuse_input(column, expected, err);
    column->dtype = hr_coordinate_type(column->dtype);
    return check_shape(options, &column->shape, err);
}

/* Returns whether it stayed in the picture all the way. */
static bool carry(hr_point *point, hr_move_log log) {
    bool is_inside = true;
    for (const hr_move *move = log.moves; move < log.moves + log.count; move++) {
        hr_size size = move->placement.size;
        *point = hr_move_point(move, *point);
        is_inside &= point->x >= 0 && point->y >= 0 && point->x <= size.width && point->y <= size.height;
    }
    return is_inside;
}

/* Two flips are a half turn, after which left is still left. */
static bool is_mirrored(hr_move_log log) {
    bool mirrored = false;
    for (size_t i = 0; i < log.count; i++)
        mirrored ^= log.moves[i].placement.flip != log.moves[i].placement.upside_down;
    return mirrored;
}

static hr_status apply(const hr_call *call, const hr_tensor *in, const hr_tensor *moves, hr_tensor *out,
                       hr_error *err) {
    const hr_follow_options *options = call->params;
    HR_TRY(hr_call_output(call, hr_coordinate_type(in->dtype), &in->shape, out, err));
    size_t total = hr_shape_count(&in->shape), numbers = (size_t)in->shape.dims[in->shape.rank - 1];
    if (total == 0) return HR_OK;
    HR_TRY(check_shape(options, &in->shape, err));
    hr_move_log log = hr_moves_of_tensor(moves);
    hr_int_list order = is_mirrored(log) ? options->flipped_key_points : (hr_int_list){0};
    for (size_t index = 0; index < total / numbers; index++) {
        size_t source = index, to = index * numbers;
        if (order.count) source = index - index % order.count + (size_t)order.values[index % order.count];
        size_t from = source * numbers;
        hr_point point = {hr_tensor_number(in, from), hr_tensor_number(in, from + 1)};
        bool is_inside = carry(&point, log);
        hr_store_number(out, to, point.x);
        hr_store_number(out, to + 1, point.y);
        if (numbers == 3) hr_store_number(out, to + 2, is_inside ? hr_tensor_number(in, from + 2) : 0);
    }
    return HR_OK;
}

const hr_follower hr_follower_key_points = {"key points", infer, apply};
