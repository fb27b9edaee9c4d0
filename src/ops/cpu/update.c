#include "ops/update.h"
#include "ops/cpu/cpu.h"

static void momentum_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const hr_momentum_params *p = call->params;
    float *weight = call->out[0]->data, *velocity = call->out[1]->data;
    const float *gradient = call->in[2]->data;
    const float rate = *(const float *)call->in[3]->data, kept = p->momentum, decay = p->weight_decay;
    const bool nesterov = p->nesterov;
    for (size_t i = piece.begin; i < piece.end; i++) {
        float slope = gradient[i] + decay * weight[i];
        velocity[i] = kept * velocity[i] + slope;
        weight[i] -= rate * (nesterov ? slope + kept * velocity[i] : velocity[i]);
    }
}

static hr_status momentum(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->out[0]->shape), 1, momentum_piece);
}

const hr_kernel hr_update_kernels[] = {
    {&hr_op_momentum, .run = momentum},
    {0},
};
