/* A mask that follows a picture: each move again, picking the nearest pixel. */
#include "transforms/vision/followers.h"
#include "transforms/vision/moves.h"
#include "transforms/vision/place.h"
#include "transforms/vision/warp.h"

static hr_status infer(const hr_follow_options *options, hr_size size, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_fill(column, (hr_number_list){&options->mask_fill, 1}, err));
    column->shape.dims[0] = size.height;
    column->shape.dims[1] = size.width;
    return HR_OK;
}

static bool changes_nothing(const hr_move *move) {
    const hr_placement *placement = &move->placement;
    hr_box crop = placement->crop;
    return !move->is_warp && !placement->flip && !placement->upside_down && crop.x == 0 && crop.y == 0 &&
           hr_size_equal((hr_size){crop.width, crop.height}, move->before) &&
           hr_size_equal(placement->size, move->before);
}

static hr_status repeat_move(const hr_call *call, const hr_move *move, hr_tensor *mask, hr_error *err) {
    hr_number_list fill = {&((const hr_follow_options *)call->params)->mask_fill, 1};
    hr_tensor before = *mask;
    hr_placement placement = move->placement;
    if (move->is_warp)
        return hr_warp_tensor(call, &before, &(hr_warp){move->to_source, placement.size, HR_NEAREST, fill},
                              mask, err);
    /* OpenCV's nearest pixel is another, and a label must stay with its own. */
    if (placement.interpolation != HR_OPENCV_NEAREST) placement.interpolation = HR_NEAREST;
    placement.fill = fill;
    return hr_place_tensor(call, &before, &placement, mask, err);
}

static hr_status apply(const hr_call *call, const hr_tensor *in, const hr_tensor *moves, hr_tensor *out,
                       hr_error *err) {
    hr_move_log log = hr_moves_of_tensor(moves);
    hr_size size, picture = log.moves[0].before;
    HR_TRY(hr_tensor_picture_size(in, &size, err));
    if (!hr_size_equal(size, picture)) {
        hr_error_set(err, "the mask is %d x %d, but its picture is %d x %d", size.width, size.height,
                     picture.width, picture.height);
        if (hr_size_equal((hr_size){size.height, size.width}, picture))
            hr_error_append(err, "; if an EXIF tag turned the picture, see \"apply_exif\" of \"decode\"");
        return HR_ERR_TYPE;
    }
    *out = *in;
    for (size_t i = 0; i < log.count; i++)
        if (!changes_nothing(&log.moves[i])) HR_TRY(repeat_move(call, &log.moves[i], out, err));
    return HR_OK;
}

const hr_follower hr_follower_mask = {"mask", infer, apply};
