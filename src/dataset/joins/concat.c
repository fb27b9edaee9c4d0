#include "core/parts.h"
#include "dataset/join.h"

typedef struct {
    uint64_t first_row;
} part;

static hr_status prepare(hr_join_context *context, hr_arena *arena, uint64_t *count, hr_error *err) {
    part *parts = context->prepared = hr_arena_array(arena, context->input_count, sizeof *parts);
    if (!parts) return hr_fail_memory(err);
    *count = 0;
    for (size_t i = 0; i < context->input_count; i++) {
        if (*count == HR_ENDLESS)
            return hr_fail(err, HR_ERR_INVALID, "inputs[%zu] is endless, so the next would never be read",
                           i - 1);
        parts[i].first_row = *count;
        uint64_t larger = HR_MAX(*count, context->counts[i]);
        *count = larger >= HR_UNKNOWN ? larger : *count + context->counts[i];
        if (*count > INT64_MAX && larger < HR_UNKNOWN)
            return hr_fail(err, HR_ERR_INVALID, "that would be more than 2^63 rows");
    }
    return HR_OK;
}

static hr_pick pick(const hr_join_context *context, uint64_t index) {
    const part *parts = context->prepared;
    size_t input = HR_PART_OF_ROW(parts, context->input_count, index);
    return (hr_pick){input, index - parts[input].first_row};
}

static const hr_param params[] = {{HR_INPUTS_PARAM}};

const hr_join_kind hr_join_concat = {
    .descriptor = {"concat", "One input after another. Their columns must agree in name, type and rank.",
                   HR_PARAMS(hr_join_params, params)},
    .prepare = prepare,
    .pick = pick,
};
