/* Runs now what depends only on constants. */
#include "engine/graph/passes.h"
#include "ops/integers/quantization.h"
#include "ops/shape.h"

typedef struct {
    hr_device *device;
    bool dequantizes_weights;
} folding;

/* A result that is much larger than its inputs is cheaper to make at each run than to keep. */
static bool is_worth_keeping(const folding *f, const hr_graph *graph, const hr_graph_node *node) {
    enum { ALWAYS_SMALL = 1 << 16 };
    size_t given = 0, made = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (graph->refs[node->in[i]].origin != HR_FROM_CONSTANT) return false;
        given += hr_graph_bytes(graph, node->in[i]);
    }
    if (node->op == &hr_op_dequantize_linear)
        return f->dequantizes_weights || graph->refs[node->in[0]].type.shape.rank < 2;
    for (size_t i = 0; i < node->output_count; i++) made += hr_graph_bytes(graph, node->out[i]);
    return made <= given || (made <= ALWAYS_SMALL && node->op != &hr_op_broadcast_to);
}

static bool fold(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_graph *graph = rewrite->graph;
    const folding *f = rewrite->context;
    if (hr_node_has_effect(node) || !is_worth_keeping(f, graph, node)) return false;
    hr_error ignored; /* it fails again when it runs, which in a branch may be never */
    if (hr_device_evaluate(f->device, graph, node, &ignored) != HR_OK) return false;
    for (size_t i = 0; i < node->output_count; i++) {
        hr_ref_info result = graph->refs[node->out[i]];
        out[i] = hr_graph_add_ref(graph, &result.type, HR_FROM_CONSTANT, result.data);
    }
    return true;
}

void hr_fold_constants(hr_graph *graph, hr_device *device, bool dequantizes_weights) {
    hr_graph_rewrite(graph, fold, &(folding){device, dequantizes_weights});
}

void hr_pass_constant_folding(hr_graph *graph, hr_device *device) {
    hr_fold_constants(graph, device, false);
}
