/* Users' operators, branches, loops and taps through the public interface, eager (0) and compiled (1). */
#include "headrace/operator.h"
#include "ops/harness.h"

#include <math.h>

static hr_status infer_power(const hr_operator_use *use, const hr_tensor *inputs, hr_tensor *outputs,
                             hr_error *err) {
    (void)use;
    outputs[0] = inputs[0];
    return inputs[0].shape.rank == 0 ? HR_OK : hr_fail(err, HR_ERR_TYPE, "it takes one number");
}

static hr_status compute_power(const hr_operator_use *use, const hr_tensor *inputs, const hr_tensor *outputs,
                               hr_error *err) {
    float x = *(const float *)inputs[0].data;
    *(float *)outputs[0].data = (float)use->params[1] * powf(x, (float)use->params[0]);
    return x >= 0 ? HR_OK : hr_fail(err, HR_ERR_TYPE, "%g is negative", x);
}

static void differentiate_power(const hr_operator_use *use, hr_graph *graph, const hr_ref *inputs,
                                const hr_ref *outputs, const hr_ref *output_gradients,
                                hr_ref *input_gradients) {
    (void)outputs;
    double exponent = use->params[0], factor = use->params[1];
    hr_ref slope =
        hr_graph_apply(graph, "test.power", inputs, 1,
                       HR_ARGS(hr_number("exponent", exponent - 1), hr_number("factor", factor * exponent)));
    input_gradients[0] = hr_graph_apply(graph, "mul", (hr_ref[]){slope, output_gradients[0]}, 2, NULL);
}

static hr_status register_power(hr_error *err) {
    return hr_register_operator("test.power", 1, 1, HR_ARGS(hr_number("exponent", 3), hr_number("factor", 1)),
                                infer_power, compute_power, differentiate_power, NULL, err);
}

typedef hr_ref (*model_fn)(hr_graph *graph, hr_ref x);

/* The model's value and its first two derivatives. */
static hr_status evaluate(bool compiles, model_fn model, float at, double *results, hr_error *err) {
    hr_status registered = register_power(NULL);
    ck_assert(registered == HR_OK || registered == HR_ERR_EXISTS);
    hr_device *device;
    HR_TRY(hr_device_open(HR_ARGS(hr_int("threads", 1)), &device, err));
    hr_graph *graph = hr_graph_new(compiles ? NULL : device);
    hr_tensor input = FLOATS(SCALAR, at), value;
    hr_ref x = hr_graph_input(graph, &input), refs[3] = {model(graph, x)};
    for (size_t i = 0; i < 3; i++) {
        if (i > 0) hr_graph_gradients(graph, refs[i - 1], HR_NO_REF, &x, 1, &refs[i]);
        hr_graph_output(graph, refs[i]);
    }
    hr_plan *plan = NULL;
    hr_status status =
        compiles ? hr_graph_compile(graph, device, NULL, &plan, err) : hr_graph_status(graph, err);
    if (plan) status = hr_plan_run(plan, &input, 1, err);
    for (size_t i = 0; status == HR_OK && i < 3; i++) {
        if (!compiles) hr_graph_peek(graph, refs[i], &value);
        results[i] = hr_tensor_number(compiles ? hr_plan_output(plan, i) : &value, 0);
    }
    if (!compiles) hr_graph_free(graph);
    hr_plan_free(plan);
    hr_device_free(device);
    return status;
}

static void expect(bool compiles, model_fn model, float at, const double want[3]) {
    hr_error err;
    double got[3];
    ASSERT_OK(evaluate(compiles, model, at, got, &err));
    for (size_t i = 0; i < 3; i++) ck_assert_double_eq(got[i], want[i]);
}

static hr_ref cube(hr_graph *graph, hr_ref x) {
    return hr_graph_apply(graph, "test.power", &x, 1, NULL);
}

static hr_ref cube_of_a_list(hr_graph *graph, hr_ref x) {
    hr_graph_scope(graph, "head");
    return cube(graph, hr_graph_apply(graph, "reshape", &x, 1, HR_ARGS(hr_int("shape", 1))));
}

LOOP_TEST(a_users_operator_runs_differentiates_and_fails_by_name, 2) {
    hr_error err;
    double unused[3];
    expect(_i, cube, 2, (double[]){8, 12, 12});
    ASSERT_FAILS(evaluate(_i, cube, -1, unused, &err), HR_ERR_TYPE, "test.power: -1 is negative");
    ASSERT_FAILS(evaluate(_i, cube_of_a_list, 1, unused, &err), HR_ERR_TYPE, "head: it takes one number");
    ASSERT_FAILS(register_power(&err), HR_ERR_EXISTS, "test.power: there is an operator of that name");
    ASSERT_FAILS(hr_register_operator("relu", 1, 1, NULL, infer_power, compute_power, NULL, NULL, &err),
                 HR_ERR_EXISTS, "relu");
}

static hr_ref is_below_twenty(hr_graph *graph, hr_ref x) {
    return hr_graph_apply(graph, "less", (hr_ref[]){x, hr_graph_constant(graph, &FLOATS(SCALAR, 20))}, 2,
                          NULL);
}

static void goes_on(void *context, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs) {
    (void)context;
    outputs[0] = is_below_twenty(graph, inputs[1]);
}

static void times_x(void *x, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs) {
    outputs[0] = hr_graph_apply(graph, "mul", (hr_ref[]){inputs[1], *(hr_ref *)x}, 2, NULL);
}

static void raise_past_twenty(void *x, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs) {
    (void)inputs;
    outputs[0] = *(hr_ref *)x;
    hr_graph_loop(graph, 10, goes_on, times_x, x, outputs, 1);
}

static void give_cube(void *x, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs) {
    (void)inputs;
    outputs[0] = cube(graph, *(hr_ref *)x);
}

static hr_ref branching(hr_graph *graph, hr_ref x) {
    hr_ref y;
    hr_graph_cond(graph, is_below_twenty(graph, x), raise_past_twenty, give_cube, &x, &y, 1);
    return y;
}

LOOP_TEST(the_same_code_branches_and_loops_in_both_modes, 2) {
    expect(_i, branching, 2, (double[]){32, 80, 160});
    expect(_i, branching, 30, (double[]){27000, 2700, 180});
}

static hr_status refuse_large(void *context, const hr_tensor *tensor, hr_error *err) {
    (void)context;
    return hr_tensor_number(tensor, 0) < 100 ? HR_OK : hr_fail(err, HR_ERR_CANCELLED, "too large");
}

static void reverse(void *context, hr_graph *graph, const hr_ref *gradient, hr_ref *changed) {
    (void)context;
    *changed = hr_graph_apply(graph, "neg", gradient, 1, NULL);
}

static hr_ref watched(hr_graph *graph, hr_ref x) {
    hr_ref y = cube(graph, x);
    hr_graph_tap(graph, y, refuse_large, NULL);
    return hr_graph_hook(graph, y, reverse, NULL);
}

LOOP_TEST(a_hook_changes_gradients_and_a_tap_can_end_the_run, 2) {
    hr_error err;
    double unused[3];
    expect(_i, watched, 2, (double[]){8, -12, -12});
    ASSERT_FAILS(evaluate(_i, watched, 5, unused, &err), HR_ERR_CANCELLED, "tap: too large");
}

TEST(a_plan_refuses_inputs_that_it_cannot_take) {
    hr_error err;
    hr_device *device;
    hr_plan *plan;
    ASSERT_OK(hr_device_open(NULL, &device, &err));
    hr_graph *graph = hr_graph_new(NULL);
    hr_tensor input = FLOATS(SHAPE(2), 1, 2);
    hr_ref x = hr_graph_input(graph, &input);
    hr_graph_output(graph, hr_graph_apply(graph, "neg", &x, 1, NULL));
    ASSERT_OK(hr_graph_compile(graph, device, NULL, &plan, &err));
    ASSERT_FAILS(hr_plan_run(plan, NULL, 0, &err), HR_ERR_INVALID, "takes 1 inputs, not 0");
    ASSERT_FAILS(hr_plan_run(plan, &FLOATS(SHAPE(1), 1), 1, &err), HR_ERR_TYPE,
                 "input 0 is float32 [1], but the plan is for float32 [2]");
    ASSERT_OK(hr_plan_run(plan, &input, 1, &err));
    ASSERT_FAILS(hr_plan_run(plan, hr_plan_output(plan, 0), 1, &err), HR_ERR_INVALID, "was not copied");
    hr_plan_free(plan);
    hr_device_free(device);
}
