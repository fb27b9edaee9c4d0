/* Adding an operator to a graph. */
#include "engine/graph/device.h"
#include "engine/graph/users_ops.h"

static hr_status copy_params(hr_arena *arena, const hr_descriptor *descriptor, const void **params,
                             hr_error *err) {
    assert(*params || descriptor->params_size == 0);
    uint8_t *copy = hr_arena_copy(arena, *params, descriptor->params_size);
    if (!copy) return hr_fail_memory(err);
    for (size_t i = 0; i < descriptor->param_count; i++) {
        const hr_param *param = &descriptor->params[i];
        assert(param->type != HR_PARAM_TEXT && param->type <= HR_PARAM_NUMBERS); /* others would dangle */
        hr_int_list *list = (hr_int_list *)(copy + param->offset); /* a list of numbers has the same layout */
        if (param->type < HR_PARAM_INTS || !list->values) continue;
        list->values = hr_arena_copy(arena, list->values, list->count * sizeof *list->values);
        if (!list->values) return hr_fail_memory(err);
    }
    *params = copy;
    return HR_OK;
}

static size_t input_slots(const hr_graph_node *node) {
    return hr_op_input_slots(node->op, node->input_count);
}

const hr_type *hr_graph_input_types(hr_graph *graph, const hr_graph_node *node) {
    hr_type *types = hr_graph_array(graph, input_slots(node), sizeof *types);
    for (size_t i = 0; types && i < node->input_count; i++) types[i] = graph->refs[node->in[i]].type;
    return types;
}

static hr_status connect(hr_graph *graph, hr_graph_node *node, const hr_ref *inputs, hr_error *err) {
    hr_arity arity = hr_op_arity(node->op);
    if (node->input_count < arity.least || node->input_count > arity.most)
        return hr_fail(err, HR_ERR_INVALID, "cannot take %zu inputs; they are: %s", node->input_count,
                       arity.named ? node->op->inputs : "none");
    HR_TRY(copy_params(&graph->arena, &node->op->descriptor, &node->params, err));
    hr_ref *in = hr_arena_array(&graph->arena, input_slots(node), sizeof *in);
    if (!in) return hr_fail_memory(err);
    for (size_t i = 0; i < input_slots(node); i++) in[i] = i < node->input_count ? inputs[i] : HR_NO_REF;
    node->in = in;
    node->output_count = hr_op_output_count(node->op, node->params, node->input_count);
    return HR_OK;
}

static const hr_ref *fail_at(hr_graph *graph, const hr_op *op, hr_status status, hr_error *cause) {
    if (!graph->scope && !graph->expanding) hr_error_prefix(cause, "%s", op->descriptor.name);
    hr_graph_fail(graph, status, cause);
    return NULL;
}

const hr_ref *hr_graph_expand(hr_graph *graph, const hr_graph_node *node) {
    hr_use use = {
        &graph->builder,   node->op,          node->params, node->in, hr_graph_input_types(graph, node),
        node->input_count, node->output_count};
    hr_ref *out = hr_graph_array(graph, node->output_count, sizeof *out);
    if (!out) return NULL;
    const char *outer = graph->expanding;
    if (!outer) graph->expanding = node->op->descriptor.name;
    node->op->expand(&use, out);
    bool is_done = hr_graph_owns(graph, out, node->output_count);
    graph->expanding = outer;
    return is_done ? out : NULL;
}

static const hr_ref *add_node(hr_graph *graph, hr_graph_node *node) {
    const hr_type **in = hr_graph_array(graph, input_slots(node) + 1, sizeof(hr_type *));
    hr_type *types = hr_graph_array(graph, node->output_count, sizeof *types);
    hr_ref *out = hr_graph_array(graph, node->output_count, sizeof *out);
    if (!out) return NULL;
    for (size_t i = 0; i < node->input_count; i++) in[i] = &graph->refs[node->in[i]].type;
    hr_error cause;
    hr_status status = node->op->infer(node->params, in, types, &cause);
    if (status != HR_OK) return fail_at(graph, node->op, status, &cause);
    for (size_t i = 0; i < node->output_count; i++)
        out[i] = hr_graph_add_ref(graph, &types[i], HR_FROM_NODE, NULL);
    node->out = out;
    hr_graph_append(graph, node);
    if (graph->status == HR_OK && graph->device)
        graph->status = hr_device_evaluate(graph->device, graph, node, &graph->error);
    return graph->status == HR_OK ? out : NULL;
}

const hr_ref *hr_graph_apply_op(hr_builder *builder, const hr_op *op, const void *params,
                                const hr_ref *inputs, size_t count) {
    hr_graph *graph = (hr_graph *)builder;
    if (!hr_graph_owns(graph, inputs, count)) return NULL;
    hr_graph_node node = {op, params, graph->scope ? graph->scope : graph->expanding, .input_count = count,
                          .is_backward = graph->is_backward};
    hr_error cause;
    hr_status status = connect(graph, &node, inputs, &cause);
    if (status != HR_OK) return fail_at(graph, op, status, &cause);
    return op->infer ? add_node(graph, &node) : hr_graph_expand(graph, &node);
}

static hr_status bind(hr_graph *graph, const char *name, const hr_arg *args, const hr_op **op, void **params,
                      hr_error *err) {
    const hr_descriptor *descriptor;
    if (!name) name = "";
    const hr_op *users = hr_find_users_op(name);
    if (users)
        descriptor = &users->descriptor;
    else
        HR_TRY(hr_registry_find(hr_op_registry(), name, &descriptor, err));
    *op = (const hr_op *)descriptor;
    *params = hr_arena_alloc(&graph->arena, descriptor->params_size);
    if (!*params) return hr_fail_memory(err);
    hr_status status = hr_params_bind_args(descriptor, args, &graph->arena, *params, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", name);
    return status;
}

const hr_ref *hr_graph_apply_all(hr_graph *graph, const char *op, const hr_ref *inputs, size_t count,
                                 const hr_arg *args, size_t *result_count) {
    *result_count = 0;
    if (hr_graph_status(graph, NULL) != HR_OK) return NULL;
    const hr_op *found = NULL;
    void *params = NULL;
    hr_error cause;
    hr_status status = bind(graph, op, args, &found, &params, &cause);
    if (status != HR_OK) {
        hr_graph_fail(graph, status, &cause);
        return NULL;
    }
    const hr_ref *results = graph->builder.apply(&graph->builder, found, params, inputs, count);
    if (results) *result_count = hr_op_output_count(found, params, count);
    return results;
}

hr_ref hr_graph_apply(hr_graph *graph, const char *op, const hr_ref *inputs, size_t count,
                      const hr_arg *args) {
    size_t result_count;
    return hr_result(hr_graph_apply_all(graph, op, inputs, count, args, &result_count), 0);
}
