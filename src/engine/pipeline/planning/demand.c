/* Which values are needed, which a source reads in one go, and which a decision keeps for later. None of it
 * changes the output. Inputs come before their readers, so one backward sweep answers each question. */
#include "engine/pipeline/planning/planner.h"

#include <string.h>

typedef enum { UNNEEDED, TO_DECODE, WHOLE } need;

typedef struct {
    hr_row_plan *plan;
    uint8_t *needs; /* by value, like the next three */
    bool *is_held;  /* by a decision that was considered already */
    bool *is_made;  /* on the way to the present decision */
    bool *is_needed_later;
} analysis;

static void mark_live(hr_row_plan *plan) {
    for (size_t i = 0; i < plan->slot_count; i++) plan->values[plan->slots[i].value->id]->is_live = true;
    for (size_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i]->measure) plan->nodes[i]->measure->is_live = true;
    for (size_t id = plan->value_count; id-- > 0;) {
        hr_value *value = plan->values[id];
        /* A pack makes all of its columns at once. */
        value->is_live |= value->kind == &hr_value_packed;
        for (size_t i = 0; value->is_live && i < value->inputs.count; i++)
            value->inputs.items[i]->is_live = true;
    }
}

/* Spreads `needs` from the values that are asked for to the stored ones, and then clears it. */
static hr_status find_demand(analysis *state, const bool **out, hr_error *err) {
    const hr_row_plan *plan = state->plan;
    bool *demand = hr_arena_array(&state->plan->arena, plan->value_count, sizeof *demand);
    if (!demand) return hr_fail_memory(err);
    for (size_t id = plan->value_count; id-- > 0;) {
        const hr_value *value = plan->values[id];
        need own = state->needs[id];
        state->needs[id] = UNNEEDED;
        demand[id] = own == WHOLE || (own == TO_DECODE && !hr_value_is_locatable(value));
        if (own == UNNEEDED || state->is_held[id] || value->kind == &hr_value_cached) continue;
        need passed_on = value->kind == &hr_value_chosen ? own
                         : hr_value_decodes_first(value) ? TO_DECODE
                                                         : WHOLE;
        for (size_t i = 0; i < value->inputs.count; i++) {
            uint8_t *input = &state->needs[value->inputs.items[i]->id];
            *input = HR_MAX(*input, (uint8_t)passed_on);
        }
    }
    *out = demand;
    return HR_OK;
}

static bool are_made_together(const hr_value *a, const hr_value *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == &hr_value_called) return a->id - a->index == b->id - b->index;
    return a->node == b->node &&
           (a->kind == &hr_value_packed || (a->kind == &hr_value_stored && a->node->source->is_callback));
}

static void mark_made(analysis *state, const hr_value *measure) {
    const hr_row_plan *plan = state->plan;
    memset(state->is_made, 0, plan->value_count);
    state->is_made[measure->id] = true;
    for (size_t id = measure->id + 1; id-- > 0;) {
        const hr_value *value = plan->values[id];
        if (!state->is_made[id]) continue;
        if (value->moves) state->is_made[value->moves->id] = true;
        for (size_t k = id + 1; k < plan->value_count && are_made_together(value, plan->values[k]); k++)
            state->is_made[k] = true;
        if (id > 0 && are_made_together(value, plan->values[id - 1])) state->is_made[id - 1] = true;
        for (size_t i = 0; value->kind != &hr_value_packed && i < value->inputs.count; i++)
            state->is_made[value->inputs.items[i]->id] = true;
    }
}

static void mark_needed_later(analysis *state) {
    const hr_row_plan *plan = state->plan;
    memset(state->is_needed_later, 0, plan->value_count);
    for (size_t i = 0; i < plan->slot_count; i++) state->is_needed_later[plan->slots[i].value->id] = true;
    for (size_t id = 0; id < plan->value_count; id++) {
        const hr_value *value = plan->values[id];
        for (size_t i = 0; value->is_live && !state->is_made[id] && i < value->inputs.count; i++)
            state->is_needed_later[value->inputs.items[i]->id] = true;
    }
}

/* A single stored number is read again sooner than it is kept. */
static bool is_worth_holding(const hr_value *value) {
    if (value->kind != &hr_value_stored || value->node->source->is_callback) return true;
    return value->column.shape.rank > 0 || hr_dtype_is_span(value->column.dtype);
}

static hr_status plan_decision(analysis *state, hr_node *node, hr_error *err) {
    hr_row_plan *plan = state->plan;
    state->needs[node->measure->id] = WHOLE;
    HR_TRY(find_demand(state, &node->demand, err));
    mark_made(state, node->measure);
    mark_needed_later(state);
    node->held.items = hr_arena_array(&plan->arena, plan->value_count, sizeof(hr_value *));
    if (!node->held.items) return hr_fail_memory(err);
    for (size_t id = 0; id < plan->value_count; id++) {
        if (!state->is_made[id] || !state->is_needed_later[id] || !is_worth_holding(plan->values[id]))
            continue;
        node->held.items[node->held.count++] = plan->values[id];
        state->is_held[id] = true;
    }
    return HR_OK;
}

hr_status hr_plan_demand(hr_row_plan *plan, hr_error *err) {
    hr_arena *arena = &plan->arena;
    size_t count = plan->value_count;
    analysis state = {plan, hr_arena_array(arena, count, 1), hr_arena_array(arena, count, sizeof(bool)),
                      hr_arena_array(arena, count, sizeof(bool)), hr_arena_array(arena, count, sizeof(bool))};
    if (!state.needs || !state.is_held || !state.is_made || !state.is_needed_later)
        return hr_fail_memory(err);
    mark_live(plan);
    for (size_t id = 0; id < count; id++)
        plan->locates_pictures |= plan->values[id]->is_live && hr_value_is_locatable(plan->values[id]);
    for (size_t i = 0; i < plan->node_count; i++)
        plan->reads_remote |= plan->nodes[i]->source && plan->nodes[i]->source->is_remote;
    for (size_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i]->measure) HR_TRY(plan_decision(&state, plan->nodes[i], err));
    for (size_t i = 0; i < plan->slot_count; i++) state.needs[plan->slots[i].value->id] = WHOLE;
    return find_demand(&state, &plan->demand, err);
}
