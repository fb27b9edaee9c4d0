/* A graph's life, its tensors and its list of nodes. */
#include "engine/graph/graph.h"

#include "ops/shape.h"

#include <string.h>

hr_ref hr_graph_fail(hr_graph *graph, hr_status status, const hr_error *cause) {
    if (graph->status != HR_OK) return HR_NO_REF;
    graph->status = status;
    graph->error = *cause;
    const char *place = graph->scope ? graph->scope : graph->expanding;
    if (place) hr_error_prefix(&graph->error, "%s", place);
    return HR_NO_REF;
}

hr_ref hr_graph_fail_memory(hr_graph *graph) {
    if (graph->status == HR_OK) graph->status = hr_fail_memory(&graph->error);
    return HR_NO_REF;
}

hr_status hr_graph_status(const hr_graph *graph, hr_error *err) {
    if (!graph) return hr_fail_memory(err);
    return graph->status == HR_OK ? HR_OK : hr_fail(err, graph->status, "%s", graph->error.message);
}

static bool is_building(const hr_graph *graph) {
    return graph && graph->status == HR_OK;
}

void hr_node_prefix_error(const hr_graph_node *node, hr_error *err) {
    hr_error_prefix(err, "%s", node->scope ? node->scope : node->op->descriptor.name);
}

void *hr_graph_array(hr_graph *graph, size_t count, size_t element_size) {
    void *room = is_building(graph) ? hr_arena_array(&graph->arena, count, element_size) : NULL;
    if (!room) hr_graph_fail_memory(graph);
    return room;
}

/* `array` with room for one more element, or NULL. It doubles whenever `count` reaches a power of two. */
static void *with_room(hr_graph *graph, void *array, size_t count, size_t element_size) {
    if (!is_building(graph)) return NULL;
    if ((count & (count - 1)) != 0) return array;
    void *larger = hr_graph_array(graph, HR_MAX(2 * count, 1), element_size);
    return larger && count ? memcpy(larger, array, count * element_size) : larger;
}

bool hr_graph_owns(hr_graph *graph, const hr_ref *refs, size_t count) {
    for (size_t i = 0; is_building(graph) && i < count; i++) {
        bool is_known = refs && refs[i] >= 0 && (size_t)refs[i] < graph->ref_count;
        if (is_known && graph->refs[refs[i]].origin != HR_FROM_NOWHERE) continue;
        hr_error cause;
        hr_error_set(&cause, "tensor %zu of those given %s", i,
                     is_known ? "was made within a branch or a loop that has ended"
                              : "is not one of this graph");
        hr_graph_fail(graph, HR_ERR_INVALID, &cause);
    }
    return is_building(graph);
}

hr_ref hr_graph_add_ref(hr_graph *graph, const hr_type *type, hr_origin origin, void *data) {
    const size_t largest_tensor = (size_t)1 << 48; /* no sum of sizes in a plan can overflow */
    size_t size;
    if (!is_building(graph)) return HR_NO_REF;
    if ((unsigned)type->dtype > HR_F64 || (unsigned)type->shape.rank > HR_MAX_RANK)
        return hr_refuse(&graph->builder, "a graph holds only numbers, on at most %d axes", HR_MAX_RANK);
    if (!hr_shape_bytes(&type->shape, type->dtype, &size) || size > largest_tensor)
        return hr_refuse(&graph->builder, "%s is too large, or has an unknown axis",
                         hr_type_format(type).text);
    bool needs_data = origin == HR_FROM_VARIABLE || (origin == HR_FROM_INPUT && graph->device);
    if (needs_data && size > 0 && !data)
        return hr_refuse(&graph->builder, "%s has no data", hr_type_format(type).text);
    hr_ref_info *refs = with_room(graph, graph->refs, graph->ref_count, sizeof *refs);
    if (!refs) return HR_NO_REF;
    graph->refs = refs;
    hr_ref ref = (hr_ref)graph->ref_count++;
    refs[ref] = (hr_ref_info){*type, origin, data, .owner = ref, .is_variable = origin == HR_FROM_VARIABLE};
    return ref;
}

hr_ref hr_graph_input(hr_graph *graph, const hr_tensor *example) {
    hr_type type = hr_type_of_tensor(example);
    return hr_graph_add_ref(graph, &type, HR_FROM_INPUT, graph && graph->device ? example->data : NULL);
}

hr_ref hr_graph_variable(hr_graph *graph, const hr_tensor *tensor) {
    hr_type type = hr_type_of_tensor(tensor);
    return hr_graph_add_ref(graph, &type, HR_FROM_VARIABLE, tensor->data);
}

hr_ref hr_graph_constant(hr_graph *graph, const hr_tensor *tensor) {
    hr_ref ref = hr_graph_variable(graph, tensor);
    if (ref == HR_NO_REF) return HR_NO_REF;
    hr_ref_info *info = &graph->refs[ref];
    info->origin = HR_FROM_CONSTANT;
    info->is_variable = false;
    info->data = hr_arena_copy(&graph->arena, tensor->data, hr_tensor_bytes(tensor));
    return info->data ? ref : hr_graph_fail_memory(graph);
}

void hr_graph_output(hr_graph *graph, hr_ref ref) {
    if (!hr_graph_owns(graph, &ref, 1)) return;
    hr_ref *outputs = with_room(graph, graph->outputs, graph->output_count, sizeof *outputs);
    if (!outputs) return;
    graph->outputs = outputs;
    outputs[graph->output_count++] = ref;
}

void hr_graph_scope(hr_graph *graph, const char *name) {
    if (!is_building(graph)) return;
    graph->scope = name ? hr_arena_text(&graph->arena, name) : NULL;
    if (name && !graph->scope) hr_graph_fail_memory(graph);
}

bool hr_graph_peek(const hr_graph *graph, hr_ref ref, hr_tensor *out) {
    if (!graph || ref < 0 || (size_t)ref >= graph->ref_count) return false;
    *out = hr_graph_tensor(graph, ref);
    if (!graph->device && graph->refs[ref].origin != HR_FROM_CONSTANT) out->data = NULL;
    return true;
}

const hr_graph_node *hr_graph_producer(const hr_graph *graph, hr_ref ref) {
    return graph->refs[ref].origin == HR_FROM_NODE ? &graph->nodes[graph->refs[ref].producer] : NULL;
}

static hr_status check_versions(const hr_graph *graph, const hr_graph_node *node, hr_error *err) {
    for (size_t i = 0; i < node->input_count; i++) {
        const hr_ref_info *info = &graph->refs[node->in[i]];
        if (node->op->storage == HR_STORAGE_UPDATE && i < node->output_count && !info->is_variable)
            return hr_fail(err, HR_ERR_INVALID, "input %zu is changed in place, so it must be a variable", i);
        if (graph->refs[info->owner].is_overwritten)
            return hr_fail(err, HR_ERR_INVALID, "input %zu is read after an update has overwritten it", i);
    }
    return HR_OK;
}

void hr_graph_append(hr_graph *graph, const hr_graph_node *node) {
    hr_graph_node *nodes = with_room(graph, graph->nodes, graph->node_count, sizeof *nodes);
    if (!nodes) return;
    graph->nodes = nodes;
    graph->status = check_versions(graph, node, &graph->error);
    if (graph->status != HR_OK) {
        hr_node_prefix_error(node, &graph->error);
        return;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        hr_ref_info *result = &graph->refs[node->out[i]];
        result->producer = graph->node_count;
        if (node->op->storage == HR_STORAGE_VIEW) result->owner = graph->refs[node->in[0]].owner;
        bool is_update = node->op->storage == HR_STORAGE_UPDATE;
        result->is_variable =
            is_update || (node->op == &hr_op_identity && graph->refs[node->in[0]].is_variable);
        if (is_update) graph->refs[graph->refs[node->in[i]].owner].is_overwritten = true;
    }
    nodes[graph->node_count++] = *node;
}

static hr_ref add_constant(hr_builder *builder, const hr_tensor *tensor) {
    return hr_graph_constant((hr_graph *)builder, tensor);
}

static hr_type type_of(const hr_builder *builder, hr_ref ref) {
    hr_tensor tensor = {.dtype = HR_F32};
    hr_graph_peek((const hr_graph *)builder, ref, &tensor);
    return hr_type_of_tensor(&tensor);
}

static hr_ref keep_failure(hr_builder *builder, hr_status status, const hr_error *cause) {
    return hr_graph_fail((hr_graph *)builder, status, cause);
}

hr_graph *hr_graph_new(hr_device *device) {
    hr_arena arena = {0};
    hr_graph *graph = hr_arena_alloc(&arena, sizeof *graph);
    if (!graph) return NULL;
    static hr_graph_node no_nodes[1]; /* not NULL, to which C lets no loop add a count of 0 */
    *graph = (hr_graph){{hr_graph_apply_op, add_constant, type_of, keep_failure, &graph->arena},
                        device,
                        .nodes = no_nodes,
                        .arena = arena};
    return graph;
}

void hr_graph_free(hr_graph *graph) {
    for (hr_graph *next; graph; graph = next) {
        next = graph->next_region;
        hr_arena_free(&graph->arena);
    }
}
