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

hr_plan *hr_control_plan(const hr_kernel_call *call, size_t body) {
    return ((const control_state *)*call->state)->plans[body];
}

/* As many bytes as output `index` has. */
static hr_status copy(const hr_kernel_call *call, void *to, const void *from, size_t index) {
    return hr_backend_copy(call->backend, to, from, hr_tensor_bytes(call->out[index]), call->err);
}

static hr_status read_flag(const hr_kernel_call *call, const hr_tensor *flag, bool *out) {
    return hr_backend_fetch(call->backend, out, flag->data, sizeof *out, call->err);
}

static void give_input(hr_plan *plan, size_t index, void *data) {
    plan->tensors[plan->inputs[index]].data = data;
}

static hr_status run_branch(const hr_kernel_call *call, const control_state *state) {
    bool is_true;
    HR_TRY(read_flag(call, call->in[0], &is_true));
    hr_plan *plan = state->plans[is_true ? 0 : 1];
    for (size_t i = 0; i < plan->input_count; i++) give_input(plan, i, call->in[1 + i]->data);
    HR_TRY(hr_plan_execute(plan, call->scratch, call->err));
    for (size_t i = 0; hr_plan_output(plan, i); i++)
        HR_TRY(copy(call, call->out[i]->data, hr_plan_output(plan, i)->data, i));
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
static hr_status take_new_state(const hr_kernel_call *call, const control_state *state, size_t count) {
    uint8_t *start = (uint8_t *)call->scratch + state->block_size, *place = start;
    for (size_t i = 0; i < count; place += hr_tensor_bytes(call->out[i++]))
        HR_TRY(copy(call, place, hr_plan_output(state->plans[1], i)->data, i));
    place = start;
    for (size_t i = 0; i < count; place += hr_tensor_bytes(call->out[i++]))
        HR_TRY(copy(call, call->out[i]->data, place, i));
    return HR_OK;
}

static hr_status run_loop(const hr_kernel_call *call, const control_state *state) {
    const hr_control_params *params = call->params;
    size_t count = hr_control_count(params), kept = params->keeps_history ? count : 0;
    const hr_tensor *const *histories = call->out + count + 1;
    for (size_t i = 0; i < count; i++) HR_TRY(copy(call, call->out[i]->data, call->in[i]->data, i));
    for (size_t i = 0; i < kept; i++)
        HR_TRY(hr_backend_clear(call->backend, histories[i]->data, hr_tensor_bytes(histories[i]), call->err));
    for (int64_t trip = 0;; trip++) {
        HR_TRY(copy(call, call->out[count]->data, &trip, count));
        bool goes_on = trip != params->most_trips;
        if (goes_on && state->plans[0]) {
            HR_TRY(run_region(call, state->plans[0], count));
            HR_TRY(read_flag(call, hr_plan_output(state->plans[0], 0), &goes_on));
        }
        if (!goes_on) return HR_OK;
        for (size_t i = 0; i < kept; i++) {
            uint8_t *place = (uint8_t *)histories[i]->data + (size_t)trip * hr_tensor_bytes(call->out[i]);
            HR_TRY(copy(call, place, call->out[i]->data, i));
        }
        HR_TRY(run_region(call, state->plans[1], count));
        HR_TRY(take_new_state(call, state, count));
    }
}

static hr_status run(const hr_kernel_call *call) {
    const hr_control_params *params = call->params;
    return params->is_loop ? run_loop(call, *call->state) : run_branch(call, *call->state);
}

const hr_kernel hr_control_kernel = {
    .prepare = prepare, .run = run, .takes_halves = true, .knows_accelerators = true};
