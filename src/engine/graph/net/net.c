#include "engine/graph/net/net.h"

#include <stdlib.h>
#include <string.h>

hr_net *hr_net_new(const char *origin) {
    hr_net *net = calloc(1, sizeof *net);
    if (!net) return NULL;
    net->origin = hr_arena_text(&net->arena, origin);
    net->producer = "headrace " HR_VERSION_TEXT;
    net->opset = HR_NET_OPSET;
    if (net->origin) return net;
    hr_net_free(net);
    return NULL;
}

void hr_net_free(hr_net *net) {
    if (!net) return;
    hr_arena_free(&net->arena);
    free(net);
}

static void *copy_of(hr_net *net, const void *data, size_t size) {
    void *copy = size ? hr_arena_copy(&net->arena, data, size) : hr_arena_alloc(&net->arena, 1);
    net->failed |= !copy;
    return copy;
}

static const char *copy_text(hr_net *net, const char *text) {
    return text ? copy_of(net, text, strlen(text) + 1) : NULL;
}

static hr_text_list copy_names(hr_net *net, hr_text_list names) {
    const char **copy = copy_of(net, names.values, names.count * sizeof *copy);
    for (size_t i = 0; copy && i < names.count; i++) copy[i] = copy_text(net, copy[i]);
    return (hr_text_list){copy, names.count};
}

static hr_tensor copy_tensor(hr_net *net, const hr_tensor *tensor) {
    return (hr_tensor){tensor->dtype, tensor->shape, copy_of(net, tensor->data, hr_tensor_bytes(tensor))};
}

/* A list moves to twice the room whenever its length is a power of two. Gives it, with `entry` at its end. */
static void *appended(hr_net *net, void *list, size_t *count, const void *entry, size_t size) {
    uint8_t *room = list;
    if (!net->failed && (*count & (*count - 1)) == 0) {
        room = hr_arena_array(&net->arena, HR_MAX(2 * *count, 1), size);
        net->failed = !room;
        if (room && *count) memcpy(room, list, *count * size);
    }
    if (net->failed) return list;
    memcpy(room + (*count)++ * size, entry, size);
    return room;
}

static hr_net_port copy_port(hr_net *net, const hr_net_port *port) {
    hr_net_port copy = *port;
    copy.column.name = copy_text(net, port->column.name);
    for (int axis = 0; axis < HR_MAX_RANK; axis++)
        copy.axis_names[axis] = copy_text(net, copy.axis_names[axis]);
    return copy;
}

void hr_net_add_input(hr_net *net, const hr_net_port *port) {
    hr_net_port copy = copy_port(net, port);
    net->inputs = appended(net, net->inputs, &net->input_count, &copy, sizeof copy);
}

void hr_net_add_output(hr_net *net, const hr_net_port *port) {
    hr_net_port copy = copy_port(net, port);
    net->outputs = appended(net, net->outputs, &net->output_count, &copy, sizeof copy);
}

void hr_net_add_weight(hr_net *net, const char *name, const hr_tensor *tensor) {
    hr_named_tensor copy = {copy_text(net, name), copy_tensor(net, tensor)};
    net->weights = appended(net, net->weights, &net->weight_count, &copy, sizeof copy);
}

static void copy_parts(hr_net *net, hr_attribute *attribute) {
    hr_int_list *ints = &attribute->ints;
    hr_number_list *floats = &attribute->floats;
    attribute->name = copy_text(net, attribute->name);
    attribute->text = copy_text(net, attribute->text);
    ints->values = copy_of(net, ints->values, ints->count * sizeof *ints->values);
    floats->values = copy_of(net, floats->values, floats->count * sizeof *floats->values);
    if (attribute->kind == HR_ATTRIBUTE_TENSOR) attribute->tensor = copy_tensor(net, &attribute->tensor);
}

void hr_net_add_node(hr_net *net, const hr_net_node *node) {
    hr_attribute *attributes = copy_of(net, node->attributes, node->attribute_count * sizeof *attributes);
    for (size_t i = 0; attributes && i < node->attribute_count; i++) copy_parts(net, &attributes[i]);
    const char *name = node->name ? node->name : node->outputs.count ? node->outputs.values[0] : node->op;
    hr_net_node copy = {
        .op = copy_text(net, node->op),
        .name = copy_text(net, name),
        .inputs = copy_names(net, node->inputs),
        .outputs = copy_names(net, node->outputs),
        .attributes = attributes,
        .attribute_count = node->attribute_count,
    };
    net->nodes = appended(net, net->nodes, &net->node_count, &copy, sizeof copy);
}

void hr_net_set_metadata(hr_net *net, const char *key, const char *value) {
    hr_metadata_entry entry = {copy_text(net, key), copy_text(net, value)};
    for (size_t i = 0; !net->failed && i < net->metadata_count; i++) {
        if (strcmp(net->metadata[i].key, key) != 0) continue;
        net->metadata[i] = entry;
        return;
    }
    net->metadata = appended(net, net->metadata, &net->metadata_count, &entry, sizeof entry);
}

const hr_column *hr_net_input(const hr_net *net, size_t index) {
    return index < net->input_count ? &net->inputs[index].column : NULL;
}

const hr_column *hr_net_output(const hr_net *net, size_t index) {
    return index < net->output_count ? &net->outputs[index].column : NULL;
}

hr_tensor *hr_net_find_weight(const hr_net *net, const char *name) {
    for (size_t i = 0; i < net->weight_count; i++)
        if (strcmp(net->weights[i].name, name) == 0) return &net->weights[i].tensor;
    return NULL;
}

const hr_attribute *hr_net_find_attribute(const hr_net_node *node, const char *name) {
    for (size_t i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0) return &node->attributes[i];
    return NULL;
}

const char *hr_net_find_metadata(const hr_net *net, const char *key) {
    hr_safetensors view = {.metadata = net->metadata, .metadata_count = net->metadata_count};
    return hr_safetensors_metadata(&view, key);
}

const char *hr_net_metadata(const hr_net *net, const char *key) {
    return hr_net_find_metadata(net, key);
}

static hr_status give_name(json_t *given, const char *name, hr_error *err) {
    if (json_object_get(given, name)) return hr_fail(err, HR_ERR_CORRUPT, "\"%s\" is made twice", name);
    return json_object_set_new_nocheck(given, name, json_true()) == 0 ? HR_OK : hr_fail_memory(err);
}

static hr_status check_node(const hr_net_node *node, json_t *given, hr_error *err) {
    for (size_t i = 0; i < node->inputs.count; i++) {
        const char *name = node->inputs.values[i];
        if (*name && !json_object_get(given, name))
            return hr_fail(err, HR_ERR_CORRUPT, "the node \"%s\" reads \"%s\", which nothing before it makes",
                           node->name, name);
    }
    for (size_t i = 0; i < node->outputs.count; i++)
        if (*node->outputs.values[i]) HR_TRY(give_name(given, node->outputs.values[i], err));
    return HR_OK;
}

static hr_status check_names(const hr_net *net, json_t *given, hr_error *err) {
    for (size_t i = 0; i < net->input_count; i++) HR_TRY(give_name(given, net->inputs[i].column.name, err));
    for (size_t i = 0; i < net->weight_count; i++) HR_TRY(give_name(given, net->weights[i].name, err));
    for (size_t i = 0; i < net->node_count; i++) HR_TRY(check_node(&net->nodes[i], given, err));
    for (size_t i = 0; i < net->output_count; i++)
        if (!json_object_get(given, net->outputs[i].column.name))
            return hr_fail(err, HR_ERR_CORRUPT, "nothing makes the output \"%s\"",
                           net->outputs[i].column.name);
    return net->output_count ? HR_OK : hr_fail(err, HR_ERR_CORRUPT, "the graph has no output");
}

hr_status hr_net_check(const hr_net *net, hr_error *err) {
    json_t *given = net->failed ? NULL : json_object();
    if (!given) return hr_fail_memory(err);
    hr_status status = check_names(net, given, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", net->origin);
    json_decref(given);
    return status;
}
