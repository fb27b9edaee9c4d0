/* Attention as batches of matrix products, with the scores of all heads in the scratch. The gradient finds
 * the weights again. */
#include "ops/cuda/draws.cuh"
#include "ops/cuda/libraries.cuh"
#include "ops/cuda/softmax.cuh"

extern "C" {
#include "ops/sequences/attention.h"
}

namespace hr_cuda {

struct attention {
    scratch room;
    hr_attention_params params;
    const hr_tensor *q, *k, *v, *key, *mask;
    size_t batch, heads, queries, keys;
    view scores, dweights; /* [batch, heads, queries, keys], in float32 */
    view weights, dscores; /* the same in the inputs' type, to be factors */

    attention(call_t call, bool is_backward) : room(call), params(params_of<hr_attention_params>(call)) {
        const hr_tensor *const *in = call->in + is_backward;
        q = in[0], k = in[1], v = in[2], key = in[3], mask = in[4];
        batch = q->shape.dims[0], heads = params.heads, queries = q->shape.dims[1], keys = k->shape.dims[1];
        size_t count = batch * heads * queries * keys;
        scores = room.take(count, HR_F32);
        weights = q->dtype == HR_F32 ? scores : room.take(count, q->dtype);
        if (!is_backward) return;
        dweights = room.take(count, HR_F32);
        dscores = q->dtype == HR_F32 ? dweights : room.take(count, q->dtype);
    }

    size_t width(const hr_tensor *tensor) const {
        return tensor->shape.dims[2] / heads;
    }

    matrices head_of(const hr_tensor *tensor, size_t head) const {
        return {view(tensor).from(head * width(tensor)), tensor->shape.dims[2],
                (int64_t)span_of(tensor, 1, 3), false};
    }

    matrices head_of(view all, size_t head) const {
        return {all.from(head * queries * keys), (int64_t)keys, (int64_t)(heads * queries * keys), false};
    }

    /* Each query's row of `left` times each key's row of `right`. */
    hr_status compare(call_t call, const hr_tensor *left, const hr_tensor *right, view out) const {
        for (size_t head = 0; head < heads; head++)
            HR_TRY(multiply(call, {batch, queries, keys, width(left), head_of(left, head),
                                   head_of(right, head).transposed(), head_of(out, head)}));
        return HR_OK;
    }

    /* Sums the rows of `right`, for each query or else for each key. */
    hr_status weigh(call_t call, view by, bool for_keys, const hr_tensor *right, const hr_tensor *out) const {
        for (size_t head = 0; head < heads; head++) {
            matrices left = for_keys ? head_of(by, head).transposed() : head_of(by, head);
            HR_TRY(multiply(call, {batch, for_keys ? keys : queries, width(out), for_keys ? queries : keys,
                                   left, head_of(right, head), head_of(out, head)}));
        }
        return HR_OK;
    }
};

/* From the scores to the weights, and with `dweights` from those to `dscores`. */
static hr_status find_weights(call_t call, attention a) {
    dropping rule(a.key, a.params.rate, a.params.stream);
    float scale = (float)(1 / sqrt(fmax((double)a.width(a.q), 1.0)));
    const hr_tensor all = {
        HR_F32, {4, {(int64_t)a.batch, (int64_t)a.heads, (int64_t)a.queries, (int64_t)a.keys}}, NULL};
    view mask = a.mask;
    walk mask_rows = a.mask ? broadcast_walk(a.mask, &all, 1) : walk();
    size_t mask_step = a.mask && a.mask->shape.dims[3] > 1;
    return for_each_warp(call, a.batch * a.heads * a.queries, [=] __device__(size_t row, size_t lane) {
        size_t first = row * a.keys, seen = a.params.causal ? HR_MIN(row % a.queries + 1, a.keys) : a.keys;
        bool sees_any = false;
        for (size_t i = lane; i < seen; i += WARP) {
            float added = mask.data ? mask[mask_rows.offset(row) + i * mask_step] : 0;
            sees_any |= added != -INFINITY;
            a.scores.set(first + i, a.scores[first + i] * scale + added);
        }
        if (!__any_sync(~0u, sees_any)) seen = 0;
        softmax_terms terms(a.scores, first, seen, lane);
        uint64_t keys = rule.keys();
        size_t origin = rule.origin(a.batch * a.heads * a.queries * a.keys);
        float mean = 0;
        for (size_t at = first + lane; a.dweights.data && at < first + seen; at += WARP)
            mean += rule.drop(keys, origin + at, a.dweights[at]) * terms.share(a.scores[at]);
        if (a.dweights.data) mean = warp_sum(mean);
        for (size_t at = first + lane; at < first + a.keys; at += WARP) {
            bool is_seen = at < first + seen;
            float weight = is_seen ? terms.share(a.scores[at]) : 0;
            a.weights.set(at, rule.drop(keys, origin + at, weight));
            if (a.dweights.data)
                a.dscores.set(
                    at, is_seen ? (rule.drop(keys, origin + at, a.dweights[at]) - mean) * weight * scale : 0);
        }
    });
}

template <bool IS_BACKWARD> static hr_status prepare_attention(call_t call, size_t *scratch_size) {
    *scratch_size = attention(call, IS_BACKWARD).room.used;
    return HR_OK;
}

static hr_status attend(call_t call) {
    attention a(call, false);
    HR_TRY(a.compare(call, a.q, a.k, a.scores));
    HR_TRY(find_weights(call, a));
    return a.weigh(call, a.weights, false, a.v, call->out[0]);
}

static hr_status attend_grad(call_t call) {
    attention a(call, true);
    const hr_tensor *dy = call->in[0];
    HR_TRY(a.compare(call, a.q, a.k, a.scores));
    HR_TRY(a.compare(call, dy, a.v, a.dweights));
    HR_TRY(find_weights(call, a));
    HR_TRY(a.weigh(call, a.dscores, false, a.k, call->out[0]));
    HR_TRY(a.weigh(call, a.dscores, true, a.q, call->out[1]));
    return a.weigh(call, a.weights, true, dy, call->out[2]);
}

const named_kernel attention_kernels[] = {
    {"attend", attend, prepare_attention<false>},
    {"attend_grad", attend_grad, prepare_attention<true>},
    {},
};

} // namespace hr_cuda
