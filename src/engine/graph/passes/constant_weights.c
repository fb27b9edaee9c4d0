/* Does once what a network with constant weights would do at each run: it dequantises those that no integer
 * kernel took, works out the folded normalisations, and lets convolutions pack their filters beforehand. */
#include "engine/graph/passes.h"
#include "ops/integers/integers.h"

static bool mark_convolution(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    if (node->op != &hr_op_conv2d_last) return false;
    const hr_ref_info *refs = rewrite->graph->refs;
    if (refs[node->in[1]].origin != HR_FROM_CONSTANT || refs[node->in[1]].type.dtype != HR_F32) return false;
    hr_conv2d_last_params params = *(const hr_conv2d_last_params *)node->params;
    params.has_constant_weight = true;
    *out = hr_result(
        hr_graph_apply_op(&rewrite->graph->builder, node->op, &params, node->in, node->input_count), 0);
    return true;
}

/* On a backend without kernels for them, the two conversions become plain arithmetic. */
static bool expand_conversion(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const hr_device *device = rewrite->context;
    if (node->op != &hr_op_quantize_linear && node->op != &hr_op_dequantize_linear) return false;
    if (hr_backend_supports(device->backend, node->op)) return false;
    *out = hr_result(hr_graph_expand(rewrite->graph, node), 0);
    return true;
}

void hr_pass_constant_weights(hr_graph *graph, hr_device *device) {
    hr_fold_constants(graph, device, true);
    hr_graph_rewrite(graph, expand_conversion, device);
    hr_graph_rewrite(graph, mark_convolution, NULL);
}
