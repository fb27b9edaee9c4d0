#include "engine/graph/net/export/exporter.h"

#include "core/buffer.h"
#include "core/json.h"

#include <string.h>

struct hr_exporter {
    const hr_net_source *source;
    const hr_stand_ins *stand_ins;
    hr_graph *graph;
    hr_net *net;
    hr_buffer names;     /* of const char *, by ref; NULL for one that has none yet */
    json_t *uses;        /* of each name, so that the next can be numbered */
    json_t *unsupported; /* the operators, as keys */
    size_t constant_count;
    bool is_within_written; /* the operators being added only make up one that is written whole */
};

static const char *checked(hr_exporter *to, const char *text) {
    to->net->failed |= !text;
    return text ? text : "";
}

/* "/layer1.0.conv1/Conv", and then "/layer1.0.conv1/Conv_1". */
static const char *new_name(hr_exporter *to, const char *kind) {
    hr_arena *arena = &to->graph->arena;
    const char *scope = to->graph->scope ? to->graph->scope : "";
    bool is_numbered = strncmp(scope, "layers[", strlen("layers[")) == 0;
    if (is_numbered) scope += strlen("layers[");
    int length = (int)strcspn(scope, is_numbered ? "]" : ":");
    const char *stem =
        checked(to, hr_arena_printf(arena, "/%.*s%s%s", length, scope, length ? "/" : "", kind));
    json_int_t earlier = json_integer_value(json_object_get(to->uses, stem));
    to->net->failed |= json_object_set_new_nocheck(to->uses, stem, json_integer(earlier + 1)) != 0;
    return earlier ? checked(to, hr_arena_printf(arena, "%s_%lld", stem, earlier)) : stem;
}

void hr_emit_all(hr_exporter *to, const char *op, hr_attributes attributes, hr_text_list inputs,
                 const char **outputs, size_t count) {
    for (size_t i = 0; i < count; i++) outputs[i] = new_name(to, op);
    while (inputs.count && !*inputs.values[inputs.count - 1]) inputs.count--;
    hr_net_add_node(to->net,
                    &(hr_net_node){op, NULL, inputs, {outputs, count}, attributes.list, attributes.count});
}

const char *hr_emit(hr_exporter *to, const char *op, hr_attributes attributes, hr_text_list inputs) {
    const char *output;
    hr_emit_all(to, op, attributes, inputs, &output, 1);
    return output;
}

const char *hr_emit_fixed(hr_exporter *to, const hr_tensor *tensor) {
    const char *name = new_name(to, "Constant");
    if (!to->stand_ins) {
        hr_net_add_weight(to->net, name, tensor);
        return name;
    }
    /* A node and not a weight, so that whoever trains the file leaves it alone. */
    hr_attribute value = {"value", HR_ATTRIBUTE_TENSOR, .tensor = *tensor};
    hr_net_add_node(to->net, &(hr_net_node){"Constant", NULL, {0}, {&name, 1}, &value, 1});
    return name;
}

static const char *emit_constant(hr_exporter *to, const hr_tensor *tensor) {
    size_t number = to->constant_count++;
    const char *computed = to->stand_ins ? to->stand_ins->compute(to->stand_ins->context, to, number) : NULL;
    return computed ? computed : hr_emit_fixed(to, tensor);
}

const char *hr_emit_ints(hr_exporter *to, const int64_t *values, size_t count) {
    return emit_constant(to, &(hr_tensor){HR_I64, {1, {(int64_t)count}}, (void *)values});
}

static const char *emit_variable(hr_exporter *to, const hr_tensor *tensor) {
    const char *name = to->source->name_of ? to->source->name_of(to->source->context, tensor->data) : NULL;
    if (!name) name = new_name(to, "weight");
    if (to->stand_ins && !hr_net_find_weight(to->net, name)) hr_net_add_weight(to->net, name, tensor);
    return name;
}

static const char **slot_of(hr_exporter *to, hr_ref ref) {
    const char *none = NULL;
    while (!to->names.failed && to->names.size <= (size_t)ref * sizeof none)
        hr_buffer_append(&to->names, &none, sizeof none);
    to->net->failed |= to->names.failed;
    return to->names.failed ? NULL : (const char **)to->names.data + ref;
}

static void give_name(hr_exporter *to, hr_ref ref, const char *name) {
    const char **slot = slot_of(to, ref);
    if (slot) *slot = name;
}

static void note_unsupported(hr_exporter *to, const hr_op *op) {
    const char *outermost = to->graph->expanding;
    to->net->failed |= !hr_json_count(to->unsupported, outermost ? outermost : op->descriptor.name);
}

const char *hr_name_of(hr_exporter *to, hr_ref ref) {
    if (ref == HR_NO_REF) return "";
    const char **slot = slot_of(to, ref), *name = "";
    if (slot && *slot) return *slot;
    hr_tensor tensor = hr_graph_tensor(to->graph, ref);
    switch (to->graph->refs[ref].origin) {
    case HR_FROM_CONSTANT: name = emit_constant(to, &tensor); break;
    case HR_FROM_VARIABLE: name = emit_variable(to, &tensor); break;
    case HR_FROM_NODE: note_unsupported(to, hr_graph_producer(to->graph, ref)->op); break;
    default: to->net->failed |= !hr_json_count(to->unsupported, "a branch or a loop");
    }
    give_name(to, ref, name);
    return name;
}

static const hr_writer *find_writer(const hr_op *op) {
    static const hr_writer *const families[] = {hr_arithmetic_writers, hr_array_writers, hr_layer_writers};
    for (size_t i = 0; i < HR_COUNTOF(families); i++)
        for (const hr_writer *writer = families[i]; writer->op; writer++)
            if (writer->op == op) return writer;
    return NULL;
}

static void write_nodes(hr_exporter *to, const hr_writer *writer, const hr_use *use, const hr_ref *results) {
    size_t slots = hr_op_input_slots(use->op, use->input_count);
    const char **in = hr_graph_array(to->graph, slots, sizeof *in);
    const char **out = hr_graph_array(to->graph, use->output_count, sizeof *out);
    if (!out) return;
    for (size_t i = 0; i < slots; i++) in[i] = hr_name_of(to, use->in[i]);
    hr_type result = to->graph->refs[results[0]].type;
    if (writer->write)
        writer->write(&(hr_writing){to, use, writer->theirs, in, out, &result});
    else
        out[0] = hr_emit(to, writer->theirs, HR_NO_ATTRIBUTES, (hr_text_list){in, slots});
    if (!out[0]) note_unsupported(to, use->op);
    for (size_t i = 0; i < use->output_count; i++) give_name(to, results[i], out[i] ? out[i] : "");
}

static const hr_ref *lowered(hr_graph *graph, void (*rule)(const hr_use *, hr_ref *), const hr_use *use) {
    hr_ref *out = hr_graph_array(graph, use->output_count, sizeof *out);
    if (out) rule(use, out);
    return hr_graph_owns(graph, out, use->output_count) ? out : NULL;
}

static const hr_ref *apply_and_write(hr_builder *builder, const hr_op *op, const void *params,
                                     const hr_ref *inputs, size_t count) {
    hr_graph *graph = (hr_graph *)builder;
    hr_exporter *to = graph->interceptor;
    const hr_writer *writer = find_writer(op);
    if (to->is_within_written || (!writer && !op->infer))
        return hr_graph_apply_op(builder, op, params, inputs, count);

    to->is_within_written = true;
    const hr_ref *results = hr_graph_apply_op(builder, op, params, inputs, count);
    to->is_within_written = false;
    size_t slots = hr_op_input_slots(op, count);
    hr_ref *in = results ? hr_graph_array(graph, slots, sizeof *in) : NULL;
    if (!in) return NULL;
    for (size_t i = 0; i < slots; i++) in[i] = i < count ? inputs[i] : HR_NO_REF;
    hr_graph_node node = {op, params, .in = in, .input_count = count};
    hr_use use = {builder,
                  op,
                  params,
                  in,
                  hr_graph_input_types(graph, &node),
                  count,
                  hr_op_output_count(op, params, count)};
    if (graph->status != HR_OK) return NULL;
    if (writer ? writer->lower : op->expand) return lowered(graph, writer ? writer->lower : op->expand, &use);
    if (writer) {
        write_nodes(to, writer, &use, results);
        return results;
    }
    note_unsupported(to, op);
    for (size_t i = 0; i < use.output_count; i++) give_name(to, results[i], "");
    return results;
}

static void write_outputs(hr_exporter *to) {
    const hr_graph *graph = to->graph;
    for (size_t i = 0; i < graph->output_count; i++) {
        const char *value = hr_name_of(to, graph->outputs[i]);
        const char *name = i ? checked(to, hr_arena_printf(&to->graph->arena, "output_%zu", i)) : "output";
        const hr_type *type = &graph->refs[graph->outputs[i]].type;
        hr_net_add_node(to->net, &(hr_net_node){"Identity", NULL, {&value, 1}, .outputs = {&name, 1}});
        hr_net_add_output(to->net, &(hr_net_port){.column = {name, type->dtype, type->shape}});
    }
}

static hr_status trace(hr_exporter *to, const hr_shape *shapes, hr_error *err) {
    const hr_net_source *source = to->source;
    hr_graph *graph = to->graph;
    hr_ref *inputs = hr_graph_array(graph, source->input_count, sizeof *inputs);
    for (size_t i = 0; graph->status == HR_OK && i < source->input_count; i++) {
        const hr_column *column = &source->inputs[i].column;
        inputs[i] = hr_graph_input(graph, &(hr_tensor){column->dtype, shapes[i], NULL});
        if (inputs[i] != HR_NO_REF) give_name(to, inputs[i], column->name);
        hr_net_add_input(to->net, &(hr_net_port){.column = {column->name, column->dtype, shapes[i]}});
    }
    HR_TRY(hr_graph_status(graph, err));
    graph->interceptor = to;
    graph->builder.apply = apply_and_write;
    source->build(source->context, graph, inputs);
    HR_TRY(hr_graph_status(graph, err));
    graph->scope = NULL;
    write_outputs(to);
    if (to->net->failed) return hr_fail_memory(err);
    if (json_object_size(to->unsupported) == 0) return HR_OK;
    hr_error_set(err, "a model file cannot hold these operators: ");
    hr_error_append_keys(err, to->unsupported);
    return HR_ERR_UNSUPPORTED;
}

hr_status hr_export_once(const hr_net_source *source, const hr_shape *shapes, const hr_stand_ins *stand_ins,
                         hr_net **out, hr_error *err) {
    hr_exporter to = {source,
                      stand_ins,
                      hr_graph_new(NULL),
                      hr_net_new(source->origin),
                      .uses = json_object(),
                      .unsupported = json_object()};
    hr_status status = to.graph && to.net ? trace(&to, shapes, err) : hr_fail_memory(err);
    if (status != HR_OK) hr_net_free(to.net);
    *out = status == HR_OK ? to.net : NULL;
    json_decref(to.uses);
    json_decref(to.unsupported);
    hr_buffer_free(&to.names);
    hr_graph_free(to.graph);
    return status;
}
