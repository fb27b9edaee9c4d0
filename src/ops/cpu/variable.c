#include "ops/variable.h"
#include "ops/cpu/cpu.h"

static hr_status assign(const hr_kernel_call *call) {
    size_t size = hr_tensor_bytes(call->out[0]);
    if (size > 0) memmove(call->out[0]->data, call->in[1]->data, size);
    return HR_OK;
}

const hr_kernel hr_variable_kernels[] = {
    {&hr_op_assign, .run = assign, .takes_halves = true},
    {0},
};
