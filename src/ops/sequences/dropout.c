#include "ops/sequences/dropout.h"

#include "ops/build.h"

hr_status hr_expect_dropout_key(const hr_type *key, hr_error *err) {
    if (hr_type_equal(key, &(hr_type){HR_I64, {1, {HR_PLACED_KEY_LENGTH}}})) return HR_OK;
    return hr_expect_type("the key", key, &(hr_type){.dtype = HR_I64}, err);
}

static hr_status infer_dropout(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    HR_TRY(hr_expect_float("the input", in[0], HR_ANY_RANK, err));
    return hr_expect_dropout_key(in[1], err);
}

/* Drawing again costs less than keeping a mask. */
static hr_ref dropout_gradient(const hr_backward *use, size_t input) {
    (void)input;
    return HR_APPLY(use->builder, &hr_op_dropout, use->params, use->out_gradient[0], use->in[1]);
}

static void expand_gen_mask(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref ones = hr_full(b, &(hr_type){HR_F32, use->in_type[0].shape}, 1);
    hr_ref kept = HR_APPLY(b, &hr_op_dropout, use->params, ones, use->in[1]);
    *out = HR_OP(b, greater, kept, hr_scalar(b, HR_F32, 0));
}

static void expand_do_mask(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_error cause;
    if (!hr_require(b, hr_expect_float("the input", &use->in_type[0], HR_ANY_RANK, &cause), &cause)) return;
    double scale = hr_dropout_scale(((const hr_dropout_params *)use->params)->rate);
    *out =
        hr_keep_where(b, hr_broadcast(b, use->in[1], &use->in_type[0].shape), hr_scale(b, use->in[0], scale));
}

static const hr_param drawing[] = {HR_DROPOUT_RATE_PARAM(hr_dropout_params),
                                   HR_DROPOUT_STREAM_PARAM(hr_dropout_params)};
static const hr_param masking[] = {HR_DROPOUT_RATE_PARAM(hr_dropout_params)};

const hr_op hr_op_dropout = {
    {"dropout",
     "Sets elements to 0 at random, and divides the others by 1 - rate. The key is an int64 scalar.",
     HR_PARAMS(hr_dropout_params, drawing)},
    .inputs = "x key",
    .infer = infer_dropout,
    .gradient = dropout_gradient,
};

const hr_op hr_op_dropout_gen_mask = {
    {"dropout_gen_mask", "Whether dropout keeps each element of x.", HR_PARAMS(hr_dropout_params, drawing)},
    .inputs = "x key",
    .expand = expand_gen_mask,
};

const hr_op hr_op_dropout_do_mask = {
    {"dropout_do_mask", "x / (1 - rate) where the mask, which broadcasts, is true, and 0 elsewhere.",
     HR_PARAMS(hr_dropout_params, masking)},
    .inputs = "x mask",
    .expand = expand_do_mask,
};

hr_op_family hr_dropout_ops = {&hr_op_dropout, &hr_op_dropout_gen_mask, &hr_op_dropout_do_mask, NULL};
