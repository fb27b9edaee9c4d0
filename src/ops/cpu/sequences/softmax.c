#include "ops/sequences/softmax.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/wide/wide.h"

#include <math.h>

static void softmax_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    size_t count = call->in[0]->shape.dims[call->in[0]->shape.rank - 1];
    bool is_logarithm = call->op == &hr_op_log_softmax_rows;
    for (size_t row = piece.begin; row < piece.end; row++) {
        const float *x = (const float *)call->in[0]->data + row * count;
        float *y = (float *)call->out[0]->data + row * count;
        hr_softmax_terms terms = hr_wide_of(call)->softmax(is_logarithm ? NULL : y, x, count);
        if (!is_logarithm) continue;
        float log_total = logf(terms.total);
        for (size_t i = 0; i < count; i++) y[i] = x[i] - terms.largest - log_total;
    }
}

static hr_status softmax(const hr_kernel_call *call) {
    const hr_shape *shape = &call->in[0]->shape;
    return hr_cpu_for_each(call, hr_shape_span(shape, 0, shape->rank - 1), shape->dims[shape->rank - 1],
                           softmax_piece);
}

const hr_kernel hr_softmax_kernels[] = {
    {&hr_op_softmax_rows, .run = softmax, .works_in_place = true},
    {&hr_op_log_softmax_rows, .run = softmax, .works_in_place = true},
    {0},
};
