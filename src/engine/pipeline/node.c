#include "engine/pipeline/node.h"

hr_status hr_place_init(hr_place *place, size_t nodes, hr_arena *arena, hr_error *err) {
    place->at = hr_arena_array(arena, nodes, sizeof *place->at);
    place->choices = hr_arena_array(arena, nodes, sizeof *place->choices);
    place->tickets = hr_arena_array(arena, nodes, sizeof(struct hr_ticket *));
    return place->at && place->choices && place->tickets ? HR_OK : hr_fail_memory(err);
}

void hr_place_trace(hr_place *place, const hr_node *node, hr_position position) {
    for (;;) {
        place->at[node->id] = position;
        if (node->source) return;
        size_t input = 0;
        if (node->stage) {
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
