#include "ops/sequences/attention.h"

#include "ops/arrays/axes.h"
#include "ops/arrays/transpose.h"
#include "ops/build.h"
#include "ops/matrix.h"
#include "ops/reduction.h"
#include "ops/sequences/dropout.h"
#include "ops/sequences/softmax.h"

#include <math.h>

enum { QUERIES, KEYS, VALUES, DROPOUT_KEY, MASK };

double hr_attention_scale(const hr_attention_params *params, const hr_shape *q) {
    return 1 / sqrt(fmax((double)q->dims[2] / (double)params->heads, 1));
}

static hr_shape score_shape(const hr_attention_params *params, const hr_type *q, const hr_type *k) {
    return (hr_shape){4, {q->shape.dims[0], params->heads, q->shape.dims[1], k->shape.dims[1]}};
}

static hr_status infer_attend(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_attention_params *p = params;
    static const char *const roles[] = {"q", "k", "v"};
    for (size_t i = 0; i < HR_COUNTOF(roles); i++) {
        HR_TRY(hr_expect_float(roles[i], in[i], 3, err));
        if (in[i]->shape.dims[2] % p->heads != 0)
            return hr_fail(err, HR_ERR_TYPE, "the features of %s %s do not divide among %" PRId64 " heads",
                           roles[i], hr_shape_format(&in[i]->shape).text, p->heads);
    }
    const int64_t *q = in[QUERIES]->shape.dims, keys = in[KEYS]->shape.dims[1],
                  width = in[VALUES]->shape.dims[2];
    *out = (hr_type){in[QUERIES]->dtype, {3, {q[0], q[1], width}}};
    HR_TRY(hr_expect_type("k", in[KEYS], &(hr_type){out->dtype, {3, {q[0], keys, q[2]}}}, err));
    HR_TRY(hr_expect_type("v", in[VALUES], &(hr_type){out->dtype, {3, {q[0], keys, width}}}, err));
    HR_TRY(hr_expect_dropout_key(in[DROPOUT_KEY], err));
    if (!in[MASK]) return HR_OK;
    hr_shape scores = score_shape(p, in[QUERIES], in[KEYS]), both;
    if (hr_broadcast_shapes(&scores, &in[MASK]->shape, &both, NULL) != HR_OK ||
        !hr_shape_equal(&both, &scores))
        return hr_fail(err, HR_ERR_TYPE, "the mask %s does not broadcast to the scores %s",
                       hr_shape_format(&in[MASK]->shape).text, hr_shape_format(&scores).text);
    return hr_expect_float("the mask", in[MASK], 4, err);
}

static hr_status infer_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    hr_type y;
    HR_TRY(infer_attend(params, in + 1, &y, err));
    for (size_t i = QUERIES; i <= VALUES; i++) out[i] = *in[1 + i];
    return hr_expect_type("the gradient", in[0], &y, err);
}

/* The gradients in plain operators, which hold every score at once. They serve where the kernel cannot: for a
 * mask that is learnt, and for gradients of gradients. */

typedef struct {
    hr_builder *builder;
    const hr_attention_params *params;
    const hr_ref *in; /* as attend takes them */
    const hr_type *in_type;
} inputs;

static hr_ref split_heads(const inputs *use, hr_ref x) {
    hr_shape shape = hr_type_of(use->builder, x).shape;
    int64_t heads = use->params->heads;
    x = hr_reshape(use->builder, x,
                   &(hr_shape){4, {shape.dims[0], shape.dims[1], heads, shape.dims[2] / heads}});
    return HR_TRANSPOSE(use->builder, x, 0, 2, 1, 3);
}

static hr_ref join_heads(const inputs *use, hr_ref x, size_t like) {
    return hr_reshape(use->builder, HR_TRANSPOSE(use->builder, x, 0, 2, 1, 3), &use->in_type[like].shape);
}

static hr_ref drop(const inputs *use, hr_ref x) {
    hr_dropout_params params = {use->params->rate, use->params->stream};
    return params.rate > 0 ? HR_APPLY(use->builder, &hr_op_dropout, &params, x, use->in[DROPOUT_KEY]) : x;
}

static hr_ref weights_of(const inputs *use, hr_ref q, hr_ref k) {
    hr_builder *b = use->builder;
    double scale = hr_attention_scale(use->params, &use->in_type[QUERIES].shape);
    hr_ref scores = hr_scale(b, hr_matmul(b, q, false, k, true), scale),
           never = hr_scalar_like(b, q, -INFINITY);
    if (use->in[MASK] != HR_NO_REF) scores = HR_OP(b, add, scores, use->in[MASK]);
    if (use->params->causal) {
        int64_t queries = use->in_type[QUERIES].shape.dims[1];
        hr_ref query = hr_reshape(b, hr_multiples(b, queries, 1), &(hr_shape){2, {queries, 1}});
        hr_ref key = hr_multiples(b, use->in_type[KEYS].shape.dims[1], 1);
        scores = HR_OP(b, select, HR_OP(b, greater, key, query), never, scores);
    }
    hr_ref sees_any = hr_reduce_axis(b, &hr_op_reduce_any, HR_OP(b, not_equal, scores, never), -1);
    return hr_keep_where(b, sees_any, hr_softmax(b, hr_keep_where(b, sees_any, scores)));
}

/* Those of q, k and v, and then that of the scores. */
static void plain_gradients(const inputs *use, hr_ref dy, hr_ref out[4]) {
    hr_builder *b = use->builder;
    hr_ref q = split_heads(use, use->in[QUERIES]), k = split_heads(use, use->in[KEYS]);
    hr_ref v = split_heads(use, use->in[VALUES]), weights = weights_of(use, q, k);
    dy = split_heads(use, dy);
    out[3] = hr_softmax_backward(b, weights, drop(use, hr_matmul(b, dy, false, v, true)));
    hr_ref scaled = hr_scale(b, out[3], hr_attention_scale(use->params, &use->in_type[QUERIES].shape));
    out[QUERIES] = join_heads(use, hr_matmul(b, scaled, false, k, false), QUERIES);
    out[KEYS] = join_heads(use, hr_matmul(b, scaled, true, q, false), KEYS);
    out[VALUES] = join_heads(use, hr_matmul(b, drop(use, weights), true, dy, false), VALUES);
}

static void expand_grad(const hr_use *use, hr_ref *out) {
    hr_ref all[4];
    plain_gradients(&(inputs){use->builder, use->params, use->in + 1, use->in_type + 1}, use->in[0], all);
    memcpy(out, all, use->output_count * sizeof *out);
}

static hr_ref attend_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    if (input == MASK) {
        hr_ref all[4];
        plain_gradients(&(inputs){b, use->params, use->in, use->in_type}, use->out_gradient[0], all);
        return hr_sum_to(b, all[3], &use->in_type[MASK].shape);
    }
    hr_ref in[MASK + 2] = {use->out_gradient[0]};
    memcpy(in + 1, use->in, use->input_count * sizeof *in);
    if (!*use->shared) *use->shared = b->apply(b, &hr_op_attend_grad, use->params, in, use->input_count + 1);
    return hr_result(*use->shared, input);
}

static hr_ref additive_mask(hr_builder *b, hr_ref mask, hr_dtype dtype) {
    hr_type type = hr_type_of(b, mask);
    hr_shape padded = {4, {1, 1, 1, 1}};
    if (type.shape.rank > padded.rank || (type.dtype != HR_BOOL && !hr_dtype_is_real(type.dtype)))
        return hr_refuse(b, "the mask is %s, expected bool or floats with at most 4 axes",
                         hr_type_format(&type).text);
    memcpy(padded.dims + padded.rank - type.shape.rank, type.shape.dims,
           (size_t)type.shape.rank * sizeof *padded.dims);
    mask = hr_reshape(b, mask, &padded);
    if (type.dtype != HR_BOOL) return hr_cast_to(b, mask, dtype);
    return HR_OP(b, select, mask, hr_scalar(b, dtype, 0), hr_scalar(b, dtype, -INFINITY));
}

static void expand_attention(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_attention_params params = *(const hr_attention_params *)use->params;
    bool drops = use->op == &hr_op_attention_with_dropout;
    if (!drops) params.rate = 0;
    hr_ref mask = use->in[drops ? MASK : DROPOUT_KEY],
           key = drops ? use->in[DROPOUT_KEY] : hr_scalar(b, HR_I64, 0);
    hr_ref in[] = {use->in[QUERIES], use->in[KEYS], use->in[VALUES], key, HR_NO_REF};
    hr_error cause;
    if (!hr_require(b, hr_expect_float("q", &use->in_type[QUERIES], 3, &cause), &cause)) return;
    if (mask != HR_NO_REF) in[MASK] = additive_mask(b, mask, use->in_type[QUERIES].dtype);
    *out = hr_result(b->apply(b, &hr_op_attend, &params, in, HR_COUNTOF(in) - (mask == HR_NO_REF)), 0);
}

static const hr_param params[] = {
    {HR_PARAM(hr_attention_params, heads, INT), .fallback = "1", .min = 1, .max = INT32_MAX,
     .doc = "Into how many equal parts the features fall."},
    {HR_PARAM(hr_attention_params, causal, BOOL), .fallback = "false",
     .doc = "Lets query i see only keys 0 to i."},
    HR_DROPOUT_RATE_PARAM(hr_attention_params),
    HR_DROPOUT_STREAM_PARAM(hr_attention_params),
};

const hr_op hr_op_attention = {
    {"attention",
     "softmax(q k' / sqrt(width)) v for each head, on [batch, time, features]. The mask broadcasts to "
     "[batch, "
     "heads, queries, keys], and is true where a query may look, or is added to the scores. A query that "
     "sees no "
     "key gives 0.",
     .params = params, .param_count = 2, .params_size = sizeof(hr_attention_params)},
    .inputs = "q k v mask?",
    .expand = expand_attention,
};

const hr_op hr_op_attention_with_dropout = {
    {"attention_with_dropout", "attention, with dropout on the softmax's result.",
     HR_PARAMS(hr_attention_params, params)},
    .inputs = "q k v key mask?",
    .expand = expand_attention,
};

const hr_op hr_op_attend = {
    {"attend", "Attention with an added mask.", HR_PARAMS(hr_attention_params, params)},
    .inputs = "q k v key mask?",
    .is_internal = true,
    .infer = infer_attend,
    .gradient = attend_gradient,
};

const hr_op hr_op_attend_grad = {
    {"attend_grad", "The gradients of attend.", HR_PARAMS(hr_attention_params, params)},
    .inputs = "dy q k v key mask?",
    .outputs = 3,
    .is_internal = true,
    .infer = infer_grad,
    .expand = expand_grad,
};

hr_op_family hr_attention_ops = {&hr_op_attention, &hr_op_attention_with_dropout, &hr_op_attend,
                                 &hr_op_attend_grad, NULL};
