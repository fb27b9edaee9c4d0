/* From a MindIR file to a net. */
#include "core/file.h"
#include "core/protobuf.h"
#include "engine/graph/formats/mindir/importer.h"

enum { MOST_OUTPUTS = 4096 };

static const char reference_mark[] = "REF::";

typedef struct {
    hr_ms_importer importer;
    const HrMindir__Model *model;
    json_t *places, *primitives; /* by name: the place in `values`, and in the model's list */
    hr_ms_value *values;
    size_t value_count;
    struct settings *settings; /* of each primitive, once a node has used it */
} reader;

typedef struct settings {
    const char **names;
    hr_ms_value *values;
    size_t count;
} settings;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* Names begin with that of their graph. */
static const char *short_name(const char *name) {
    const char *colon = strchr(or_empty(name), ':');
    return colon ? colon + 1 : or_empty(name);
}

static hr_status define(reader *r, const char *name, hr_ms_value value) {
    hr_error *err = r->importer.err;
    if (json_object_get(r->places, or_empty(name)))
        return hr_fail(err, HR_ERR_CORRUPT, "\"%s\" is made twice", or_empty(name));
    r->values[r->value_count] = value;
    json_t *place = json_integer((json_int_t)r->value_count++);
    return json_object_set_new_nocheck(r->places, or_empty(name), place) == 0 ? HR_OK : hr_fail_memory(err);
}

static hr_status look_up(const reader *r, const char *name, hr_ms_value *out) {
    const json_t *place = json_object_get(r->places, or_empty(name));
    *out = place ? r->values[json_integer_value(place)] : (hr_ms_value){0};
    return place ? HR_OK
                 : hr_fail(r->importer.err, HR_ERR_CORRUPT, "nothing has made \"%s\"", or_empty(name));
}

static hr_status read_parameter(reader *r, const HrMindir__Tensor *stored) {
    hr_tensor tensor;
    HR_TRY(hr_ms_read_tensor(&r->importer, stored, &tensor));
    const char *name = stored->ref_key && *stored->ref_key ? stored->ref_key : short_name(stored->name);
    hr_net_add_weight(r->importer.net, name, &tensor);
    return define(r, stored->name, (hr_ms_value){.name = name, .type = hr_type_of_tensor(&tensor)});
}

static hr_status read_input(reader *r, const HrMindir__Port *port) {
    if (port->n_tensor != 1) return hr_fail(r->importer.err, HR_ERR_UNSUPPORTED, "it is not a tensor");
    hr_ms_value value = {.name = short_name(port->name)};
    HR_TRY(hr_ms_read_type(&r->importer, port->tensor[0], &value.type));
    hr_net_add_input(r->importer.net,
                     &(hr_net_port){.column = {value.name, value.type.dtype, value.type.shape}});
    return define(r, port->name, value);
}

/* The type of a node's result is among its attributes, and goes to *result unless that is NULL. */
static hr_status read_settings(hr_ms_importer *r, HrMindir__Attribute **list, size_t count, settings *out,
                               hr_ms_value *result) {
    *out = (settings){hr_arena_array(&r->scratch, count, sizeof *out->names),
                      hr_arena_array(&r->scratch, count, sizeof *out->values), 0};
    if (!out->names || !out->values) return hr_fail_memory(r->err);
    for (size_t i = 0; i < count; i++) {
        const char *name = or_empty(list[i]->name);
        bool is_result = result && (strcmp(name, "shape") == 0 || strncmp(or_empty(list[i]->ref_attr_name),
                                                                          "shape:", strlen("shape:")) == 0);
        HR_TRY(hr_ms_read_value(r, list[i], is_result ? result : &out->values[out->count]));
        if (!is_result) out->names[out->count++] = name;
    }
    return HR_OK;
}

static const hr_ms_translation *find_translation(const char *op) {
    const hr_ms_translation *const lists[] = {hr_ms_array_translations, hr_ms_layer_translations};
    for (size_t i = 0; i < HR_COUNTOF(lists); i++)
        for (const hr_ms_translation *entry = lists[i]; entry->name; entry++)
            if (strcmp(entry->name, op) == 0) return entry;
    return NULL;
}

static hr_status keep_untranslated(hr_ms_call *c, const char *op) {
    hr_arena *scratch = &c->importer->scratch;
    size_t count = c->result.is_tuple ? c->result.count : 1, tensor_count = 0;
    const char *name = hr_arena_printf(scratch, "mindspore.%s", op);
    const char **inputs = hr_arena_array(scratch, c->input_count, sizeof *inputs);
    const char **outputs = hr_arena_array(scratch, count, sizeof *outputs);
    if (!name || !inputs || !outputs) return hr_fail_memory(c->importer->err);
    for (size_t i = 0; i < c->input_count; i++)
        if (c->inputs[i].name) inputs[tensor_count++] = c->inputs[i].name;
    hr_ms_emit_all(c, name, HR_NO_ATTRIBUTES, (hr_text_list){inputs, tensor_count}, outputs, count);
    c->is_declined = c->result.is_number = false;
    for (size_t i = 0; i < count; i++) hr_ms_give(c, i, outputs[i]);
    return HR_OK;
}

static bool has_foreign_type(const hr_ms_value *result) {
    for (size_t i = 0; i < result->count; i++)
        if (result->items[i].is_foreign) return true;
    return result->is_foreign;
}

/* What a declined translation has added is taken back. */
static hr_status translate(hr_ms_call *c, const char *op) {
    hr_net *net = c->importer->net;
    size_t node_count = net->node_count, weight_count = net->weight_count;
    c->translation = find_translation(op);
    c->is_declined = !c->translation || c->input_count == 0 || has_foreign_type(&c->result);
    if (!c->is_declined) c->translation->translate(c);
    if (!c->is_declined) return HR_OK;
    net->node_count = node_count;
    net->weight_count = weight_count;
    return keep_untranslated(c, op);
}

/* A reference to anything but a primitive is a call of another graph. */
static hr_status find_operator(reader *r, const char **op, settings *attributes) {
    if (strncmp(*op, reference_mark, strlen(reference_mark)) != 0) return HR_OK;
    const json_t *place = json_object_get(r->primitives, *op + strlen(reference_mark));
    *op = "Call";
    if (!place) return HR_OK;
    const HrMindir__Primitive *primitive = r->model->primitives[json_integer_value(place)];
    settings *known = &r->settings[json_integer_value(place)];
    if (!known->names)
        HR_TRY(read_settings(&r->importer, primitive->attribute, primitive->n_attribute, known, NULL));
    *op = or_empty(primitive->op_type);
    *attributes = *known;
    return HR_OK;
}

static hr_status read_node(reader *r, const HrMindir__Node *node) {
    hr_ms_importer *importer = &r->importer;
    if (node->n_output != 1)
        return hr_fail(importer->err, HR_ERR_CORRUPT, "it has %zu outputs", node->n_output);
    const char *op = or_empty(node->op_type);
    hr_ms_value result = {.type.shape.rank = -1};
    settings attributes;
    HR_TRY(read_settings(importer, node->attribute, node->n_attribute, &attributes, &result));
    if (strcmp(op, "Constant") == 0)
        return define(r, node->output[0], attributes.count ? attributes.values[0] : result);
    HR_TRY(find_operator(r, &op, &attributes));
    hr_ms_value *inputs = hr_arena_array(&importer->scratch, node->n_input, sizeof *inputs);
    if (!inputs) return hr_fail_memory(importer->err);
    for (size_t i = 0; i < node->n_input; i++)
        if (strncmp(node->input[i], reference_mark, strlen(reference_mark)) != 0)
            HR_TRY(look_up(r, node->input[i], &inputs[i]));
    hr_ms_call call = {importer,         NULL,   inputs, node->n_input, attributes.names, attributes.values,
                       attributes.count, result, false};
    HR_TRY(translate(&call, op));
    return define(r, node->output[0], call.result);
}

/* Tuples are flattened. */
static hr_status add_outputs(hr_ms_importer *r, const hr_ms_value *value, size_t *visited) {
    if (++*visited > MOST_OUTPUTS) return hr_fail(r->err, HR_ERR_UNSUPPORTED, "it has too many outputs");
    for (size_t i = 0; i < value->count; i++) HR_TRY(add_outputs(r, &value->items[i], visited));
    if (value->is_tuple) return HR_OK;
    if (!value->name)
        return hr_fail(r->err, HR_ERR_UNSUPPORTED, "output %zu is not a tensor", r->net->output_count);
    hr_net_add_output(r->net, &(hr_net_port){.column = {value->name, value->type.dtype, value->type.shape}});
    return HR_OK;
}

static hr_status placed(hr_status status, const char *kind, const char *name, hr_error *err) {
    if (status != HR_OK) hr_error_prefix(err, "%s \"%s\"", kind, short_name(name));
    return status;
}

static hr_status read_graph(reader *r, const HrMindir__Graph *graph) {
    hr_error *err = r->importer.err;
    for (size_t i = 0; i < graph->n_input; i++)
        HR_TRY(placed(read_input(r, graph->input[i]), "input", graph->input[i]->name, err));
    for (size_t i = 0; i < graph->n_parameter; i++)
        HR_TRY(placed(read_parameter(r, graph->parameter[i]), "weight", graph->parameter[i]->name, err));
    for (size_t i = 0; i < graph->n_node; i++)
        HR_TRY(placed(read_node(r, graph->node[i]), "node", graph->node[i]->name, err));
    for (size_t i = 0, visited = 0; i < graph->n_output; i++) {
        hr_ms_value output;
        HR_TRY(look_up(r, graph->output[i]->name, &output));
        HR_TRY(add_outputs(&r->importer, &output, &visited));
    }
    return HR_OK;
}

static hr_status read_model(reader *r, hr_span bytes) {
    hr_net *net = r->importer.net;
    hr_arena *scratch = &r->importer.scratch;
    hr_error *err = r->importer.err;
    HR_TRY(hr_protobuf_unpack(&hr_mindir__model__descriptor, bytes, scratch, &r->model, err));
    const HrMindir__Model *model = r->model;
    const HrMindir__Graph *graph = model->graph;
    if (!graph || !model->producer_name)
        return hr_fail(err, HR_ERR_CORRUPT, "not a MindIR file, or cut off: it has no graph");
    if (model->has_little_endian && !model->little_endian)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "its numbers are big-endian");
    net->producer =
        hr_arena_printf(&net->arena, "%s %s", model->producer_name, or_empty(model->model_version));
    r->values = hr_arena_array(
        scratch, graph->n_input + graph->n_parameter + graph->n_node + model->n_functions, sizeof *r->values);
    r->settings = hr_arena_array(scratch, model->n_primitives, sizeof *r->settings);
    if (!net->producer || !r->values || !r->settings) return hr_fail_memory(err);
    for (size_t i = 0; i < model->n_primitives; i++)
        net->failed |= json_object_set_new_nocheck(r->primitives, or_empty(model->primitives[i]->name),
                                                   json_integer((json_int_t)i)) != 0;
    for (size_t i = 0; i < model->n_user_info; i++)
        hr_net_set_metadata(net, or_empty(model->user_info[i]->key), or_empty(model->user_info[i]->value));
    for (size_t i = 0; i < model->n_functions; i++) /* only operators that we lack take one */
        HR_TRY(define(r, model->functions[i]->name, (hr_ms_value){.type.shape.rank = -1}));
    return read_graph(r, graph);
}

hr_status hr_mindir_read(const char *path, hr_net **out, hr_error *err) {
    reader r = {.importer = {.net = hr_net_new(path), .err = err},
                .places = json_object(),
                .primitives = json_object()};
    hr_net *net = r.importer.net;
    hr_span bytes;
    hr_status status =
        net ? hr_read_whole_file(path, INT32_MAX, &r.importer.scratch, &bytes, err) : hr_fail_memory(err);
    if (status == HR_OK) {
        status = read_model(&r, bytes);
        if (status != HR_OK) hr_error_prefix(err, "%s", path);
    }
    if (status == HR_OK) status = hr_net_check(net, err);
    if (status != HR_OK) hr_net_free(net);
    *out = status == HR_OK ? net : NULL;
    json_decref(r.places);
    json_decref(r.primitives);
    hr_arena_free(&r.importer.scratch);
    return status;
}
