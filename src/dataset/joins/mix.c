#include "core/parts.h"
#include "dataset/joins/lottery.h"

static const uint64_t longest_phase = (uint64_t)1 << 62;

/* It ends at the slot that asks an input for a row that it lacks. */
typedef struct {
    uint64_t first_row;
    hr_lottery lottery;
    const uint64_t *taken_before; /* by input */
} phase;

typedef struct {
    size_t phase_count;
    phase phases[];
} schedule;

static bool suffices(const hr_join_context *context, const phase *current, uint64_t slots, uint64_t *taken) {
    hr_lottery_tally(&current->lottery, slots, taken);
    bool enough = true;
    for (size_t i = 0; i < context->input_count; i++) {
        taken[i] += current->taken_before[i];
        enough &= taken[i] <= context->counts[i];
    }
    return enough;
}

/* Leaves in `taken` what each input has given by its end. */
static uint64_t phase_length(const hr_join_context *context, const phase *current, uint64_t *taken) {
    uint64_t length = 0;
    for (uint64_t step = longest_phase; step > 0 && length < longest_phase; step /= 2)
        if (suffices(context, current, length + step, taken)) length += step;
    suffices(context, current, length, taken);
    return length;
}

static hr_status plan_phases(hr_join_context *context, hr_arena *arena, uint64_t *count, hr_error *err) {
    size_t inputs = context->input_count;
    schedule *plan = context->prepared =
        hr_arena_array(arena, 1, sizeof *plan + (inputs + 1) * sizeof(phase));
    bool *ended = hr_arena_array(arena, inputs, sizeof *ended);
    uint64_t *taken = hr_arena_array(arena, inputs, sizeof *taken);
    if (!plan || !ended || !taken) return hr_fail_memory(err);
    *count = 0;
    do {
        phase *current = &plan->phases[plan->phase_count];
        *current = (phase){*count, .taken_before = hr_arena_copy(arena, taken, inputs * sizeof *taken)};
        double *sums = hr_arena_array(arena, inputs + 1, sizeof *sums);
        if (!sums || !current->taken_before) return hr_fail_memory(err);
        if (!hr_lottery_init(&current->lottery, context, ended, sums)) break;
        plan->phase_count++;
        uint64_t length = phase_length(context, current, taken);
        *count = length == longest_phase ? HR_ENDLESS : *count + length;
        if (*count == HR_ENDLESS) break;
        if (*count > INT64_MAX) return hr_fail(err, HR_ERR_INVALID, "that would be more than 2^63 rows");
        ended[hr_lottery_draw(&current->lottery, length).input] = true;
    } while (context->params->stop == HR_STOP_AT_LAST);
    return HR_OK;
}

static hr_status prepare(hr_join_context *context, hr_arena *arena, uint64_t *count, hr_error *err) {
    hr_number_list weights = context->params->weights;
    if (weights.count != context->input_count)
        return hr_fail(err, HR_ERR_INVALID, "there are %zu inputs, but %zu \"weights\"", context->input_count,
                       weights.count);
    bool has_weight = false, has_unknown = false, has_endless = false;
    for (size_t i = 0; i < weights.count; i++) {
        if (weights.values[i] == 0) continue;
        has_weight = true;
        has_unknown |= context->counts[i] == HR_UNKNOWN;
        has_endless |= context->counts[i] == HR_ENDLESS;
    }
    if (!has_weight) return hr_fail(err, HR_ERR_INVALID, "every weight is 0");
    if (!has_unknown) return plan_phases(context, arena, count, err);
    *count = has_endless && context->params->stop == HR_STOP_AT_LAST ? HR_ENDLESS : HR_UNKNOWN;
    return HR_OK;
}

static hr_pick pick(const hr_join_context *context, uint64_t index) {
    const schedule *plan = context->prepared;
    const phase *current = plan->phases + HR_PART_OF_ROW(plan->phases, plan->phase_count, index);
    hr_pick found = hr_lottery_draw(&current->lottery, index - current->first_row);
    found.index += current->taken_before[found.input];
    return found;
}

static const char *const stops[] = {[HR_STOP_AT_LAST] = "last", [HR_STOP_AT_FIRST] = "first", NULL};

static const hr_param params[] = {
    {HR_INPUTS_PARAM},
    {HR_PARAM(hr_join_params, weights, NUMBERS), .max = 1e18, .min_count = 1,
     .doc = "Each input's share, on any scale. An input of weight 0 is not read."},
    {HR_PARAM(hr_join_params, stop, CHOICE), .fallback = "\"last\"", .choices = stops,
     .doc = "Whose end ends the epoch. With \"last\" every row comes once, and the others share an ended "
            "input's weight."},
};

const hr_join_kind hr_join_mix = {
    .descriptor = {"mix",
                   "Interleaves the inputs at random, in proportion to their weights, each in its own order. "
                   "Their columns must agree as for concat.",
                   HR_PARAMS(hr_join_params, params)},
    .prepare = prepare,
    .pick = pick,
};
