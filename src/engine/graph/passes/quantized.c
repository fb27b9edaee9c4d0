#include "engine/graph/passes/quantized.h"

static bool read_constant(const hr_graph *graph, hr_ref ref, hr_tensor *out) {
    if (graph->refs[ref].origin != HR_FROM_CONSTANT) return false;
    *out = hr_graph_tensor(graph, ref);
    return hr_shape_count(&out->shape) > 0;
}

bool hr_read_constant_floats(const hr_graph *graph, hr_ref ref, hr_tensor *out) {
    return read_constant(graph, ref, out) && out->dtype == HR_F32;
}

bool hr_read_quantized(const hr_graph *graph, const hr_graph_node *node, hr_quantized *out) {
    hr_tensor scale, zero;
    bool has_zero = node->input_count > 2;
    if (!read_constant(graph, node->in[1], &scale) || hr_shape_count(&scale.shape) != 1) return false;
    if (has_zero && !read_constant(graph, node->in[2], &zero)) return false;
    hr_ref bytes = node->op == &hr_op_quantize_linear ? node->out[0] : node->in[0];
    *out = (hr_quantized){*node, bytes, graph->refs[bytes].type.dtype, hr_tensor_number(&scale, 0),
                          has_zero ? hr_tensor_integer(&zero, 0) : 0};
    /* Within these bounds, no ratio of two scales overflows float32 when it multiplies a sum. */
    return hr_dtype_is_byte(out->dtype) && out->scale > 0x1p-45 && out->scale < 0x1p45 &&
           hr_graph_bytes(graph, bytes) > 0;
}

bool hr_find_quantized(const hr_rewrite *rewrite, hr_ref ref, hr_quantized *out) {
    hr_graph_node node;
    return hr_rewrite_find(rewrite, ref, &hr_op_dequantize_linear, &node) &&
           hr_read_quantized(rewrite->graph, &node, out);
}

static bool is_all_zero(const hr_graph *graph, hr_ref ref) {
    hr_tensor zeros;
    if (!read_constant(graph, ref, &zeros)) return false;
    for (size_t i = 0; i < hr_shape_count(&zeros.shape); i++)
        if (hr_tensor_integer(&zeros, i) != 0) return false;
    return true;
}

bool hr_find_quantized_weight(const hr_rewrite *rewrite, hr_ref ref, int filter_axis,
                              hr_quantized_weight *out) {
    const hr_graph *graph = rewrite->graph;
    hr_graph_node node;
    if (!hr_rewrite_find(rewrite, ref, &hr_op_dequantize_linear, &node) ||
        !read_constant(graph, node.in[0], &out->values) || !read_constant(graph, node.in[1], &out->scales))
        return false;
    if (out->values.dtype != HR_I8 || (node.input_count > 2 && !is_all_zero(graph, node.in[2]))) return false;
    int64_t axis = ((const hr_axis_params *)node.params)->axis;
    return hr_shape_count(&out->scales.shape) == 1 || axis == filter_axis ||
           axis + out->values.shape.rank == filter_axis;
}
