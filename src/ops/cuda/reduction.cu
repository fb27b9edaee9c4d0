#include "ops/cuda/channels.cuh"

extern "C" {
#include "ops/reduction.h"
}

namespace hr_cuda {

template <int WIDTH>
static hr_status sum_with(call_t call, channel_layout layout, float *partials, view x, view out,
                          double scale) {
    return sum_by_channel<WIDTH>(
        call, layout, partials,
        [=] __device__(channel_rows own, channel_sums<WIDTH> & sums) {
            for (size_t row = own.first; row < layout.rows; row += own.step) {
                lanes<WIDTH> values = load<WIDTH>(x, layout.place(row, own.channel));
                HR_EACH_LANE(i) sums.first.at[i] += values.at[i];
            }
        },
        [=] __device__(size_t channel, double sum, double) { out.set(channel, (float)(sum * scale)); });
}

hr_status sum_channels(call_t call, const channel_layout &layout, float *partials, const hr_tensor *x,
                       view out, double scale) {
    return (layout.takes_packs(x) ? sum_with<PACK> : sum_with<1>)(call, layout, partials, x, out, scale);
}

template <int AXIS> struct channel_sum_job {
    scratch room;
    channel_layout layout;
    float *partials;

    explicit channel_sum_job(call_t call)
        : room(call), layout(around_axis(call->in[0], AXIS)),
          partials(room.take<float>(partial_count(call, layout))) {
    }
};

template <int AXIS> static hr_status channel_sum(call_t call) {
    channel_sum_job<AXIS> job(call);
    return sum_channels(call, job.layout, job.partials, call->in[0], call->out[0], 1);
}

static __device__ double combine(int fold, double a, double b) {
    if (fold == HR_FOLD_SUM) return a + b;
    if (fold == HR_FOLD_PRODUCT) return a * b;
    return (fold == HR_FOLD_MAX ? a > b : a < b) || isnan(a) ? a : b;
}

static __device__ int64_t combine(int fold, int64_t a, int64_t b) {
    if (fold == HR_FOLD_SUM) return (int64_t)((uint64_t)a + (uint64_t)b);
    if (fold == HR_FOLD_PRODUCT) return (int64_t)((uint64_t)a * (uint64_t)b);
    return (fold == HR_FOLD_MAX ? a > b : a < b) ? a : b;
}

struct fold_job {
    scratch room;
    around shape;
    bool sums_columns; /* as a bias's gradient does: few results, of many terms each */
    float *partials;

    explicit fold_job(call_t call) : room(call) {
        const hr_fold_params &params = params_of<hr_fold_params>(call);
        const hr_tensor *x = call->in[0];
        shape = {span_of(x, 0, params.first), span_of(x, params.first, params.end),
                 span_of(x, params.end, x->shape.rank)};
        sums_columns = params.fold == HR_FOLD_SUM && hr_dtype_is_float(x->dtype) && shape.outer == 1 &&
                       shape.length > BLOCK;
        partials = room.take<float>(sums_columns ? partial_count(call, columns()) : 0);
    }

    channel_layout columns() const {
        return channel_layout({shape.length, shape.inner, 1});
    }
};

/* `team` threads, 1 or a warp, share each result. */
static hr_status fold_lines(call_t call, around shape, size_t team) {
    const hr_fold_params params = params_of<hr_fold_params>(call);
    view x = call->in[0], out = call->out[0];
    const double starts[] = {0, 1, -INFINITY, INFINITY}, start = starts[params.fold];
    const int64_t integer_starts[] = {0, 1, INT64_MIN, INT64_MAX};
    int64_t integer_start = shape.length ? integer_starts[params.fold] : start > 0;
    return for_each(call, shape.outer * shape.inner * team, [=] __device__(size_t thread) {
        size_t line = thread / team,
               first = line / shape.inner * shape.length * shape.inner + line % shape.inner;
        double total = start;
        int64_t whole = integer_start;
        for (size_t i = thread % team; i < shape.length; i += team) {
            if (x.holds_floats())
                total = combine(params.fold, total, (double)x[first + i * shape.inner]);
            else
                whole = combine(params.fold, whole, x.integer(first + i * shape.inner));
        }
        for (int flipped = (int)team / 2; flipped; flipped /= 2) {
            if (x.holds_floats())
                total = combine(params.fold, total, __shfl_xor_sync(~0u, total, flipped));
            else
                whole = combine(params.fold, whole, (int64_t)__shfl_xor_sync(~0u, (long long)whole, flipped));
        }
        if (thread % team) return;
        if (x.holds_floats())
            out.set(line, (float)(total * params.scale));
        else
            out.set_integer(line, whole);
    });
}

static hr_status fold(call_t call) {
    fold_job job(call);
    if (job.sums_columns)
        return sum_channels(call, job.columns(), job.partials, call->in[0], call->out[0],
                            params_of<hr_fold_params>(call).scale);
    return fold_lines(call, job.shape, job.shape.inner < WARP && job.shape.length >= WARP ? WARP : 1);
}

const named_kernel reduction_kernels[] = {
    {"fold", fold, room_of<fold_job>},
    {"channel_sum", channel_sum<1>, room_of<channel_sum_job<1>>},
    {"channel_sum_last", channel_sum<3>, room_of<channel_sum_job<3>>},
    {},
};

} // namespace hr_cuda
