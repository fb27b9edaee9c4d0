#include "engine/pipeline/node.h"

hr_status hr_place_init(hr_place *place, size_t nodes, hr_arena *arena, hr_error *err) {
    place->at = hr_arena_array(arena, nodes, sizeof *place->at);
    place->choices = hr_arena_array(arena, nodes, sizeof *place->choices);
    place->tickets = hr_arena_array(arena, nodes, sizeof(struct hr_ticket *));
    place->runs = hr_arena_array(arena, nodes, sizeof *place->runs);
    return place->at && place->choices && place->tickets && place->runs ? HR_OK : hr_fail_memory(err);
}

/* A whole run is traced only when positions come close after each other. */
static uint64_t trace_through_run(hr_traced_run *run, const hr_node *node, hr_position position) {
    enum { CLOSE = 4 };
    uint64_t offset = position.index - run->first.index;
    bool is_same_epoch = position.epoch == run->first.epoch;
    if (is_same_epoch && offset < run->length) return run->indexes[offset];
    bool follows = is_same_epoch && offset < run->length + CLOSE;
    run->first = position;
    run->length = follows ? HR_MIN(HR_LONGEST_PERMUTED_RUN, node->count - position.index) : 1;
    if (follows)
        node->stage->trace_run(&node->context, position, run->length, run->indexes);
    else
        run->indexes[0] = node->stage->trace(&node->context, position).index;
    return run->indexes[0];
}

void hr_place_trace(hr_place *place, const hr_node *node, hr_position position) {
    for (;;) {
        place->at[node->id] = position;
        if (node->source) return;
        size_t input = 0;
        if (node->stage && node->stage->trace_run) {
            position.index = trace_through_run(&place->runs[node->id], node, position);
        } else if (node->stage) {
            position = hr_node_step_back(node, position);
        } else if (node->join->pick) {
            hr_pick pick = node->join->pick(&node->join_context, position.index);
            place->choices[node->id] = input = pick.input;
            position.index = pick.index;
        } else {
            for (size_t i = 1; i < node->input_count; i++) hr_place_trace(place, node->inputs[i], position);
        }
        node = node->inputs[input];
    }
}
