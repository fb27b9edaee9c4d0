/* Turns what lies between dequantize_linear and quantize_linear into operators on 8-bit numbers. A product of
 * dequantised factors becomes an integer one that gives floats, a dequantisation moves past whatever only
 * picks elements, and a quantisation goes into what made its input. The rest stays in float32. */
#include "engine/graph/passes/quantized.h"
#include "ops/arrays/transpose.h"
#include "ops/matrix.h"
#include "ops/reduction.h"
#include "ops/shape.h"

#include <math.h>

static const int64_t one = 1, none = 0;

static hr_builder *builder_of(const hr_rewrite *rewrite) {
    return &rewrite->graph->builder;
}

/* A convolution or a dense layer: activation(product * scale + shift + addend). */
typedef struct {
    hr_conv2d_params window;
    hr_quantized x;
    hr_quantized_weight weight;
    hr_ref scale, shift; /* either may be HR_NO_REF */
} product;

/* One float for each filter, from a constant or `otherwise`. NULL if `ref` is no constant. */
static float *by_filter(hr_graph *graph, hr_ref ref, size_t filters, float otherwise) {
    hr_tensor given = {HR_F32, .data = &otherwise};
    const hr_graph_node *maker = ref == HR_NO_REF ? NULL : hr_graph_producer(graph, ref);
    if (maker && maker->op == &hr_op_broadcast_to) ref = maker->in[0];
    if (ref != HR_NO_REF && !hr_read_constant_floats(graph, ref, &given)) return NULL;
    float *values = hr_graph_array(graph, filters, sizeof *values);
    for (size_t i = 0; values && i < filters; i++)
        values[i] = ((const float *)given.data)[i % hr_shape_count(&given.shape)];
    return values;
}

/* HR_NO_REF unless all are finite. */
static hr_ref add_convolution(const hr_rewrite *rewrite, const hr_integer_conv2d_params *params, hr_ref x,
                              hr_ref weight, float *scale, float *shift) {
    hr_graph *graph = rewrite->graph;
    hr_shape shape = {1, {graph->refs[weight].type.shape.dims[0]}};
    for (int64_t i = 0; i < shape.dims[0]; i++)
        if (!isfinite(scale[i]) || !isfinite(shift[i])) return HR_NO_REF;
    hr_ref scales = hr_graph_constant(graph, &(hr_tensor){HR_F32, shape, scale});
    hr_ref shifts = hr_graph_constant(graph, &(hr_tensor){HR_F32, shape, shift});
    return HR_APPLY(&graph->builder, &hr_op_integer_conv2d, params, x, weight, scales, shifts);
}

/* The part before the addend, in float32. HR_NO_REF if it cannot be done in integers. */
static hr_ref add_product(const hr_rewrite *rewrite, const product *p) {
    hr_graph *graph = rewrite->graph;
    const hr_tensor *values = &p->weight.values, *steps = &p->weight.scales;
    size_t filters = values->shape.dims[0];
    float *scale = by_filter(graph, p->scale, filters, 1), *shift = by_filter(graph, p->shift, filters, 0);
    if (!scale || !shift || hr_reach_of_filters(values) > INT32_MAX) return HR_NO_REF;
    for (size_t i = 0; i < filters; i++)
        scale[i] *= (float)(p->x.scale * hr_tensor_number(steps, i % hr_shape_count(&steps->shape)));
    hr_type type = hr_type_of_tensor(values);
    hr_ref weight = hr_graph_add_ref(graph, &type, HR_FROM_CONSTANT, values->data);
    if (weight == HR_NO_REF) return HR_NO_REF;
    hr_integer_conv2d_params params = {p->window, p->x.zero, {HR_F32, 0, -INFINITY, INFINITY}};
    return add_convolution(rewrite, &params, p->x.bytes, weight, scale, shift);
}

static bool fuse_convolution(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const hr_conv2d_last_params *params = node->params;
    hr_builder *b = builder_of(rewrite);
    if (params->input_norm.is_on) return false;
    product p = {params->base, .shift = node->in[2], .scale = node->in[3]};
    if (!hr_find_quantized(rewrite, node->in[0], &p.x) ||
        !hr_find_quantized_weight(rewrite, node->in[1], 0, &p.weight))
        return false;
    *out = add_product(rewrite, &p);
    if (*out == HR_NO_REF) return false;
    if (node->in[4] != HR_NO_REF) *out = HR_OP(b, add, *out, node->in[4]);
    if (params->activation != HR_CLAMP_NONE)
        *out = HR_APPLY(b, params->activation == HR_CLAMP_RELU ? &hr_op_relu : &hr_op_relu6, NULL, *out);
    return true;
}

/* Makes a matrix into filters of 1 x 1. */
static bool as_filters(hr_graph *graph, hr_tensor *matrix, int filter_axis) {
    size_t filters = matrix->shape.dims[filter_axis], depth = matrix->shape.dims[1 - filter_axis];
    matrix->shape = (hr_shape){4, {(int64_t)filters, (int64_t)depth, 1, 1}};
    if (filter_axis == 0) return true;
    const int8_t *from = matrix->data;
    int8_t *to = matrix->data = hr_graph_array(graph, filters, depth);
    for (size_t k = 0; to && k < depth; k++)
        for (size_t filter = 0; filter < filters; filter++) to[filter * depth + k] = *from++;
    return to != NULL;
}

static bool fuse_dense(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_builder *b = builder_of(rewrite);
    hr_fused_matmul_params params = {.product = *(const hr_matmul_params *)node->params};
    if (node->op == &hr_op_fused_matmul) params = *(const hr_fused_matmul_params *)node->params;
    if (node->output_count > 1 || params.product.transpose_a || hr_type_of(b, node->in[1]).shape.rank != 2)
        return false;
    int filter_axis = !params.product.transpose_b;
    product p = {{{&one, 1}, .padding = {&none, 1}},
                 .scale = HR_NO_REF,
                 .shift = params.has_bias ? node->in[2] : HR_NO_REF};
    if (!hr_find_quantized(rewrite, node->in[0], &p.x) ||
        !hr_find_quantized_weight(rewrite, node->in[1], filter_axis, &p.weight) ||
        !as_filters(rewrite->graph, &p.weight.values, filter_axis))
        return false;
    hr_shape result = hr_type_of(b, node->out[0]).shape;
    int64_t rows = (int64_t)hr_shape_span(&result, 0, result.rank - 1);
    p.x.bytes = hr_reshape(b, p.x.bytes, &(hr_shape){4, {rows, 1, 1, p.weight.values.shape.dims[1]}});
    *out = add_product(rewrite, &p);
    if (*out == HR_NO_REF) return false;
    *out = hr_reshape(b, *out, &result);
    if (params.has_addend) *out = HR_OP(b, add, *out, node->in[2 + params.has_bias]);
    if (params.then == HR_THEN_NOTHING) return true;
    const hr_op *then = hr_function_ops[hr_then_functions[params.then]];
    bool has_operand = params.then < HR_THEN_RELU;
    *out = has_operand ? HR_APPLY(b, then, NULL, node->in[node->input_count - 1], *out)
                       : HR_APPLY(b, then, NULL, *out);
    return true;
}

/* The pooling of bytes applies no deferred normalisation, and gives no places for a gradient. */
static bool only_picks_largest(const hr_rewrite *rewrite, const hr_graph_node *pool) {
    const hr_max_pool2d_last_params *params = pool->params;
    return !params->input_norm.is_on && rewrite->graph->refs[pool->out[1]].readers == 0;
}

/* For a reshape, a permutation or max pooling. */
static bool delay_dequantization(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_builder *b = builder_of(rewrite);
    hr_quantized x;
    bool pools = node->op == &hr_op_max_pool2d_last;
    if (!hr_find_quantized(rewrite, node->in[0], &x)) return false;
    if (pools && !only_picks_largest(rewrite, node)) return false;
    hr_ref moved = HR_APPLY(b, pools ? &hr_op_integer_max_pool2d : node->op, node->params, x.bytes);
    *out = hr_result(b->apply(b, x.node.op, x.node.params, (hr_ref[]){moved, x.node.in[1], x.node.in[2]},
                              x.node.input_count),
                     0);
    if (pools) out[1] = node->out[1];
    return true;
}

/* What a quantisation reads, behind any reshapes and limits. */
typedef struct {
    hr_ref ref;
    double low, high;
} source;

static bool find_limit(const hr_rewrite *rewrite, hr_ref ref, const hr_op *op, hr_graph_node *node,
                       double *limit) {
    hr_tensor bound;
    if (!hr_rewrite_match(rewrite, ref, op, node) ||
        !hr_read_constant_floats(rewrite->graph, node->in[1], &bound))
        return false;
    *limit = hr_tensor_number(&bound, 0);
    return hr_shape_count(&bound.shape) == 1 && !isnan(*limit);
}

/* Or a permutation that moves only axes of length 1, as the one after a global pooling does. */
static bool match_reshape(const hr_rewrite *rewrite, hr_ref ref, hr_graph_node *node) {
    if (!hr_rewrite_match(rewrite, ref, &hr_op_permute, node))
        return hr_rewrite_match(rewrite, ref, &hr_op_reshape, node);
    hr_int_list order = ((const hr_transpose_params *)node->params)->perm;
    int64_t last = -1;
    for (size_t i = 0; i < order.count; i++) {
        if (rewrite->graph->refs[ref].type.shape.dims[i] == 1) continue;
        if (order.values[i] < last) return false;
        last = order.values[i];
    }
    return true;
}

static source source_of(const hr_rewrite *rewrite, source s) {
    hr_graph_node node;
    double low = -INFINITY, high = INFINITY, limit;
    if (hr_rewrite_match(rewrite, s.ref, &hr_op_relu, &node)) {
        low = 0;
    } else if (hr_rewrite_match(rewrite, s.ref, &hr_op_relu6, &node)) {
        low = 0;
        high = 6;
    } else if (find_limit(rewrite, s.ref, &hr_op_maximum, &node, &limit)) {
        low = limit;
    } else if (find_limit(rewrite, s.ref, &hr_op_minimum, &node, &limit)) {
        high = limit;
    } else if (!match_reshape(rewrite, s.ref, &node)) {
        return s;
    }
    return source_of(rewrite,
                     (source){node.in[0], HR_CLAMP(low, s.low, s.high), HR_CLAMP(high, s.low, s.high)});
}

/* These three give the bytes, or HR_NO_REF if `ref` is not made in their way. */

static hr_ref requantize_product(const hr_rewrite *rewrite, hr_ref ref, double step,
                                 hr_requantization result) {
    hr_graph_node node;
    if (!hr_rewrite_match(rewrite, ref, &hr_op_integer_conv2d, &node)) return HR_NO_REF;
    size_t filters = hr_type_of(builder_of(rewrite), node.in[2]).shape.dims[0];
    float *scale = by_filter(rewrite->graph, node.in[2], filters, 1);
    float *shift = by_filter(rewrite->graph, node.in[3], filters, 0);
    if (!scale || !shift) return HR_NO_REF;
    for (size_t i = 0; i < filters; i++) {
        scale[i] /= (float)step;
        shift[i] /= (float)step;
    }
    hr_integer_conv2d_params params = *(const hr_integer_conv2d_params *)node.params;
    params.result = result;
    return add_convolution(rewrite, &params, node.in[0], node.in[1], scale, shift);
}

/* Also for one term alone. */
static hr_ref requantize_sum(const hr_rewrite *rewrite, hr_ref ref, double step, hr_requantization result) {
    hr_graph_node node;
    hr_quantized a, b;
    if (hr_find_quantized(rewrite, ref, &a)) {
        bool is_same = a.dtype == (hr_dtype)result.dtype && a.scale == step && a.zero == result.zero;
        if (is_same && result.high - result.low == UINT8_MAX) return a.bytes;
        b = (hr_quantized){.bytes = a.bytes, .zero = a.zero};
    } else if (!hr_rewrite_match(rewrite, ref, &hr_op_add, &node) ||
               !hr_find_quantized(rewrite, node.in[0], &a) || !hr_find_quantized(rewrite, node.in[1], &b)) {
        return HR_NO_REF;
    }
    const hr_ref_info *refs = rewrite->graph->refs;
    if (!hr_shape_equal(&refs[a.bytes].type.shape, &refs[b.bytes].type.shape)) return HR_NO_REF;
    hr_integer_add_params params = {a.zero, b.zero, a.scale / step, b.scale / step, result};
    return HR_APPLY(builder_of(rewrite), &hr_op_integer_add, &params, a.bytes, b.bytes);
}

static hr_ref requantize_average(const hr_rewrite *rewrite, hr_ref ref, double step,
                                 hr_requantization result) {
    hr_graph_node node;
    hr_quantized x;
    if (!hr_rewrite_match(rewrite, ref, &hr_op_avg_pool2d_last, &node) &&
        !hr_rewrite_match(rewrite, ref, &hr_op_fold, &node))
        return HR_NO_REF;
    hr_shape shape = hr_type_of(builder_of(rewrite), node.in[0]).shape;
    if (!hr_find_quantized(rewrite, node.in[0], &x) || shape.rank != 4) return HR_NO_REF;
    int64_t area = shape.dims[1] * shape.dims[2];
    if (area > HR_MOST_AVERAGED_BYTES) return HR_NO_REF;
    hr_integer_pool2d_params params = {
        {{&shape.dims[1], 2}, .padding = {&none, 1}}, x.zero, x.scale / step, result};
    if (node.op == &hr_op_fold) {
        const hr_fold_params *fold = node.params;
        if (fold->fold != HR_FOLD_SUM || fold->first != 1 || fold->end != 3) return HR_NO_REF;
        params.scale *= fold->scale * (double)area;
    } else {
        params.base = *(const hr_pool2d_params *)node.params;
    }
    return HR_APPLY(builder_of(rewrite), &hr_op_integer_avg_pool2d, &params, x.bytes);
}

static bool fuse_quantization(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_quantized y;
    if (!hr_read_quantized(rewrite->graph, node, &y)) return false;
    source s = source_of(rewrite, (source){node->in[0], -INFINITY, INFINITY});
    double least = (double)(hr_least_byte(y.dtype) - y.zero), most = (double)(hr_most_byte(y.dtype) - y.zero);
    hr_requantization result = {(int)y.dtype, y.zero, HR_CLAMP((float)s.low / (float)y.scale, least, most),
                                HR_CLAMP((float)s.high / (float)y.scale, least, most)};
    hr_ref bytes = requantize_product(rewrite, s.ref, y.scale, result);
    if (bytes == HR_NO_REF) bytes = requantize_sum(rewrite, s.ref, y.scale, result);
    if (bytes == HR_NO_REF) bytes = requantize_average(rewrite, s.ref, y.scale, result);
    if (bytes == HR_NO_REF) return false;
    hr_shape shape = hr_type_of(builder_of(rewrite), node->out[0]).shape;
    *out = hr_reshape(builder_of(rewrite), bytes, &shape);
    return true;
}

static bool fuse(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const hr_op *op = node->op;
    if (op == &hr_op_conv2d_last) return fuse_convolution(rewrite, node, out);
    if (op == &hr_op_matmul || op == &hr_op_fused_matmul) return fuse_dense(rewrite, node, out);
    if (op == &hr_op_reshape || op == &hr_op_permute || op == &hr_op_max_pool2d_last)
        return delay_dequantization(rewrite, node, out);
    return op == &hr_op_quantize_linear && fuse_quantization(rewrite, node, out);
}

void hr_pass_integer_fusion(hr_graph *graph, hr_device *device) {
    bool is_quantized = false;
    for (size_t n = 0; n < graph->node_count; n++)
        is_quantized |= graph->nodes[n].op == &hr_op_dequantize_linear;
    if (!is_quantized || !hr_backend_supports(device->backend, &hr_op_integer_conv2d)) return;
    hr_fold_constants(graph, device, false);
    hr_graph_rewrite(graph, fuse, NULL);
}
