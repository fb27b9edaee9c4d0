/* The net of a recipe's layers, with a checkpoint's weights. */
#include "core/json.h"
#include "engine/graph/net/export/export.h"
#include "train/checkpoint.h"
#include "train/model_files/inputs.h"
#include "train/model_files/model_files.h"
#include "train/recipe_data.h"
#include "train/registries.h"
#include "train/weights/fitting.h"

#include <stdlib.h>

typedef struct {
    hr_checkpoint checkpoint;
    hr_recipe recipe;
    hr_variables variables;
    hr_net_port *inputs;
    size_t input_count;
    hr_arena arena;
} tracing;

static hr_status read_recipe(tracing *e, const char *path, hr_error *err) {
    json_t *json;
    HR_TRY(path ? hr_json_load_file(path, &json, err) : hr_checkpoint_recipe(&e->checkpoint, &json, err));
    if (json_object_get(json, "layers") || path)
        return hr_recipe_bind(&e->recipe, &hr_recipe_descriptor, json, path ? path : e->checkpoint.path, NULL,
                              err);
    json_decref(json);
    return hr_fail(err, HR_ERR_INVALID, "%s: its network was built in code, so export it from there",
                   e->checkpoint.path);
}

static hr_status inputs_of_data(tracing *e, const char *data, hr_error *err) {
    hr_feed feed;
    hr_mode mode = e->recipe.keys.eval_pipeline ? HR_EVALUATING : HR_TRAINING;
    hr_status status = hr_recipe_open_feed(&e->recipe, mode, data, NULL, NULL, &feed, err);
    if (status == HR_OK) status = hr_feed_next(&feed, err);
    if (status == HR_OK && !feed.row) status = hr_feed_fail_empty(&feed, err);
    char *text = status == HR_OK ? hr_describe_inputs(&feed, &e->recipe) : NULL;
    if (status == HR_OK)
        status =
            text ? hr_parse_inputs(text, &e->arena, &e->inputs, &e->input_count, err) : hr_fail_memory(err);
    free(text);
    hr_feed_close(&feed);
    return status;
}

static hr_status inputs_of_shape(tracing *e, hr_int_list dims, hr_error *err) {
    e->inputs = hr_arena_array(&e->arena, 1, sizeof *e->inputs);
    if (!e->inputs) return hr_fail_memory(err);
    hr_column *column = &e->inputs->column;
    *e->inputs = (hr_net_port){{e->recipe.keys.input_column.values[0], HR_F32, {0}}, {"batch"}};
    for (size_t i = 0; i < dims.count; i++) column->shape.dims[column->shape.rank++] = dims.values[i];
    e->input_count = 1;
    return HR_OK;
}

static hr_status find_inputs(tracing *e, const hr_model_file_options *options, hr_error *err) {
    if (options->data && options->shape.values)
        return hr_fail(err, HR_ERR_INVALID, "give \"data\" or \"shape\", not both");
    if (options->data) return inputs_of_data(e, options->data, err);
    if (options->shape.values) return inputs_of_shape(e, options->shape, err);
    const char *text = hr_safetensors_metadata(&e->checkpoint.contents, "inputs");
    hr_status status = text
                           ? hr_parse_inputs(text, &e->arena, &e->inputs, &e->input_count, err)
                           : hr_fail(err, HR_ERR_INVALID,
                                     "it does not say what the network takes, so give \"data\" or \"shape\"");
    if (status != HR_OK) hr_error_prefix(err, "%s", e->checkpoint.path);
    return status;
}

static void build(void *context, hr_graph *graph, const hr_ref *inputs) {
    tracing *e = context;
    hr_trace *trace = hr_trace_new(graph, &e->variables, false);
    if (trace)
        hr_graph_output(
            graph, hr_trace_columns(trace, &e->recipe.network, inputs, e->recipe.keys.input_column.count));
}

static const char *name_of(void *context, const void *data) {
    hr_safetensors weights = hr_variables_weights(&((tracing *)context)->variables);
    for (size_t i = 0; i < weights.tensor_count; i++)
        if (weights.tensors[i].tensor.data == data) return weights.tensors[i].name;
    return NULL;
}

/* A first trace makes the variables. */
static hr_status load_weights(tracing *e, hr_error *err) {
    size_t wanted = e->recipe.keys.input_column.count + e->recipe.network.columns.count;
    if (e->input_count != wanted)
        return hr_fail(err, HR_ERR_INVALID, "%s: the network has %zu inputs, not %zu; give \"data\"",
                       e->recipe.path, wanted, e->input_count);
    hr_graph *graph = hr_graph_new(NULL);
    hr_ref *inputs = graph ? hr_graph_array(graph, e->input_count, sizeof *inputs) : NULL;
    for (size_t i = 0; inputs && i < e->input_count; i++)
        inputs[i] =
            hr_graph_input(graph, &(hr_tensor){e->inputs[i].column.dtype, e->inputs[i].column.shape, NULL});
    if (inputs) build(e, graph, inputs);
    hr_status status = hr_graph_status(graph, err);
    hr_graph_free(graph);
    if (status != HR_OK) hr_error_prefix(err, "%s", e->recipe.path);
    HR_TRY(status);
    return hr_fit_weights(&e->checkpoint, &(hr_fitting){0}, hr_variables_weights(&e->variables),
                          e->recipe.path, NULL, err);
}

static void keep_metadata(const tracing *e, hr_net *net) {
    hr_net_set_metadata(net, HR_METADATA_VERSION_KEY, HR_METADATA_VERSION);
    if (e->checkpoint.classes.count)
        hr_net_set_metadata(net, HR_CLASSES_KEY, hr_safetensors_metadata(&e->checkpoint.contents, "classes"));
    hr_net_keep_preprocessing(net, &e->recipe);
}

static hr_status run(tracing *e, const char *path, const hr_model_file_options *options, hr_net **out,
                     hr_error *err) {
    HR_TRY(hr_checkpoint_read(path, &e->arena, &e->checkpoint, err));
    HR_TRY(read_recipe(e, options->recipe, err));
    HR_TRY(find_inputs(e, options, err));
    HR_TRY(load_weights(e, err));
    HR_TRY(hr_net_export(&(hr_net_source){e->checkpoint.path, build, name_of, e, e->inputs, e->input_count},
                         out, err));
    keep_metadata(e, *out);
    return hr_net_check(*out, err);
}

hr_status hr_net_of_checkpoint(const char *path, const hr_model_file_options *options, hr_net **out,
                               hr_error *err) {
    tracing e = {0};
    hr_net *net = NULL;
    hr_status status = run(&e, path, options, &net, err);
    if (status != HR_OK) hr_net_free(net);
    *out = status == HR_OK ? net : NULL;
    hr_recipe_free(&e.recipe);
    hr_variables_release(&e.variables);
    hr_arena_free(&e.arena);
    return status;
}
