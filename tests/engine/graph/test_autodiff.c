/* Each operator's gradient is checked against finite differences in tests/ops. */
#include "engine/graph/graph.h"
#include "ops/harness.h"

/* The first and second derivative of x^3. */
static void differentiate_cube(hr_graph *graph, const hr_tensor *at, hr_ref *derivatives) {
    hr_ref x = hr_graph_input(graph, at);
    hr_ref square = hr_graph_apply(graph, "mul", (hr_ref[]){x, x}, 2, NULL);
    hr_ref cube = hr_graph_apply(graph, "mul", (hr_ref[]){square, x}, 2, NULL);
    hr_graph_gradients(graph, cube, HR_NO_REF, &x, 1, &derivatives[0]);
    hr_graph_gradients(graph, derivatives[0], HR_NO_REF, &x, 1, &derivatives[1]);
}

TEST(a_gradient_can_be_differentiated_again_in_both_modes) {
    hr_error err;
    hr_device *device;
    ASSERT_OK(hr_device_open(NULL, &device, &err));
    hr_tensor five = FLOATS(SCALAR, 5), want[] = {FLOATS(SCALAR, 3 * 5 * 5), FLOATS(SCALAR, 6 * 5)}, got;
    hr_ref derivatives[2];

    hr_graph *eager = hr_graph_new(device);
    differentiate_cube(eager, &five, derivatives);
    for (size_t i = 0; i < 2; i++) {
        ck_assert(hr_graph_peek(eager, derivatives[i], &got));
        test_assert_close(&got, &want[i], 0);
    }
    hr_graph_free(eager);

    hr_graph *recorded = hr_graph_new(NULL);
    differentiate_cube(recorded, &five, derivatives);
    for (size_t i = 0; i < 2; i++) hr_graph_output(recorded, derivatives[i]);
    hr_plan *plan;
    ASSERT_OK(hr_graph_compile(recorded, device, NULL, &plan, &err));
    ASSERT_OK(hr_plan_run(plan, &five, 1, &err));
    for (size_t i = 0; i < 2; i++) test_assert_close(hr_plan_output(plan, i), &want[i], 0);
    hr_plan_free(plan);
    hr_device_free(device);
}

TEST(only_the_wanted_gradients_are_built) {
    hr_graph *graph = hr_graph_new(NULL);
    hr_tensor type = {HR_F32, SHAPE(2, 2), NULL};
    hr_ref x = hr_graph_input(graph, &type), seed = hr_graph_input(graph, &type), gradients[2];
    hr_ref wanted[] = {hr_graph_input(graph, &type), hr_graph_input(graph, &type)};
    hr_ref y = HR_OP(&graph->builder, mul, HR_OP(&graph->builder, relu, x), wanted[0]);
    hr_graph_differentiate(graph, &y, &seed, 1, wanted, 2, gradients);
    ck_assert_uint_eq(graph->node_count, 3);
    ck_assert_int_eq(gradients[0], graph->nodes[2].out[0]);
    ck_assert_int_eq(gradients[1], HR_NO_REF);
    hr_graph_free(graph);
}

static void expand_to_square(const hr_use *use, hr_ref *out) {
    *out = HR_OP(use->builder, mul, use->in[0], use->in[0]);
}

TEST(an_operator_without_a_rule_is_named_unless_it_has_an_expansion) {
    hr_error err;
    hr_op op = hr_op_square;
    op.gradient = NULL;
    for (int has_expansion = 0; has_expansion < 2; has_expansion++) {
        op.expand = has_expansion ? expand_to_square : NULL;
        hr_graph *graph = hr_graph_new(NULL);
        hr_ref x = hr_graph_input(graph, &(hr_tensor){HR_F32, SHAPE(2), NULL}), gradient;
        hr_graph_scope(graph, "head");
        hr_ref y = HR_APPLY(&graph->builder, &op, NULL, x);
        hr_graph_scope(graph, NULL);
        hr_graph_differentiate(graph, &y, &x, 1, &x, 1, &gradient);
        if (has_expansion)
            ck_assert_ptr_eq(hr_graph_producer(graph, gradient)->op, &hr_op_add);
        else
            ASSERT_FAILS(hr_graph_status(graph, &err), HR_ERR_UNSUPPORTED, "head: square has no gradient");
        hr_graph_free(graph);
    }
}
