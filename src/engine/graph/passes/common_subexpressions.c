/* Merges nodes that do the same to the same inputs, or to equal numbers. */
#include "core/digest.h"
#include "engine/graph/passes.h"

typedef struct {
    hr_digest digest;
    const hr_ref *results; /* NULL while the slot is free */
} entry;

typedef struct {
    entry *entries;
    size_t capacity; /* more than there can be */
} table;

static void add_input(hr_digest *digest, const hr_graph *graph, hr_ref ref) {
    hr_tensor tensor = hr_graph_tensor(graph, ref);
    bool is_number = graph->refs[ref].origin == HR_FROM_CONSTANT && tensor.shape.rank == 0;
    hr_digest_add_number(digest, is_number ? ~(uint64_t)tensor.dtype : (uint64_t)ref);
    if (is_number) hr_digest_add(digest, tensor.data, hr_tensor_bytes(&tensor));
}

/* All the bytes count, also of fields that no descriptor lists. Stray padding can only cost a merge. */
static void add_params(hr_digest *digest, hr_graph *graph, const hr_graph_node *node) {
    const hr_descriptor *descriptor = &node->op->descriptor;
    uint8_t *bytes = hr_graph_array(graph, descriptor->params_size, 1);
    if (!bytes) return;
    memcpy(bytes, node->params, descriptor->params_size);
    for (size_t i = 0; i < descriptor->param_count; i++) {
        hr_int_list *list = (hr_int_list *)(bytes + descriptor->params[i].offset);
        if (descriptor->params[i].type < HR_PARAM_INTS) continue;
        hr_digest_add_number(digest, list->values != NULL);
        if (list->values) hr_digest_add(digest, list->values, list->count * sizeof *list->values);
        list->values = NULL;
    }
    hr_digest_add(digest, bytes, descriptor->params_size);
}

static bool merge(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const table *seen = rewrite->context;
    if (hr_node_has_effect(node)) return false;
    hr_digest digest = {0};
    hr_digest_add_number(&digest, (uintptr_t)node->op);
    add_params(&digest, rewrite->graph, node);
    for (size_t i = 0; i < node->input_count; i++) add_input(&digest, rewrite->graph, node->in[i]);
    size_t slot = digest.low % seen->capacity;
    for (; seen->entries[slot].results; slot = (slot + 1) % seen->capacity) {
        if (memcmp(&seen->entries[slot].digest, &digest, sizeof digest) != 0) continue;
        memcpy(out, seen->entries[slot].results, node->output_count * sizeof *out);
        return true;
    }
    seen->entries[slot] = (entry){digest, node->out};
    return false;
}

void hr_pass_common_subexpressions(hr_graph *graph, hr_device *device) {
    (void)device;
    table seen = {.capacity = 2 * graph->node_count + 1};
    seen.entries = hr_graph_array(graph, seen.capacity, sizeof *seen.entries);
    if (seen.entries) hr_graph_rewrite(graph, merge, &seen);
}
