/* A quantised model runs in floats between these two. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/integers/quantization.h"
}

namespace hr_cuda {

static hr_status convert_steps(call_t call, bool quantizes) {
    view x = call->in[0], scales = call->in[1], zeros = call->in[2], y = call->out[0];
    around shape = count_of(call->in[1]) > 1 ? around_axis(call->in[0], params_of<hr_axis_params>(call).axis)
                                             : around{1, 1, 1};
    int least = hr_least_byte(y.dtype), most = hr_most_byte(y.dtype);
    return for_each(call, count_of(call->in[0]), [=] __device__(size_t i) {
        size_t index = i / shape.inner % shape.length;
        int64_t zero = zeros.data ? zeros.integer(index) : 0;
        if (!quantizes) return y.set(i, (float)(x.integer(i) - zero) * scales[index]);
        float steps = fminf(fmaxf(x[i] / scales[index], (float)(least - zero)), (float)(most - zero));
        y.set_integer(i, (int64_t)rintf(steps) + zero);
    });
}

template <bool QUANTIZES> static hr_status convert_linearly(call_t call) {
    return convert_steps(call, QUANTIZES);
}

const named_kernel quantization_kernels[] = {
    {"quantize_linear", convert_linearly<true>},
    {"dequantize_linear", convert_linearly<false>},
    {},
};

} // namespace hr_cuda
