/* Defines every routine for vectors of HR_VECTOR_FLOATS, and HR_PICTURE_ROUTINES as their table. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_ALL_H
#define HR_OPS_CPU_PICTURES_ROUTINES_ALL_H

#include "ops/cpu/pictures/routines/product.h"
#include "ops/cpu/pictures/routines/windows.h"
#include "ops/cpu/pictures/routines/winograd.h"

#define HR_PICTURE_ROUTINES                                                                                  \
    {                                                                                                        \
        PANEL, multiply, finish_pixels, copy_normalized, sum_moments, sum_gradients, norm_input_grad,        \
            patch_to_points, tile_to_points, points_to_tile, taps_to_points, points_to_taps, depthwise,      \
            depthwise_weight_grad, max_pool, max_pool_grad                                                   \
    }

#endif
