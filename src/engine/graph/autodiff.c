#include "engine/graph/passes.h"

#include "ops/elementwise.h"

/* What the pass knows of each value that existed when it began. */
typedef struct {
    bool varies;       /* with a wanted value; no other gradient is worth building */
    hr_value gradient; /* summed over the readers visited so far */
} adjoint;

static void mark_what_varies(const hr_graph *graph, adjoint *adjoints) {
    for (size_t n = 0; n < graph->node_count; n++) {
        const hr_node *node = &graph->nodes[n];
        bool varies = false;
        for (size_t i = 0; i < node->input_count; i++) varies |= adjoints[node->in[i]].varies;
        for (size_t i = 0; i < node->op->outputs; i++) adjoints[node->out[i]].varies |= varies;
    }
}

static void accumulate(hr_graph *graph, adjoint *sum, hr_value term) {
    if (term == HR_NO_VALUE) return;
    bool is_first = sum->gradient == HR_NO_VALUE;
    sum->gradient = is_first ? term : HR_APPLY(&graph->builder, &hr_op_add, NULL, sum->gradient, term);
}

/* Takes the node by value, because appending may move the graph's own. */
static void propagate(hr_graph *graph, hr_node node, adjoint *adjoints) {
    hr_backward use = {.builder = &graph->builder, .params = node.params};
    bool is_reached = false;
    for (size_t i = 0; i < node.op->outputs; i++) {
        use.out[i] = node.out[i];
        use.out_gradient[i] = adjoints[node.out[i]].gradient;
        is_reached |= use.out_gradient[i] != HR_NO_VALUE;
    }
    if (!is_reached) return;
    for (size_t i = 0; i < node.input_count; i++) {
        use.in[i] = node.in[i];
        use.in_type[i] = graph->values[node.in[i]].type;
    }
    graph->scope = node.scope;
    for (size_t i = 0; i < node.input_count; i++) {
        if (!adjoints[node.in[i]].varies) continue;
        if (!node.op->gradient) {
            hr_error cause;
            hr_error_set(&cause, "%s has no gradient", node.op->descriptor.name);
            hr_graph_fail(graph, HR_ERR_UNSUPPORTED, &cause);
            return;
        }
        accumulate(graph, &adjoints[node.in[i]], node.op->gradient(&use, i));
    }
}

void hr_graph_differentiate(hr_graph *graph, hr_value output, hr_value seed, const hr_value *wanted,
                            size_t count, hr_value *gradients) {
    for (size_t i = 0; i < count; i++) gradients[i] = HR_NO_VALUE;
    if (graph->status != HR_OK) return;
    graph->status =
        hr_expect_type("the seed", &graph->values[seed].type, &graph->values[output].type, &graph->error);
    if (graph->status != HR_OK) return;
    adjoint *adjoints = hr_arena_array(&graph->arena, graph->value_count, sizeof *adjoints);
    if (!adjoints) {
        hr_graph_fail_memory(graph);
        return;
    }
    for (size_t i = 0; i < graph->value_count; i++) adjoints[i].gradient = HR_NO_VALUE;
    for (size_t i = 0; i < count; i++) adjoints[wanted[i]].varies = true;
    mark_what_varies(graph, adjoints);

    adjoints[output].gradient = seed;
    const char *scope = graph->scope;
    for (size_t n = graph->node_count; n-- > 0;) propagate(graph, graph->nodes[n], adjoints);
    graph->scope = scope;
    for (size_t i = 0; i < count; i++) gradients[i] = adjoints[wanted[i]].gradient;
}
