/* Operators that go along one axis in order. A thread takes a line. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/arrays/ranking.h"
#include "ops/arrays/scan.h"
#include "ops/cpu/arrays/heap.h"
}

namespace hr_cuda {

struct ranking {
    scratch room;
    hr_top_k_params params;
    around shape;
    candidate *heaps;

    explicit ranking(call_t call)
        : room(call), params(params_of<hr_top_k_params>(call)), shape(around_axis(call->in[0], params.axis)),
          heaps(room.take<candidate>(count_of(call->out[0]))) {
    }
};

static __device__ int64_t score_of(const view &x, size_t at, bool prefers_small) {
    if (x.holds_floats()) return score_of_float(x[at], prefers_small);
    return prefers_small ? ~x.integer(at) : x.integer(at);
}

static hr_status top_k_indices(call_t call) {
    ranking r(call);
    view x = call->in[0], indices = call->out[0];
    size_t k = r.params.k, inner = r.shape.inner;
    return for_each(call, k ? r.shape.outer * inner : 0, [=] __device__(size_t line) {
        candidate *heap = r.heaps + line * k;
        size_t outer = line / inner, first = outer * r.shape.length * inner + line % inner;
        for (size_t i = k; i-- > 0;)
            sink(heap, k, i, {score_of(x, first + i * inner, r.params.smallest), (int64_t)i});
        for (size_t i = k; i < r.shape.length; i++) {
            candidate next = {score_of(x, first + i * inner, r.params.smallest), (int64_t)i};
            if (next.score > heap[0].score) sink(heap, k, 0, next);
        }
        for (size_t left = k; left-- > 0;) {
            indices.set_integer((outer * k + left) * inner + line % inner, heap[0].index);
            sink(heap, left, 0, heap[left]);
        }
    });
}

static hr_status recurrence(call_t call) {
    const hr_recurrence_params params = params_of<hr_recurrence_params>(call);
    around shape = around_axis(call->in[0], params.axis);
    view terms = call->in[0], factors = call->in[1], y = call->out[0];
    return for_each(call, shape.outer * shape.inner, [=] __device__(size_t line) {
        double carried = (double)params.start;
        uint64_t whole = (uint64_t)params.start;
        for (size_t step = 0; step < shape.length; step++) {
            size_t position = params.reverse ? shape.length - 1 - step : step;
            size_t at = (line / shape.inner * shape.length + position) * shape.inner + line % shape.inner;
            if (y.holds_floats()) {
                carried = terms[at] + (factors.data ? factors[at] * carried : carried);
                y.set(at, (float)carried);
            } else {
                whole = (uint64_t)terms.integer(at) + (factors.data ? factors.integer(at) * whole : whole);
                y.set_integer(at, (int64_t)whole);
            }
        }
    });
}

const named_kernel lines_kernels[] = {
    {"top_k_indices", top_k_indices, room_of<ranking>},
    {"recurrence", recurrence},
    {},
};

} // namespace hr_cuda
