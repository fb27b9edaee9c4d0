#include "ops/activation.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/wide/wide.h"

static void slope_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_wide_of(call)->gelu(NULL, (float *)call->out[0]->data + piece.begin,
                           (const float *)call->in[0]->data + piece.begin, piece.end - piece.begin,
                           ((const hr_gelu_params *)call->params)->approximate);
}

static hr_status gelu_slope(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->in[0]->shape), 1, slope_piece);
}

const hr_kernel hr_gelu_kernels[] = {
    {&hr_op_gelu_slope, .run = gelu_slope, .works_in_place = true},
    {0},
};
