#include "train/recording/graph.h"

#include "core/json.h"
#include "core/json_building.h"
#include "engine/pipeline/replay/report.h"
#include "ops/ranks/collectives.h"

#include <stdlib.h>

const char *const hr_phase_names[HR_PHASES] = {"forward", "backward", "communication", "update"};

hr_phase hr_phase_of(const hr_graph_node *node) {
    if (hr_op_is_collective(node->op)) return HR_COMMUNICATION;
    if (node->scope && strcmp(node->scope, "optimizer") == 0) return HR_UPDATE;
    return node->is_backward ? HR_BACKWARD : HR_FORWARD;
}

hr_span hr_layer_of(const hr_graph_node *node) {
    static const char position[] = "layers[";
    const char *scope = node->scope ? node->scope : "", *end = strstr(scope, ": ");
    if (!end) return (hr_span){(const uint8_t *)scope, strlen(scope)};
    if (strncmp(scope, position, strlen(position)) == 0 && end[-1] == ']') {
        scope += strlen(position);
        end--;
    }
    return (hr_span){(const uint8_t *)scope, (size_t)(end - scope)};
}

static json_t *describe_layer(const hr_graph_node *node) {
    hr_span layer = hr_layer_of(node);
    char *path = strndup((const char *)layer.data, layer.size);
    json_t *text = path ? hr_json_text(path) : NULL;
    free(path);
    return text;
}

static void *copy_of(hr_graph *graph, const void *elements, size_t count, size_t size) {
    void *copy = hr_graph_array(graph, count, size);
    return copy && count ? memcpy(copy, elements, count * size) : copy;
}

const hr_graph *hr_graph_snapshot(hr_graph *graph) {
    hr_graph *copy = graph ? hr_graph_array(graph, 1, sizeof *copy) : NULL;
    if (!copy) return NULL;
    copy->ref_count = graph->ref_count;
    copy->node_count = graph->node_count;
    copy->output_count = graph->output_count;
    copy->refs = copy_of(graph, graph->refs, graph->ref_count, sizeof *graph->refs);
    copy->outputs = copy_of(graph, graph->outputs, graph->output_count, sizeof *graph->outputs);
    copy->nodes = copy_of(graph, graph->nodes, graph->node_count, sizeof *graph->nodes);
    for (size_t n = 0; copy->nodes && n < copy->node_count; n++)
        copy->nodes[n].in = copy_of(graph, graph->nodes[n].in, graph->nodes[n].input_count, sizeof(hr_ref));
    return graph->status == HR_OK ? copy : NULL;
}

static json_t *list_refs(const hr_ref *refs, size_t count, bool *is_used) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        is_used[refs[i]] = true;
        hr_append_or_drop(&list, json_integer(refs[i]));
    }
    return list;
}

static json_t *list_fused(const hr_program *program) {
    json_t *list = json_array();
    for (size_t i = 0; i < program->step_count; i++)
        hr_append_or_drop(&list, json_string(hr_function_ops[program->steps[i].function]->descriptor.name));
    return list;
}

static json_t *describe_node(const hr_graph_node *node, bool *is_used) {
    json_t *parameters = hr_params_describe(&node->op->descriptor, node->params);
    json_object_del(parameters, "op");
    json_t *entry =
        json_pack("{s:o, s:o, s:s, s:o, s:o, s:o}", "op", hr_json_text(node->op->descriptor.name), "scope",
                  hr_json_text(node->scope ? node->scope : ""), "phase", hr_phase_names[hr_phase_of(node)],
                  "inputs", list_refs(node->in, node->input_count, is_used), "outputs",
                  list_refs(node->out, node->output_count, is_used), "parameters",
                  parameters ? parameters : json_object());
    hr_set_or_drop(&entry, "layer", describe_layer(node));
    if (node->op == &hr_op_fused) hr_set_or_drop(&entry, "fused", list_fused(node->params));
    return entry;
}

static json_t *describe_tensor(const hr_graph *graph, hr_ref ref, const char *name) {
    static const char *const origins[] = {
        [HR_FROM_INPUT] = "input", [HR_FROM_VARIABLE] = "variable", [HR_FROM_CONSTANT] = "constant",
        [HR_FROM_NODE] = "node",   [HR_FROM_REGION] = "node",       [HR_FROM_NOWHERE] = "node"};
    hr_tensor tensor = hr_graph_tensor(graph, ref);
    hr_origin origin = graph->refs[ref].origin;
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor.shape.rank; axis++)
        hr_append_or_drop(&shape, json_integer(tensor.shape.dims[axis]));
    json_t *entry = json_pack("{s:i, s:s, s:s, s:o}", "id", ref, "origin", origins[origin], "dtype",
                              hr_dtype_name(tensor.dtype), "shape", shape);
    if (name) hr_set_or_drop(&entry, "name", hr_json_text(name));
    if (origin == HR_FROM_CONSTANT && tensor.shape.rank == 0)
        hr_set_or_drop(&entry, "value", hr_report_number(hr_tensor_number(&tensor, 0)));
    return entry;
}

json_t *hr_graph_to_json(const hr_graph *graph, const char *const *names) {
    bool *is_used = calloc(graph->ref_count + 1, sizeof *is_used);
    if (!is_used) return NULL;
    json_t *nodes = json_array(), *tensors = json_array();
    for (size_t n = 0; n < graph->node_count; n++)
        hr_append_or_drop(&nodes, describe_node(&graph->nodes[n], is_used));
    json_t *outputs = list_refs(graph->outputs, graph->output_count, is_used);
    for (hr_ref ref = 0; (size_t)ref < graph->ref_count; ref++)
        if (is_used[ref]) hr_append_or_drop(&tensors, describe_tensor(graph, ref, names[ref]));
    free(is_used);
    return json_pack("{s:o, s:o, s:o}", "tensors", tensors, "nodes", nodes, "outputs", outputs);
}
