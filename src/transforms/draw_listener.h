/* Hears what random transforms draw, for `headrace replay`. A normal run has none. */
#ifndef HR_TRANSFORMS_DRAW_LISTENER_H
#define HR_TRANSFORMS_DRAW_LISTENER_H

#include "core/random.h"
#include "headrace/base.h"

struct hr_transform;

typedef struct {
    /* `params` tells apart two uses of one transform. */
    void (*transform_drew)(void *context, const struct hr_transform *transform, const void *params,
                           const hr_arg *drawn);

    /* A user's function has returned, and left its generator like this. */
    void (*function_drew)(void *context, hr_rng after);

    void *context;
} hr_draw_listener;

#endif
