/* A layer that is the graph of a model file, and starts from its weights. */
#include "core/path.h"
#include "train/layers/layers.h"
#include "train/model_files/model_files.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *path;
    hr_text_list columns;
    const char *output;
    hr_net net; /* its memory has gone to the arena of the parameters */
} imported_params;

hr_status hr_load_imported_layer(void *params, const char *folder, hr_arena *arena, hr_error *err) {
    imported_params *p = params;
    const char *path = hr_path_join(arena, folder, p->path);
    if (!path) return hr_fail_memory(err);
    if (!hr_path_has_suffix(path, ".onnx") && !hr_path_has_suffix(path, ".mindir"))
        return hr_fail(err, HR_ERR_INVALID, "%s: a model's file ends in .onnx or .mindir", path);
    hr_net *net;
    HR_TRY(hr_net_open(path, NULL, &net, err));
    hr_status status = hr_net_cut_at(net, p->output ? p->output : net->outputs[0].column.name, err);
    if (status == HR_OK) status = hr_net_untie(net, err);
    hr_arena_absorb(arena, &net->arena);
    p->net = *net;
    hr_net_free(net);
    if (status != HR_OK || p->net.input_count == 1 + p->columns.count) return status;
    return hr_fail(err, HR_ERR_INVALID,
                   "%s has %zu inputs, so \"columns\" must name one for each but the first", path,
                   p->net.input_count);
}

static bool is_finite(const hr_tensor *tensor) {
    for (size_t i = 0, count = hr_shape_count(&tensor->shape); i < count; i++)
        if (!isfinite(hr_tensor_number(tensor, i))) return false;
    return true;
}

static hr_status make_if_new(hr_variables *variables, const char *name, const hr_tensor *values,
                             hr_error *err) {
    if (!variables) return HR_OK;
    hr_safetensors known = hr_variables_weights(variables);
    if (hr_safetensors_find(&known, name)) return HR_OK;
    hr_tensor made;
    HR_TRY(hr_variables_weight(variables, name, &(hr_type){HR_F32, values->shape}, (hr_fill){0}, &made, err));
    for (size_t i = 0, count = hr_shape_count(&made.shape); i < count; i++)
        ((float *)made.data)[i] = (float)hr_tensor_number(values, i);
    return HR_OK;
}

static hr_ref as_variable(void *context, const hr_named_tensor *weight, bool is_statistic) {
    hr_trace *trace = context;
    hr_graph *graph = trace->graph;
    if (!is_finite(&weight->tensor)) return hr_graph_constant(graph, &weight->tensor); /* a mask */
    char *name = hr_arena_text(&graph->arena, weight->name);
    if (!name) return hr_graph_fail_memory(graph);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '|'; /* so that "optimizer/x" is not taken for a state of the run */
    hr_error cause;
    if (!hr_require(&graph->builder,
                    make_if_new(trace->variables, hr_trace_join(trace, name), &weight->tensor, &cause),
                    &cause))
        return HR_NO_REF;
    hr_ref variable = hr_trace_variable(trace, name, is_statistic ? HR_ROLE_STATISTIC : HR_ROLE_WEIGHT,
                                        weight->tensor.shape, (hr_fill){0});
    return hr_cast_to(&graph->builder, variable, weight->tensor.dtype);
}

static hr_ref build(const hr_layer_use *use) {
    const imported_params *p = use->params;
    hr_graph *graph = use->trace->graph;
    hr_ref *inputs = hr_graph_array(graph, p->net.input_count, sizeof *inputs), output = HR_NO_REF;
    for (size_t i = 0; inputs && i < p->net.input_count; i++) {
        hr_ref given = i == 0 ? use->x : hr_trace_column(use->trace, p->columns.values[i - 1]);
        inputs[i] = hr_cast_to(use->builder, given, p->net.inputs[i].column.dtype);
    }
    hr_net_apply_with(&p->net, graph, inputs, &output,
                      &(hr_net_hooks){.weight = as_variable, .context = use->trace});
    bool is_real = hr_dtype_is_real(hr_type_of(use->builder, output).dtype);
    return is_real ? hr_cast_to(use->builder, output, use->trace->compute) : output;
}

static const hr_param params[] = {
    {HR_PARAM(imported_params, path, TEXT),
     .doc = "An ONNX or MindIR file; a relative path starts at the recipe."},
    {HR_PARAM(imported_params, columns, TEXTS), .fallback = "null",
     .doc = "The columns for its inputs after the first."},
    {HR_PARAM(imported_params, output, TEXT), .fallback = "null",
     .doc = "The value to end at, such as the features before a head; by default its first output."},
};

const hr_layer hr_layer_imported = {
    {"imported", "The graph of a model file, whose weights are trained on from those in the file.",
     HR_PARAMS(imported_params, params)},
    .build = build,
};
