/* Adding branches and loops. In an eager graph they are only C's own. */
#include "engine/graph/control/control.h"

static const hr_type trip_type = {.dtype = HR_I64};

static size_t count_outputs(const void *params, size_t input_count) {
    (void)input_count;
    const hr_control_params *p = params;
    return hr_control_count(p) * (1 + p->keeps_history) + 1;
}

static hr_status check_predicate(const hr_type *type, hr_error *err) {
    if (type->dtype == HR_BOOL && hr_shape_count(&type->shape) == 1) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the condition is %s, expected one bool", hr_type_format(type).text);
}

static hr_status check_result(bool is_loop, size_t index, const hr_type *found, const hr_type *expected,
                              hr_error *err) {
    if (hr_type_equal(found, expected)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "result %zu is %s %s, but %s %s", index, hr_type_format(expected).text,
                   is_loop ? "before a trip" : "if true", hr_type_format(found).text,
                   is_loop ? "after it" : "if false");
}

static const hr_type *output_type(const hr_graph *region, size_t index) {
    assert(region);
    return &region->refs[region->outputs[index]].type;
}

static hr_status infer(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_control_params *p = params;
    size_t count = hr_control_count(p);
    if (p->regions[0]) HR_TRY(check_predicate(p->is_loop ? output_type(p->regions[0], 0) : in[0], err));
    for (size_t i = 0; i < count; i++) {
        out[i] = p->is_loop ? *in[i] : *output_type(p->regions[0], i);
        HR_TRY(check_result(p->is_loop, i, output_type(p->regions[1], i), &out[i], err));
        if (!p->keeps_history) continue;
        if (out[i].shape.rank == HR_MAX_RANK)
            return hr_fail(err, HR_ERR_TYPE, "the gradient needs a state of fewer than %d axes", HR_MAX_RANK);
        out[count + 1 + i] = (hr_type){out[i].dtype, hr_shape_prepend(&out[i].shape, p->most_trips)};
    }
    out[count] = p->is_loop ? trip_type : (hr_type){HR_BOOL, {1, {0}}};
    return HR_OK;
}

#define CONTROL_OP(op_name, effect)                                                                          \
    {                                                                                                        \
        {.name = (op_name), .params_size = sizeof(hr_control_params)}, "inputs...",                          \
            .count_outputs = count_outputs, .has_effect = (effect), .infer = infer,                          \
            .gradient = hr_control_gradient, .kernel = &hr_control_kernel                                    \
    }

/* By whether it is a loop, and whether it holds a tap. */
static const hr_op control_ops[2][2] = {{CONTROL_OP("cond", false), CONTROL_OP("cond", true)},
                                        {CONTROL_OP("loop", false), CONTROL_OP("loop", true)}};

const hr_ref *hr_apply_silently(hr_graph *graph, const hr_control_params *params, const hr_ref *inputs,
                                size_t count) {
    hr_control_params silent = *params;
    silent.is_silent = true;
    return hr_graph_apply_op(&graph->builder, &control_ops[params->is_loop][false], &silent, inputs, count);
}

static void add_node(hr_graph *graph, hr_control_params params, const hr_recording *recording,
                     hr_ref *results) {
    memcpy(params.regions, recording->regions, sizeof params.regions);
    const hr_ref *out =
        hr_graph_apply_op(&graph->builder, &control_ops[params.is_loop][recording->has_effect], &params,
                          recording->inputs, recording->input_count);
    for (size_t i = 0; i < hr_control_count(&params); i++) results[i] = hr_result(out, i);
}

static void fail_unless_sound(const hr_graph *graph, hr_ref *results, size_t count) {
    for (size_t i = 0; hr_graph_status(graph, NULL) != HR_OK && i < count; i++) results[i] = HR_NO_REF;
}

/* False on failure. */
static bool holds(hr_graph *graph, hr_ref predicate) {
    hr_error cause;
    return hr_graph_owns(graph, &predicate, 1) &&
           hr_require(&graph->builder, check_predicate(&graph->refs[predicate].type, &cause), &cause) &&
           *(const bool *)graph->refs[predicate].data;
}

static bool require_count(hr_graph *graph, const char *body, size_t found, size_t expected) {
    if (found != expected) hr_refuse(&graph->builder, "%s gives %zu results, not %zu", body, found, expected);
    return graph->status == HR_OK;
}

void hr_graph_cond(hr_graph *graph, hr_ref predicate, hr_body_fn if_true, hr_body_fn if_false, void *context,
                   hr_ref *results, size_t count) {
    for (size_t i = 0; i < count; i++) results[i] = HR_NO_REF;
    if (graph && (!if_true || !if_false)) hr_refuse(&graph->builder, "cond needs two functions");
    if (!graph || !hr_graph_owns(graph, &predicate, 1)) return;
    const hr_body bodies[] = {{if_true, count}, {if_false, count}};
    hr_recording recording;
    if (graph->device) {
        hr_body_call(bodies[holds(graph, predicate) ? 0 : 1], context, graph, NULL, results);
    } else if (hr_record_regions(graph, bodies, context, NULL, 0, 1, &recording) &&
               require_count(graph, "the second branch", recording.regions[1]->output_count,
                             recording.regions[0]->output_count)) {
        recording.inputs[0] = predicate;
        add_node(graph, (hr_control_params){0}, &recording, results);
    }
    fail_unless_sound(graph, results, count);
}

static void loop_now(hr_graph *graph, int64_t most_trips, const hr_body *bodies, void *context,
                     hr_ref *state) {
    size_t count = bodies[1].output_count;
    hr_ref *inputs = hr_graph_array(graph, 1 + count, sizeof *inputs);
    for (int64_t trip = 0; graph->status == HR_OK && trip != most_trips; trip++) {
        inputs[0] = hr_scalar(&graph->builder, HR_I64, (double)trip);
        memcpy(inputs + 1, state, count * sizeof *state);
        hr_ref goes_on;
        if (bodies[0].build) hr_body_call(bodies[0], context, graph, inputs, &goes_on);
        if (bodies[0].build && !holds(graph, goes_on)) return;
        require_count(graph, "the loop's body", hr_body_call(bodies[1], context, graph, inputs, state),
                      count);
        for (size_t i = 0; graph->status == HR_OK && i < count; i++) {
            hr_error cause;
            const hr_type *after = &graph->refs[state[i]].type, *before = &graph->refs[inputs[1 + i]].type;
            hr_require(&graph->builder, check_result(true, i, after, before, &cause), &cause);
        }
    }
}

static void record_loop(hr_graph *graph, int64_t most_trips, const hr_body *bodies, void *context,
                        hr_ref *state) {
    size_t count = bodies[1].output_count;
    hr_type *types = hr_graph_array(graph, 1 + count, sizeof *types);
    if (!types) return;
    types[0] = trip_type;
    for (size_t i = 0; i < count; i++) types[1 + i] = graph->refs[state[i]].type;
    hr_recording recording;
    if (!hr_record_regions(graph, bodies, context, types, 1 + count, count, &recording)) return;
    if (bodies[0].build) require_count(graph, "the loop's condition", recording.regions[0]->output_count, 1);
    if (!require_count(graph, "the loop's body", recording.regions[1]->output_count, count)) return;
    memcpy(recording.inputs, state, count * sizeof *state);
    add_node(graph, (hr_control_params){.most_trips = most_trips, .is_loop = true}, &recording, state);
}

void hr_graph_loop(hr_graph *graph, int64_t most_trips, hr_body_fn goes_on, hr_body_fn body, void *context,
                   hr_ref *state, size_t count) {
    if (graph && (!body || count == 0 || (!goes_on && most_trips < 0)))
        hr_refuse(&graph->builder, "a loop needs a body, a state, and a condition or a number of trips");
    const hr_body bodies[] = {{goes_on, goes_on != NULL}, {body, count}};
    if (graph && hr_graph_owns(graph, state, count) && most_trips != 0)
        (graph->device ? loop_now : record_loop)(graph, most_trips, bodies, context, state);
    fail_unless_sound(graph, state, count);
}
