#include "ops/cpu/cpu.h"
#include "ops/detection/boxes.h"

typedef struct {
    float x0, y0, x1, y1, score;
} box;

static float area_of(const box *b) {
    return (b->x1 - b->x0) * (b->y1 - b->y0);
}

static float overlap(const box *a, const box *b) {
    float width = HR_MIN(a->x1, b->x1) - HR_MAX(a->x0, b->x0),
          height = HR_MIN(a->y1, b->y1) - HR_MAX(a->y0, b->y0);
    if (width <= 0 || height <= 0) return 0;
    return width * height / (area_of(a) + area_of(b) - width * height);
}

static hr_status suppress(const hr_kernel_call *call) {
    double threshold = ((const hr_suppress_params *)call->params)->iou_threshold;
    const box *boxes = call->in[0]->data;
    bool *stays = call->out[0]->data;
    size_t count = hr_shape_count(&call->out[0]->shape);
    for (size_t i = 0; i < count; i++) stays[i] = true;
    for (size_t better = 0; better < count; better++) {
        if (!stays[better]) continue;
        for (size_t i = better + 1; i < count; i++)
            if (stays[i] && overlap(&boxes[better], &boxes[i]) > threshold) stays[i] = false;
    }
    return HR_OK;
}

const hr_kernel hr_suppress_kernels[] = {
    {&hr_op_suppress, .run = suppress},
    {0},
};
