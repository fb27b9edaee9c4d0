#include "ops/sequences/lstm.h"

#include "ops/build.h"
#include "ops/matrix.h"

static hr_status infer_steps(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    HR_TRY(hr_expect_float("the input", in[0], 3, err));
    const int64_t *dims = in[0]->shape.dims;
    if (dims[2] % HR_LSTM_GATES != 0)
        return hr_fail(err, HR_ERR_TYPE, "weight_ih has %" PRId64 " rows, expected 4 for each unit", dims[2]);
    int64_t hidden = dims[2] / HR_LSTM_GATES;
    hr_type state = {in[0]->dtype, {2, {dims[0], hidden}}};
    HR_TRY(hr_expect_type("weight_hh", in[3], &(hr_type){state.dtype, {2, {dims[2], hidden}}}, err));
    HR_TRY(hr_expect_type("h0", in[1], &state, err));
    HR_TRY(hr_expect_type("c0", in[2], &state, err));
    out[0] = *in[0];
    out[1] = out[4] = (hr_type){state.dtype, {3, {dims[0], dims[1], hidden}}};
    out[2] = out[3] = state;
    if (!in[4]) return HR_OK;
    HR_TRY(hr_expect_integer("lengths", in[4], 1, err));
    return hr_expect_type("lengths", in[4], &(hr_type){in[4]->dtype, {1, {dims[0]}}}, err);
}

static hr_status infer_steps_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    out[0] = *in[0];
    out[1] = out[2] = *in[3];
    out[3] = *in[4];
    return hr_expect_type("the gradient", in[5], in[4], err);
}

static hr_ref steps_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    if (!*use->shared) {
        hr_ref in[] = {use->out[0], use->out[4], use->in[3], use->in[1], use->out[1], 0, 0, 0, use->in[4]};
        for (size_t i = 1; i <= 3; i++) in[4 + i] = hr_or_zeros(b, use->out_gradient[i], use->out[i]);
        size_t count = HR_COUNTOF(in) - (use->in[4] == HR_NO_REF);
        *use->shared = b->apply(b, &hr_op_lstm_steps_grad, use->params, in, count);
    }
    if (input < 3) return hr_result(*use->shared, input);
    hr_ref gates = hr_as_rows(b, hr_result(*use->shared, 0));
    return hr_matmul(b, gates, true, hr_as_rows(b, hr_result(*use->shared, 3)), false);
}

static void expand_lstm(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_error cause;
    if (!hr_require(b, hr_expect_float("the input", &use->in_type[0], 3, &cause), &cause)) return;
    const hr_ref dense[] = {use->in[0], use->in[3], use->in[5]};
    hr_ref projected = hr_result(b->apply(b, &hr_op_dense, NULL, dense, use->in[5] == HR_NO_REF ? 2 : 3), 0);
    const hr_ref in[] = {projected, use->in[1], use->in[2], use->in[4], use->in[6]};
    const hr_ref *results = b->apply(b, &hr_op_lstm_steps, use->params, in, use->in[6] == HR_NO_REF ? 4 : 5);
    for (size_t i = 0; i < use->output_count; i++) out[i] = hr_result(results, i + 1);
}

static const hr_param params[] = {
    {HR_PARAM(hr_lstm_params, reverse, BOOL), .fallback = "false",
     .doc = "Reads each sequence from its end."},
};

const hr_op hr_op_lstm = {
    {"lstm",
     "One layer of an LSTM on [batch, time, features], with PyTorch's weights and the sum of its two biases. "
     "Gives each step's h, which is 0 past a sequence's length, and the last h and c.",
     HR_PARAMS(hr_lstm_params, params)},
    .inputs = "x h0 c0 weight_ih weight_hh bias? lengths?",
    .outputs = 3,
    .expand = expand_lstm,
};

const hr_op hr_op_lstm_steps = {
    {"lstm_steps", "The recurrence of lstm.", HR_PARAMS(hr_lstm_params, params)},
    .inputs = "projected h0 c0 weight lengths?",
    .outputs = 5,
    .is_internal = true,
    .infer = infer_steps,
    .gradient = steps_gradient,
};

const hr_op hr_op_lstm_steps_grad = {
    {"lstm_steps_grad", "The gradients of lstm_steps.", HR_PARAMS(hr_lstm_params, params)},
    .inputs = "gates cells weight h0 y dy dh dc lengths?",
    .outputs = 4,
    .is_internal = true,
    .infer = infer_steps_grad,
};

hr_op_family hr_lstm_ops = {&hr_op_lstm, &hr_op_lstm_steps, &hr_op_lstm_steps_grad, NULL};
