#include "ops/cuda/draws.cuh"

extern "C" {
#include "ops/arrays/random.h"
}

namespace hr_cuda {

struct draws {
    hr_rng rng;
    uint64_t taken;

    __device__ double unit() {
        return (double)(hr_rng_peek(rng, taken++) >> 11) * 0x1p-53;
    }

    __device__ double normal() {
        double radius = sqrt(-2 * log(1 - unit()));
        return radius * cos(2 * M_PI * unit());
    }
};

enum distribution { UNIFORM, NORMAL, TRUNCATED };

static hr_status draw_from(call_t call, distribution kind) {
    const hr_draw_params params = params_of<hr_draw_params>(call);
    view key = call->in[0], out = call->out[0];
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        draws source = {derive_rng(key.integer(0), params.stream, HR_STREAM_DRAW, i), 0};
        if (kind == UNIFORM) {
            float drawn = (float)(params.low + (params.high - params.low) * source.unit()),
                  high = (float)params.high;
            return out.set(i, drawn < high ? drawn : nextafterf(high, -INFINITY));
        }
        double drawn = source.normal();
        while (kind == TRUNCATED && fabs(drawn) > 2) drawn = source.normal();
        out.set(i, (float)(params.mean + params.std * drawn));
    });
}

template <distribution KIND> static hr_status draw(call_t call) {
    return draw_from(call, KIND);
}

static hr_status dropout(call_t call) {
    const hr_dropout_params &params = params_of<hr_dropout_params>(call);
    dropping rule(call->in[1], params.rate, params.stream);
    view x = call->in[0], out = call->out[0];
    size_t count = count_of(call->in[0]), threads = HR_MIN(count, threads_at_once(call));
    return for_each(call, threads, [=] __device__(size_t first) {
        uint64_t keys = rule.keys();
        size_t origin = rule.origin(count);
        for (size_t i = first; i < count; i += threads) out.set(i, rule.drop(keys, origin + i, x[i]));
    });
}

const named_kernel random_kernels[] = {
    {"random_uniform", draw<UNIFORM>},
    {"random_normal", draw<NORMAL>},
    {"truncated_normal", draw<TRUNCATED>},
    {"dropout", dropout, NULL, IN_PLACE},
    {},
};

} // namespace hr_cuda
