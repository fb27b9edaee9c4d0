#include "ops/cpu/integers/routines.h"

static void add_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    hr_addition sum = hr_addition_of(call->params, call->in);
    hr_integer_routines_of(call)->add(&sum, call->out[0]->data, piece.begin, piece.end);
}

static hr_status add(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->out[0]->shape), 1, add_piece);
}

static bool has_one_scale(const hr_kernel_call *call) {
    return hr_shape_count(&call->in[1]->shape) == 1;
}

static void quantize_piece(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    int zero = call->in[2] ? (int)hr_tensor_integer(call->in[2], 0) : 0;
    hr_integer_routines_of(call)->quantize(
        (const float *)call->in[0]->data + piece.begin, *(const float *)call->in[1]->data,
        hr_rounding_to(call->out[0]->dtype, zero), (uint8_t *)call->out[0]->data + piece.begin,
        piece.end - piece.begin);
}

static hr_status quantize(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->out[0]->shape), 1, quantize_piece);
}

const hr_kernel hr_integer_elementwise_kernels[] = {
    {&hr_op_integer_add, .run = add, .works_in_place = true},
    {&hr_op_quantize_linear, has_one_scale, .run = quantize},
    {0},
};
