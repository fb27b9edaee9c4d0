/* The gradient of a branch is a branch, and that of a loop is a loop that runs backwards. Their bodies make
 * the forward results again, so nothing within a region has to outlive it. */
#include "engine/graph/control/control.h"
#include "ops/shape.h"

typedef struct {
    const hr_backward *use;
    const hr_control_params *params;
    size_t count;   /* of a branch's results, or of a loop's state */
    size_t *varied; /* the inputs that get a gradient: the state that one reaches, and the wanted captures */
    size_t varied_count;
    const hr_ref *forward; /* a loop's results, with the histories */
} reversal;

/* `inputs` stand for the node's own, with a free place before them for a trip's number. `seeds` are by
 * result. */
static void differentiate_region(const reversal *r, hr_graph *graph, const hr_graph *region, hr_ref *inputs,
                                 const hr_ref *seeds, hr_ref *gradients) {
    hr_ref *wanted = hr_graph_array(graph, r->varied_count, sizeof *wanted);
    if (!wanted) return;
    for (size_t k = 0; k < r->varied_count; k++)
        wanted[k] = inputs[r->varied[k]] = HR_OP(&graph->builder, identity, inputs[r->varied[k]]);
    const hr_ref *results = hr_region_replay(region, graph, r->params->is_loop ? inputs - 1 : inputs + 1);
    if (!results) return;
    hr_graph_differentiate(graph, results, seeds, r->count, wanted, r->varied_count, gradients);
    for (size_t k = 0; k < r->varied_count; k++)
        gradients[k] = hr_or_zeros(&graph->builder, gradients[k], wanted[k]);
}

static hr_ref *copy_of_inputs(const reversal *r, hr_graph *graph) {
    hr_ref *room = hr_graph_array(graph, 1 + r->use->input_count, sizeof *room);
    return room ? memcpy(room + 1, r->use->in, r->use->input_count * sizeof *room) : NULL;
}

static void reverse_branch(const reversal *r, hr_graph *graph, size_t branch, hr_ref *gradients) {
    hr_ref *inputs = copy_of_inputs(r, graph);
    if (inputs)
        differentiate_region(r, graph, r->params->regions[branch], inputs, r->use->out_gradient, gradients);
}

static void reverse_if_true(void *context, hr_graph *graph, const hr_ref *none, hr_ref *gradients) {
    (void)none;
    reverse_branch(context, graph, 0, gradients);
}

static void reverse_if_false(void *context, hr_graph *graph, const hr_ref *none, hr_ref *gradients) {
    (void)none;
    reverse_branch(context, graph, 1, gradients);
}

static void has_trips_left(void *context, hr_graph *graph, const hr_ref *arguments, hr_ref *answer) {
    const reversal *r = context;
    *answer = HR_OP(&graph->builder, less, arguments[0], r->forward[r->count]);
}

static hr_ref row_of(hr_graph *graph, hr_ref history, hr_ref trip) {
    return hr_graph_apply(graph, "gather", (const hr_ref[]){history, trip}, 2, HR_ARGS(hr_int("axis", 0)));
}

/* The state of this loop is a gradient for each varied input; those of the captures are sums. */
static void reverse_trip(void *context, hr_graph *graph, const hr_ref *arguments, hr_ref *gradients) {
    const reversal *r = context;
    hr_builder *builder = &graph->builder;
    const hr_ref *so_far = arguments + 1;
    hr_ref *inputs = copy_of_inputs(r, graph), *seeds = hr_graph_array(graph, r->count, sizeof *seeds);
    if (!seeds) return;
    hr_ref trip = inputs[-1] = hr_shift(builder, HR_OP(builder, sub, r->forward[r->count], arguments[0]), -1);
    for (size_t i = 0; i < r->count; i++) {
        inputs[i] = row_of(graph, r->forward[r->count + 1 + i], trip);
        seeds[i] = HR_NO_REF;
    }
    for (size_t k = 0; k < r->varied_count && r->varied[k] < r->count; k++) seeds[r->varied[k]] = so_far[k];
    differentiate_region(r, graph, r->params->regions[1], inputs, seeds, gradients);
    for (size_t k = 0; k < r->varied_count; k++) {
        size_t i = r->varied[k];
        hr_ref of_history =
            i < r->count && r->params->keeps_history ? r->use->out_gradient[r->count + 1 + i] : HR_NO_REF;
        if (i >= r->count) gradients[k] = HR_OP(builder, add, gradients[k], so_far[k]);
        if (of_history != HR_NO_REF)
            gradients[k] = HR_OP(builder, add, gradients[k], row_of(graph, of_history, trip));
    }
}

static void reverse_loop(reversal *r, hr_graph *graph, hr_ref *gradients) {
    const hr_backward *use = r->use;
    if (r->params->most_trips < 0) {
        hr_refuse(use->builder, "a loop needs most_trips to be differentiated");
        return;
    }
    hr_control_params remembering = *r->params;
    remembering.keeps_history = true;
    r->forward = r->params->keeps_history ? use->out
                                          : hr_apply_silently(graph, &remembering, use->in, use->input_count);
    if (!r->forward) return;
    for (size_t k = 0; k < r->varied_count; k++) {
        size_t i = r->varied[k];
        gradients[k] = hr_or_zeros(use->builder, i < r->count ? use->out_gradient[i] : HR_NO_REF, use->in[i]);
    }
    hr_graph_loop(graph, r->params->most_trips, has_trips_left, reverse_trip, r, gradients, r->varied_count);
}

static void mark_sources(const hr_graph *body, bool *is_source) {
    for (size_t n = body->node_count; n-- > 0;) {
        const hr_node *node = &body->nodes[n];
        bool passes = false;
        for (size_t i = 0; i < node->output_count; i++) passes |= is_source[node->out[i]];
        for (size_t i = 0; passes && node->op != &hr_op_stop_gradient && i < node->input_count; i++)
            is_source[node->in[i]] |= hr_dtype_is_real(body->refs[node->in[i]].type.dtype);
    }
}

/* By state: whether a gradient reaches it after any number of trips. To send zeros back through the rest
 * would give NaN wherever a slope is infinite, as that of a distance is once a search has converged. */
static const bool *find_reached(const reversal *r, hr_graph *graph) {
    const hr_graph *body = r->params->regions[1];
    bool *is_source = hr_graph_array(graph, body->ref_count, sizeof *is_source);
    if (!is_source) return NULL;
    bool *is_reached = is_source + 1; /* the body's first tensors are the trip's number and the state */
    const hr_ref *seeds = r->use->out_gradient;
    for (size_t i = 0; i < r->count; i++)
        is_reached[i] =
            seeds[i] != HR_NO_REF || (r->params->keeps_history && seeds[r->count + 1 + i] != HR_NO_REF);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < r->count; i++) {
            has_grown |= is_reached[i] && !is_source[body->outputs[i]];
            is_source[body->outputs[i]] |= is_reached[i];
        }
        mark_sources(body, is_source);
    }
    return is_reached;
}

static const hr_ref *build_gradients(const hr_backward *use) {
    hr_graph *graph = (hr_graph *)use->builder;
    reversal r = {use, use->params, .count = hr_control_count(use->params)};
    r.varied = hr_graph_array(graph, use->input_count, sizeof *r.varied);
    hr_ref *gradients = hr_graph_array(graph, use->input_count, sizeof *gradients);
    hr_ref *by_input = hr_graph_array(graph, use->input_count, sizeof *by_input);
    const bool *is_reached = r.params->is_loop ? find_reached(&r, graph) : NULL;
    if (graph->status != HR_OK) return NULL;
    for (size_t i = 0; i < use->input_count; i++) {
        by_input[i] = HR_NO_REF;
        if (is_reached && i < r.count ? is_reached[i] : use->is_wanted[i]) r.varied[r.varied_count++] = i;
    }
    if (r.params->is_loop)
        reverse_loop(&r, graph, gradients);
    else
        hr_graph_cond(graph, use->in[0], reverse_if_true, reverse_if_false, &r, gradients, r.varied_count);
    for (size_t k = 0; k < r.varied_count; k++) by_input[r.varied[k]] = gradients[k];
    return graph->status == HR_OK ? by_input : NULL;
}

hr_ref hr_control_gradient(const hr_backward *use, size_t input) {
    if (!*use->shared) *use->shared = build_gradients(use);
    return hr_result(*use->shared, input);
}
