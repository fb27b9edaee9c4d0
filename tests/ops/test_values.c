/* The scalar kernels against arithmetic done by hand. */
#include "ops/harness.h"

#include <math.h>

#define INPUTS(...) ((const hr_tensor[MOST_TEST_INPUTS]){__VA_ARGS__})

static hr_status run(test_op op, const hr_tensor *inputs, hr_tensor *out, hr_error *err) {
    hr_backend *backend;
    HR_TRY(hr_reference_backend_open(&backend, err));
    hr_status status = test_run_op(backend, op, inputs, out, err);
    hr_backend_free(backend);
    return status;
}

static void expect(const char *name, const char *params, const hr_tensor *inputs, hr_tensor want) {
    hr_error err;
    hr_tensor got[MOST_TEST_INPUTS];
    ASSERT_OK(run((test_op){name, params}, inputs, got, &err));
    test_assert_close(got, &want, 1e-6);
}

TEST(conv2d_does_not_flip_its_filter) {
    hr_tensor x = FLOATS(SHAPE(1, 1, 3, 3), 1, 2, 3, 4, 5, 6, 7, 8, 9);
    hr_tensor weight = FLOATS(SHAPE(1, 1, 2, 2), 1, 0, 0, 10), bias = FLOATS(SHAPE(1), 0.5f);
    expect("conv2d", NULL, INPUTS(x, weight, bias), FLOATS(SHAPE(1, 1, 2, 2), 51.5f, 62.5f, 84.5f, 95.5f));
    expect("conv2d", "{\"stride\": 2, \"padding\": 1}", INPUTS(x, weight),
           FLOATS(SHAPE(1, 1, 2, 2), 10, 30, 70, 95));
    expect("conv2d", "{\"stride\": [1, 2], \"padding\": [0, 1]}", INPUTS(x, weight),
           FLOATS(SHAPE(1, 1, 2, 2), 40, 62, 70, 95));
}

TEST(conv2d_sums_the_channels_for_each_filter) {
    hr_tensor x = FLOATS(SHAPE(1, 2, 1, 2), 1, 2, 3, 4), weight = FLOATS(SHAPE(2, 2, 1, 1), 1, 10, 100, 1000);
    expect("conv2d", NULL, INPUTS(x, weight, FLOATS(SHAPE(2), 1, 2)),
           FLOATS(SHAPE(1, 2, 1, 2), 32, 43, 3102, 4202));
}

TEST(max_pool2d_ignores_padding_and_keeps_nan) {
    hr_tensor x = FLOATS(SHAPE(1, 1, 2, 5), -1, -2, NAN, 4, 9, -5, -6, 7, 8, 9);
    expect("max_pool2d", "{\"size\": 2}", INPUTS(x), FLOATS(SHAPE(1, 1, 1, 2), -1, NAN));
    expect("max_pool2d", "{\"size\": 2, \"padding\": [0, 1]}", INPUTS(x),
           FLOATS(SHAPE(1, 1, 1, 3), -1, NAN, 9));
}

TEST(max_pool2d_grad_goes_to_the_first_of_equals_and_adds_up_overlaps) {
    hr_tensor x = FLOATS(SHAPE(1, 1, 1, 4), 1, 5, 5, 2), dy = FLOATS(SHAPE(1, 1, 1, 3), 1, 10, 100);
    expect("max_pool2d_grad", "{\"size\": [1, 2], \"stride\": 1}", INPUTS(x, dy),
           FLOATS(SHAPE(1, 1, 1, 4), 0, 11, 100, 0));
}

TEST(matmul_transposes_either_factor) {
    hr_tensor a = FLOATS(SHAPE(2, 2), 1, 2, 3, 4), b = FLOATS(SHAPE(2, 2), 5, 6, 7, 8);
    expect("matmul", NULL, INPUTS(a, b), FLOATS(SHAPE(2, 2), 19, 22, 43, 50));
    expect("matmul", "{\"transpose_a\": true}", INPUTS(a, b), FLOATS(SHAPE(2, 2), 26, 30, 38, 44));
    expect("matmul", "{\"transpose_b\": true}", INPUTS(a, b), FLOATS(SHAPE(2, 2), 17, 23, 39, 53));
}

TEST(channels_are_the_second_axis) {
    hr_tensor x = FLOATS(SHAPE(2, 2, 2), 1, 2, 3, 4, 5, 6, 7, 8);
    expect("bias_add", NULL, INPUTS(x, FLOATS(SHAPE(2), 10, 20)),
           FLOATS(SHAPE(2, 2, 2), 11, 12, 23, 24, 15, 16, 27, 28));
    expect("channel_sum", NULL, INPUTS(x), FLOATS(SHAPE(2), 14, 22));
}

TEST(relu_keeps_nan_and_has_no_slope_at_zero) {
    expect("relu", NULL, INPUTS(FLOATS(SHAPE(4), -1, 0, 2, NAN)), FLOATS(SHAPE(4), 0, 0, 2, NAN));
    expect("relu_grad", NULL, INPUTS(FLOATS(SHAPE(2), 0, 2), FLOATS(SHAPE(2), 7, 8)), FLOATS(SHAPE(2), 0, 8));
}

LOOP_TEST(cross_entropy_takes_labels_of_any_integer_type, HR_U64 - HR_I8 + 1) {
    hr_tensor labels = {(hr_dtype)(HR_I8 + _i), SHAPE(2), (int64_t[2]){0}};
    hr_tensor_set_integer(&labels, 0, 1);
    /* The softmax is (1/4, 3/4) and (1/2, 1/2); the second row would overflow a plain exp(). */
    hr_tensor logits = FLOATS(SHAPE(2, 2), 0, logf(3), 1000, 1000);
    expect("label_losses_grad", NULL, INPUTS(logits, labels, FLOATS(SHAPE(2), 2, 2)),
           FLOATS(SHAPE(2, 2), 0.5f, -0.5f, -1, 1));
}

TEST(a_label_that_is_no_class_is_refused) {
    hr_error err;
    hr_tensor out[2], logits = FLOATS(SHAPE(2, 2), 0, 0, 0, 0);
    test_op loss = {.name = "label_losses"};
    ASSERT_FAILS(run(loss, INPUTS(logits, {HR_I32, SHAPE(2), (int32_t[]){1, 2}}), out, &err), HR_ERR_TYPE,
                 "sample 1 has the label 2, but the 2 outputs stand for 0 to 1");
    ASSERT_FAILS(run(loss, INPUTS(logits, {HR_I8, SHAPE(2, 1), (int8_t[]){-1, 0}}), out, &err), HR_ERR_TYPE,
                 "sample 0 has the label -1");
}

TEST(momentum_steps_as_pytorch_defines_it) {
    /* slope = 2 + 0.25 * 4 = 3, and velocity = 0.5 * 10 + 3 = 8. */
    hr_tensor gradient = FLOATS(SHAPE(1), 2), rate = FLOATS(SCALAR, 0.125f), velocity = FLOATS(SHAPE(1), 10);
    expect("momentum", "{\"momentum\": 0.5, \"weight_decay\": 0.25}",
           INPUTS(FLOATS(SHAPE(1), 4), velocity, gradient, rate), FLOATS(SHAPE(1), 4 - 8 * 0.125f));
    test_assert_close(&velocity, &FLOATS(SHAPE(1), 8), 0);
    expect("momentum", "{\"momentum\": 0.5, \"weight_decay\": 0.25, \"nesterov\": true}",
           INPUTS(FLOATS(SHAPE(1), 4), FLOATS(SHAPE(1), 10), gradient, rate),
           FLOATS(SHAPE(1), 4 - 7 * 0.125f));
}

static const struct {
    test_op op;
    size_t count;
    hr_shape shapes[MOST_TEST_INPUTS];
    const char *words;
} misfits[] = {
    {{"conv2d", NULL},
     2,
     {SHAPE(1, 3, 8, 8), SHAPE(4, 2, 3, 3)},
     "the input [1, 3, 8, 8] and the weight [4, 2, 3, 3] differ"},
    {{"conv2d", NULL},
     2,
     {SHAPE(1, 2, 8, 2), SHAPE(4, 2, 3, 3)},
     "the window [3, 3] does not fit in the input [1, 2, 8, 2]"},
    {{"conv2d", NULL},
     2,
     {SHAPE(8, 8), SHAPE(4, 2, 3, 3)},
     "the input is float32 [8, 8], expected float32 with 4 axes"},
    {{"conv2d", NULL},
     3,
     {SHAPE(1, 2, 3, 3), SHAPE(4, 2, 3, 3), SHAPE(5)},
     "the bias [5] does not match axis 1 of [1, 4, 1, 1]"},
    {{"max_pool2d_grad", "{\"size\": 2}"},
     2,
     {SHAPE(1, 1, 4, 4), SHAPE(1, 1, 4, 4)},
     "is float32 [1, 1, 4, 4], expected float32 [1, 1, 2, 2]"},
    {{"matmul", "{\"transpose_b\": true}"},
     2,
     {SHAPE(2, 3), SHAPE(3, 4)},
     "cannot multiply [2, 3] by [3, 4] transposed"},
    {{"add", NULL}, 2, {SHAPE(2, 3), SHAPE(3, 2)}, "the shapes [2, 3] and [3, 2] do not broadcast"},
    {{"reshape", "{\"shape\": [5]}"}, 1, {SHAPE(2, 3)}, "[2, 3] and [5] differ in their number of elements"},
    {{"label_losses", NULL},
     2,
     {SHAPE(2, 3), SHAPE(2)},
     "the labels are float32 [2], expected an integer for each row of the prediction [2, 3]"},
};

LOOP_TEST(a_shape_rule_names_what_does_not_fit, HR_COUNTOF(misfits)) {
    hr_error err;
    hr_tensor inputs[MOST_TEST_INPUTS] = {0}, out;
    for (size_t i = 0; i < misfits[_i].count; i++) inputs[i] = test_random_floats(misfits[_i].shapes[i], i);
    ASSERT_FAILS(run(misfits[_i].op, inputs, &out, &err), HR_ERR_TYPE, misfits[_i].words);
}

TEST(a_pooling_window_may_not_lie_wholly_in_the_padding) {
    hr_error err;
    hr_tensor out, x = FLOATS(SHAPE(1, 1, 1, 1), 0);
    ASSERT_FAILS(run((test_op){"max_pool2d", "{\"size\": 2, \"padding\": 2}"}, INPUTS(x), &out, &err),
                 HR_ERR_INVALID, "\"padding\" must be less than \"size\"");
}
