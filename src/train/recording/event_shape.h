/* A shape as event files hold it. */
#ifndef HR_TRAIN_RECORDING_EVENT_SHAPE_H
#define HR_TRAIN_RECORDING_EVENT_SHAPE_H

#include "headrace/tensor.h"
#include "schemas/event.pb-c.h"

/* It points into itself, so it must not move. */
typedef struct {
    HrEvent__Shape message;
    HrEvent__Dimension dims[HR_MAX_RANK], *list[HR_MAX_RANK];
} hr_event_shape;

static inline void hr_event_shape_init(hr_event_shape *out, const hr_shape *shape) {
    hr_event__shape__init(&out->message);
    out->message.n_dim = (size_t)shape->rank;
    out->message.dim = out->list;
    for (int axis = 0; axis < shape->rank; axis++) {
        hr_event__dimension__init(&out->dims[axis]);
        out->dims[axis].has_size = true;
        out->dims[axis].size = shape->dims[axis];
        out->list[axis] = &out->dims[axis];
    }
}

#endif
