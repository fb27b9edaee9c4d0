/* A dense layer's gradients sum the rows of dy for the bias, and then multiply dy' by x for the weight. The
 * product reads all of dy anyway, so it moves to the place of the sum and gives both. */
#include "engine/graph/passes.h"
#include "ops/matrix.h"
#include "ops/reduction.h"

/* By the tensor that owns dy's memory. */
typedef struct {
    size_t position;        /* of the latest sum so far */
    hr_ref sum, product, x; /* results, and the owner of x's memory */
    hr_shape dy_shape, x_shape;
    bool has_sum, has_product;
    const hr_ref *results;
} pair;

static bool sums_rows(const hr_graph *graph, const hr_graph_node *node) {
    if (node->op != &hr_op_fold) return false;
    const hr_fold_params *params = node->params;
    return params->fold == HR_FOLD_SUM && params->scale == 1 && params->first == 0 &&
           params->end == graph->refs[node->in[0]].type.shape.rank - 1;
}

/* Whether it holds at `position` what it will later, and is not itself about to be replaced. */
static bool is_settled(const hr_graph *graph, hr_ref owner, size_t position) {
    const hr_graph_node *producer = hr_graph_producer(graph, owner);
    if (graph->refs[owner].is_variable) return false;
    if (!producer) return true;
    bool may_change =
        producer->op == &hr_op_fold ||
        (producer->op == &hr_op_matmul && ((const hr_matmul_params *)producer->params)->transpose_a);
    return graph->refs[owner].producer < position && !may_change;
}

static void note_product(const hr_graph *graph, const hr_graph_node *node, pair *p) {
    const hr_matmul_params *params = node->params;
    const hr_ref_info *dy = &graph->refs[node->in[0]], *x = &graph->refs[node->in[1]];
    if (!params->transpose_a || params->transpose_b || graph->refs[node->out[0]].type.shape.rank != 2) return;
    if (hr_shape_count(&graph->refs[p->sum].type.shape) != (size_t)dy->type.shape.dims[1] ||
        x->type.shape.dims[1] == 0)
        return;
    if (!is_settled(graph, dy->owner, p->position) || !is_settled(graph, x->owner, p->position)) return;
    p->has_product = true;
    p->product = node->out[0];
    p->x = x->owner;
    p->dy_shape = dy->type.shape;
    p->x_shape = x->type.shape;
}

static void find_pairs(const hr_graph *graph, pair *pairs) {
    for (size_t n = 0; n < graph->node_count; n++) {
        const hr_graph_node *node = &graph->nodes[n];
        if (node->op != &hr_op_matmul && !sums_rows(graph, node)) continue;
        pair *p = &pairs[graph->refs[node->in[0]].owner];
        if (p->has_product) continue;
        if (node->op == &hr_op_fold)
            *p = (pair){n, node->out[0], .has_sum = true};
        else if (p->has_sum)
            note_product(graph, node, p);
    }
}

typedef struct {
    pair *pairs;
    size_t count;
} pair_table;

static bool merge(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const pair_table *table = rewrite->context;
    hr_graph *graph = rewrite->graph;
    if (node->op != &hr_op_matmul && node->op != &hr_op_fold) return false;
    size_t owner = (size_t)graph->refs[node->in[0]].owner;
    pair *p = owner < table->count ? &table->pairs[owner] : NULL;
    if (!p || !p->has_product) return false;
    hr_builder *b = &graph->builder;
    if (node->out[0] == p->sum) {
        hr_fused_matmul_params params = {.product.transpose_a = true, .gives_row_sums = true};
        hr_ref dy = hr_reshape(b, node->in[0], &p->dy_shape), x = hr_reshape(b, p->x, &p->x_shape);
        p->results = HR_APPLY_ALL(b, &hr_op_fused_matmul, &params, dy, x);
        hr_shape shape = graph->refs[p->sum].type.shape;
        *out = hr_reshape(b, hr_result(p->results, 1), &shape);
        return true;
    }
    *out = hr_result(p->results, 0);
    return node->out[0] == p->product;
}

void hr_pass_bias_gradient(hr_graph *graph, hr_device *device) {
    (void)device;
    pair_table table = {hr_graph_array(graph, graph->ref_count, sizeof *table.pairs), graph->ref_count};
    if (!table.pairs) return;
    find_pairs(graph, table.pairs);
    hr_graph_rewrite(graph, merge, &table);
}
