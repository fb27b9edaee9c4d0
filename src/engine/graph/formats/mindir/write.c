/* From a net to a MindIR file of version 1, whose operators have their settings as attributes. The net is
 * traced once, to learn each value's type and to do its arithmetic on shapes. */
#include "core/protobuf.h"
#include "engine/graph/formats/mindir/writer.h"
#include "engine/graph/graph.h"

typedef struct {
    hr_tensor tensor; /* with elements if it is a constant */
    const char *name; /* in the file, once it is there */
    const hr_named_tensor *weight;
} value;

typedef struct {
    hr_ms_writer w;
    const hr_net *net;
    hr_graph *graph;
    json_t *places, *declined; /* by name: the place in `values`; and the operators that were declined */
    hr_buffer values;
} exporter;

static void define(exporter *e, const char *name, value entry) {
    hr_buffer_append(&e->values, &entry, sizeof entry);
    json_t *place = e->values.failed ? NULL : json_integer((json_int_t)(e->values.size / sizeof entry - 1));
    e->w.failed |= json_object_set_new_nocheck(e->places, name, place) != 0;
}

static value *find(const exporter *e, const char *name) {
    const json_t *place = json_object_get(e->places, name);
    return place ? (value *)e->values.data + json_integer_value(place) : NULL;
}

static void note_made(void *context, const hr_net_node *node, const char *name, hr_ref ref) {
    (void)node;
    exporter *e = context;
    value entry = {0};
    if (hr_graph_peek(e->graph, ref, &entry.tensor)) define(e, name, entry);
}

/* So that nothing is computed from a weight beforehand, and it keeps its name. */
static hr_ref as_variable(void *context, const hr_named_tensor *weight, bool is_statistic) {
    (void)is_statistic;
    return hr_graph_variable(((exporter *)context)->graph, &weight->tensor);
}

static hr_status trace(exporter *e, const hr_shape *shapes, hr_error *err) {
    const hr_net *net = e->net;
    hr_ref *refs = hr_arena_array(&e->w.arena, net->input_count + net->output_count, sizeof *refs);
    if (!refs || !e->graph) return hr_fail_memory(err);
    for (size_t i = 0; i < net->input_count; i++) {
        const hr_column *column = &net->inputs[i].column;
        hr_tensor input = {column->dtype, shapes ? shapes[i] : column->shape, NULL};
        if (input.shape.rank < 0)
            return hr_fail(err, HR_ERR_INVALID, "the input \"%s\" needs a shape", column->name);
        for (int axis = 0; axis < input.shape.rank; axis++)
            if (input.shape.dims[axis] < 0) input.shape.dims[axis] = 1;
        refs[i] = hr_graph_input(e->graph, &input);
        const char *name = hr_arena_printf(&e->w.arena, HR_MS_GRAPH_NAME ":%s", column->name);
        if (!name) return hr_fail_memory(err);
        define(e, column->name, (value){input, name, NULL});
    }
    for (size_t i = 0; i < net->weight_count; i++)
        define(e, net->weights[i].name, (value){net->weights[i].tensor, NULL, &net->weights[i]});
    hr_net_apply_with(net, e->graph, refs, refs + net->input_count,
                      &(hr_net_hooks){as_variable, note_made, e});
    return e->w.failed ? hr_fail_memory(err) : hr_graph_status(e->graph, err);
}

static hr_ms_term term_of(exporter *e, value *entry) {
    if (!entry) return (hr_ms_term){0};
    bool is_learnt = entry->weight && hr_dtype_is_float(entry->tensor.dtype) && entry->tensor.shape.rank > 0;
    if (!entry->name)
        entry->name =
            is_learnt ? hr_ms_add_parameter(&e->w, entry->weight) : hr_ms_add_tensor(&e->w, &entry->tensor);
    return (hr_ms_term){entry->name, hr_type_of_tensor(&entry->tensor)};
}

static const hr_ms_rule *find_rule(const char *op) {
    const hr_ms_rule *const lists[] = {hr_ms_array_rules, hr_ms_layer_rules};
    for (size_t i = 0; i < HR_COUNTOF(lists); i++)
        for (const hr_ms_rule *rule = lists[i]; rule->onnx; rule++)
            if (strcmp(rule->onnx, op) == 0) return rule;
    return NULL;
}

static void write_node(exporter *e, const hr_net_node *node) {
    const value *first = node->outputs.count ? find(e, node->outputs.values[0]) : NULL;
    if (first && first->tensor.data) return;
    size_t slots = HR_MAX(node->inputs.count, HR_MS_INPUT_SLOTS);
    hr_ms_term *in = hr_arena_array(&e->w.arena, slots + node->outputs.count, sizeof *in);
    hr_tensor *known = hr_arena_array(&e->w.arena, slots, sizeof *known);
    e->w.failed |= !in || !known;
    if (e->w.failed) return;
    const hr_ms_rule *rule = find_rule(node->op);
    hr_ms_writing n = {&e->w, node,  e->net->opset, rule ? rule->op : NULL,
                       in,    known, in + slots,    !rule || !first};
    for (size_t i = 0; i < node->inputs.count; i++) {
        value *input = find(e, node->inputs.values[i]);
        in[i] = term_of(e, input);
        if (input) known[i] = input->tensor;
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        const value *output = find(e, node->outputs.values[i]);
        if (output) n.out[i].type = hr_type_of_tensor(&output->tensor);
    }
    if (!n.is_declined) rule->write(&n);
    for (size_t i = 0; i < node->outputs.count; i++) {
        value *output = find(e, node->outputs.values[i]);
        n.is_declined |= output && !n.out[i].name;
        if (output) output->name = n.out[i].name ? n.out[i].name : "";
    }
    if (n.is_declined)
        e->w.failed |= json_object_set_new_nocheck(e->declined, node->op, json_boolean(rule)) != 0;
}

static hr_status refuse_declined(const exporter *e, hr_error *err) {
    hr_error_set(err, "these operators cannot be written as MindIR:");
    const char *op, *separator = " ";
    json_t *has_rule;
    json_object_foreach(e->declined, op, has_rule) {
        hr_error_append(err, "%s%s%s", separator, op, json_is_true(has_rule) ? " (as it is used here)" : "");
        separator = ", ";
    }
    return HR_ERR_UNSUPPORTED;
}

static HrMindir__Port *make_port(hr_ms_writer *w, hr_ms_term term) {
    HrMindir__Port *port = hr_ms_new(w, &hr_mindir__port__descriptor);
    HrMindir__Tensor *type = hr_ms_describe(w, &term.type);
    if (!port) return NULL;
    port->name = (char *)term.name;
    port->tensor = hr_ms_copy(w, &type, sizeof(void *));
    port->n_tensor = 1;
    return port;
}

/* Several outputs are one tuple. */
static HrMindir__Port *make_output(exporter *e) {
    size_t count = e->net->output_count;
    hr_ms_term *outputs = hr_arena_array(&e->w.arena, count, sizeof *outputs);
    if (!outputs) return NULL;
    for (size_t i = 0; i < count; i++) outputs[i] = term_of(e, find(e, e->net->outputs[i].column.name));
    if (count == 1) return make_port(&e->w, outputs[0]);
    HrMindir__Port *port = hr_ms_new(&e->w, &hr_mindir__port__descriptor);
    if (!port) return NULL;
    port->name = (char *)hr_ms_add_tuple(&e->w, outputs, count);
    port->denotation = "Tuple";
    port->attr_info = hr_ms_tuple_type(&e->w, outputs, count);
    return port;
}

static HrMindir__Entry **make_metadata(exporter *e) {
    HrMindir__Entry **entries = hr_arena_array(&e->w.arena, e->net->metadata_count, sizeof(void *));
    for (size_t i = 0; entries && i < e->net->metadata_count; i++) {
        HrMindir__Entry entry = HR_MINDIR__ENTRY__INIT;
        entry.key = (char *)e->net->metadata[i].key;
        entry.value = (char *)e->net->metadata[i].value;
        entries[i] = hr_ms_copy(&e->w, &entry, sizeof entry);
    }
    return entries;
}

static hr_status save(exporter *e, const char *path, bool replace, hr_error *err) {
    hr_ms_writer *w = &e->w;
    HrMindir__Port *output = make_output(e);
    HrMindir__Graph graph = HR_MINDIR__GRAPH__INIT;
    graph.name = HR_MS_GRAPH_NAME;
    graph.input = hr_arena_array(&w->arena, e->net->input_count, sizeof(void *));
    for (; graph.input && graph.n_input < e->net->input_count; graph.n_input++)
        graph.input[graph.n_input] =
            make_port(w, term_of(e, find(e, e->net->inputs[graph.n_input].column.name)));
    graph.output = &output;
    graph.n_output = 1;
    graph.node = (HrMindir__Node **)w->nodes.data;
    graph.n_node = w->nodes.size / sizeof(void *);
    graph.parameter = (HrMindir__Tensor **)w->parameters.data;
    graph.n_parameter = w->parameters.size / sizeof(void *);
    HrMindir__Model model = HR_MINDIR__MODEL__INIT;
    model.ir_version = "0.1.1";
    model.producer_name = "Headrace";
    model.model_version = "2.0.0"; /* the release of MindSpore whose form this has */
    model.has_little_endian = model.little_endian = model.has_mind_ir_version = true;
    model.mind_ir_version = 1;
    model.graph = &graph;
    model.primitives = (HrMindir__Primitive **)w->primitives.data;
    model.n_primitives = w->primitives.size / sizeof(void *);
    model.user_info = make_metadata(e);
    model.n_user_info = e->net->metadata_count;
    if (w->failed || !output || !graph.input || !model.user_info) return hr_fail_memory(err);
    return hr_protobuf_save(&model.base, path, replace, err);
}

hr_status hr_mindir_write(const hr_net *net, const hr_shape *input_shapes, const char *path, bool replace,
                          hr_error *err) {
    exporter e = {
        .net = net, .graph = hr_graph_new(NULL), .places = json_object(), .declined = json_object()};
    hr_status status = trace(&e, input_shapes, err);
    for (size_t i = 0; status == HR_OK && i < net->node_count; i++) write_node(&e, &net->nodes[i]);
    if (status == HR_OK && json_object_size(e.declined)) status = refuse_declined(&e, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    if (status == HR_OK) status = save(&e, path, replace, err);
    hr_buffer *lists[] = {&e.values, &e.w.nodes, &e.w.primitives, &e.w.parameters};
    for (size_t i = 0; i < HR_COUNTOF(lists); i++) hr_buffer_free(lists[i]);
    hr_arena_free(&e.w.arena);
    json_decref(e.places);
    json_decref(e.declined);
    hr_graph_free(e.graph);
    return status;
}
