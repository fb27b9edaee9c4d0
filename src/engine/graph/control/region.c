#include "engine/graph/control/region.h"

#include "engine/graph/control/control.h"
#include "engine/graph/taps.h"

/* Copying nodes from one graph to another. */
typedef struct {
    const hr_graph *from;
    hr_graph *to;
    hr_ref *counterparts; /* by ref of `from`; HR_NO_REF until it has one */
    bool is_silent;
} copying;

static bool begin_copying(copying *c, hr_arena *arena) {
    c->counterparts = hr_arena_array(arena, c->from->ref_count, sizeof *c->counterparts);
    if (!c->counterparts) hr_graph_fail_memory(c->to);
    for (size_t ref = 0; c->counterparts && ref < c->from->ref_count; ref++) c->counterparts[ref] = HR_NO_REF;
    return c->counterparts != NULL;
}

/* A constant's elements are shared, since the graphs are freed together. */
static const hr_ref *counterparts_of(copying *c, const hr_ref *refs, size_t count) {
    hr_ref *found = hr_graph_array(c->to, count, sizeof *found);
    for (size_t i = 0; found && i < count; i++) {
        hr_ref_info info = c->from->refs[refs[i]];
        if (c->counterparts[refs[i]] == HR_NO_REF && info.origin == HR_FROM_CONSTANT)
            c->counterparts[refs[i]] = hr_graph_add_ref(c->to, &info.type, HR_FROM_CONSTANT, info.data);
        found[i] = c->counterparts[refs[i]];
    }
    return found;
}

static void copy_nodes(copying *c, size_t first, size_t end) {
    const char *scope = c->to->scope;
    for (const hr_graph_node *node = c->from->nodes + first; node < c->from->nodes + end; node++) {
        if (c->is_silent && node->op == &hr_op_tap) continue;
        const hr_ref *in = counterparts_of(c, node->in, node->input_count);
        c->to->scope = node->scope;
        const hr_ref *out =
            c->is_silent && node->op->has_effect
                ? hr_apply_silently(c->to, node->params, in, node->input_count)
                : hr_graph_apply_op(&c->to->builder, node->op, node->params, in, node->input_count);
        for (size_t i = 0; i < node->output_count; i++) c->counterparts[node->out[i]] = hr_result(out, i);
    }
    c->to->scope = scope;
}

const hr_ref *hr_region_replay(const hr_graph *region, hr_graph *graph, const hr_ref *inputs) {
    copying c = {region, graph, .is_silent = true};
    if (!begin_copying(&c, &graph->arena)) return NULL;
    for (size_t ref = 0; ref < region->ref_count && region->refs[ref].origin == HR_FROM_INPUT; ref++)
        c.counterparts[ref] = inputs[ref];
    copy_nodes(&c, 0, region->node_count);
    const hr_ref *outputs = counterparts_of(&c, region->outputs, region->output_count);
    return graph->status == HR_OK ? outputs : NULL;
}

typedef struct {
    hr_graph *graph;
    hr_ref first_ref; /* the first argument */
    size_t argument_count;
    size_t node_bounds[HR_BODIES + 1];
    hr_ref *outputs[HR_BODIES];
    size_t output_counts[HR_BODIES];
    hr_arena *scratch; /* for tables as large as the graph, which would add up over many branches */
} recorded;

static void *scratch_array(const recorded *r, size_t count, size_t element_size) {
    void *room = hr_arena_array(r->scratch, count, element_size);
    if (!room) hr_graph_fail_memory(r->graph);
    return room;
}

static bool is_local(const recorded *r, hr_ref ref) {
    hr_origin origin = r->graph->refs[ref].origin;
    return ref >= r->first_ref && (origin == HR_FROM_NODE || origin == HR_FROM_REGION);
}

static void capture(const recorded *r, const hr_ref *refs, size_t count, bool *is_captured,
                    hr_recording *out) {
    for (const hr_ref *ref = refs; ref < refs + count; ref++) {
        if (is_local(r, *ref) || r->graph->refs[*ref].origin == HR_FROM_CONSTANT || is_captured[*ref])
            continue;
        is_captured[*ref] = true;
        out->inputs[out->input_count++] = *ref;
    }
}

static bool find_captures(const recorded *r, hr_recording *out) {
    hr_graph *graph = r->graph;
    bool *is_captured = scratch_array(r, graph->ref_count, sizeof *is_captured);
    out->inputs = scratch_array(r, out->input_count + graph->ref_count, sizeof *out->inputs);
    if (!is_captured || !out->inputs) return false;
    for (size_t n = r->node_bounds[0]; n < graph->node_count; n++) {
        const hr_graph_node *node = &graph->nodes[n];
        out->has_effect |= node->op->has_effect;
        capture(r, node->in, node->input_count, is_captured, out);
    }
    for (size_t b = 0; b < HR_BODIES; b++) capture(r, r->outputs[b], r->output_counts[b], is_captured, out);
    hr_ref *kept = hr_graph_array(graph, out->input_count, sizeof *kept);
    out->inputs = kept ? memcpy(kept, out->inputs, out->input_count * sizeof *kept) : NULL;
    return kept != NULL;
}

static hr_graph *make_region(const recorded *r, size_t body, size_t output_count, const hr_ref *captures,
                             size_t capture_count) {
    hr_graph *graph = r->graph, *region = hr_graph_new(NULL);
    if (!region) {
        hr_graph_fail_memory(graph);
        return NULL;
    }
    region->next_region = graph->next_region;
    graph->next_region = region;
    copying c = {graph, region, NULL, false};
    if (begin_copying(&c, r->scratch)) {
        for (size_t i = 0; i < r->argument_count + capture_count; i++) {
            hr_ref ref = i < r->argument_count ? r->first_ref + (hr_ref)i : captures[i - r->argument_count];
            c.counterparts[ref] = hr_graph_add_ref(region, &graph->refs[ref].type, HR_FROM_INPUT, NULL);
        }
        copy_nodes(&c, r->node_bounds[body], r->node_bounds[body + 1]);
        const hr_ref *outputs = counterparts_of(&c, r->outputs[body], output_count);
        for (size_t i = 0; outputs && i < output_count; i++) hr_graph_output(region, outputs[i]);
    }
    if (region->status != HR_OK) hr_graph_fail(graph, region->status, &region->error);
    return region;
}

size_t hr_body_call(hr_body body, void *context, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs) {
    size_t first_node = graph->node_count, count = body.output_count;
    for (size_t i = 0; i < count; i++) outputs[i] = HR_NO_REF;
    if (graph->status == HR_OK) body.build(context, graph, inputs, outputs);
    while (count > 0 && outputs[count - 1] == HR_NO_REF) count--;
    hr_graph_owns(graph, outputs, count);
    for (size_t n = first_node; n < graph->node_count; n++)
        if (graph->nodes[n].op->storage == HR_STORAGE_UPDATE)
            hr_refuse(&graph->builder,
                      "a branch or a loop cannot change a variable; give the new value as a result");
    return count;
}

static bool record(recorded *r, const hr_body *bodies, void *context, const hr_type *types) {
    hr_graph *graph = r->graph;
    hr_ref *arguments = hr_graph_array(graph, r->argument_count, sizeof *arguments);
    for (size_t i = 0; arguments && i < r->argument_count; i++)
        arguments[i] = hr_graph_add_ref(graph, &types[i], HR_FROM_REGION, NULL);
    r->node_bounds[0] = graph->node_count;
    for (size_t b = 0; b < HR_BODIES; b++) {
        hr_ref *outputs = r->outputs[b] = scratch_array(r, bodies[b].output_count, sizeof *outputs);
        if (!outputs) return false;
        if (bodies[b].build)
            r->output_counts[b] = hr_body_call(bodies[b], context, graph, arguments, outputs);
        r->node_bounds[b + 1] = graph->node_count;
    }
    return graph->status == HR_OK;
}

static void move_to_regions(const recorded *r, const hr_body *bodies, size_t leading, hr_recording *out) {
    hr_graph *graph = r->graph;
    for (size_t b = 0; b < HR_BODIES; b++)
        if (bodies[b].build)
            out->regions[b] =
                make_region(r, b, r->output_counts[b], out->inputs + leading, out->input_count - leading);
    for (hr_ref ref = r->first_ref; (size_t)ref < graph->ref_count; ref++)
        if (is_local(r, ref)) graph->refs[ref].origin = HR_FROM_NOWHERE;
    graph->node_count = r->node_bounds[0];
}

bool hr_record_regions(hr_graph *graph, const hr_body bodies[HR_BODIES], void *context,
                       const hr_type *arguments, size_t argument_count, size_t leading, hr_recording *out) {
    hr_arena scratch = {0};
    recorded r = {graph, (hr_ref)graph->ref_count, .argument_count = argument_count, .scratch = &scratch};
    *out = (hr_recording){.input_count = leading};
    if (record(&r, bodies, context, arguments) && find_captures(&r, out))
        move_to_regions(&r, bodies, leading, out);
    hr_arena_free(&scratch);
    return graph->status == HR_OK;
}
