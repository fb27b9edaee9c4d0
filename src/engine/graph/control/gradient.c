/* The gradient of a branch is a branch, and that of a loop is a loop that runs backwards. Their bodies make
 * the forward results again, so nothing within a region has to outlive it. */
#include "engine/graph/control/control.h"
#include "engine/graph/control/reach.h"
#include "ops/shape.h"

typedef struct {
    const hr_backward *use;
    const hr_control_params *params;
    size_t count;   /* of a branch's results, or of a loop's state */
    size_t *varied; /* the inputs that get a gradient: the state that one reaches, and the wanted captures */
    size_t varied_count;
    const hr_ref *forward;   /* a loop's results, with the histories */
    const bool *is_reached;  /* by state, at the end of the trip that is being reversed */
    int64_t peeled;          /* the last trips, which were reversed before the backward loop */
    const hr_ref *arguments; /* of such a trip */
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
    hr_ref reversed = hr_shift(&graph->builder, arguments[0], (double)r->peeled);
    *answer = HR_OP(&graph->builder, less, reversed, r->forward[r->count]);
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
    hr_ref trip = inputs[-1] =
        hr_shift(builder, HR_OP(builder, sub, r->forward[r->count], arguments[0]), (double)(-1 - r->peeled));
    for (size_t i = 0; i < r->count; i++) {
        inputs[i] = row_of(graph, r->forward[r->count + 1 + i], trip);
        seeds[i] = HR_NO_REF;
    }
    for (size_t k = 0; k < r->varied_count && r->varied[k] < r->count; k++)
        if (r->is_reached[r->varied[k]]) seeds[r->varied[k]] = so_far[k];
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

static void reverse_peeled_trip(void *context, hr_graph *graph, const hr_ref *none, hr_ref *gradients) {
    (void)none;
    const reversal *r = context;
    reverse_trip(context, graph, r->arguments, gradients);
}

static void keep_gradients(void *context, hr_graph *graph, const hr_ref *none, hr_ref *gradients) {
    (void)graph, (void)none;
    const reversal *r = context;
    memcpy(gradients, r->arguments + 1, r->varied_count * sizeof *gradients);
}

/* To send zeros back through a state that no gradient has reached yet would give NaN wherever a slope is
 * infinite. So the last trips are reversed one by one, until each trip reaches the same states. */
static void peel_last_trips(reversal *r, hr_graph *graph, hr_ref *gradients) {
    hr_builder *builder = &graph->builder;
    for (; r->peeled < (int64_t)r->count && r->peeled < r->params->most_trips; r->peeled++) {
        const bool *earlier = hr_states_reached_before(r->use, r->is_reached);
        hr_ref *arguments = hr_graph_array(graph, 1 + r->varied_count, sizeof *arguments);
        if (!arguments || memcmp(earlier, r->is_reached, r->count * sizeof *earlier) == 0) break;
        arguments[0] = hr_scalar(builder, HR_I64, 0);
        memcpy(arguments + 1, gradients, r->varied_count * sizeof *gradients);
        r->arguments = arguments;
        hr_ref has_run;
        has_trips_left(r, graph, arguments, &has_run);
        hr_graph_cond(graph, has_run, reverse_peeled_trip, keep_gradients, r, gradients, r->varied_count);
        r->is_reached = earlier;
    }
    r->is_reached = hr_states_ever_reached(r->use, r->is_reached);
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
    peel_last_trips(r, graph, gradients);
    if (graph->status != HR_OK) return;
    hr_graph_loop(graph, r->params->most_trips, has_trips_left, reverse_trip, r, gradients, r->varied_count);
}

static const hr_ref *build_gradients(const hr_backward *use) {
    hr_graph *graph = (hr_graph *)use->builder;
    reversal r = {use, use->params, .count = hr_control_count(use->params)};
    r.varied = hr_graph_array(graph, use->input_count, sizeof *r.varied);
    hr_ref *gradients = hr_graph_array(graph, use->input_count, sizeof *gradients);
    hr_ref *by_input = hr_graph_array(graph, use->input_count, sizeof *by_input);
    r.is_reached = r.params->is_loop ? hr_states_seeded(use) : NULL;
    const bool *is_reached = r.is_reached ? hr_states_ever_reached(use, r.is_reached) : NULL;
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
