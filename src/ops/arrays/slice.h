/* Taking a grid of elements out of a tensor, and putting one into a larger tensor. */
#ifndef HR_OPS_ARRAYS_SLICE_H
#define HR_OPS_ARRAYS_SLICE_H

#include "ops/arrays/axes.h"

/* In these two, the axes after the last one listed are taken whole. */
typedef struct {
    hr_int_list begin, size; /* a size of -1 reaches the end */
} hr_slice_params;

typedef struct {
    hr_int_list begin, end, strides;
} hr_strided_slice_params;

extern const hr_op hr_op_slice, hr_op_strided_slice; /* (x) */

/* Element i of an axis of the small tensor is element begin + i * step of the large one. Each list has every
 * axis, and `shape` is the result's. */
typedef struct {
    hr_int_list begin, step, shape;
    double value; /* what embed puts elsewhere */
} hr_grid_params;

/* What the others are made of: (x). Each is the other's gradient. */
extern const hr_op hr_op_extract, hr_op_embed;

/* A grid within a large shape. */
typedef struct {
    hr_shape small, large;
    int64_t begin[HR_MAX_RANK], step[HR_MAX_RANK];
} hr_grid;

/* All of `shape`, for the caller to narrow. */
hr_grid hr_whole_grid(const hr_shape *shape);

/* Both add nothing if the grid is whole. */
hr_ref hr_extract(hr_builder *builder, hr_ref x, const hr_grid *grid);
hr_ref hr_embed(hr_builder *builder, hr_ref x, const hr_grid *grid, double value);

/* `size` elements from `begin` along one axis, which stays. */
hr_ref hr_slice_axis(hr_builder *builder, hr_ref x, int64_t axis, int64_t begin, int64_t size);

#endif
