/* Where only convolutions and max pooling read a normalisation, they apply it as they read its input. The
 * backward pass needs that input anyway, so this halves what a layer keeps. */
#include "engine/graph/passes.h"
#include "ops/channels_last.h"

#include <string.h>

typedef struct {
    size_t able_readers;
    hr_input_norm norm;
    hr_ref x, coefficients;
} deferral;

typedef struct {
    deferral *by_ref;
    size_t known_refs;
} deferrals;

static bool can_normalize(const hr_graph *graph, const hr_graph_node *node) {
    if (node->op == &hr_op_max_pool2d_last) return true;
    if (node->op != &hr_op_conv2d_last && node->op != &hr_op_conv2d_weight_grad_last) return false;
    hr_convolution c = hr_convolution_of_last(node->op, node->params, &graph->refs[node->in[0]].type.shape,
                                              &graph->refs[node->in[1]].type.shape);
    return hr_slide_reach(&c.window.y) <= HR_MOST_NORMALIZED_ROWS;
}

static void offer(hr_graph *graph, const hr_graph_node *node, deferral *d) {
    const hr_ref *in = node->in;
    bool has_addend = in[5] != HR_NO_REF, may_change = graph->refs[graph->refs[in[0]].owner].is_variable;
    if (has_addend || may_change || d->able_readers != graph->refs[node->out[0]].readers) return;
    d->norm = (hr_input_norm){true, ((const hr_norm_last_params *)node->params)->activation};
    d->x = in[0];
    d->coefficients =
        HR_APPLY(&graph->builder, &hr_op_norm_coefficients, node->params, in[1], in[2], in[3], in[4]);
}

static bool defer(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const deferrals *all = rewrite->context;
    if (node->op == &hr_op_normalize_last) offer(rewrite->graph, node, &all->by_ref[node->out[0]]);
    if (node->input_count == 0 || (size_t)node->in[0] >= all->known_refs) return false;
    const deferral *d = &all->by_ref[node->in[0]];
    if (!d->norm.is_on) return false;
    union {
        hr_conv2d_last_params convolution;
        hr_max_pool2d_last_params pool;
    } params;
    memcpy(&params, node->params, node->op->descriptor.params_size);
    *(node->op == &hr_op_max_pool2d_last ? &params.pool.input_norm : &params.convolution.input_norm) =
        d->norm;
    hr_ref in[6];
    memcpy(in, node->in, node->input_count * sizeof *in);
    in[0] = d->x;
    in[node->input_count] = d->coefficients;
    const hr_ref *results =
        hr_graph_apply_op(&rewrite->graph->builder, node->op, &params, in, node->input_count + 1);
    for (size_t i = 0; i < node->output_count; i++) out[i] = hr_result(results, i);
    return true;
}

void hr_pass_deferred_norm(hr_graph *graph, hr_device *device) {
    if (!hr_backend_supports(device->backend, &hr_op_norm_coefficients)) return;
    deferrals all = {hr_graph_array(graph, graph->ref_count, sizeof *all.by_ref), graph->ref_count};
    if (!all.by_ref) return;
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (can_normalize(graph, node)) all.by_ref[node->in[0]].able_readers++;
    hr_graph_rewrite(graph, defer, &all);
}
