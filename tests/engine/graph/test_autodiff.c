#include "engine/graph/passes.h"
#include "engine/graph/plan.h"
#include "ops/elementwise.h"
#include "ops/harness.h"
#include "ops/matrix.h"

static hr_backend *backend;

/* Runs a graph without inputs. */
static hr_plan *compile_and_run(hr_graph *graph) {
    hr_error err;
    hr_plan *plan;
    ASSERT_OK(hr_reference_backend_open(&backend, &err));
    ASSERT_OK(hr_plan_compile(graph, backend, &plan, &err));
    ASSERT_OK(hr_plan_run(plan, NULL, &err));
    return plan;
}

static void finish(hr_plan *plan) {
    hr_plan_free(plan);
    hr_backend_free(backend);
}

/* The function whose gradient the graph gives: sum(output 0 * seed). */
static double seeded_sum(hr_plan *plan, const hr_tensor *seed) {
    if (hr_plan_run(plan, NULL, NULL) != HR_OK) ck_abort();
    double sum = 0;
    for (size_t i = 0; i < hr_shape_count(&seed->shape); i++)
        sum += hr_tensor_number(hr_plan_output(plan, 0), i) * hr_tensor_number(seed, i);
    return sum;
}

static hr_tensor finite_differences(hr_plan *plan, const hr_tensor *seed, const hr_tensor *variable) {
    const float step = 1e-3f;
    hr_tensor slopes = test_random_floats(variable->shape, 0);
    float *values = variable->data;
    for (size_t i = 0; i < hr_shape_count(&variable->shape); i++) {
        float original = values[i];
        values[i] = original + step;
        double above = seeded_sum(plan, seed);
        values[i] = original - step;
        double below = seeded_sum(plan, seed);
        values[i] = original;
        ((float *)slopes.data)[i] = (float)((above - below) / (2 * step));
    }
    return slopes;
}

static const struct {
    test_op op;
    size_t count;
    hr_shape shapes[HR_MAX_INPUTS];
} uses[] = {
    {{"add", NULL}, 2, {SHAPE(2, 3), SHAPE(2, 3)}},
    {{"bias_add", NULL}, 2, {SHAPE(2, 3, 2), SHAPE(3)}},
    {{"conv2d", NULL}, 2, {SHAPE(1, 2, 4, 4), SHAPE(2, 2, 3, 3)}},
    {{"conv2d", "{\"stride\": [2, 1], \"padding\": [1, 2]}"},
     3,
     {SHAPE(2, 2, 5, 3), SHAPE(3, 2, 2, 3), SHAPE(3)}},
    {{"flatten", NULL}, 1, {SHAPE(2, 3, 2)}},
    {{"matmul", NULL}, 2, {SHAPE(2, 3), SHAPE(3, 4)}},
    {{"matmul", "{\"transpose_a\": true}"}, 2, {SHAPE(3, 2), SHAPE(3, 4)}},
    {{"matmul", "{\"transpose_b\": true}"}, 2, {SHAPE(2, 3), SHAPE(4, 3)}},
    {{"matmul", "{\"transpose_a\": true, \"transpose_b\": true}"}, 2, {SHAPE(3, 2), SHAPE(4, 3)}},
    {{"max_pool2d", "{\"size\": 3, \"stride\": 2, \"padding\": 1}"}, 1, {SHAPE(1, 2, 5, 4)}},
    {{"relu", NULL}, 1, {SHAPE(20)}},
    {{"reshape", "{\"shape\": [3, 2]}"}, 1, {SHAPE(6)}},
    {{"softmax_cross_entropy", NULL}, 1, {SHAPE(3, 4)}},
};

LOOP_TEST(gradients_match_finite_differences, HR_COUNTOF(uses)) {
    test_bound_op bound = test_bind_op(uses[_i].op);
    size_t count = uses[_i].count;
    hr_graph *graph = hr_graph_new();
    hr_tensor variables[HR_MAX_INPUTS], labels = {HR_I32, SHAPE(3), (int32_t[]){3, 0, 2}};
    hr_value in[HR_MAX_INPUTS], gradients[HR_MAX_INPUTS];
    for (size_t i = 0; i < count; i++) {
        variables[i] = test_random_floats(uses[_i].shapes[i], i + 1);
        in[i] = hr_graph_variable(graph, &variables[i]);
    }
    bool needs_labels = count < bound.op->inputs;
    if (needs_labels) in[count] = hr_graph_variable(graph, &labels);
    hr_value y = graph->builder.apply(&graph->builder, bound.op, bound.params, in, count + needs_labels);
    ck_assert_msg(y != HR_NO_VALUE, "%s", graph->error.message);
    hr_tensor seed = test_random_floats(graph->values[y].type.shape, 9);
    hr_graph_differentiate(graph, y, hr_graph_variable(graph, &seed), in, count, gradients);
    hr_graph_output(graph, y);
    for (size_t i = 0; i < count; i++) hr_graph_output(graph, gradients[i]);

    hr_plan *plan = compile_and_run(graph);
    for (size_t i = 0; i < count; i++) {
        hr_tensor want = finite_differences(plan, &seed, &variables[i]);
        seeded_sum(plan, &seed);
        /* Rounding to float32, about 1e-6 in the sum, is divided by the step. */
        test_assert_close(hr_plan_output(plan, 1 + i), &want, 2e-3);
    }
    finish(plan);
}

TEST(every_gradient_rule_is_checked_above) {
    for (size_t i = 0; i < hr_op_registry.count; i++) {
        const hr_op *op = (const hr_op *)hr_op_registry.entries[i];
        bool is_checked = false;
        for (size_t u = 0; u < HR_COUNTOF(uses); u++)
            is_checked |= strcmp(uses[u].op.name, op->descriptor.name) == 0;
        ck_assert_msg(is_checked == (op->gradient != NULL), "%s", op->descriptor.name);
    }
}

TEST(a_gradient_can_be_differentiated_again) {
    hr_graph *graph = hr_graph_new();
    hr_tensor five = FLOATS(SHAPE(1, 1), 5), one = FLOATS(SHAPE(1, 1), 1);
    hr_value x = hr_graph_variable(graph, &five), seed = hr_graph_variable(graph, &one), slope, curvature;
    hr_matmul_params plain = {0};
    hr_value square = HR_APPLY(&graph->builder, &hr_op_matmul, &plain, x, x);
    hr_value cube = HR_APPLY(&graph->builder, &hr_op_matmul, &plain, square, x);
    hr_graph_differentiate(graph, cube, seed, &x, 1, &slope);
    hr_graph_differentiate(graph, slope, seed, &x, 1, &curvature);
    hr_graph_output(graph, slope);
    hr_graph_output(graph, curvature);
    hr_plan *plan = compile_and_run(graph);
    test_assert_close(hr_plan_output(plan, 0), &FLOATS(SHAPE(1, 1), 3 * 5 * 5), 0);
    test_assert_close(hr_plan_output(plan, 1), &FLOATS(SHAPE(1, 1), 6 * 5), 0);
    finish(plan);
}

TEST(only_the_wanted_gradients_are_built) {
    hr_graph *graph = hr_graph_new();
    hr_type type = {HR_F32, SHAPE(2, 2)};
    hr_value x = hr_graph_input(graph, &type), seed = hr_graph_input(graph, &type), gradients[2];
    hr_value wanted[] = {hr_graph_input(graph, &type), hr_graph_input(graph, &type)};
    hr_value features = HR_APPLY(&graph->builder, &hr_op_relu, NULL, x);
    hr_value y = HR_APPLY(&graph->builder, &hr_op_matmul, &(hr_matmul_params){0}, features, wanted[0]);
    hr_graph_differentiate(graph, y, seed, wanted, 2, gradients);
    ck_assert_uint_eq(graph->node_count, 3);
    ck_assert_int_eq(gradients[0], graph->nodes[2].out[0]);
    ck_assert_int_eq(gradients[1], HR_NO_VALUE);
    hr_graph_free(graph);
}

TEST(an_operator_without_a_rule_is_named) {
    hr_error err;
    hr_graph *graph = hr_graph_new();
    hr_value x = hr_graph_input(graph, &(hr_type){HR_F32, SHAPE(2)}), gradient;
    graph->scope = "head";
    hr_value y = HR_APPLY(&graph->builder, &hr_op_relu_grad, NULL, x, x);
    graph->scope = NULL;
    hr_graph_differentiate(graph, y, x, &x, 1, &gradient);
    ASSERT_FAILS(hr_graph_check(graph, &err), HR_ERR_UNSUPPORTED, "head: relu_grad has no gradient");
    hr_graph_free(graph);
}
