/* Reverse-mode differentiation, as a pass that appends operators. */
#include "engine/graph/graph.h"
#include "ops/shape.h"

/* What the pass knows of each tensor from the oldest of those that it starts from. */
typedef struct {
    bool varies;     /* with a wanted tensor; no other gradient is worth building */
    hr_ref gradient; /* summed over the readers visited so far */
} adjoint;

typedef struct {
    hr_graph *graph;
    hr_ref oldest;
    adjoint *adjoints, unrelated;
} sweep;

static adjoint *adjoint_of(sweep *s, hr_ref ref) {
    s->unrelated = (adjoint){false, HR_NO_REF};
    return ref >= s->oldest ? &s->adjoints[ref - s->oldest] : &s->unrelated;
}

static void mark_what_varies(sweep *s, size_t first_node) {
    const hr_graph *graph = s->graph;
    for (const hr_graph_node *node = graph->nodes + first_node; node < graph->nodes + graph->node_count;
         node++) {
        if (node->op == &hr_op_stop_gradient) continue;
        bool varies = false;
        for (size_t i = 0; i < node->input_count; i++) varies |= adjoint_of(s, node->in[i])->varies;
        for (size_t i = 0; varies && i < node->output_count; i++)
            adjoint_of(s, node->out[i])->varies |= hr_dtype_is_real(graph->refs[node->out[i]].type.dtype);
    }
}

static void accumulate(sweep *s, hr_ref ref, hr_ref term) {
    hr_graph *graph = s->graph;
    if (term == HR_NO_REF || !hr_graph_owns(graph, &term, 1) || !adjoint_of(s, ref)->varies) return;
    hr_error cause;
    hr_status status = hr_expect_type("a gradient", &graph->refs[term].type, &graph->refs[ref].type, &cause);
    if (!hr_require(&graph->builder, status, &cause)) return;
    adjoint *sum = adjoint_of(s, ref);
    sum->gradient = sum->gradient == HR_NO_REF ? term : HR_OP(&graph->builder, add, sum->gradient, term);
}

static void run_sweep(hr_graph *graph, const hr_ref *outputs, const hr_ref *seeds, size_t output_count,
                      const hr_ref *wanted, size_t count, hr_ref *gradients);

/* The inputs get names of their own, so that the inner sweep sees only the expansion. */
static void propagate_through_expansion(sweep *s, hr_graph_node node, const hr_backward *use) {
    hr_graph *graph = s->graph;
    size_t slots = hr_op_input_slots(node.op, node.input_count), count = 0;
    hr_ref *renamed = hr_graph_array(graph, slots, sizeof *renamed);
    hr_ref *wanted = hr_graph_array(graph, 2 * node.input_count, sizeof *wanted);
    if (!wanted) return;
    hr_ref *gradients = wanted + node.input_count;
    for (size_t i = 0; i < slots; i++) {
        bool is_wanted = i < node.input_count && use->is_wanted[i];
        renamed[i] = is_wanted ? HR_OP(&graph->builder, identity, node.in[i]) : node.in[i];
        if (is_wanted) wanted[count++] = renamed[i];
    }
    node.in = renamed;
    const hr_ref *results = hr_graph_expand(graph, &node);
    if (!results) return;
    run_sweep(graph, results, use->out_gradient, node.output_count, wanted, count, gradients);
    for (size_t i = 0; i < node.input_count; i++)
        if (use->is_wanted[i]) accumulate(s, use->in[i], *gradients++);
}

/* Takes the node by value, because appending may move the graph's own. */
static void propagate(sweep *s, hr_graph_node node) {
    hr_graph *graph = s->graph;
    bool is_reached = false, has_wanted = false;
    for (size_t i = 0; i < node.output_count; i++)
        is_reached |= adjoint_of(s, node.out[i])->gradient != HR_NO_REF;
    for (size_t i = 0; i < node.input_count; i++) has_wanted |= adjoint_of(s, node.in[i])->varies;
    if (!is_reached || !has_wanted) return;

    const hr_type *in_type = hr_graph_input_types(graph, &node);
    hr_ref *out_gradient = hr_graph_array(graph, node.output_count, sizeof *out_gradient);
    bool *is_wanted = hr_graph_array(graph, hr_op_input_slots(node.op, node.input_count), sizeof(bool));
    if (!is_wanted) return;
    for (size_t i = 0; i < node.output_count; i++) out_gradient[i] = adjoint_of(s, node.out[i])->gradient;
    for (size_t i = 0; i < node.input_count; i++) is_wanted[i] = adjoint_of(s, node.in[i])->varies;
    const hr_ref *shared = NULL;
    hr_backward use = {&graph->builder,   node.op,  node.params,  node.in,   in_type, node.input_count,
                       node.output_count, node.out, out_gradient, is_wanted, &shared};

    graph->scope = node.scope;
    if (node.op->gradient) {
        for (size_t i = 0; i < node.input_count; i++)
            if (is_wanted[i]) accumulate(s, node.in[i], node.op->gradient(&use, i));
    } else if (node.op->expand) {
        propagate_through_expansion(s, node, &use);
    } else {
        hr_error cause;
        hr_error_set(&cause, "%s has no gradient", node.op->descriptor.name);
        hr_graph_fail(graph, HR_ERR_UNSUPPORTED, &cause);
    }
}

/* Tensors are numbered in the order of their making, so nothing older than the wanted ones can vary. */
static size_t first_node_after(const hr_graph *graph, hr_ref oldest) {
    size_t first = graph->node_count;
    while (first > 0 && graph->nodes[first - 1].out[0] > oldest) first--;
    return first;
}

static void run_sweep(hr_graph *graph, const hr_ref *outputs, const hr_ref *seeds, size_t output_count,
                      const hr_ref *wanted, size_t count, hr_ref *gradients) {
    for (size_t i = 0; i < count; i++) gradients[i] = HR_NO_REF;
    if (count == 0 || !hr_graph_owns(graph, wanted, count)) return;
    sweep s = {graph, wanted[0], NULL, {0}};
    for (size_t i = 0; i < count; i++) s.oldest = HR_MIN(s.oldest, wanted[i]);
    size_t known = graph->ref_count - (size_t)s.oldest, first_node = first_node_after(graph, s.oldest);
    s.adjoints = hr_graph_array(graph, known, sizeof *s.adjoints);
    if (!s.adjoints) return;
    for (size_t i = 0; i < known; i++) s.adjoints[i].gradient = HR_NO_REF;
    for (size_t i = 0; i < count; i++) adjoint_of(&s, wanted[i])->varies = true;
    mark_what_varies(&s, first_node);

    size_t end_node = graph->node_count;
    for (size_t i = 0; i < output_count; i++) accumulate(&s, outputs[i], seeds[i]);
    const char *scope = graph->scope;
    for (size_t n = end_node; n-- > first_node && graph->status == HR_OK;) propagate(&s, graph->nodes[n]);
    graph->scope = scope;
    for (size_t i = 0; i < count; i++) gradients[i] = adjoint_of(&s, wanted[i])->gradient;
}

void hr_graph_differentiate(hr_graph *graph, const hr_ref *outputs, const hr_ref *seeds, size_t output_count,
                            const hr_ref *wanted, size_t count, hr_ref *gradients) {
    hr_error cause;
    bool was_backward = graph->is_backward;
    if (hr_graph_owns(graph, outputs, output_count) && hr_graph_owns(graph, wanted, count))
        for (size_t i = 0; i < count; i++)
            hr_require(&graph->builder,
                       hr_expect_float("what a gradient is wanted for", &graph->refs[wanted[i]].type,
                                       HR_ANY_RANK, &cause),
                       &cause);
    graph->is_backward = true;
    run_sweep(graph, outputs, seeds, output_count, wanted, count, gradients);
    graph->is_backward = was_backward;
}

void hr_graph_gradients(hr_graph *graph, hr_ref output, hr_ref seed, const hr_ref *wanted, size_t count,
                        hr_ref *gradients) {
    for (size_t i = 0; i < count; i++) gradients[i] = HR_NO_REF;
    if (!hr_graph_owns(graph, &output, 1)) return;
    hr_builder *builder = &graph->builder;
    hr_type type = graph->refs[output].type, seed_type = seed == HR_NO_REF ? type : hr_type_of(builder, seed);
    hr_error cause;
    if (!hr_require(builder, hr_expect_float("what is differentiated", &type, HR_ANY_RANK, &cause), &cause) ||
        !hr_require(builder, hr_expect_type("the seed", &seed_type, &type, &cause), &cause))
        return;
    if (seed == HR_NO_REF) seed = hr_full(builder, &type, 1);
    hr_graph_differentiate(graph, &output, &seed, 1, wanted, count, gradients);
    for (size_t i = 0; i < count; i++) gradients[i] = hr_or_zeros(builder, gradients[i], wanted[i]);
}
