/* What the transforms did to a picture's geometry, noted so that other columns can do the same. */
#ifndef HR_TRANSFORMS_VISION_MOVES_H
#define HR_TRANSFORMS_VISION_MOVES_H

#include "core/tensor.h"
#include "transforms/vision/matrix.h"
#include "transforms/workspace.h"

typedef struct {
    hr_size before;
    hr_placement placement; /* of a warp, only its size */
    bool is_warp;
    hr_matrix to_source; /* of a warp */
} hr_move;

/* In scratch memory. The first move changes nothing, and so gives the size of a picture that never moves. */
typedef struct hr_move_log {
    hr_move *moves;
    size_t count;
} hr_move_log;

/* Adds to the workspace's log. Refuses a move that does not start where the last one ended. */
HR_MUST_USE hr_status hr_log_move(hr_workspace *work, const hr_move *move, hr_error *err);

static inline HR_MUST_USE hr_status hr_note_placement(hr_workspace *work, hr_size before,
                                                      const hr_placement *placement, hr_error *err) {
    return work->moves ? hr_log_move(work, &(hr_move){before, .placement = *placement}, err) : HR_OK;
}

/* A log travels as a tensor of bytes, which is good only within this process. */
static inline hr_tensor hr_tensor_of_moves(hr_move_log log) {
    return (hr_tensor){HR_U8, {1, {(int64_t)(log.count * sizeof(hr_move))}}, log.moves};
}

static inline hr_move_log hr_moves_of_tensor(const hr_tensor *tensor) {
    return (hr_move_log){tensor->data, (size_t)tensor->shape.dims[0] / sizeof(hr_move)};
}

/* Where a point of the picture goes, and the smallest upright box that holds where a box goes. */
hr_point hr_move_point(const hr_move *move, hr_point point);
hr_bounds hr_move_bounds(const hr_move *move, hr_bounds bounds);

#endif
