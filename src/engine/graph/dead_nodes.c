#include "engine/graph/passes.h"

static bool is_live(const hr_node *node, const bool *is_read) {
    bool live = node->op->storage == HR_STORAGE_UPDATE;
    for (size_t i = 0; i < node->op->outputs; i++) live |= is_read[node->out[i]];
    return live;
}

void hr_graph_remove_dead_nodes(hr_graph *graph) {
    if (graph->status != HR_OK) return;
    bool *is_read = hr_arena_array(&graph->arena, graph->value_count, sizeof *is_read);
    if (!is_read) {
        hr_graph_fail_memory(graph);
        return;
    }
    for (size_t i = 0; i < graph->output_count; i++) is_read[graph->outputs[i]] = true;
    for (size_t n = graph->node_count; n-- > 0;) {
        const hr_node *node = &graph->nodes[n];
        if (!is_live(node, is_read)) continue;
        for (size_t i = 0; i < node->input_count; i++) is_read[node->in[i]] = true;
    }
    size_t kept = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        if (is_live(&graph->nodes[n], is_read)) graph->nodes[kept++] = graph->nodes[n];
    graph->node_count = kept;
}
