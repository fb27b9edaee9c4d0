/* The compiler's passes. Each keeps the results within rounding, and leaves any failure in the graph. */
#ifndef HR_ENGINE_GRAPH_PASSES_H
#define HR_ENGINE_GRAPH_PASSES_H

#include "engine/graph/device.h"

/* In their order. Each NAME is a function hr_pass_NAME. Dead code is removed again after each, unless that
 * pass is switched off. */
/* clang-format off */
#define HR_EACH_PASS(DO) \
    DO(dead_code) \
    DO(constant_folding) \
    DO(simplification) \
    DO(common_subexpressions) \
    /* the end of the general passes */ \
    DO(matmul_fusion) \
    DO(bias_gradient) \
    /* the end of those for matrices */ \
    DO(channels_last) \
    DO(picture_fusion) \
    DO(deferred_norm) \
    DO(integer_fusion) \
    DO(constant_weights) \
    /* the end of those for pictures */ \
    DO(recomputation) \
    DO(elementwise_fusion) \
    DO(overlap)
/* clang-format on */

#define HR_DECLARE_PASS(name) void hr_pass_##name(hr_graph *graph, hr_device *device);
HR_EACH_PASS(HR_DECLARE_PASS)

/* As constant_folding, which leaves weights of 8 bits as they are unless this `dequantizes_weights`. */
void hr_fold_constants(hr_graph *graph, hr_device *device, bool dequantizes_weights);

/* This one comes before differentiation, which then gives the backward pass its collectives. */
void hr_pass_sharding(hr_graph *graph);

/* Writing a graph anew, node by node. Whatever is left without readers goes as dead code, so to fuse a node
 * into its producer, add one node for both in the place of the later. */
typedef struct {
    hr_graph *graph;
    void *context;
} hr_rewrite;

/* `node` reads the replacements of its inputs, and hr_graph_producer() gives the nodes as they now are. To
 * replace it, add nodes through the builder, fill `out` with tensors of the same types, and return true. */
typedef bool (*hr_visit_node_fn)(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out);

void hr_graph_rewrite(hr_graph *graph, hr_visit_node_fn visit, void *context);

/* Copies the node that makes `ref` to *out, if it is an `op`, nothing else reads `ref`, and it could run here
 * instead: no update since has changed its inputs. */
bool hr_rewrite_match(const hr_rewrite *rewrite, hr_ref ref, const hr_op *op, hr_graph_node *out);

/* The same, whatever else reads `ref`. */
bool hr_rewrite_find(const hr_rewrite *rewrite, hr_ref ref, const hr_op *op, hr_graph_node *out);

/* Whether `ref` is a constant whose only element is `value`. */
bool hr_is_number(const hr_graph *graph, hr_ref ref, double value);

/* A copy of a variable must stay one, because the variable may change while the copy is still needed. */
bool hr_may_stand_for_a_copy(const hr_graph *graph, hr_ref ref);

/* By tensor: how many inputs and outputs name it. NULL on failure. */
size_t *hr_graph_count_readers(hr_graph *graph);

#endif
