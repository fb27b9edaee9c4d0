/* Folds what follows a convolution or a normalisation into it: a normalisation by known statistics, a bias, a
 * residual addition, and relu or relu6. In the backward pass, the activation's gradient goes into batch
 * norm's. It works on what the channels_last pass has made. */
#include "engine/graph/passes.h"
#include "ops/channels_last.h"

#include <string.h>

enum { SHIFT = 2, SCALE = 3, CONVOLUTION_ADDEND = 4, NORM_ADDEND = 5, MOST_INPUTS = 6 };

/* A node that is being made again with more to do. */
typedef struct {
    const hr_op *op;
    union {
        hr_conv2d_last_params convolution;
        hr_norm_last_params norm;
    } params;
    hr_ref in[MOST_INPUTS];
    size_t count;
} producer;

static int *activation_of(producer *p) {
    return p->op == &hr_op_conv2d_last ? &p->params.convolution.activation : &p->params.norm.activation;
}

/* One that nothing else reads, and that has no activation yet. */
static bool match_producer(const hr_rewrite *rewrite, hr_ref ref, producer *out) {
    hr_graph_node node;
    if (!hr_rewrite_match(rewrite, ref, &hr_op_conv2d_last, &node) &&
        !hr_rewrite_match(rewrite, ref, &hr_op_normalize_last, &node))
        return false;
    *out = (producer){node.op, .count = node.input_count};
    memcpy(&out->params, node.params, node.op->descriptor.params_size);
    memcpy(out->in, node.in, node.input_count * sizeof *node.in);
    return *activation_of(out) == HR_CLAMP_NONE;
}

static bool remake(const hr_rewrite *rewrite, const producer *p, hr_ref *out) {
    *out = hr_result(hr_graph_apply_op(&rewrite->graph->builder, p->op, &p->params, p->in, p->count), 0);
    return true;
}

static bool fuse_activation(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    producer p;
    if (!match_producer(rewrite, node->in[0], &p)) return false;
    *activation_of(&p) = node->op == &hr_op_relu ? HR_CLAMP_RELU : HR_CLAMP_RELU6;
    return remake(rewrite, &p, out);
}

static bool fuse_term(const hr_rewrite *rewrite, hr_ref sum, hr_ref term, hr_ref *out) {
    hr_builder *b = &rewrite->graph->builder;
    producer p;
    if (!match_producer(rewrite, sum, &p)) return false;
    hr_type type = hr_type_of(b, sum), term_type = hr_type_of(b, term);
    hr_type by_channel = {type.dtype, {1, {type.shape.dims[3]}}};
    bool is_convolution = p.op == &hr_op_conv2d_last;
    bool is_bias = is_convolution && p.count == SHIFT && hr_type_equal(&term_type, &by_channel);
    size_t slot = is_bias ? SHIFT : is_convolution ? CONVOLUTION_ADDEND : NORM_ADDEND;
    if (p.count > slot || (!is_bias && !hr_type_equal(&term_type, &type))) return false;
    for (; p.count < slot; p.count++) p.in[p.count] = hr_full(b, &by_channel, p.count == SCALE);
    p.in[p.count++] = term;
    return remake(rewrite, &p, out);
}

/* In training the statistics read the convolution too, so this does not match. */
static bool fold_norm(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_builder *b = &rewrite->graph->builder;
    producer p;
    if (!match_producer(rewrite, node->in[0], &p) || p.op != &hr_op_conv2d_last || p.count > SCALE)
        return false;
    hr_ref weight = hr_cast_to(b, node->in[1], HR_F32), bias = hr_cast_to(b, node->in[2], HR_F32);
    hr_ref centre = hr_cast_to(b, node->in[3], HR_F32);
    if (p.count > SHIFT) centre = HR_OP(b, sub, centre, hr_cast_to(b, p.in[SHIFT], HR_F32));
    p.in[SCALE] = HR_OP(b, mul, weight, hr_inverse_deviation(b, node->params, node->in[4]));
    p.in[SHIFT] = HR_OP(b, sub, bias, HR_OP(b, mul, centre, p.in[SCALE]));
    p.count = SCALE + 1;
    return remake(rewrite, &p, out);
}

/* Finds the relu_grad(y, dy) that `gradient` is, or for relu6 that it is where y < 6. */
static hr_clamp match_activation_gradient(const hr_rewrite *rewrite, hr_ref gradient,
                                          hr_graph_node *relu_grad) {
    if (hr_rewrite_match(rewrite, gradient, &hr_op_relu_grad, relu_grad)) return HR_CLAMP_RELU;
    hr_graph_node select, less;
    bool is_relu6 = hr_rewrite_match(rewrite, gradient, &hr_op_select, &select) &&
                    hr_rewrite_find(rewrite, select.in[0], &hr_op_less, &less) &&
                    hr_rewrite_find(rewrite, select.in[1], &hr_op_relu_grad, relu_grad) &&
                    less.in[0] == relu_grad->in[0] && hr_is_number(rewrite->graph, less.in[1], 6) &&
                    hr_is_number(rewrite->graph, select.in[2], 0);
    return is_relu6 ? HR_CLAMP_RELU6 : HR_CLAMP_NONE;
}

static bool fuse_gradient(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_builder *b = &rewrite->graph->builder;
    const hr_ref *in = node->in;
    hr_graph_node relu_grad, norm;
    int activation = (int)match_activation_gradient(rewrite, in[1], &relu_grad);
    if (activation == HR_CLAMP_NONE ||
        !hr_rewrite_find(rewrite, relu_grad.in[0], &hr_op_normalize_last, &norm))
        return false;
    const hr_norm_last_params *params = norm.params;
    hr_type type = hr_type_of(b, in[0]), dy_type = hr_type_of(b, relu_grad.in[1]);
    bool is_its_forward = norm.input_count == NORM_ADDEND && norm.in[0] == in[0] && norm.in[1] == in[2] &&
                          norm.in[3] == in[3] && norm.in[4] == in[4] && params->activation == activation;
    if (!is_its_forward || !hr_type_equal(&dy_type, &type)) return false;
    const hr_ref *results =
        HR_APPLY_ALL(b, node->op, params, in[0], relu_grad.in[1], in[2], in[3], in[4], norm.in[2]);
    for (size_t i = 0; i < node->output_count; i++) out[i] = hr_result(results, i);
    return true;
}

static bool fuse(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    if (node->op == &hr_op_relu || node->op == &hr_op_relu6) return fuse_activation(rewrite, node, out);
    if (node->op == &hr_op_normalize_last) return fold_norm(rewrite, node, out);
    if (node->op == &hr_op_batch_norm_grad_last) return fuse_gradient(rewrite, node, out);
    return node->op == &hr_op_add && (fuse_term(rewrite, node->in[0], node->in[1], out) ||
                                      fuse_term(rewrite, node->in[1], node->in[0], out));
}

void hr_pass_picture_fusion(hr_graph *graph, hr_device *device) {
    (void)device;
    hr_graph_rewrite(graph, fuse, NULL);
}
