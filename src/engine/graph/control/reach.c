#include "engine/graph/control/reach.h"

#include "engine/graph/control/control.h"
#include "ops/shape.h"

const bool *hr_states_seeded(const hr_backward *loop) {
    size_t count = hr_control_count(loop->params);
    bool *is_seeded = hr_graph_array((hr_graph *)loop->builder, count, sizeof *is_seeded);
    for (size_t i = 0; is_seeded && i < count; i++) is_seeded[i] = loop->out_gradient[i] != HR_NO_REF;
    return is_seeded;
}

static void mark_sources(const hr_graph *body, bool *is_source) {
    for (size_t n = body->node_count; n-- > 0;) {
        const hr_graph_node *node = &body->nodes[n];
        bool passes = false;
        for (size_t i = 0; i < node->output_count; i++) passes |= is_source[node->out[i]];
        for (size_t i = 0; passes && node->op != &hr_op_stop_gradient && i < node->input_count; i++)
            is_source[node->in[i]] |= hr_dtype_is_real(body->refs[node->in[i]].type.dtype);
    }
}

const bool *hr_states_reached_before(const hr_backward *loop, const bool *at_end) {
    const hr_control_params *params = loop->params;
    const hr_graph *body = params->regions[1];
    size_t count = hr_control_count(params);
    bool *is_source = hr_graph_array((hr_graph *)loop->builder, body->ref_count, sizeof *is_source);
    if (!is_source) return NULL;
    for (size_t i = 0; i < count; i++) is_source[body->outputs[i]] |= at_end[i];
    mark_sources(body, is_source);
    bool *at_start = is_source + 1; /* the body's first tensors are the trip's number and the state */
    for (size_t i = 0; params->keeps_history && i < count; i++)
        at_start[i] |= loop->out_gradient[count + 1 + i] != HR_NO_REF;
    return at_start;
}

const bool *hr_states_ever_reached(const hr_backward *loop, const bool *at_end) {
    size_t count = hr_control_count(loop->params);
    bool *is_reached = hr_graph_array((hr_graph *)loop->builder, count, sizeof *is_reached);
    if (!is_reached) return NULL;
    memcpy(is_reached, at_end, count * sizeof *is_reached);
    for (bool has_grown = true; has_grown;) {
        const bool *earlier = hr_states_reached_before(loop, is_reached);
        if (!earlier) return NULL;
        has_grown = false;
        for (size_t i = 0; i < count; i++) {
            has_grown |= earlier[i] && !is_reached[i];
            is_reached[i] |= earlier[i];
        }
    }
    return is_reached;
}
