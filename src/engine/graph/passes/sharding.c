/* Where a product or a look-up reads a sharded weight, the rows travel and the weight does not. Each rank
 * applies its piece to the rows of all ranks, and the results go back to the ranks whose rows they are. */
#include "engine/graph/passes.h"
#include "ops/arrays/gather.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
#include "ops/matrix.h"
#include "ops/ranks/collectives.h"

/* A rank with fewer rows than another adds zeros. */
static hr_ref rows_of_all_ranks(hr_graph *graph, hr_ref x) {
    hr_builder *b = &graph->builder;
    hr_shape shape = hr_type_of(b, x).shape;
    if (shape.rank == 0 || shape.dims[0] != graph->slice.rows)
        return hr_refuse(b, "a sharded layer needs the batch on the first axis, but the input is %s",
                         hr_shape_format(&shape).text);
    hr_grid grid = hr_whole_grid(&shape);
    grid.large.dims[0] = graph->slice.most_rows;
    return HR_OP(b, all_gather, hr_embed(b, x, &grid, 0));
}

static hr_ref multiply(hr_graph *graph, hr_ref x, hr_ref piece, const hr_shape *result) {
    hr_builder *b = &graph->builder;
    int64_t ranks = hr_group_size(), width = hr_type_of(b, piece).shape.dims[0];
    int64_t lines = graph->slice.most_rows * (int64_t)hr_shape_span(result, 1, result->rank - 1);
    hr_ref columns = hr_matmul(b, rows_of_all_ranks(graph, x), false, piece, true);
    hr_ref by_rank = hr_reshape(b, HR_OP(b, all_to_all, columns), &(hr_shape){3, {ranks, lines, width}});
    hr_grid grid = hr_whole_grid(result);
    grid.large.dims[0] = graph->slice.most_rows;
    grid.large.dims[result->rank - 1] = ranks * width;
    return hr_extract(b, hr_reshape(b, hr_swap_axes(b, by_rank, 0, 1), &grid.large), &grid);
}

static hr_ref is_below(hr_builder *b, hr_ref ids, int64_t limit) {
    return HR_OP(b, less, ids, hr_scalar(b, HR_I64, (double)limit));
}

static hr_ref look_up(hr_graph *graph, hr_ref ids, hr_ref piece, int64_t count) {
    hr_builder *b = &graph->builder;
    int64_t held = hr_type_of(b, piece).shape.dims[0], first = held * hr_group_rank();
    ids = rows_of_all_ranks(graph, hr_cast_to(b, ids, HR_I64));
    hr_ref is_own = is_below(b, ids, first + held);
    /* Rank 0 also takes the ids that lie outside the whole table, and so refuses them. */
    if (first == 0)
        is_own = HR_OP(b, logical_or, is_own, HR_OP(b, logical_not, is_below(b, ids, count)));
    else
        is_own = HR_OP(b, logical_and, is_own, HR_OP(b, logical_not, is_below(b, ids, first)));
    hr_ref vectors = hr_take(b, piece, hr_keep_where(b, is_own, hr_shift(b, ids, (double)-first)), 0);
    hr_shape by_id = hr_type_of(b, vectors).shape;
    if (by_id.rank > 0) by_id.dims[by_id.rank - 1] = 1;
    hr_ref own_rows = HR_OP(b, reduce_scatter, hr_keep_where(b, hr_reshape(b, is_own, &by_id), vectors));
    return hr_slice_axis(b, own_rows, 0, 0, graph->slice.rows);
}

/* The annotation gives the padding of the last pieces too, which a layer cuts off. */
static hr_ref piece_of(const hr_rewrite *rewrite, hr_ref weight) {
    hr_graph_node node;
    if (hr_rewrite_find(rewrite, weight, &hr_op_extract, &node)) weight = node.in[0];
    return hr_rewrite_find(rewrite, weight, &hr_op_sharded, &node) ? node.in[0] : HR_NO_REF;
}

static bool distribute(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    hr_graph *graph = rewrite->graph;
    if (node->op != &hr_op_matmul && node->op != &hr_op_gather) return false;
    hr_ref weight = node->in[node->op == &hr_op_matmul], piece = piece_of(rewrite, weight);
    if (piece == HR_NO_REF) return false;
    hr_shape result = graph->refs[node->out[0]].type.shape;
    *out = node->op == &hr_op_matmul
               ? multiply(graph, node->in[0], piece, &result)
               : look_up(graph, node->in[1], piece, graph->refs[weight].type.shape.dims[0]);
    return true;
}

void hr_pass_sharding(hr_graph *graph) {
    hr_graph_rewrite(graph, distribute, NULL);
}
