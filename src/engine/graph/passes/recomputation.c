/* Trades time for memory. The forward pass is cut into about sqrt(n) stretches, where n tensors are kept for
 * the backward pass. Only what crosses a cut is then kept, and each stretch but the last runs again when it
 * is needed.
 */
#include "engine/graph/passes.h"

#include <math.h>

enum { FOR_GOOD = -1, LONGEST_STRETCH = 512 /* nodes, which bounds the recursion in made_again() */ };

typedef struct {
    int stretch;  /* of a forward node's result that could be made again; or else FOR_GOOD */
    bool is_kept; /* a later stretch reads it, so that one needs it to run again */
    bool is_saved;
    hr_ref copy;
} tensor_plan;

typedef struct {
    tensor_plan *tensors;
    size_t known_refs;
} recomputation;

static bool is_repeatable(const hr_graph_node *node) {
    return !node->is_backward && !hr_node_has_effect(node);
}

/* Returns the bytes of a stretch. */
static double find_saved(const hr_graph *graph, tensor_plan *tensors, size_t *end_of_forward) {
    double bytes = 0, count = 0;
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (size_t i = 0; node->is_backward && i < node->input_count; i++) {
            hr_ref owner = graph->refs[node->in[i]].owner;
            const hr_graph_node *producer = hr_graph_producer(graph, owner);
            if (!producer || !is_repeatable(producer) || tensors[owner].is_saved) continue;
            tensors[owner].is_saved = true;
            *end_of_forward = HR_MAX(*end_of_forward, graph->refs[owner].producer + 1);
            bytes += (double)hr_graph_bytes(graph, owner);
            count++;
        }
    }
    return count > 0 ? bytes / ceil(sqrt(count)) : INFINITY;
}

static void cut_stretches(const hr_graph *graph, tensor_plan *tensors) {
    size_t end = 0;
    double stretch_bytes = find_saved(graph, tensors, &end), bytes = 0;
    for (size_t ref = 0; ref < graph->ref_count; ref++) tensors[ref].stretch = FOR_GOOD;
    int stretch = 0, filled = 0, length = 0;
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + end; node++) {
        if (!is_repeatable(node)) continue;
        bool is_full = bytes >= stretch_bytes * (filled + 1);
        filled += is_full;
        if (is_full || ++length == LONGEST_STRETCH) {
            stretch++;
            length = 0;
        }
        for (size_t i = 0; i < node->input_count; i++)
            tensors[node->in[i]].is_kept |= tensors[node->in[i]].stretch != stretch;
        for (size_t i = 0; i < node->output_count; i++) {
            tensors[node->out[i]].stretch = stretch;
            tensors[node->out[i]].copy = HR_NO_REF;
            if (tensors[node->out[i]].is_saved) bytes += (double)hr_graph_bytes(graph, node->out[i]);
        }
    }
    for (size_t ref = 0; ref < graph->ref_count; ref++)
        tensors[ref].is_kept |= tensors[ref].stretch == stretch;
}

/* The gradient of a maximum looks for it among the elements. Made again, 16-bit floats may be rounded at
 * other places of a fused chain, and then none would be equal to it. */
static void keep_compared_halves(const hr_graph *graph, tensor_plan *tensors) {
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (size_t i = 0; node->is_backward && node->op == &hr_op_equal && i < node->input_count; i++)
            tensors[node->in[i]].is_kept |= hr_dtype_is_half(graph->refs[node->in[i]].type.dtype);
}

static hr_ref made_again(const hr_rewrite *rewrite, hr_ref ref);

/* NULL if the node would read what it does now, unless `is_forced`. */
static const hr_ref *apply_to_copies(const hr_rewrite *rewrite, const hr_graph_node *node, bool is_forced) {
    hr_graph *graph = rewrite->graph;
    hr_ref *in = hr_graph_array(graph, node->input_count, sizeof *in);
    for (size_t i = 0; in && i < node->input_count; i++) {
        in[i] = made_again(rewrite, node->in[i]);
        is_forced |= in[i] != node->in[i];
    }
    graph->scope = node->scope;
    return is_forced ? hr_graph_apply_op(&graph->builder, node->op, node->params, in, node->input_count)
                     : NULL;
}

static hr_ref made_again(const hr_rewrite *rewrite, hr_ref ref) {
    const recomputation *r = rewrite->context;
    if ((size_t)ref >= r->known_refs || r->tensors[ref].stretch == FOR_GOOD || r->tensors[ref].is_kept)
        return ref;
    if (r->tensors[ref].copy != HR_NO_REF) return r->tensors[ref].copy;
    hr_graph_node node;
    if (!hr_rewrite_find(rewrite, ref, hr_graph_producer(rewrite->graph, ref)->op, &node)) return ref;
    const hr_ref *copies = apply_to_copies(rewrite, &node, true);
    for (size_t i = 0; copies && i < node.output_count; i++) r->tensors[node.out[i]].copy = copies[i];
    return copies ? r->tensors[ref].copy : ref;
}

static bool read_copies(const hr_rewrite *rewrite, const hr_graph_node *node, hr_ref *out) {
    const hr_ref *results = node->is_backward ? apply_to_copies(rewrite, node, false) : NULL;
    if (results) memcpy(out, results, node->output_count * sizeof *out);
    return results != NULL;
}

void hr_pass_recomputation(hr_graph *graph, hr_device *device) {
    (void)device;
    recomputation r = {hr_graph_array(graph, graph->ref_count, sizeof *r.tensors), graph->ref_count};
    if (!r.tensors) return;
    cut_stretches(graph, r.tensors);
    keep_compared_halves(graph, r.tensors);
    hr_graph_rewrite(graph, read_copies, &r);
}
