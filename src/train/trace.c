#include "train/trace.h"

#include "core/random.h"
#include "ops/variable.h"

#include <string.h>

hr_trace *hr_trace_new(hr_graph *graph, hr_variables *variables, bool is_training) {
    hr_trace *trace = graph ? hr_graph_array(graph, 1, sizeof *trace) : NULL;
    if (trace) *trace = (hr_trace){graph, variables, is_training, HR_F32, .key = HR_NO_REF, .path = ""};
    return trace;
}

const char *hr_trace_join(hr_trace *trace, const char *name) {
    const char *dot = *trace->path && *name ? "." : "";
    const char *joined = hr_arena_printf(&trace->graph->arena, "%s%s%s", trace->path, dot, name);
    if (!joined) hr_graph_fail_memory(trace->graph);
    return joined ? joined : "";
}

static hr_traced_weight *find(hr_trace *trace, const char *name) {
    for (size_t i = 0; i < trace->named_count; i++)
        if (strcmp(trace->named[i].name, name) == 0) return &trace->named[i];
    return NULL;
}

/* The list doubles whenever its count reaches a power of two. */
static hr_ref append(hr_trace *trace, const char *name, hr_ref value, hr_role role) {
    size_t count = trace->named_count;
    if ((count & (count - 1)) == 0) {
        hr_traced_weight *larger = hr_graph_array(trace->graph, HR_MAX(2 * count, 1), sizeof *larger);
        if (!larger) return HR_NO_REF;
        trace->named = count ? memcpy(larger, trace->named, count * sizeof *larger) : larger;
    }
    name = hr_arena_text(&trace->graph->arena, name);
    if (!name) return hr_graph_fail_memory(trace->graph);
    trace->named[trace->named_count++] = (hr_traced_weight){name, value, role};
    return value;
}

void hr_trace_bind(hr_trace *trace, const char *name, hr_ref ref) {
    if (!trace || !hr_graph_owns(trace->graph, &ref, 1)) return;
    hr_traced_weight *known = find(trace, name);
    if (known)
        known->value = ref;
    else
        append(trace, name, ref, HR_ROLE_GIVEN);
}

const char *hr_trace_get(const hr_trace *trace, size_t index, hr_ref *ref, hr_role *role) {
    if (!trace || index >= trace->named_count) return NULL;
    *ref = trace->named[index].value;
    *role = trace->named[index].role;
    return trace->named[index].name;
}

hr_ref hr_trace_column(hr_trace *trace, const char *name) {
    const hr_traced_weight *known = find(trace, name);
    return known ? known->value : hr_refuse(&trace->graph->builder, "no column \"%s\" was given", name);
}

static hr_ref variable(hr_trace *trace, const char *name, hr_role role, const hr_type *type, hr_fill fill) {
    hr_graph *graph = trace->graph;
    if (graph->status != HR_OK) return HR_NO_REF;
    hr_error cause;
    hr_traced_weight *known = find(trace, name);
    if (known) {
        known->role = role;
        hr_status status = hr_variable_expect(name, "model", &graph->refs[known->value].type, type, &cause);
        return hr_require(&graph->builder, status, &cause) ? known->value : HR_NO_REF;
    }
    if (!trace->variables) return hr_refuse(&graph->builder, "no variable \"%s\" was given", name);
    hr_tensor tensor;
    hr_status status = role == HR_ROLE_KEY
                           ? hr_variables_state(trace->variables, name, type, fill, &tensor, &cause)
                           : hr_variables_weight(trace->variables, name, type, fill, &tensor, &cause);
    hr_ref value = status == HR_OK ? hr_graph_variable(graph, &tensor) : hr_graph_fail(graph, status, &cause);
    return value == HR_NO_REF ? HR_NO_REF : append(trace, name, value, role);
}

hr_ref hr_trace_variable(hr_trace *trace, const char *name, hr_role role, hr_shape shape, hr_fill fill) {
    return variable(trace, hr_trace_join(trace, name), role, &(hr_type){HR_F32, shape}, fill);
}

hr_ref hr_trace_weight(hr_trace *trace, const char *role, hr_shape shape, hr_fill fill) {
    return hr_trace_variable(trace, role, HR_ROLE_WEIGHT, shape, fill);
}

hr_ref hr_trace_statistic(hr_trace *trace, const char *role, hr_type type, double first) {
    return variable(trace, hr_trace_join(trace, role), HR_ROLE_STATISTIC, &type, (hr_fill){.scale = first});
}

void hr_trace_update(hr_trace *trace, hr_ref statistic, hr_ref value) {
    hr_ref updated = HR_OP(&trace->graph->builder, assign, statistic, value);
    for (size_t i = 0; updated != HR_NO_REF && i < trace->named_count; i++)
        if (trace->named[i].value == statistic) trace->named[i].value = updated;
}

hr_ref hr_trace_key(hr_trace *trace) {
    if (trace->key != HR_NO_REF) return trace->key;
    hr_builder *builder = &trace->graph->builder;
    hr_rng rng = hr_rng_derive(trace->variables ? trace->variables->seed : 0, 1, HR_STREAM_WEIGHTS, 0);
    hr_fill first = {.scale = (double)(hr_rng_next(&rng) >> 12)};
    hr_ref counter = variable(trace, "key", HR_ROLE_KEY, &(hr_type){.dtype = HR_I64}, first);
    /* A copy, which the backward pass can still read after another trace has moved the counter on. */
    trace->key = hr_shift(builder, counter, 1);
    hr_trace_update(trace, counter, trace->key);
    return trace->key;
}
