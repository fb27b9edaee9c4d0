/* Moves what follows a matrix product into it: a bias, a residual, an activation, or an activation's
 * gradient. */
#include "engine/graph/passes.h"
#include "ops/activation.h"
#include "ops/matrix.h"

/* A product that nothing else reads, and that has no function yet. */
typedef struct {
    hr_fused_matmul_params params;
    hr_ref in[HR_MOST_FUSED_MATMUL_INPUTS];
    size_t input_count;
} product;

static bool find_product(const hr_rewrite *rewrite, hr_ref ref, size_t readers, product *out) {
    hr_graph_node node;
    memset(out, 0, sizeof *out);
    if (rewrite->graph->refs[ref].readers != readers) return false;
    if (hr_rewrite_find(rewrite, ref, &hr_op_matmul, &node))
        out->params.product = *(const hr_matmul_params *)node.params;
    else if (hr_rewrite_find(rewrite, ref, &hr_op_fused_matmul, &node))
        memcpy(&out->params, node.params, sizeof out->params);
    else
        return false;
    out->input_count = node.input_count;
    memcpy(out->in, node.in, node.input_count * sizeof *node.in);
    return out->params.then == HR_THEN_NOTHING;
}

static const hr_ref *add_product(const hr_rewrite *rewrite, product *p, hr_ref operand) {
    hr_builder *builder = &rewrite->graph->builder;
    if (operand != HR_NO_REF) p->in[p->input_count++] = operand;
    return builder->apply(builder, &hr_op_fused_matmul, &p->params, p->in, p->input_count);
}

/* Notes what `other` is to the product, if it is anything that fits. */
static bool absorb(hr_fused_matmul_params *params, const hr_op *op, const hr_type *result,
                   const hr_type *other) {
    bool is_alike = hr_type_equal(result, other);
    if (op != &hr_op_add) {
        params->then = op == &hr_op_mul ? HR_THEN_MUL : HR_THEN_RELU_GRAD;
        return is_alike;
    }
    if (params->has_addend) return false;
    if (is_alike) return params->has_addend = true;
    bool is_bias =
        other->shape.rank == 1 && other->shape.dims[0] == result->shape.dims[result->shape.rank - 1];
    if (!is_bias || params->has_bias) return false;
    return params->has_bias = true;
}

static bool fuse_operand(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    if (node->op != &hr_op_add && node->op != &hr_op_mul && node->op != &hr_op_relu_grad) return false;
    const hr_ref_info *refs = rewrite->graph->refs;
    for (size_t side = node->op == &hr_op_relu_grad; side < 2; side++) {
        hr_ref own = node->in[side], other = node->in[1 - side];
        product p;
        if (!find_product(rewrite, own, 1, &p) ||
            !absorb(&p.params, node->op, &refs[own].type, &refs[other].type))
            continue;
        *out = hr_result(add_product(rewrite, &p, other), 0);
        return true;
    }
    return false;
}

/* By tensor: the node that takes gelu's slope there, if any, and what has been found to replace that. */
typedef struct {
    hr_then slope_of;
    const hr_ref *results;
} gelu_input;

static hr_then gelu_of_slope(const hr_graph_node *node) {
    return ((const hr_gelu_params *)node->params)->approximate ? HR_THEN_TANH_GELU : HR_THEN_EXACT_GELU;
}

static hr_then activation_of(const hr_op *op) {
    for (hr_then then = HR_THEN_RELU; then <= HR_THEN_TANH_GELU; then++)
        if (hr_function_ops[hr_then_functions[then]] == op) return then;
    return HR_THEN_NOTHING;
}

typedef struct {
    gelu_input *inputs;
    size_t count;
} gelu_inputs;

/* If gelu's slope is the only other reader, the product gives it too, and the sum is never stored. */
static bool fuse_activation(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const gelu_inputs *known = rewrite->context;
    hr_then then = activation_of(node->op);
    if (then == HR_THEN_NOTHING && node->op != &hr_op_gelu_slope) return false;
    gelu_input unknown = {0},
               *input = (size_t)node->in[0] < known->count ? &known->inputs[node->in[0]] : &unknown;
    if (node->op == &hr_op_gelu_slope) {
        *out = hr_result(input->results, 1);
        return input->results && input->slope_of == gelu_of_slope(node);
    }
    product p;
    bool gives_slope = input->slope_of == then;
    if (!find_product(rewrite, node->in[0], 1 + gives_slope, &p)) return false;
    p.params.then = (int)then;
    p.params.gives_slope = gives_slope;
    const hr_ref *results = add_product(rewrite, &p, HR_NO_REF);
    if (gives_slope) input->results = results;
    *out = hr_result(results, 0);
    return true;
}

void hr_pass_matmul_fusion(hr_graph *graph, hr_device *device) {
    (void)device;
    hr_graph_rewrite(graph, fuse_operand, NULL);
    gelu_inputs known = {hr_graph_array(graph, graph->ref_count, sizeof *known.inputs), graph->ref_count};
    if (!known.inputs) return;
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->op == &hr_op_gelu_slope) known.inputs[node->in[0]].slope_of = gelu_of_slope(node);
    hr_graph_rewrite(graph, fuse_activation, &known);
}
