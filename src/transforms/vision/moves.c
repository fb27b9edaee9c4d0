#include "transforms/vision/moves.h"

#include <math.h>
#include <string.h>

hr_status hr_log_move(hr_workspace *work, const hr_move *move, hr_error *err) {
    hr_move_log *log = work->moves;
    if (log->count && !hr_size_equal(move->before, log->moves[log->count - 1].placement.size))
        return hr_fail(err, HR_ERR_INVALID,
                       "it takes the channels last, so it belongs before \"hwc_to_chw\"");
    if ((log->count & (log->count - 1)) == 0) { /* the room doubles at each power of two */
        hr_move *moves = hr_arena_alloc(&work->scratch, HR_MAX(2 * log->count, 1) * sizeof *moves);
        if (!moves) return hr_fail_memory(err);
        if (log->count) memcpy(moves, log->moves, log->count * sizeof *moves);
        log->moves = moves;
    }
    log->moves[log->count++] = *move;
    return HR_OK;
}

static double place_coordinate(double position, int start, int length, int resized, bool is_mirrored) {
    double placed = (position - start) * resized / length;
    return is_mirrored ? resized - placed : placed;
}

hr_point hr_move_point(const hr_move *move, hr_point point) {
    if (move->is_warp) {
        hr_matrix forward = hr_matrix_inverse(&move->to_source);
        return hr_matrix_apply(&forward, point);
    }
    const hr_placement *placement = &move->placement;
    hr_box crop = placement->crop;
    return (hr_point){
        place_coordinate(point.x, crop.x, crop.width, placement->size.width, placement->flip),
        place_coordinate(point.y, crop.y, crop.height, placement->size.height, placement->upside_down)};
}

hr_bounds hr_move_bounds(const hr_move *move, hr_bounds bounds) {
    if (move->is_warp) {
        hr_matrix forward = hr_matrix_inverse(&move->to_source);
        return hr_matrix_enclose(&forward, bounds);
    }
    hr_point a = hr_move_point(move, (hr_point){bounds.left, bounds.top});
    hr_point b = hr_move_point(move, (hr_point){bounds.right, bounds.bottom});
    return (hr_bounds){fmin(a.x, b.x), fmin(a.y, b.y), fmax(a.x, b.x), fmax(a.y, b.y)};
}
