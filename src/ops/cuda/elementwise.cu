/* One kernel runs every chain of operators on floats. A thread takes PACK elements through all the steps,
 * with the chain's registers in shared memory, so each tensor crosses the bus once. */
#include "ops/cuda/functions.cuh"

extern "C" {
#include "ops/activation.h"
#include "ops/cpu/integer_math.h"
}

namespace hr_cuda {

enum { PADDED = PACK + 1, SHARED_BYTES = 48 << 10 }; /* the padding spreads threads over the banks */

struct operand {
    view values;
    walk path;
    bool runs_on, repeats; /* within each whole pack */
};

struct chain {
    size_t count;
    int input_count, step_count;
    view out;
    operand in[HR_MOST_OPERANDS];
    hr_program_step steps[HR_MOST_STEPS];
};

/* A chain may begin with a cast from any type. */
static __device__ float read_any(view from, size_t at) {
    return (float)from.number(at);
}

static __device__ lanes<PACK> load_pack(const view &from, size_t first) {
    if (from.dtype == HR_BF16) return load<PACK>(from, first);
    lanes<PACK> values;
    if (from.dtype == HR_F32) {
        float4 low = from.as<float4>(first / 4), high = from.as<float4>(first / 4 + 1);
        return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
    }
    HR_EACH_OF_PACK(i) values.at[i] = read_any(from, first + i);
    return values;
}

static __device__ void store_pack(const view &to, size_t first, const lanes<PACK> &values) {
    const float *v = values.at;
    if (to.dtype == HR_BF16) {
        store(to, first, values);
    } else if (to.dtype == HR_F32) {
        to.as<float4>(first / 4) = make_float4(v[0], v[1], v[2], v[3]);
        to.as<float4>(first / 4 + 1) = make_float4(v[4], v[5], v[6], v[7]);
    } else {
        HR_EACH_OF_PACK(i) to.set(first + i, v[i]);
    }
}

static __device__ void read_operand(const operand &in, size_t first, size_t length, float *to) {
    if (in.repeats) {
        float value = read_any(in.values, in.path.offset(first));
        HR_EACH_OF_PACK(i) to[i] = value;
    } else if (in.runs_on && length == PACK) {
        lanes<PACK> values = load_pack(in.values, in.path.offset(first));
        HR_EACH_OF_PACK(i) to[i] = values.at[i];
    } else {
#pragma unroll 1
        for (size_t i = 0; i < length; i++) to[i] = read_any(in.values, in.path.offset(first + i));
    }
}

static __device__ void run_step(int function, float *out, const float *a, const float *b, const float *c,
                                int length) {
#define STEP(name, ...)                                                                                      \
    case HR_FUNCTION_##name:                                                                                 \
        _Pragma("unroll 1") for (int i = 0; i < length; i++) {                                               \
            const void *const in[] = {a + i, b + i, c + i};                                                  \
            lane_##name(out + i, in, 1);                                                                     \
        }                                                                                                    \
        break;
    switch (function) { HR_EACH_FUNCTION(STEP) }
}

static __global__ void run_chain(const __grid_constant__ chain work) {
    HR_DYNAMIC_SHARED(float, shared);
    float *registers = shared + threadIdx.x * PADDED;
    const unsigned apart = blockDim.x * PADDED;
    const size_t stride = (size_t)gridDim.x * blockDim.x * PACK;
    for (size_t first = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) * PACK; first < work.count;
         first += stride) {
        int length = (int)HR_MIN(work.count - first, (size_t)PACK), used = 0;
        for (; used < work.input_count; used++)
            read_operand(work.in[used], first, length, registers + used * apart);
        for (int s = 0; s < work.step_count; s++, used++) {
            const uint8_t *from = work.steps[s].registers;
            run_step(work.steps[s].function, registers + used * apart, registers + from[0] * apart,
                     registers + from[1] * apart, registers + from[2] * apart, length);
        }
        const float *result = registers + (used - 1) * apart;
        if (length == PACK) {
            lanes<PACK> values;
            HR_EACH_OF_PACK(i) values.at[i] = result[i];
            store_pack(work.out, first, values);
        } else {
            for (int i = 0; i < length; i++) work.out.set(first + i, result[i]);
        }
    }
}

static operand operand_of(const hr_tensor *in, const hr_tensor *out) {
    walk path = broadcast_walk(in, out);
    int last = HR_MAX(path.rank - 1, 0);
    bool has_whole_packs = last == 0 || path.lengths[last] % PACK == 0;
    return {in, path, has_whole_packs && path.strides[last] == 1, has_whole_packs && path.strides[last] == 0};
}

static hr_status run_floats(call_t call, const hr_program_step *steps, size_t step_count) {
    chain work = {count_of(call->out[0]), 0, (int)step_count, call->out[0]};
    if (work.count == 0) return HR_OK;
    for (; call->in[work.input_count]; work.input_count++)
        work.in[work.input_count] = operand_of(call->in[work.input_count], call->out[0]);
    for (size_t s = 0; s < step_count; s++) work.steps[s] = steps[s];
    size_t bytes_a_thread = (work.input_count + step_count) * PADDED * sizeof(float), threads = BLOCK / 2;
    while (threads * bytes_a_thread > SHARED_BYTES) threads /= 2;
    size_t blocks = HR_CEIL_DIV(HR_MIN(HR_CEIL_DIV(work.count, PACK), 4 * threads_at_once(call)), threads);
    HR_LAUNCH(run_chain, (unsigned)blocks, (unsigned)threads, threads * bytes_a_thread, gpu_of(call).stream,
              work);
    return launched(call);
}

static __device__ int64_t integer_function(int function, int64_t a, int64_t b, int64_t c) {
#define INTEGER_CASE(name, expression)                                                                       \
    case HR_FUNCTION_##name: return (int64_t)(expression);
    switch (function) { HR_EACH_INTEGER_LANE(INTEGER_CASE) }
    return 0;
}

static hr_status run_integers(call_t call, int function) {
    size_t last = hr_tensor_list_length(call->in) - 1;
    view out = call->out[0];
    operand a = operand_of(call->in[0], call->out[0]), b = operand_of(call->in[last > 0], call->out[0]);
    operand c = operand_of(call->in[last], call->out[0]);
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        out.set_integer(i, integer_function(function, a.values.integer(a.path.offset(i)),
                                            b.values.integer(b.path.offset(i)),
                                            c.values.integer(c.path.offset(i))));
    });
}

static hr_status run_function(call_t call, int function) {
    hr_program_step step = {(uint8_t)function};
    for (uint8_t i = 0; call->in[i]; i++) {
        if (hr_dtype_is_integer(call->in[i]->dtype)) return run_integers(call, function);
        step.registers[i] = i;
    }
    return run_floats(call, &step, 1);
}

template <int FUNCTION> static hr_status function(call_t call) {
    return run_function(call, FUNCTION);
}

static hr_status fused(call_t call) {
    const hr_program &program = params_of<hr_program>(call);
    return run_floats(call, program.steps, program.step_count);
}

static hr_status cast(call_t call) {
    view in = call->in[0], out = call->out[0];
    if (hr_dtype_is_real(in.dtype) && hr_dtype_is_real(out.dtype)) return run_floats(call, NULL, 0);
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        if (in.holds_floats() || out.holds_floats())
            out.set_number(i, in.number(i));
        else
            out.set_integer(i, in.integer(i));
    });
}

static hr_status slope_of_gelu(call_t call) {
    view x = call->in[0], out = call->out[0];
    bool approximate = params_of<hr_gelu_params>(call).approximate;
    return for_each(call, count_of(call->out[0]),
                    [=] __device__(size_t i) { out.set(i, gelu_slope(x[i], approximate)); });
}

#define FUNCTION_KERNEL(name, ...) {#name, function<HR_FUNCTION_##name>, NULL, IN_PLACE},
const named_kernel elementwise_kernels[] = {
    {"fused", fused, NULL, IN_PLACE},
    {"cast", cast},
    {"gelu_slope", slope_of_gelu, NULL, IN_PLACE},
    HR_EACH_FUNCTION(FUNCTION_KERNEL){},
};

} // namespace hr_cuda
