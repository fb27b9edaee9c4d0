#include "engine/graph/graph.h"

#include <string.h>

static hr_value keep_failure(hr_graph *graph, hr_status status, const hr_error *error) {
    if (graph->status != HR_OK) return HR_NO_VALUE;
    graph->status = status;
    graph->error = *error;
    return HR_NO_VALUE;
}

hr_value hr_graph_fail(hr_graph *graph, hr_status status, const hr_error *cause) {
    hr_error error = *cause;
    if (graph->scope) hr_error_prefix(&error, "%s", graph->scope);
    return keep_failure(graph, status, &error);
}

hr_value hr_graph_fail_memory(hr_graph *graph) {
    if (graph->status == HR_OK) graph->status = hr_fail_memory(&graph->error);
    return HR_NO_VALUE;
}

hr_status hr_graph_check(const hr_graph *graph, hr_error *err) {
    return graph->status == HR_OK ? HR_OK : hr_fail(err, graph->status, "%s", graph->error.message);
}

void hr_node_prefix_error(const hr_node *node, hr_error *err) {
    hr_error_prefix(err, "%s", node->scope ? node->scope : node->op->descriptor.name);
}

/* `array` with room for one more element, or NULL. It doubles whenever `count` reaches a power of two. */
static void *with_room(hr_graph *graph, void *array, size_t count, size_t element_size) {
    if (graph->status != HR_OK) return NULL;
    if ((count & (count - 1)) != 0) return array;
    void *larger = hr_arena_array(&graph->arena, HR_MAX(2 * count, 1), element_size);
    if (!larger) hr_graph_fail_memory(graph);
    return larger && count ? memcpy(larger, array, count * element_size) : larger;
}

static hr_value add_value(hr_graph *graph, const hr_type *type, hr_origin origin, void *data) {
    const size_t largest_tensor = (size_t)1 << 48; /* no sum of sizes in a plan can overflow */
    size_t size;
    if (!hr_shape_bytes(&type->shape, type->dtype, &size) || size > largest_tensor) {
        hr_error cause;
        hr_error_set(&cause, "%s is too large, or has an unknown axis", hr_type_format(type).text);
        return hr_graph_fail(graph, HR_ERR_TYPE, &cause);
    }
    hr_value_info *values = with_room(graph, graph->values, graph->value_count, sizeof *values);
    if (!values) return HR_NO_VALUE;
    graph->values = values;
    values[graph->value_count] = (hr_value_info){*type, origin, data};
    return (hr_value)graph->value_count++;
}

hr_value hr_graph_input(hr_graph *graph, const hr_type *type) {
    return add_value(graph, type, HR_FROM_INPUT, NULL);
}

hr_value hr_graph_variable(hr_graph *graph, const hr_tensor *tensor) {
    return add_value(graph, &(hr_type){tensor->dtype, tensor->shape}, HR_FROM_VARIABLE, tensor->data);
}

void hr_graph_output(hr_graph *graph, hr_value value) {
    hr_value *outputs = with_room(graph, graph->outputs, graph->output_count, sizeof *outputs);
    if (!outputs) return;
    assert(value != HR_NO_VALUE);
    graph->outputs = outputs;
    outputs[graph->output_count++] = value;
}

static hr_status copy_params(hr_arena *arena, const hr_descriptor *descriptor, const void **params,
                             hr_error *err) {
    uint8_t *copy = hr_arena_copy(arena, *params, descriptor->params_size);
    if (!copy) return hr_fail_memory(err);
    for (size_t i = 0; i < descriptor->param_count; i++) {
        const hr_param *param = &descriptor->params[i];
        assert(param->type != HR_PARAM_TEXT && param->type <= HR_PARAM_INTS); /* others would dangle */
        if (param->type != HR_PARAM_INTS) continue;
        hr_int_list *list = (hr_int_list *)(copy + param->offset);
        list->values = hr_arena_copy(arena, list->values, list->count * sizeof *list->values);
        if (!list->values) return hr_fail_memory(err);
    }
    *params = copy;
    return HR_OK;
}

static hr_status connect(const hr_graph *graph, hr_node *node, const hr_value *inputs, hr_type *out,
                         hr_error *err) {
    const hr_op *op = node->op;
    if (node->input_count < op->inputs || node->input_count > op->inputs + op->optional_inputs)
        return hr_fail(err, HR_ERR_INVALID, "cannot take %zu inputs", node->input_count);
    const hr_type *in[HR_MAX_INPUTS] = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        if (inputs[i] < 0 || (size_t)inputs[i] >= graph->value_count)
            return hr_fail(err, HR_ERR_INVALID, "input %zu is no value of this graph", i);
        const hr_value_info *info = &graph->values[inputs[i]];
        if (op->storage == HR_STORAGE_UPDATE && i < op->outputs && info->origin != HR_FROM_VARIABLE)
            return hr_fail(err, HR_ERR_INVALID, "input %zu is changed in place, so it must be a variable", i);
        node->in[i] = inputs[i];
        in[i] = &info->type;
    }
    return op->infer(node->params, in, out, err);
}

static hr_value apply(hr_builder *builder, const hr_op *op, const void *params, const hr_value *inputs,
                      size_t count) {
    hr_graph *graph = (hr_graph *)builder;
    if (graph->status != HR_OK) return HR_NO_VALUE;
    hr_node node = {op, params, graph->scope, .input_count = count};
    hr_type types[HR_MAX_OUTPUTS];
    hr_error error;
    hr_status status = copy_params(&graph->arena, &op->descriptor, &node.params, &error);
    if (status == HR_OK) status = connect(graph, &node, inputs, types, &error);
    if (status != HR_OK) {
        hr_node_prefix_error(&node, &error);
        return keep_failure(graph, status, &error);
    }
    for (size_t i = 0; i < op->outputs; i++) node.out[i] = add_value(graph, &types[i], HR_FROM_NODE, NULL);
    hr_node *nodes = with_room(graph, graph->nodes, graph->node_count, sizeof *nodes);
    if (!nodes) return HR_NO_VALUE;
    graph->nodes = nodes;
    nodes[graph->node_count++] = node;
    return node.out[0];
}

hr_graph *hr_graph_new(void) {
    hr_arena arena = {0};
    hr_graph *graph = hr_arena_alloc(&arena, sizeof *graph);
    if (graph) *graph = (hr_graph){.builder = {apply}, .arena = arena};
    return graph;
}

void hr_graph_free(hr_graph *graph) {
    if (graph) hr_arena_free(&graph->arena);
}
