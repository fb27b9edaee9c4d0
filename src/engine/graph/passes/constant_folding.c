/* Runs now what depends only on constants. */
#include "engine/graph/passes.h"
#include "ops/shape.h"

/* A result that is much larger than its inputs is cheaper to make at each run than to keep. */
static bool is_worth_keeping(const hr_graph *graph, const hr_node *node) {
    enum { ALWAYS_SMALL = 1 << 16 };
    size_t given = 0, made = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (graph->refs[node->in[i]].origin != HR_FROM_CONSTANT) return false;
        given += hr_graph_bytes(graph, node->in[i]);
    }
    for (size_t i = 0; i < node->output_count; i++) made += hr_graph_bytes(graph, node->out[i]);
    return made <= given || (made <= ALWAYS_SMALL && node->op != &hr_op_broadcast_to);
}

static bool fold(const hr_rewrite *rewrite, const hr_node *node, hr_ref *out) {
    hr_graph *graph = rewrite->graph;
    if (hr_node_has_effect(node) || !is_worth_keeping(graph, node)) return false;
    hr_error ignored; /* it fails again when it runs, which in a branch may be never */
    if (hr_device_evaluate(rewrite->context, graph, node, &ignored) != HR_OK) return false;
    for (size_t i = 0; i < node->output_count; i++) {
        hr_ref_info result = graph->refs[node->out[i]];
        out[i] = hr_graph_add_ref(graph, &result.type, HR_FROM_CONSTANT, result.data);
    }
    return true;
}

void hr_pass_constant_folding(hr_graph *graph, hr_device *device) {
    hr_graph_rewrite(graph, fold, device);
}
