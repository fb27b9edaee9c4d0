#include "engine/graph/passes.h"

static bool is_live(const hr_graph_node *node, const bool *is_read) {
    bool live = hr_node_has_effect(node);
    for (size_t i = 0; i < node->output_count; i++) live |= is_read[node->out[i]];
    return live;
}

void hr_pass_dead_code(hr_graph *graph, hr_device *device) {
    (void)device;
    bool *is_read = hr_graph_array(graph, graph->ref_count, sizeof *is_read);
    if (!is_read) return;
    for (size_t i = 0; i < graph->output_count; i++) is_read[graph->outputs[i]] = true;
    for (size_t n = graph->node_count; n-- > 0;) {
        const hr_graph_node *node = &graph->nodes[n];
        if (!is_live(node, is_read)) continue;
        for (size_t i = 0; i < node->input_count; i++) is_read[node->in[i]] = true;
    }
    size_t kept = 0;
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!is_live(node, is_read)) continue;
        for (size_t i = 0; i < node->output_count; i++) graph->refs[node->out[i]].producer = kept;
        graph->nodes[kept++] = *node;
    }
    graph->node_count = kept;
}
