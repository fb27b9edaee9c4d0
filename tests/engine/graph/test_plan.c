#include "core/random.h"
#include "engine/graph/memory.h"
#include "engine/graph/passes.h"
#include "engine/graph/plan.h"
#include "ops/elementwise.h"
#include "ops/harness.h"
#include "ops/shape.h"
#include "ops/update.h"

static hr_device *device;

static hr_status compile(hr_graph *graph, hr_plan **plan, hr_error *err) {
    ck_assert_int_eq(hr_device_open(HR_ARGS(hr_text("kernels", "reference")), &device, err), HR_OK);
    return hr_graph_compile(graph, device, HR_ARGS(hr_text("without", "all")), plan, err);
}

static void finish(hr_plan *plan) {
    hr_plan_free(plan);
    hr_device_free(device);
}

static hr_ref doubled(hr_graph *graph, hr_ref x) {
    return HR_APPLY(&graph->builder, &hr_op_add, NULL, x, x);
}

TEST(the_first_failure_is_kept_with_its_scope) {
    hr_error err;
    hr_plan *plan;
    hr_graph *graph = hr_graph_new(NULL);
    hr_ref a = hr_graph_input(graph, &(hr_tensor){HR_F32, SHAPE(2), NULL});
    hr_ref b = hr_graph_input(graph, &(hr_tensor){HR_F32, SHAPE(3), NULL});
    graph->scope = "first";
    hr_ref sum = HR_APPLY(&graph->builder, &hr_op_add, NULL, a, b);
    graph->scope = "second";
    hr_graph_output(graph, doubled(graph, sum));
    ASSERT_FAILS(compile(graph, &plan, &err), HR_ERR_TYPE, "first: the shapes [2] and [3] do not broadcast");
    finish(plan);
}

TEST(dead_nodes_are_removed) {
    hr_graph *graph = hr_graph_new(NULL);
    hr_ref x = hr_graph_input(graph, &(hr_tensor){HR_F32, SHAPE(2), NULL});
    doubled(graph, doubled(graph, x));
    hr_ref kept = HR_APPLY(&graph->builder, &hr_op_relu, NULL, x);
    hr_graph_output(graph, doubled(graph, kept));
    hr_pass_dead_code(graph, NULL);
    ck_assert_uint_eq(graph->node_count, 2);
    ck_assert_ptr_eq(graph->nodes[0].op, &hr_op_relu);
    hr_graph_free(graph);
}

TEST(a_chain_works_in_one_buffer) {
    hr_error err;
    hr_plan *plan;
    hr_graph *graph = hr_graph_new(NULL);
    hr_tensor input = test_random_floats((hr_shape)SHAPE(256), 1);
    hr_ref x = hr_graph_input(graph, &(hr_tensor){HR_F32, input.shape, NULL});
    for (int i = 0; i < 10; i++) x = doubled(graph, x);
    hr_graph_output(graph, x);
    ASSERT_OK(compile(graph, &plan, &err));
    ck_assert_uint_eq(hr_plan_memory_size(plan), hr_tensor_bytes(&input));
    ASSERT_OK(hr_plan_run(plan, &input, 1, &err));
    ck_assert_double_eq(hr_tensor_number(hr_plan_output(plan, 0), 255), 1024 * hr_tensor_number(&input, 255));
    finish(plan);
}

TEST(a_view_keeps_its_memory_alive_and_inputs_are_not_copied) {
    hr_error err;
    hr_plan *plan;
    hr_graph *graph = hr_graph_new(NULL);
    hr_ref x = hr_graph_input(graph, &(hr_tensor){HR_F32, SHAPE(1, 1, 2), NULL});
    hr_graph_output(graph, HR_APPLY(&graph->builder, &hr_op_flatten, NULL, x));
    hr_ref twice = doubled(graph, x);
    hr_graph_output(graph, HR_APPLY(&graph->builder, &hr_op_flatten, NULL, twice));
    hr_graph_output(graph, doubled(graph, doubled(graph, doubled(graph, twice))));
    ASSERT_OK(compile(graph, &plan, &err));
    hr_tensor inputs[] = {FLOATS(SHAPE(1, 1, 2), 7, 7), FLOATS(SHAPE(1, 1, 2), 1, 2)};
    for (size_t i = 0; i < HR_COUNTOF(inputs); i++) {
        ASSERT_OK(hr_plan_run(plan, &inputs[i], 1, &err));
        ck_assert_ptr_eq(hr_plan_output(plan, 0)->data, inputs[i].data);
    }
    test_assert_close(hr_plan_output(plan, 1), &FLOATS(SHAPE(1, 2), 2, 4), 0);
    test_assert_close(hr_plan_output(plan, 2), &FLOATS(SHAPE(1, 1, 2), 16, 32), 0);
    ck_assert(!hr_plan_accepts(plan, &FLOATS(SHAPE(1, 2), 1, 2)));
    finish(plan);
}

/* Descends along the gradient 2 * weight, without momentum, at the rate 1/4: each run halves the weight. */
static void add_update(hr_graph *graph, hr_ref weight) {
    static float velocity, rate = 0.25f;
    HR_APPLY(&graph->builder, &hr_op_momentum, &(hr_update_params){0}, weight,
             hr_graph_variable(graph, &(hr_tensor){HR_F32, SCALAR, &velocity}), doubled(graph, weight),
             hr_graph_variable(graph, &(hr_tensor){HR_F32, SCALAR, &rate}));
}

TEST(an_update_changes_its_variable_though_nothing_reads_it) {
    hr_error err;
    hr_plan *plan;
    hr_graph *graph = hr_graph_new(NULL);
    hr_tensor weight = FLOATS(SCALAR, 8);
    add_update(graph, hr_graph_variable(graph, &weight));
    ASSERT_OK(compile(graph, &plan, &err));
    for (int i = 0; i < 2; i++) ASSERT_OK(hr_plan_run(plan, NULL, 0, &err));
    test_assert_close(&weight, &FLOATS(SCALAR, 2), 0);
    finish(plan);
}

TEST(a_variable_cannot_be_read_after_its_update) {
    hr_error err;
    hr_plan *plan;
    hr_graph *graph = hr_graph_new(NULL);
    hr_tensor weight = FLOATS(SCALAR, 8);
    hr_ref variable = hr_graph_variable(graph, &weight);
    add_update(graph, variable);
    hr_graph_output(graph, doubled(graph, variable));
    ASSERT_FAILS(compile(graph, &plan, &err), HR_ERR_INVALID, "add: input 0 is read after an update");
    finish(plan);
}

TEST(only_a_variable_can_be_updated) {
    hr_error err;
    hr_graph *graph = hr_graph_new(NULL);
    add_update(graph, hr_graph_input(graph, &(hr_tensor){.dtype = HR_F32}));
    ASSERT_FAILS(hr_graph_status(graph, &err), HR_ERR_INVALID, "momentum: input 0 is changed in place");
    hr_graph_free(graph);
}

static bool collide(const hr_lifetime *a, const hr_lifetime *b) {
    bool in_time = a->first <= b->last && b->first <= a->last;
    return in_time && HR_MAX(a->offset, b->offset) < HR_MIN(a->offset + a->size, b->offset + b->size);
}

LOOP_TEST(buffers_that_live_together_never_overlap, 5) {
    hr_lifetime buffers[200];
    hr_rng rng = hr_rng_derive(_i, 0, 0, 0);
    size_t block_size, total = 0, faults = 0;
    for (size_t i = 0; i < HR_COUNTOF(buffers); i++) {
        buffers[i] = (hr_lifetime){.size = hr_rng_below(&rng, 1000), .first = i};
        buffers[i].last = i + hr_rng_below(&rng, 20);
        total += buffers[i].size;
    }
    ck_assert(hr_place_buffers(buffers, HR_COUNTOF(buffers), test_arena(), &block_size));
    for (size_t i = 0; i < HR_COUNTOF(buffers); i++) {
        faults += buffers[i].offset % 64 != 0 || buffers[i].offset + buffers[i].size > block_size;
        for (size_t j = 0; j < i; j++) faults += collide(&buffers[i], &buffers[j]);
    }
    ck_assert_uint_eq(faults, 0);
    ck_assert_uint_lt(block_size, total / 5);
}
