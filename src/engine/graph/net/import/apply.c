/* Building a net's graph, node by node. */
#include "engine/graph/device.h"
#include "engine/graph/net/import/converter.h"

#include <string.h>

/* Arithmetic on constants this small runs at once, so that a later node can take the result as a shape. */
enum { MOST_FOLDED_ELEMENTS = 64 };

typedef struct {
    const hr_net *net;
    hr_graph *graph;
    hr_net_hooks hooks;
    json_t *refs;         /* by name */
    json_t *weights;      /* their positions, by name */
    hr_device *evaluator; /* opened when it is first needed */
} application;

static void remember(application *a, json_t *map, const char *name, json_int_t number) {
    if (json_object_set_new_nocheck(map, name, json_integer(number)) != 0) hr_graph_fail_memory(a->graph);
}

static hr_ref weight_as_constant(const application *a, const hr_named_tensor *weight) {
    hr_type type = hr_type_of_tensor(&weight->tensor);
    return hr_graph_add_ref(a->graph, &type, HR_FROM_CONSTANT, weight->tensor.data);
}

/* `converter` is that of the node which reads it as `input`, or NULL. */
static hr_ref value_of(application *a, const char *name, const hr_converter *converter, size_t input) {
    if (!*name) return HR_NO_REF;
    const json_t *position = json_object_get(a->weights, name), *known = json_object_get(a->refs, name);
    const hr_named_tensor *weight = position ? &a->net->weights[json_integer_value(position)] : NULL;
    bool is_setting = converter && converter->settings_from && input >= converter->settings_from;
    if (weight && is_setting && !converter->has_statistics) return weight_as_constant(a, weight);
    if (known) return (hr_ref)json_integer_value(known);
    if (!weight) return hr_refuse(&a->graph->builder, "nothing has made \"%s\"", name);
    bool is_learnt = hr_dtype_is_real(weight->tensor.dtype) && weight->tensor.shape.rank > 0;
    hr_ref ref = is_learnt && a->hooks.weight ? a->hooks.weight(a->hooks.context, weight, is_setting)
                                              : weight_as_constant(a, weight);
    remember(a, a->refs, name, ref);
    return ref;
}

static bool is_small(const hr_graph *graph, hr_ref ref) {
    return hr_shape_count(&graph->refs[ref].type.shape) <= MOST_FOLDED_ELEMENTS;
}

/* Whether the nodes from `first` on read only small constants and each other's small results. */
static bool can_fold(const hr_graph *graph, size_t first) {
    for (size_t n = first; n < graph->node_count; n++) {
        const hr_graph_node *node = &graph->nodes[n];
        for (size_t i = 0; i < node->input_count; i++) {
            const hr_ref_info *info = &graph->refs[node->in[i]];
            bool is_new = info->origin == HR_FROM_NODE && info->producer >= first;
            if (!is_new && (info->origin != HR_FROM_CONSTANT || !is_small(graph, node->in[i]))) return false;
        }
        for (size_t i = 0; i < node->output_count; i++)
            if (!is_small(graph, node->out[i])) return false;
    }
    return first < graph->node_count;
}

static hr_status evaluate_from(application *a, size_t first, hr_error *err) {
    if (!a->evaluator) HR_TRY(hr_device_open(HR_ARGS(hr_text("kernels", "reference")), &a->evaluator, err));
    for (size_t n = first; n < a->graph->node_count; n++)
        HR_TRY(hr_device_evaluate(a->evaluator, a->graph, &a->graph->nodes[n], err));
    return HR_OK;
}

static void fold(application *a, const hr_conversion *c, size_t first) {
    hr_graph *graph = a->graph;
    if (hr_has_failed(c) || graph->device || c->converter->is_never_folded || !can_fold(graph, first)) return;
    graph->status = evaluate_from(a, first, &graph->error);
    for (size_t i = 0; !hr_has_failed(c) && i < c->node->outputs.count; i++) {
        if (c->out[i] == HR_NO_REF) continue;
        hr_ref_info result = graph->refs[c->out[i]];
        if (result.origin == HR_FROM_NODE && result.producer >= first)
            c->out[i] = hr_graph_add_ref(graph, &result.type, HR_FROM_CONSTANT, result.data);
    }
}

static hr_ref *absent_refs(hr_graph *graph, size_t count) {
    count = HR_MAX(count, HR_LEAST_SLOTS);
    hr_ref *refs = hr_graph_array(graph, count, sizeof *refs);
    for (size_t i = 0; refs && i < count; i++) refs[i] = HR_NO_REF;
    return refs;
}

static void check_inputs(const hr_conversion *c) {
    const hr_converter *converter = c->converter;
    size_t count = c->node->inputs.count;
    size_t needed = converter->most_inputs == SIZE_MAX ? count : converter->least_inputs;
    if (count < converter->least_inputs || count > converter->most_inputs)
        hr_malformed(c, "it cannot take %zu inputs", count);
    for (size_t i = 0; i < HR_MIN(needed, count); i++)
        if (c->in[i] == HR_NO_REF) hr_malformed(c, "input %zu is missing", i);
}

static void name_outputs(application *a, const hr_conversion *c) {
    for (size_t i = 0; !hr_has_failed(c) && i < c->node->outputs.count; i++) {
        const char *name = c->node->outputs.values[i];
        if (!*name) continue;
        if (c->out[i] == HR_NO_REF) hr_unsupported(c, "its output %zu is not supported", i);
        remember(a, a->refs, name, c->out[i]);
        if (!hr_has_failed(c) && a->hooks.made) a->hooks.made(a->hooks.context, c->node, name, c->out[i]);
    }
}

static void convert(application *a, const hr_net_node *node) {
    hr_graph *graph = a->graph;
    graph->scope = hr_arena_printf(&graph->arena, "%s: %s", node->name, node->op);
    hr_ref *in = absent_refs(graph, node->inputs.count), *out = absent_refs(graph, node->outputs.count);
    if (!out) return;
    hr_conversion c = {graph, &graph->builder, hr_find_converter(node->op), node, a->net->opset, in, out};
    for (size_t i = 0; i < node->inputs.count; i++)
        in[i] = value_of(a, node->inputs.values[i], c.converter, i);
    check_inputs(&c);
    if (hr_has_failed(&c)) return;
    size_t first = graph->node_count;
    c.converter->build(&c);
    fold(a, &c, first);
    name_outputs(a, &c);
}

static void take_input(application *a, const hr_column *column, hr_ref ref) {
    hr_type given = a->graph->refs[ref].type, wanted = {column->dtype, column->shape};
    if (wanted.shape.rank < 0) wanted.shape = given.shape;
    if (given.dtype != wanted.dtype || !hr_shape_fits(&given.shape, &wanted.shape))
        hr_refuse(&a->graph->builder, "the input \"%s\" is %s, but the model takes %s", column->name,
                  hr_type_format(&given).text, hr_type_format(&wanted).text);
    remember(a, a->refs, column->name, ref);
}

static void build(application *a, const hr_ref *inputs, hr_ref *outputs) {
    const hr_net *net = a->net;
    hr_graph *graph = a->graph;
    hr_error cause;
    if (!hr_require(&graph->builder, hr_net_check_support(net, &cause), &cause)) return;
    for (size_t i = 0; i < net->weight_count; i++)
        remember(a, a->weights, net->weights[i].name, (json_int_t)i);
    for (size_t i = 0; i < net->input_count; i++) take_input(a, &net->inputs[i].column, inputs[i]);
    const char *outer_scope = graph->scope;
    for (size_t i = 0; graph->status == HR_OK && i < net->node_count; i++) convert(a, &net->nodes[i]);
    graph->scope = outer_scope;
    for (size_t i = 0; graph->status == HR_OK && i < net->output_count; i++)
        outputs[i] = value_of(a, net->outputs[i].column.name, NULL, 0);
}

void hr_net_apply_with(const hr_net *net, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs,
                       const hr_net_hooks *hooks) {
    for (size_t i = 0; i < net->output_count; i++) outputs[i] = HR_NO_REF;
    if (!hr_graph_owns(graph, inputs, net->input_count)) return;
    application a = {net, graph, hooks ? *hooks : (hr_net_hooks){0}, json_object(), json_object(), NULL};
    build(&a, inputs, outputs);
    if (graph->status != HR_OK) hr_error_prefix(&graph->error, "%s", net->origin);
    json_decref(a.refs);
    json_decref(a.weights);
    hr_device_free(a.evaluator);
}

void hr_net_apply(const hr_net *net, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs) {
    hr_net_apply_with(net, graph, inputs, outputs, NULL);
}

const hr_ref *hr_net_apply_to_examples(const hr_net *net, hr_graph *graph, const hr_tensor *examples,
                                       const hr_net_hooks *hooks) {
    hr_ref *inputs = hr_graph_array(graph, net->input_count, sizeof *inputs);
    hr_ref *outputs = hr_graph_array(graph, net->output_count, sizeof *outputs);
    if (!outputs) return NULL;
    for (size_t i = 0; i < net->input_count; i++) inputs[i] = hr_graph_input(graph, &examples[i]);
    hr_net_apply_with(net, graph, inputs, outputs, hooks);
    return graph->status == HR_OK ? outputs : NULL;
}
