/* Binding lists of layers, and adding layers to a trace under their names. */
#include "train/network.h"

#include "core/json.h"
#include "train/layers/layers.h"
#include "train/model_files/model_files.h"
#include "train/registries.h"

#include <string.h>

enum { DEEPEST_NESTING = 32 };

struct hr_network_layer {
    const char *name;
    const hr_descriptor *descriptor;
    void *params;
    hr_network *nested;
};

typedef struct {
    hr_arena *arena;
    const char *folder;
    hr_text_list columns;
    int depth;
} binder;

static hr_status bind_list(binder *b, const char *key, json_t *list, hr_network *out, hr_error *err);

static hr_status note_column(binder *b, const char *column, hr_error *err) {
    for (size_t i = 0; i < b->columns.count; i++)
        if (strcmp(b->columns.values[i], column) == 0) return HR_OK;
    const char **columns = hr_arena_array(b->arena, b->columns.count + 1, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    for (size_t i = 0; i < b->columns.count; i++) columns[i] = b->columns.values[i];
    columns[b->columns.count] = column;
    b->columns = (hr_text_list){columns, b->columns.count + 1};
    return HR_OK;
}

/* `object` has no "name". */
static hr_status bind_layer(binder *b, json_t *object, hr_network_layer *out, hr_error *err) {
    HR_TRY(hr_registry_bind(&hr_layer_registry, object, b->arena, &out->descriptor, &out->params, err));
    out->nested = hr_arena_array(b->arena, out->descriptor->param_count, sizeof *out->nested);
    if (!out->nested) return hr_fail_memory(err);
    bool is_imported = out->descriptor == &hr_layer_imported.descriptor; /* its strings are no columns */
    for (size_t i = 0; i < out->descriptor->param_count; i++) {
        const hr_param *param = &out->descriptor->params[i];
        const void *field = (const uint8_t *)out->params + param->offset;
        if (param->type == HR_PARAM_LIST)
            HR_TRY(bind_list(b, param->name, *(json_t *const *)field, &out->nested[i], err));
        if (param->type == HR_PARAM_TEXT && !is_imported && *(const char *const *)field)
            HR_TRY(note_column(b, *(const char *const *)field, err));
        for (size_t k = 0; param->type == HR_PARAM_TEXTS && k < ((const hr_text_list *)field)->count; k++)
            HR_TRY(note_column(b, ((const hr_text_list *)field)->values[k], err));
    }
    return is_imported ? hr_load_imported_layer(out->params, b->folder, b->arena, err) : HR_OK;
}

static hr_status bind_name(binder *b, const json_t *name, hr_network *network, size_t position,
                           hr_error *err) {
    if (name && !json_is_string(name))
        return hr_fail(err, HR_ERR_INVALID, "\"name\" must be a string, not %s", hr_json_kind(name));
    const char *text =
        name ? hr_arena_text(b->arena, json_string_value(name)) : hr_arena_printf(b->arena, "%zu", position);
    if (!text) return hr_fail_memory(err);
    network->layers[position].name = text;
    return HR_OK;
}

static hr_status bind_entry(binder *b, json_t *object, hr_network *network, size_t position, hr_error *err) {
    HR_TRY(bind_name(b, json_object_get(object, "name"), network, position, err));
    json_t *unnamed = json_copy(object); /* shallow, so `object` keeps what the parameters borrow */
    if (!unnamed) return hr_fail_memory(err);
    json_object_del(unnamed, "name");
    hr_status status = bind_layer(b, unnamed, &network->layers[position], err);
    json_decref(unnamed);
    return status;
}

static hr_status bind_list(binder *b, const char *key, json_t *list, hr_network *out, hr_error *err) {
    if (b->depth == DEEPEST_NESTING)
        return hr_fail(err, HR_ERR_INVALID, "layers are nested more than %d deep", DEEPEST_NESTING);
    *out = (hr_network){.count = json_array_size(list)};
    out->layers = hr_arena_array(b->arena, out->count, sizeof *out->layers);
    if (!out->layers) return hr_fail_memory(err);
    hr_status status = HR_OK;
    b->depth++;
    for (size_t i = 0; i < out->count && status == HR_OK; i++) {
        status = bind_entry(b, json_array_get(list, i), out, i, err);
        if (status != HR_OK) hr_error_prefix(err, "%s[%zu]", key, i);
    }
    b->depth--;
    return status;
}

hr_status hr_network_bind(json_t *layers, const char *folder, hr_arena *arena, hr_network *out,
                          hr_error *err) {
    binder b = {.arena = arena, .folder = folder};
    HR_TRY(bind_list(&b, "layers", layers, out, err));
    out->columns = b.columns;
    return HR_OK;
}

static const char *place_of(hr_trace *trace, const hr_layer *layer) {
    const char *path = trace->path, *op = layer->descriptor.name;
    if (!*path) return trace->graph->scope ? trace->graph->scope : op;
    bool is_position = path[strspn(path, "0123456789")] == '\0';
    return is_position ? hr_arena_printf(&trace->graph->arena, "layers[%s]: %s", path, op)
                       : hr_arena_printf(&trace->graph->arena, "%s: %s", path, op);
}

static hr_ref add_layer(hr_trace *trace, const hr_network_layer *bound, hr_ref x) {
    hr_graph *graph = trace->graph;
    if (!hr_graph_owns(graph, &x, 1)) return HR_NO_REF;
    const hr_layer *layer = (const hr_layer *)bound->descriptor;
    const char *outer_path = trace->path, *outer_scope = graph->scope;
    trace->path = hr_trace_join(trace, bound->name);
    graph->scope = place_of(trace, layer);
    hr_layer_use use = {trace, &graph->builder, layer, bound->params, x, graph->refs[x].type, bound->nested};
    hr_ref y = layer->build(&use);
    trace->path = outer_path;
    graph->scope = outer_scope;
    return graph->status == HR_OK ? y : HR_NO_REF;
}

hr_ref hr_sublayer(hr_trace *trace, const char *name, const hr_layer *layer, const void *params, hr_ref x) {
    return add_layer(trace, &(hr_network_layer){name, &layer->descriptor, (void *)params, NULL}, x);
}

hr_ref hr_sublayers(hr_trace *trace, const char *name, const hr_network *network, hr_ref x) {
    const char *outer_path = trace->path;
    trace->path = hr_trace_join(trace, name);
    for (size_t i = 0; i < network->count; i++) x = add_layer(trace, &network->layers[i], x);
    trace->path = outer_path;
    return x;
}

static hr_ref cast_floats(hr_builder *builder, hr_ref x, hr_dtype dtype) {
    return hr_dtype_is_real(hr_type_of(builder, x).dtype) ? hr_cast_to(builder, x, dtype) : x;
}

hr_ref hr_trace_network(hr_trace *trace, const hr_network *network, hr_ref x) {
    if (!trace) return HR_NO_REF;
    hr_builder *builder = &trace->graph->builder;
    return cast_floats(builder, hr_sublayers(trace, "", network, cast_floats(builder, x, trace->compute)),
                       HR_F32);
}

/* Several columns become [batch, features]. */
static hr_ref joined(hr_graph *graph, const hr_ref *columns, size_t count) {
    if (count == 1) return columns[0];
    hr_ref *rows = hr_graph_array(graph, count, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++) {
        hr_shape shape = graph->refs[columns[i]].type.shape;
        hr_shape flat = {2, {shape.rank ? shape.dims[0] : 1, (int64_t)hr_shape_span(&shape, 1, shape.rank)}};
        rows[i] = hr_reshape(&graph->builder, hr_cast_to(&graph->builder, columns[i], HR_F32), &flat);
    }
    return hr_graph_apply(graph, "concat", rows, count, HR_ARGS(hr_int("axis", 1)));
}

hr_ref hr_trace_columns(hr_trace *trace, const hr_network *network, const hr_ref *columns,
                        size_t input_count) {
    if (!hr_graph_owns(trace->graph, columns, input_count)) return HR_NO_REF;
    for (size_t i = 0; i < network->columns.count; i++)
        hr_trace_bind(trace, network->columns.values[i], columns[input_count + i]);
    return hr_trace_network(trace, network, joined(trace->graph, columns, input_count));
}

hr_ref hr_trace_layer(hr_trace *trace, const char *name, const char *op, hr_ref x, const hr_arg *args) {
    if (!trace || trace->graph->status != HR_OK) return HR_NO_REF;
    hr_error cause;
    json_t *object = NULL;
    hr_network_layer layer = {.name = name ? name : ""};
    hr_status status = hr_json_from_args(op ? op : "", args, &object, &cause);
    if (status == HR_OK)
        status = bind_layer(&(binder){.arena = &trace->graph->arena, .folder = "."}, object, &layer, &cause);
    if (status != HR_OK && *layer.name) hr_error_prefix(&cause, "%s", layer.name);
    hr_ref y = status == HR_OK ? add_layer(trace, &layer, x) : hr_graph_fail(trace->graph, status, &cause);
    json_decref(object);
    return y;
}
