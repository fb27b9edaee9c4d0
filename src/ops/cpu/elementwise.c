/* The compiler vectorises these loops, so they have no faster twins. */
#include "ops/elementwise.h"
#include "ops/cpu/cpu.h"

/* Defines the kernel `name`, whose output is `expression` of its inputs' elements `a` and `b`. */
#define DEFINE_KERNEL(name, inputs, expression)                                                              \
    static void name##_piece(const void *context, hr_piece piece) {                                          \
        const hr_kernel_call *call = context;                                                                \
        const float *first = call->in[0]->data, *last = call->in[(inputs)-1]->data;                          \
        float *out = call->out[0]->data;                                                                     \
        for (size_t i = piece.begin; i < piece.end; i++) {                                                   \
            float a = first[i], b = last[i];                                                                 \
            (void)b;                                                                                         \
            out[i] = (expression);                                                                           \
        }                                                                                                    \
    }                                                                                                        \
    static hr_status name(const hr_kernel_call *call) {                                                      \
        return hr_cpu_for_each(call, hr_shape_count(&call->out[0]->shape), 1, name##_piece);                 \
    }

DEFINE_KERNEL(add, 2, a + b)
DEFINE_KERNEL(relu, 1, a < 0 ? 0 : a)
DEFINE_KERNEL(relu_grad, 2, a <= 0 ? 0 : b)

const hr_kernel hr_elementwise_kernels[] = {
    {&hr_op_add, .run = add},
    {&hr_op_relu, .run = relu},
    {&hr_op_relu_grad, .run = relu_grad},
    {0},
};
