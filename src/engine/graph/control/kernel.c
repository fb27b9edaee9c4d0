/* Running a branch or a loop. Its regions have plans of their own, which work in its scratch. */
#include "engine/graph/control/control.h"
#include "engine/graph/plan.h"
#include "engine/graph/taps.h"

typedef struct {
    hr_plan *plans[HR_BODIES];
    size_t block_size; /* a loop's next state is gathered after it */
} control_state;

static void silence(const control_state *state) {
    for (size_t b = 0; b < HR_BODIES; b++) {
        const hr_plan *plan = state->plans[b];
        for (size_t n = 0; plan && n < plan->graph->node_count; n++) {
            hr_plan_step *step = &plan->steps[n];
            if (step->kernel == &hr_control_kernel) silence(*step->call.state);
            if (step->call.op == &hr_op_tap) step->kernel = NULL;
        }
    }
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    const hr_control_params *params = call->params;
    control_state *state = *call->state = hr_arena_array(call->arena, 1, sizeof *state);
    if (!state) return hr_fail_memory(call->err);
    for (size_t b = 0; b < HR_BODIES; b++) {
        if (!params->regions[b]) continue;
        HR_TRY(hr_plan_create(params->regions[b], call->backend, call->arena, &state->plans[b], call->err));
        state->block_size = HR_MAX(state->block_size, state->plans[b]->block_size);
    }
    if (params->is_silent) silence(state);
    *scratch_size = state->block_size;
    for (size_t i = 0; params->is_loop && i < hr_control_count(params); i++)
        *scratch_size += hr_tensor_bytes(call->out[i]);
    return HR_OK;
}

static void copy_bytes(void *to, const void *from, size_t size) {
    if (size > 0) memcpy(to, from, size);
}

static void give_input(hr_plan *plan, size_t index, void *data) {
    plan->tensors[plan->inputs[index]].data = data;
}

static hr_status run_branch(const hr_kernel_call *call, const control_state *state) {
    hr_plan *plan = state->plans[*(const bool *)call->in[0]->data ? 0 : 1];
    for (size_t i = 0; i < plan->input_count; i++) give_input(plan, i, call->in[1 + i]->data);
    HR_TRY(hr_plan_execute(plan, call->scratch, call->err));
    for (size_t i = 0; hr_plan_output(plan, i); i++)
        copy_bytes(call->out[i]->data, hr_plan_output(plan, i)->data, hr_tensor_bytes(call->out[i]));
    return HR_OK;
}

/* The state lies in the outputs, with the trip's number after it. */
static hr_status run_region(const hr_kernel_call *call, hr_plan *plan, size_t count) {
    give_input(plan, 0, call->out[count]->data);
    for (size_t i = 0; i + 1 < plan->input_count; i++)
        give_input(plan, 1 + i, (i < count ? call->out : call->in)[i]->data);
    return hr_plan_execute(plan, call->scratch, call->err);
}

/* In two steps, because one of the results may be another's old state. */
static void take_new_state(const hr_kernel_call *call, const control_state *state, size_t count) {
    uint8_t *start = (uint8_t *)call->scratch + state->block_size, *place = start;
    for (size_t i = 0; i < count; place += hr_tensor_bytes(call->out[i++]))
        copy_bytes(place, hr_plan_output(state->plans[1], i)->data, hr_tensor_bytes(call->out[i]));
    place = start;
    for (size_t i = 0; i < count; place += hr_tensor_bytes(call->out[i++]))
        copy_bytes(call->out[i]->data, place, hr_tensor_bytes(call->out[i]));
}

static hr_status run_loop(const hr_kernel_call *call, const control_state *state) {
    const hr_control_params *params = call->params;
    size_t count = hr_control_count(params), kept = params->keeps_history ? count : 0;
    const hr_tensor *const *histories = call->out + count + 1;
    for (size_t i = 0; i < count; i++)
        copy_bytes(call->out[i]->data, call->in[i]->data, hr_tensor_bytes(call->in[i]));
    for (size_t i = 0; i < kept; i++) memset(histories[i]->data, 0, hr_tensor_bytes(histories[i]));
    int64_t *trip = call->out[count]->data;
    for (*trip = 0; *trip != params->most_trips; ++*trip) {
        if (state->plans[0]) {
            HR_TRY(run_region(call, state->plans[0], count));
            if (!*(const bool *)hr_plan_output(state->plans[0], 0)->data) break;
        }
        for (size_t i = 0; i < kept; i++) {
            size_t size = hr_tensor_bytes(call->out[i]);
            copy_bytes((uint8_t *)histories[i]->data + (size_t)*trip * size, call->out[i]->data, size);
        }
        HR_TRY(run_region(call, state->plans[1], count));
        take_new_state(call, state, count);
    }
    return HR_OK;
}

static hr_status run(const hr_kernel_call *call) {
    const hr_control_params *params = call->params;
    return params->is_loop ? run_loop(call, *call->state) : run_branch(call, *call->state);
}

const hr_kernel hr_control_kernel = {.prepare = prepare, .run = run, .takes_halves = true};
