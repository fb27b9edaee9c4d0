/* Algebra that holds for every float, the sign of a zero aside. So x * 0 stays, since x may be NaN. */
#include "engine/graph/passes.h"
#include "engine/graph/taps.h"
#include "ops/shape.h"

/* The input that an operator with these inputs leaves as it is, or HR_NO_REF. */
static hr_ref unchanged_input(const hr_rewrite *rewrite, const hr_op *op, const hr_ref *in) {
    bool is_sum = op == &hr_op_add || op == &hr_op_sub, is_product = op == &hr_op_mul || op == &hr_op_div;
    if ((is_sum || is_product || op == &hr_op_pow) && hr_is_number(rewrite->graph, in[1], !is_sum))
        return in[0];
    if ((op == &hr_op_add || op == &hr_op_mul) && hr_is_number(rewrite->graph, in[0], !is_sum)) return in[1];
    hr_graph_node inner;
    bool undoes_itself = op == &hr_op_neg || op == &hr_op_logical_not;
    return undoes_itself && hr_rewrite_find(rewrite, in[0], op, &inner) ? inner.in[0] : HR_NO_REF;
}

/* These operators broadcast by themselves, so they read what a broadcast_to would have repeated. */
static hr_ref simplify_function(const hr_rewrite *rewrite, const hr_graph_node *node, const hr_shape *shape) {
    hr_builder *builder = &rewrite->graph->builder;
    hr_ref in[3] = {HR_NO_REF, HR_NO_REF, HR_NO_REF};
    bool is_changed = false;
    for (size_t i = 0; i < node->input_count; i++) {
        hr_graph_node repeat;
        bool is_repeated = hr_rewrite_find(rewrite, node->in[i], &hr_op_broadcast_to, &repeat);
        in[i] = is_repeated ? repeat.in[0] : node->in[i];
        is_changed |= is_repeated;
    }
    hr_ref same = unchanged_input(rewrite, node->op, in);
    if (hr_may_stand_for_a_copy(rewrite->graph, same)) return hr_broadcast(builder, same, shape);
    if (node->op == &hr_op_pow && hr_is_number(rewrite->graph, in[1], 2))
        return hr_broadcast(builder, HR_OP(builder, square, in[0]), shape);
    if (!is_changed) return HR_NO_REF;
    return hr_broadcast(builder, hr_result(builder->apply(builder, node->op, NULL, in, node->input_count), 0),
                        shape);
}

static hr_ref simplify_cast(const hr_rewrite *rewrite, hr_ref x, hr_dtype dtype) {
    const hr_graph *graph = rewrite->graph;
    hr_graph_node inner;
    bool was_widened = graph->refs[x].type.dtype == HR_F32 &&
                       hr_rewrite_find(rewrite, x, &hr_op_cast, &inner) && hr_dtype_is_half(dtype);
    if (was_widened) x = inner.in[0];
    return graph->refs[x].type.dtype == dtype && hr_may_stand_for_a_copy(graph, x) ? x : HR_NO_REF;
}

static hr_ref simplified(const hr_rewrite *rewrite, const hr_graph_node *node) {
    hr_builder *builder = &rewrite->graph->builder;
    const hr_op *op = node->op;
    hr_type type = hr_type_of(builder, node->out[0]);
    if (op == &hr_op_identity || op == &hr_op_stop_gradient || op == &hr_op_hook) return node->in[0];
    if (op == &hr_op_cast) return simplify_cast(rewrite, node->in[0], type.dtype);
    if (hr_function_code_of(op) != HR_FUNCTION_COUNT) return simplify_function(rewrite, node, &type.shape);
    hr_graph_node inner;
    if (op == &hr_op_broadcast_to && hr_rewrite_find(rewrite, node->in[0], op, &inner) &&
        hr_may_stand_for_a_copy(rewrite->graph, inner.in[0]))
        return hr_broadcast(builder, inner.in[0], &type.shape);
    if (op == &hr_op_reshape)
        return hr_reshape(builder,
                          hr_rewrite_find(rewrite, node->in[0], op, &inner) ? inner.in[0] : node->in[0],
                          &type.shape);
    return HR_NO_REF;
}

static bool simplify(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    *out = node->output_count == 1 ? simplified(rewrite, node) : HR_NO_REF;
    return *out != HR_NO_REF;
}

void hr_pass_simplification(hr_graph *graph, hr_device *device) {
    (void)device;
    hr_graph_rewrite(graph, simplify, NULL);
}
