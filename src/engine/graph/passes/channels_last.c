/* Runs convolutions, and what lies between them, with the channels last. Each converted operator is written
 * between two transpositions. The one before it cancels the one that ended its input, so only those at the
 * ends of a chain are left. */
#include "ops/channels_last.h"
#include "engine/graph/passes/quantized.h"
#include "ops/arrays/concat.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
#include "ops/channel.h"
#include "ops/reduction.h"
#include "ops/shape.h"

#include <string.h>

/* With as many channels, normalising or pooling fills vectors well enough to pay for a transposition. */
enum { MANY_CHANNELS = 8, MANY_TO_POOL = 32 };

static const int64_t to_last_order[] = {0, 2, 3, 1}, to_first_order[] = {0, 3, 1, 2};

static hr_builder *builder_of(const hr_rewrite *rewrite) {
    return &rewrite->graph->builder;
}

static hr_shape shape_of(const hr_rewrite *rewrite, hr_ref ref) {
    return hr_type_of(builder_of(rewrite), ref).shape;
}

static bool is_permutation(const hr_graph_node *node, const int64_t *order) {
    if (node->op != &hr_op_permute) return false;
    hr_int_list perm = ((const hr_transpose_params *)node->params)->perm;
    return perm.count == 4 && memcmp(perm.values, order, 4 * sizeof *order) == 0;
}

/* The same elements with the channels last, if `ref` was made from them. */
static hr_ref source_of(const hr_rewrite *rewrite, hr_ref ref) {
    hr_graph_node node;
    bool is_moved =
        hr_rewrite_find(rewrite, ref, &hr_op_permute, &node) && is_permutation(&node, to_first_order);
    return is_moved ? node.in[0] : HR_NO_REF;
}

static bool is_moved(const hr_rewrite *rewrite, hr_ref ref) {
    return source_of(rewrite, ref) != HR_NO_REF;
}

static hr_ref permute(const hr_rewrite *rewrite, hr_ref x, const int64_t *order) {
    return HR_APPLY(builder_of(rewrite), &hr_op_permute, (&(hr_transpose_params){{order, 4}}), x);
}

static hr_ref to_first(const hr_rewrite *rewrite, hr_ref x) {
    return permute(rewrite, x, to_first_order);
}

/* Also for what broadcasts against pictures. */
static hr_ref to_last(const hr_rewrite *rewrite, hr_ref x) {
    const hr_graph *graph = rewrite->graph;
    hr_shape given = shape_of(rewrite, x), first = {4, {1, 1, 1, 1}};
    if (given.rank == 0) return x;
    if (is_moved(rewrite, x)) return source_of(rewrite, x);
    memcpy(first.dims + 4 - given.rank, given.dims, given.rank * sizeof *given.dims);
    hr_shape last = hr_shape_channels_last(&first);
    if (first.dims[1] == 1 || first.dims[2] * first.dims[3] == 1)
        return hr_reshape(builder_of(rewrite), x, &last);
    hr_graph_node broadcast;
    if (hr_rewrite_find(rewrite, x, &hr_op_broadcast_to, &broadcast))
        return hr_broadcast(builder_of(rewrite), to_last(rewrite, broadcast.in[0]), &last);
    for (size_t n = graph->node_count; n-- > 0;)
        if (is_permutation(&graph->nodes[n], to_last_order) && graph->nodes[n].in[0] == x)
            return graph->nodes[n].out[0];
    return permute(rewrite, hr_reshape(builder_of(rewrite), x, &first), to_last_order);
}

static bool convert_convolution(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_shape first = shape_of(rewrite, node->in[0]), second = shape_of(rewrite, node->in[1]);
    hr_convolution c = hr_convolution_of(node->op, node->params, &first, &second);
    hr_quantized x;
    hr_quantized_weight weight;
    bool is_integer = node->op == &hr_op_conv2d && hr_find_quantized(rewrite, node->in[0], &x) &&
                      hr_find_quantized_weight(rewrite, node->in[1], 0, &weight);
    if (!hr_convolution_prefers_last(&c) && !is_integer) return false;
    bool gives_weight = node->op == &hr_op_conv2d_weight_grad;
    /* An input stays in memory anyway, so it is cheaper to move it again than to keep a copy. */
    bool moves_again = gives_weight && rewrite->graph->refs[node->in[0]].origin == HR_FROM_INPUT;
    hr_ref in[3] = {moves_again ? permute(rewrite, node->in[0], to_last_order)
                                : to_last(rewrite, node->in[0])};
    in[1] = gives_weight ? to_last(rewrite, node->in[1]) : node->in[1];
    in[2] = node->input_count > 2 ? node->in[2] : HR_NO_REF;
    hr_conv2d_last_params params = {.base = *(const hr_conv2d_params *)node->params};
    hr_builder *b = builder_of(rewrite);
    *out = hr_result(b->apply(b, hr_convolution_op_last(node->op), &params, in, node->input_count), 0);
    if (!gives_weight) *out = to_first(rewrite, *out);
    return true;
}

static bool convert_norm(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_builder *b = builder_of(rewrite);
    const hr_ref *in = node->in;
    hr_norm_last_params params = {.base = *(const hr_batch_norm_params *)node->params};
    hr_ref x = to_last(rewrite, in[0]);
    if (node->op == &hr_op_batch_norm_grad) {
        hr_ref dy = to_last(rewrite, in[1]);
        const hr_ref *results =
            HR_APPLY_ALL(b, &hr_op_batch_norm_grad_last, &params, x, dy, in[2], in[3], in[4]);
        for (size_t i = 0; i < 3; i++) out[i] = hr_result(results, i);
    } else if (node->op == &hr_op_batch_norm) {
        const hr_ref *moments = HR_APPLY_ALL(b, &hr_op_moments_last, NULL, x);
        for (size_t i = 0; i < 2; i++)
            out[1 + i] = hr_cast_to(b, hr_result(moments, i), hr_type_of(b, in[1]).dtype);
        out[0] = HR_APPLY(b, &hr_op_normalize_last, &params, x, in[1], in[2], hr_result(moments, 0),
                          hr_result(moments, 1));
    } else {
        out[0] = HR_APPLY(b, &hr_op_normalize_last, &params, x, in[1], in[2], in[3], in[4]);
    }
    out[0] = to_first(rewrite, out[0]);
    return true;
}

static bool is_same_slide(const hr_slide *a, const hr_slide *b) {
    return a->size == b->size && a->stride == b->stride && a->padding == b->padding && a->output == b->output;
}

/* The forward pass's results where it has them, so that x need not be kept for the gradient. */
static const hr_ref *max_pool_of(const hr_rewrite *rewrite, const hr_pool2d_params *params, hr_ref x) {
    hr_shape shape = shape_of(rewrite, x);
    hr_window window = hr_pool2d_window(params, hr_sides_of(&shape));
    hr_ref last = to_last(rewrite, x);
    for (size_t n = rewrite->graph->node_count; n-- > 0;) {
        const hr_graph_node *node = &rewrite->graph->nodes[n];
        if (node->op != &hr_op_max_pool2d_last || node->in[0] != last) continue;
        hr_window other = hr_pool2d_window(node->params, hr_sides_of(&shape));
        if (is_same_slide(&window.y, &other.y) && is_same_slide(&window.x, &other.x)) return node->out;
    }
    return HR_APPLY_ALL(builder_of(rewrite), &hr_op_max_pool2d_last,
                        &(hr_max_pool2d_last_params){.base = *params}, last);
}

static bool convert_max_pool(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_pool2d_params params = *(const hr_pool2d_params *)node->params;
    if (hr_height_of(params.size) * hr_width_of(params.size) > HR_MOST_POOL_TAPS) return false;
    const hr_ref *forward = max_pool_of(rewrite, &params, node->in[0]);
    *out = hr_result(forward, 0);
    if (node->op == &hr_op_max_pool2d_grad) {
        hr_shape x = shape_of(rewrite, node->in[0]);
        params.input_size = hr_sides_of(&x);
        hr_ref dy = to_last(rewrite, node->in[1]);
        *out = HR_APPLY(builder_of(rewrite), &hr_op_max_pool2d_grad_last, &params, dy, hr_result(forward, 1));
    }
    *out = to_first(rewrite, *out);
    return true;
}

/* As `op` of the same inputs, all moved. */
static bool convert_as(const hr_rewrite *rewrite, const hr_graph_node *node, const hr_op *op,
                       const void *params, hr_ref *out) {
    hr_ref *in = hr_graph_array(rewrite->graph, node->input_count, sizeof *in);
    if (!in) return false;
    for (size_t i = 0; i < node->input_count; i++) in[i] = to_last(rewrite, node->in[i]);
    const hr_ref *results = hr_graph_apply_op(builder_of(rewrite), op, params, in, node->input_count);
    for (size_t i = 0; i < node->output_count; i++) out[i] = to_first(rewrite, hr_result(results, i));
    return true;
}

static int64_t moved_axis(int64_t axis) {
    return to_first_order[axis < 0 ? axis + 4 : axis];
}

static bool convert_fold(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_fold_params params = *(const hr_fold_params *)node->params;
    int64_t count = params.end - params.first;
    bool takes_channels = params.first <= 1 && params.end > 1;
    if (count == 0 || (takes_channels && count > 1 && params.end < 4)) return false; /* they would be apart */
    if (!takes_channels || count == 1) params.first = moved_axis(params.first);
    params.end = params.first + count;
    return convert_as(rewrite, node, node->op, &params, out);
}

static bool convert_grid(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_grid_params params = *(const hr_grid_params *)node->params;
    hr_int_list *lists[] = {&params.begin, &params.step, &params.shape};
    int64_t moved[HR_COUNTOF(lists)][4];
    for (size_t i = 0; i < HR_COUNTOF(lists); i++) {
        for (size_t axis = 0; axis < 4; axis++) moved[i][axis] = lists[i]->values[to_last_order[axis]];
        lists[i]->values = moved[i];
    }
    return convert_as(rewrite, node, node->op, &params, out);
}

/* Operators that are as fast in either layout follow their inputs. */
static bool follow(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const hr_op *op = node->op;
    hr_builder *b = builder_of(rewrite);
    if (op == &hr_op_channel_sum) {
        *out = HR_OP(b, channel_sum_last, to_last(rewrite, node->in[0]));
        return true;
    }
    if (shape_of(rewrite, node->out[0]).rank != 4) return false;
    if (op == &hr_op_bias_add) {
        hr_ref x = to_last(rewrite, node->in[0]), bias = hr_cast_to(b, node->in[1], hr_type_of(b, x).dtype);
        *out = to_first(rewrite, HR_OP(b, add, x, bias));
        return true;
    }
    if (op == &hr_op_concat) {
        hr_axis_params params = {moved_axis(((const hr_axis_params *)node->params)->axis)};
        return convert_as(rewrite, node, op, &params, out);
    }
    if (op == &hr_op_split) {
        hr_parts_params params = *(const hr_parts_params *)node->params;
        params.axis = moved_axis(params.axis);
        return convert_as(rewrite, node, op, &params, out);
    }
    hr_quantized known;
    if (op == &hr_op_quantize_linear || op == &hr_op_dequantize_linear) {
        if (!hr_read_quantized(rewrite->graph, node, &known)) return false;
        hr_ref in[] = {to_last(rewrite, node->in[0]), node->in[1], node->in[2]};
        *out = to_first(rewrite, hr_result(b->apply(b, op, node->params, in, node->input_count), 0));
        return true;
    }
    if (op == &hr_op_fold) return convert_fold(rewrite, node, out);
    if (op == &hr_op_extract || op == &hr_op_embed) return convert_grid(rewrite, node, out);
    bool is_elementwise = hr_function_code_of(op) != HR_FUNCTION_COUNT || op == &hr_op_cast;
    return (is_elementwise || op == &hr_op_identity || op == &hr_op_stop_gradient) &&
           convert_as(rewrite, node, op, node->params, out);
}

static bool convert(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const hr_op *op = node->op;
    if (op == &hr_op_conv2d || op == &hr_op_conv2d_input_grad || op == &hr_op_conv2d_weight_grad)
        return convert_convolution(rewrite, node, out);
    if (is_permutation(node, to_last_order) &&
        hr_may_stand_for_a_copy(rewrite->graph, source_of(rewrite, node->in[0]))) {
        *out = source_of(rewrite, node->in[0]);
        return true;
    }
    bool follows = false;
    for (size_t i = 0; i < node->input_count; i++) {
        hr_shape shape = shape_of(rewrite, node->in[i]);
        if (hr_shape_count(&shape) == 0) return false;
        follows |= is_moved(rewrite, node->in[i]);
    }
    hr_shape first = node->input_count > 0 ? shape_of(rewrite, node->in[0]) : (hr_shape){0};
    bool is_wide = first.rank == 4 && first.dims[1] >= MANY_CHANNELS;
    if (op == &hr_op_batch_norm || op == &hr_op_batch_norm_inference || op == &hr_op_global_batch_norm ||
        op == &hr_op_batch_norm_grad)
        return (follows || is_wide) && convert_norm(rewrite, node, out);
    if (op == &hr_op_max_pool2d || op == &hr_op_max_pool2d_grad)
        return (is_moved(rewrite, node->in[0]) || first.dims[1] >= MANY_TO_POOL) &&
               convert_max_pool(rewrite, node, out);
    if (op == &hr_op_avg_pool2d || op == &hr_op_avg_pool2d_grad) {
        const hr_op *last = op == &hr_op_avg_pool2d ? &hr_op_avg_pool2d_last : &hr_op_avg_pool2d_grad_last;
        return (follows || is_wide) && convert_as(rewrite, node, last, node->params, out);
    }
    return follows && follow(rewrite, node, out);
}

void hr_pass_channels_last(hr_graph *graph, hr_device *device) {
    if (hr_backend_supports(device->backend, &hr_op_conv2d_last)) hr_graph_rewrite(graph, convert, NULL);
}
