/* Keeps the best k of a line in a heap whose root is the worst of them, so most elements cost one comparison.
 */
#include "ops/arrays/ranking.h"
#include "ops/cpu/arrays/heap.h"
#include "ops/cpu/cpu.h"

/* An integer that is larger for a better element. */
static inline int64_t score_of(const hr_tensor *x, size_t at, bool prefers_small) {
    if (x->dtype == HR_F32) return score_of_float(((const float *)x->data)[at], prefers_small);
    int64_t score = hr_tensor_integer(x, at);
    return prefers_small ? ~score : score;
}

static void rank_lines(const void *context, hr_piece piece) {
    const hr_kernel_call *call = context;
    const hr_top_k_params *params = call->params;
    const hr_tensor x = *call->in[0];
    const bool prefers_small = params->smallest;
    hr_around around = hr_around_axis(&x.shape, params->axis);
    size_t k = (size_t)params->k, inner = around.inner;
    candidate only, *heap = k == 1 ? &only : (candidate *)call->scratch + (size_t)piece.thread * k;
    for (size_t line = piece.begin; line < piece.end; line++) {
        size_t outer = line / inner, first = outer * around.length * inner + line % inner;
        for (size_t i = k; i-- > 0;)
            sink(heap, k, i, (candidate){score_of(&x, first + i * inner, prefers_small), (int64_t)i});
        for (size_t i = k; i < around.length; i++) {
            int64_t score = score_of(&x, first + i * inner, prefers_small);
            if (score > heap[0].score) sink(heap, k, 0, (candidate){score, (int64_t)i});
        }
        int64_t *indices = (int64_t *)call->out[0]->data + outer * k * inner + line % inner;
        for (size_t left = k; left-- > 0;) {
            indices[left * inner] = heap[0].index;
            sink(heap, left, 0, heap[left]);
        }
    }
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    size_t k = (size_t)((const hr_top_k_params *)call->params)->k;
    *scratch_size = (size_t)hr_parallel_threads(hr_cpu_of(call)->pool) * k * sizeof(candidate);
    return HR_OK;
}

static hr_status run(const hr_kernel_call *call) {
    const hr_top_k_params *params = call->params;
    hr_around around = hr_around_axis(&call->in[0]->shape, params->axis);
    return params->k == 0 ? HR_OK
                          : hr_cpu_for_each(call, around.outer * around.inner, around.length, rank_lines);
}

const hr_kernel hr_ranking_kernels[] = {
    {&hr_op_top_k_indices, .prepare = prepare, .run = run},
    {0},
};
