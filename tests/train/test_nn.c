/* Layers and their variables from C. tests/bindings/python/test_layers.py covers each layer. */
#include "headrace/nn.h"
#include "support/test.h"

static float pair[] = {1, 2};
static const hr_tensor example = {HR_F32, {2, {1, 2}}, pair};

static hr_device *open_device(void) {
    hr_error err;
    hr_device *device;
    ASSERT_OK(hr_device_open(HR_ARGS(hr_int("threads", 1)), &device, &err));
    return device;
}

static hr_ref add_dense(hr_trace *trace, const char *name, int units, double weight, hr_ref x) {
    return hr_trace_layer(
        trace, name, "dense", x,
        HR_ARGS(hr_int("units", units), hr_text("init", "constant"), hr_number("init_scale", weight)));
}

static hr_variables *dense_variables(const char *name, int units, double weight) {
    hr_error err;
    hr_variables *variables = hr_variables_new(0);
    hr_graph *graph = hr_graph_new(NULL);
    add_dense(hr_trace_new(graph, variables, false), name, units, weight, hr_graph_input(graph, &example));
    ASSERT_OK(hr_graph_status(graph, &err));
    hr_graph_free(graph);
    return variables;
}

static float first_weight(const hr_variables *variables) {
    hr_tensor weight;
    ck_assert_ptr_nonnull(hr_variables_get(variables, 0, &weight));
    return *(const float *)weight.data;
}

TEST(a_name_that_is_used_again_shares_its_variables) {
    hr_device *device = open_device();
    hr_variables *variables = hr_variables_new(0);
    hr_graph *graph = hr_graph_new(device);
    hr_trace *trace = hr_trace_new(graph, variables, true);
    hr_ref y = add_dense(trace, "fc", 2, 5, add_dense(trace, "fc", 2, 3, hr_graph_input(graph, &example)));
    hr_tensor tensor;
    ck_assert(hr_graph_peek(graph, y, &tensor));
    ck_assert_float_eq(*(const float *)tensor.data, 54);
    ck_assert_str_eq(hr_variables_get(variables, 1, &tensor), "fc.bias");
    ck_assert_ptr_null(hr_variables_get(variables, 2, &tensor));
    hr_role role;
    ck_assert_str_eq(hr_trace_get(trace, 0, &y, &role), "fc.weight");
    ck_assert_int_eq(role, HR_ROLE_WEIGHT);
    hr_graph_free(graph);
    hr_variables_free(variables);
    hr_device_free(device);
}

TEST(a_plan_draws_anew_at_each_run) {
    float ones[64], first[64];
    for (size_t i = 0; i < HR_COUNTOF(ones); i++) ones[i] = 1;
    hr_tensor input = {HR_F32, {1, {64}}, ones};
    hr_device *device = open_device();
    hr_variables *variables = hr_variables_new(0);
    hr_graph *graph = hr_graph_new(NULL);
    hr_trace *trace = hr_trace_new(graph, variables, true);
    hr_graph_output(graph, hr_trace_layer(trace, "", "dropout", hr_graph_input(graph, &input), NULL));
    hr_error err;
    hr_plan *plan;
    ASSERT_OK(hr_graph_compile(graph, device, NULL, &plan, &err));
    ASSERT_OK(hr_plan_run(plan, &input, 1, &err));
    memcpy(first, hr_plan_output(plan, 0)->data, sizeof first);
    ASSERT_OK(hr_plan_run(plan, &input, 1, &err));
    ck_assert_mem_ne(first, hr_plan_output(plan, 0)->data, sizeof first);
    hr_plan_free(plan);
    hr_variables_free(variables);
    hr_device_free(device);
}

TEST(loading_takes_all_of_a_file_or_nothing) {
    hr_error err;
    const char *path = test_path("weights.safetensors");
    hr_variables *saved = dense_variables("fc", 2, 3), *alike = dense_variables("fc", 2, 4);
    hr_variables *wider = dense_variables("fc", 3, 4), *renamed = dense_variables("head", 2, 4);
    hr_variables *empty = hr_variables_new(0);
    ASSERT_OK(hr_variables_save(saved, path, &err));
    ASSERT_OK(hr_variables_load(alike, path, &err));
    ck_assert_float_eq(first_weight(alike), 3);
    ASSERT_FAILS(hr_variables_load(wider, path, &err), HR_ERR_TYPE, "\"fc.weight\" is float32 [2, 2]");
    ck_assert_float_eq(first_weight(wider), 4);
    ASSERT_FAILS(hr_variables_load(renamed, path, &err), HR_ERR_TYPE, "has no \"head.weight\"");
    ASSERT_FAILS(hr_variables_load(empty, path, &err), HR_ERR_TYPE, "no layer takes \"fc.");
    hr_variables *all[] = {saved, alike, wider, renamed, empty};
    for (size_t i = 0; i < HR_COUNTOF(all); i++) hr_variables_free(all[i]);
}

TEST(the_graph_keeps_the_first_failure) {
    hr_error err;
    hr_graph *graph = hr_graph_new(NULL);
    hr_trace *trace = hr_trace_new(graph, NULL, false);
    hr_ref y = add_dense(trace, "fc", 2, 1, hr_graph_input(graph, &example));
    ck_assert_int_eq(hr_trace_layer(trace, "", "relu", y, NULL), HR_NO_REF);
    ASSERT_FAILS(hr_graph_status(graph, &err), HR_ERR_TYPE, "fc: dense: no variable \"fc.weight\" was given");
    ck_assert_ptr_null(hr_trace_new(graph, NULL, false));
    hr_graph_free(graph);
}
