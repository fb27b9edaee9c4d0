#include "engine/pipeline/evaluator.h"

#include "core/cpu.h"

#include <string.h>

hr_status hr_evaluator_init(hr_evaluator *evaluator, const hr_row_plan *plan, hr_error *err) {
    *evaluator = (hr_evaluator){.plan = plan};
    hr_workspace_init(&evaluator->work, hr_cpu_flags());
    hr_arena *arena = &evaluator->arena;
    evaluator->values = hr_arena_array(arena, plan->value_count, sizeof(hr_tensor));
    evaluator->read = hr_arena_array(arena, plan->value_count, sizeof(hr_tensor));
    evaluator->known = hr_arena_array(arena, plan->value_count, sizeof(bool));
    evaluator->wanted = hr_arena_array(arena, plan->value_count, sizeof(bool));
    if (!evaluator->values || !evaluator->read || !evaluator->known || !evaluator->wanted)
        return hr_fail_memory(err);
    return hr_place_init(&evaluator->place, plan->node_count, arena, err);
}

void hr_evaluator_free(hr_evaluator *evaluator) {
    hr_meter_close(&evaluator->meter);
    hr_workspace_free(&evaluator->work);
    hr_arena_free(&evaluator->arena);
}

void hr_evaluator_begin(hr_evaluator *evaluator, const bool *demand) {
    hr_arena_reset(&evaluator->work.scratch);
    memset(evaluator->known, 0, evaluator->plan->value_count);
    evaluator->demand = demand;
    evaluator->met_cold_file = false;
    evaluator->device_row = NULL;
}

/* A pack's members are different samples, which are redeemed one at a time. */
static size_t members_in_sample(const hr_ticket *ticket) {
    return ticket->node->stage == &hr_stage_pack ? 0 : ticket->member_count;
}

void hr_place_redeem(hr_place *place, const hr_ticket *ticket) {
    const hr_node *node = ticket->node;
    if (!node->stream) {
        hr_place_trace(place, node, ticket->position);
        return;
    }
    place->at[node->id] = ticket->position;
    place->choices[node->id] = ticket->choice;
    place->tickets[node->id] = ticket;
    for (size_t i = 0; i < members_in_sample(ticket); i++) hr_place_redeem(place, ticket->members[i].ticket);
}

static void take_held(hr_evaluator *evaluator, const hr_ticket *ticket) {
    for (const hr_held *held = ticket->held; held; held = held->next) {
        evaluator->values[held->value] = held->tensor;
        evaluator->known[held->value] = true;
    }
    for (size_t i = 0; i < members_in_sample(ticket); i++) take_held(evaluator, ticket->members[i].ticket);
}

void hr_evaluator_redeem(hr_evaluator *evaluator, const hr_ticket *ticket) {
    hr_place_redeem(&evaluator->place, ticket);
    take_held(evaluator, ticket);
}

hr_status hr_evaluate_inputs(hr_evaluator *evaluator, const hr_value *value, hr_tensor **out, hr_error *err) {
    hr_tensor *inputs = *out = hr_arena_alloc(&evaluator->work.scratch, value->inputs.count * sizeof *inputs);
    if (!inputs) return hr_fail_memory(err);
    for (size_t i = 0; i < value->inputs.count; i++) {
        HR_TRY(hr_evaluate(evaluator, value->inputs.items[i], NULL, err));
        inputs[i] = evaluator->values[value->inputs.items[i]->id];
    }
    return HR_OK;
}

void hr_name_origin(const hr_place *place, const hr_value *value, hr_error *err) {
    value = hr_value_origin(value, place);
    if (value->kind == &hr_value_stored) {
        const hr_source *source = value->node->source;
        source->methods->name_row(source, place->at[value->node->id].index, err);
    } else if (value->kind == &hr_value_packed || value->kind == &hr_value_segments) {
        hr_error_prefix(err, "packed row %" PRIu64, place->at[value->node->id].index);
    } else {
        hr_name_origin(place, value->inputs.items[0], err);
    }
}

hr_status hr_blame(const hr_evaluator *evaluator, const hr_value *value, hr_status status, hr_error *err) {
    if (status == HR_OK) return HR_OK;
    hr_error_prefix(err, "column \"%s\"", value->column.name);
    hr_name_origin(&evaluator->place, value, err);
    return status;
}
