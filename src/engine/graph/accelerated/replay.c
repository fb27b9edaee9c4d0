/* Running a plan on an accelerator. The first run launches each kernel; later ones replay captures of them.
 */
#include "engine/graph/accelerated/accelerated.h"

#include "ops/channels_last.h"
#include "ops/ranks/collectives.h"

/* A smaller input is copied even if it lies on the accelerator, so that its address needs no new capture. */
enum { LEAST_READ_IN_PLACE = 1 << 16, ALIGNMENT = 64 };

static hr_status take_inputs(hr_plan *plan, hr_error *err) {
    const hr_backend *backend = plan->device->backend;
    hr_residence *residence = plan->residence;
    for (size_t i = 0; i < plan->input_count; i++) {
        hr_tensor *input = &plan->tensors[plan->inputs[i]];
        size_t size = hr_tensor_bytes(input);
        if (size >= LEAST_READ_IN_PLACE && (uintptr_t)input->data % ALIGNMENT == 0 &&
            backend->accelerator->holds(input->data))
            continue;
        HR_TRY(hr_backend_copy(backend, residence->input_homes[i], input->data, size, err));
        input->data = residence->input_homes[i];
    }
    for (hr_mirror_use *use = residence->variables; use < residence->variables + residence->variable_count;
         use++) {
        HR_TRY(hr_mirror_load(plan->device, use->mirror, err));
        use->mirror->is_newer |= use->is_written;
    }
    return HR_OK;
}

void hr_replay_forget(const hr_plan *plan, hr_replay *replay) {
    for (size_t n = 0; replay->captures && n < plan->graph->node_count; n++) {
        if (replay->captures[n]) plan->device->backend->accelerator->free_capture(replay->captures[n]);
        replay->captures[n] = NULL;
    }
}

static void *address_of(const hr_plan *plan, size_t index) {
    return index == 0 ? plan->device->block : plan->tensors[plan->inputs[index - 1]].data;
}

static bool suits(const hr_plan *plan, const hr_replay *replay) {
    for (size_t i = 0; i <= plan->input_count; i++)
        if (!replay->addresses || replay->addresses[i] != address_of(plan, i)) return false;
    return true;
}

static hr_status find_replay(hr_plan *plan, hr_replay **out, hr_error *err) {
    hr_residence *residence = plan->residence;
    for (*out = residence->replays; *out < residence->replays + HR_KEPT_REPLAYS; ++*out)
        if (suits(plan, *out)) return HR_OK;
    hr_replay *replay = *out = &residence->replays[residence->replays_made++ % HR_KEPT_REPLAYS];
    hr_replay_forget(plan, replay);
    hr_arena *arena = &plan->graph->arena;
    if (!replay->captures) replay->captures = hr_arena_array(arena, plan->graph->node_count, sizeof(void *));
    if (!replay->captures) return hr_fail_memory(err);
    if (!replay->addresses) replay->addresses = hr_arena_array(arena, plan->input_count + 1, sizeof(void *));
    if (!replay->addresses) return hr_fail_memory(err);
    for (size_t i = 0; i <= plan->input_count; i++) replay->addresses[i] = address_of(plan, i);
    return HR_OK;
}

static hr_status replay_stretch(hr_plan *plan, size_t first, size_t end, void **capture, hr_error *err) {
    hr_accelerator *accelerator = plan->device->backend->accelerator;
    if (*capture) {
        hr_plan_place_results(plan, plan->device->block, first, end);
        return accelerator->replay(accelerator, *capture, err);
    }
    HR_TRY(accelerator->begin_capture(accelerator, err));
    hr_status status = hr_plan_execute_part(plan, plan->device->block, first, end, err);
    hr_status ending = accelerator->end_capture(accelerator, capture, status == HR_OK ? err : NULL);
    if (status == HR_OK) return ending == HR_OK ? accelerator->replay(accelerator, *capture, err) : ending;
    if (ending == HR_OK) accelerator->free_capture(*capture);
    *capture = NULL;
    return status;
}

/* A tap, a user's operator, a branch, a loop, or the optimizer's decision. */
static bool needs_host(const hr_plan *plan, size_t node) {
    return plan->graph->nodes[node].op->kernel != NULL;
}

/* It is launched anew in each run, but the host need not wait before it. */
static bool needs_other_ranks(const hr_plan *plan, size_t index) {
    const hr_graph_node *node = &plan->graph->nodes[index];
    if (node->op != &hr_op_batch_norm_grad && node->op != &hr_op_batch_norm_grad_last)
        return hr_op_is_collective(node->op);
    return ((const hr_batch_norm_params *)node->params)->rows != HR_OWN_ROWS;
}

static hr_status run_nodes(hr_plan *plan, hr_error *err) {
    hr_replay *replay = NULL;
    if (plan->residence->has_run && !plan->checks_nan && !plan->watcher)
        HR_TRY(find_replay(plan, &replay, err));
    for (size_t first = 0, end, count = plan->graph->node_count; first < count; first = end + 1) {
        for (end = first; end < count && !needs_host(plan, end) && !needs_other_ranks(plan, end);) end++;
        if (replay && end > first)
            HR_TRY(replay_stretch(plan, first, end, &replay->captures[first], err));
        else
            HR_TRY(hr_plan_execute_part(plan, plan->device->block, first, end, err));
        if (end == count) break;
        if (needs_host(plan, end))
            HR_TRY(
                hr_backend_wait(plan->device->backend, err)); /* or that node would be blamed for a fault */
        HR_TRY(hr_plan_execute_part(plan, plan->device->block, end, end + 1, err));
    }
    hr_plan_tell_watcher(plan, plan->graph->node_count);
    plan->residence->has_run = true;
    return HR_OK;
}

static hr_status fetch_outputs(const hr_plan *plan, hr_error *err) {
    for (size_t i = 0; i < plan->graph->output_count; i++) {
        const hr_tensor *output = &plan->tensors[plan->graph->outputs[i]];
        HR_TRY(hr_backend_copy(plan->device->backend, plan->residence->outputs[i].data, output->data,
                               hr_tensor_bytes(output), err));
    }
    return HR_OK;
}

hr_status hr_plan_run_accelerated(hr_plan *plan, hr_error *err) {
    hr_device *device = plan->device;
    HR_TRY(hr_plan_move_in(plan, err));
    hr_status status = take_inputs(plan, err);
    if (status == HR_OK) status = run_nodes(plan, err);
    if (status == HR_OK) status = fetch_outputs(plan, err);
    hr_status waited = hr_backend_wait(device->backend, status == HR_OK ? err : NULL);
    if (status == HR_OK) status = waited;
    hr_status returned =
        device->keeps_variables ? HR_OK : hr_device_bring_home(device, status == HR_OK ? err : NULL);
    return status == HR_OK ? returned : status;
}
