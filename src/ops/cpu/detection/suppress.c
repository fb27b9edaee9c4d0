#include "ops/cpu/cpu.h"
#include "ops/cpu/detection/overlap.h"
#include "ops/detection/boxes.h"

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
