/* Kipf and Welling's graph convolution. Weights have the names of PyTorch Geometric's GCNConv. */
#include "ops/arrays/gather.h"
#include "ops/arrays/scatter.h"
#include "ops/arrays/slice.h"
#include "train/layers/layers.h"

typedef struct {
    int64_t units;
    const char *edges;
    hr_init init;
} graph_conv_params;

typedef struct {
    hr_ref from, to;
    hr_segment_params nodes;
} edge_list;

static bool is_one_matrix(const hr_shape *shape) {
    return shape->rank == 2 || (shape->rank == 3 && shape->dims[0] == 1);
}

static bool get_edges(const hr_layer_use *use, edge_list *out) {
    hr_builder *b = use->builder;
    hr_ref pairs = hr_trace_column(use->trace, ((const graph_conv_params *)use->params)->edges);
    hr_type type = hr_type_of(b, pairs);
    const hr_shape *input = &use->type.shape;
    if (!is_one_matrix(input) || !is_one_matrix(&type.shape) || !hr_dtype_is_integer(type.dtype) ||
        type.shape.dims[type.shape.rank - 1] != 2) {
        hr_refuse(b,
                  "the input is %s and the edges are %s, expected [nodes, features] and integers of "
                  "[edges, 2], or a batch of one of each",
                  hr_type_format(&use->type).text, hr_type_format(&type).text);
        return false;
    }
    int last = type.shape.rank - 1;
    hr_shape list = {1, {type.shape.dims[last - 1]}};
    *out = (edge_list){hr_reshape(b, hr_slice_axis(b, pairs, last, 0, 1), &list),
                       hr_reshape(b, hr_slice_axis(b, pairs, last, 1, 1), &list),
                       {input->dims[input->rank - 2]}};
    return true;
}

/* Each node's row, plus those of the nodes whose edges lead to it. */
static hr_ref spread(hr_builder *b, const edge_list *edges, hr_ref rows) {
    hr_ref sent = hr_take(b, rows, edges->from, 0);
    return HR_OP(b, add, rows, HR_APPLY(b, &hr_op_unsorted_segment_sum, &edges->nodes, sent, edges->to));
}

static hr_ref build_graph_conv(const hr_layer_use *use) {
    const graph_conv_params *p = use->params;
    hr_builder *b = use->builder;
    edge_list edges;
    if (!hr_layer_takes(use, 2, 3, "floats of [nodes, features]") || !get_edges(use, &edges))
        return HR_NO_REF;
    hr_ref y = hr_sublayer(use->trace, "lin", &hr_layer_dense,
                           &(hr_dense_layer){p->units, false, .init = p->init}, use->x);
    hr_shape result = hr_type_of(b, y).shape;
    hr_ref degrees = spread(b, &edges, hr_full(b, &(hr_type){HR_F32, {2, {edges.nodes.segments, 1}}}, 1));
    hr_ref scale = hr_cast_to(b, HR_OP(b, rsqrt, degrees), use->type.dtype);
    y = HR_OP(b, mul, hr_reshape(b, y, &(hr_shape){2, {edges.nodes.segments, p->units}}), scale);
    y = HR_OP(b, mul, spread(b, &edges, y), scale);
    hr_ref bias = hr_layer_bias(use, "bias", p->units);
    return hr_reshape(b, HR_OP(b, add, y, bias), &result);
}

static const hr_param params[] = {
    {HR_WIDTH_PARAM(graph_conv_params, units), .doc = "The output's features."},
    {HR_PARAM(graph_conv_params, edges, TEXT), .fallback = "\"edges\"",
     .doc = "The column of [edges, 2]: from which node each leads, and to which. It adds the loops itself."},
    HR_INIT_PARAMS(graph_conv_params, "xavier_uniform", "1"),
};

const hr_layer hr_layer_graph_conv = {
    {"graph_conv",
     "A dense layer on [nodes, features], summed over each node and its neighbours, with each edge weighted "
     "by "
     "the inverse roots of its two degrees.",
     HR_PARAMS(graph_conv_params, params)},
    .build = build_graph_conv,
};
