#include "engine/graph/passes.h"

size_t *hr_graph_count_readers(hr_graph *graph) {
    size_t *readers = hr_graph_array(graph, graph->ref_count, sizeof *readers);
    if (!readers) return NULL;
    for (size_t i = 0; i < graph->output_count; i++) readers[graph->outputs[i]]++;
    for (const hr_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (size_t i = 0; i < node->input_count; i++) readers[node->in[i]]++;
    return readers;
}

bool hr_is_number(const hr_graph *graph, hr_ref ref, double value) {
    hr_tensor tensor = hr_graph_tensor(graph, ref);
    return graph->refs[ref].origin == HR_FROM_CONSTANT && hr_shape_count(&tensor.shape) == 1 &&
           hr_tensor_number(&tensor, 0) == value;
}

bool hr_may_stand_for_a_copy(const hr_graph *graph, hr_ref ref) {
    return ref != HR_NO_REF && !graph->refs[graph->refs[ref].owner].is_variable;
}

bool hr_rewrite_find(const hr_rewrite *rewrite, hr_ref ref, const hr_op *op, hr_graph_node *out) {
    const hr_graph *graph = rewrite->graph;
    const hr_graph_node *node = ref == HR_NO_REF ? NULL : hr_graph_producer(graph, ref);
    if (!node || node->op != op) return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (graph->refs[graph->refs[node->in[i]].owner].is_overwritten) return false;
    *out = *node;
    return true;
}

bool hr_rewrite_match(const hr_rewrite *rewrite, hr_ref ref, const hr_op *op, hr_graph_node *out) {
    return ref != HR_NO_REF && rewrite->graph->refs[ref].readers == 1 &&
           hr_rewrite_find(rewrite, ref, op, out);
}

/* The replacement takes over the readers. */
static void replace(hr_graph *graph, hr_ref *replacements, hr_ref old, hr_ref new_ref) {
    if (!hr_graph_owns(graph, &new_ref, 1) || new_ref == old) return;
    assert(hr_type_equal(&graph->refs[old].type, &graph->refs[new_ref].type));
    replacements[old] = new_ref;
    graph->refs[new_ref].readers += graph->refs[old].readers;
}

static void rewrite_node(const hr_rewrite *rewrite, hr_graph_node node, hr_visit_node_fn visit,
                         hr_ref *replacements) {
    hr_graph *graph = rewrite->graph;
    hr_ref *in = (hr_ref *)node.in; /* the old list of nodes is not read again */
    for (size_t i = 0; i < node.input_count; i++) in[i] = replacements[in[i]];
    hr_ref few[4], *out = node.output_count <= HR_COUNTOF(few)
                              ? few
                              : hr_graph_array(graph, node.output_count, sizeof *out);
    if (!out) return;
    graph->scope = node.scope;
    graph->is_backward = node.is_backward;
    size_t first_added = graph->node_count;
    hr_ref first_new = (hr_ref)graph->ref_count;
    bool is_replaced = visit(rewrite, &node, out);
    for (const hr_graph_node *added = graph->nodes + first_added; added < graph->nodes + graph->node_count;
         added++)
        for (size_t i = 0; i < added->input_count; i++)
            graph->refs[added->in[i]].readers += added->in[i] >= first_new;
    if (!is_replaced) hr_graph_append(graph, &node);
    for (size_t i = 0; is_replaced && i < node.output_count; i++)
        replace(graph, replacements, node.out[i], out[i]);
}

void hr_graph_rewrite(hr_graph *graph, hr_visit_node_fn visit, void *context) {
    const size_t *readers = hr_graph_count_readers(graph);
    hr_ref *replacements = hr_graph_array(graph, graph->ref_count, sizeof *replacements);
    if (!replacements) return;
    for (size_t ref = 0; ref < graph->ref_count; ref++) {
        replacements[ref] = (hr_ref)ref;
        graph->refs[ref].is_overwritten = false;
        graph->refs[ref].readers = readers[ref];
    }
    const hr_graph_node *nodes = graph->nodes;
    size_t count = graph->node_count;
    graph->node_count = 0;
    hr_rewrite rewrite = {graph, context};
    for (size_t n = 0; n < count && graph->status == HR_OK; n++)
        rewrite_node(&rewrite, nodes[n], visit, replacements);
    for (size_t i = 0; i < graph->output_count; i++) graph->outputs[i] = replacements[graph->outputs[i]];
    graph->scope = NULL;
    graph->is_backward = false;
}
