/* Running a plan. */
#include "engine/graph/plan.h"

#include "engine/graph/accelerated/accelerated.h"

#include <math.h>
#include <stdlib.h>

static hr_status check_inputs(const hr_plan *plan, const hr_tensor *inputs, hr_error *err) {
    for (size_t i = 0; i < plan->input_count; i++) {
        const hr_type *expected = &plan->graph->refs[plan->inputs[i]].type,
                      given = hr_type_of_tensor(&inputs[i]);
        if (!hr_type_equal(&given, expected))
            return hr_fail(err, HR_ERR_TYPE, "input %zu is %s, but the plan is for %s", i,
                           hr_type_format(&given).text, hr_type_format(expected).text);
    }
    return HR_OK;
}

bool hr_plan_accepts(const hr_plan *plan, const hr_tensor *inputs) {
    return check_inputs(plan, inputs, NULL) == HR_OK;
}

static hr_status look_for_nan(const hr_kernel_call *call, hr_tensor tensor, bool *found) {
    size_t count = hr_dtype_is_float(tensor.dtype) ? hr_shape_count(&tensor.shape) : 0;
    void *copy = NULL;
    hr_status status = HR_OK;
    if (count > 0 && call->backend->accelerator) {
        copy = malloc(hr_tensor_bytes(&tensor));
        if (!copy) return hr_fail_memory(call->err);
        status = hr_backend_fetch(call->backend, copy, tensor.data, hr_tensor_bytes(&tensor), call->err);
        tensor.data = copy;
    }
    for (size_t i = 0; status == HR_OK && !*found && i < count; i++)
        *found = isnan(hr_tensor_number(&tensor, i));
    free(copy);
    return status;
}

static hr_status run_checked(const hr_plan_step *step, const hr_graph_node *node) {
    const hr_kernel_call *call = &step->call;
    bool was_given_nan = false, gives_nan = false;
    for (size_t i = 0; call->in[i]; i++) /* first, since it may work in place */
        HR_TRY(look_for_nan(call, *call->in[i], &was_given_nan));
    HR_TRY(step->kernel->run(call));
    for (size_t i = 0; call->out[i]; i++) HR_TRY(look_for_nan(call, *call->out[i], &gives_nan));
    if (!gives_nan) return HR_OK;
    return hr_fail(call->err, HR_ERR_TYPE, "%s%s %s NaN", node->op->descriptor.name,
                   node->is_backward ? ", in the backward pass," : "", was_given_nan ? "was given" : "made");
}

void hr_plan_tell_watcher(const hr_plan *plan, size_t finished) {
    if (plan->watcher) plan->watcher->look(plan->watcher->context, plan, finished);
}

void hr_plan_place_results(hr_plan *plan, uint8_t *block, size_t first, size_t end) {
    for (const hr_graph_node *node = plan->graph->nodes + first; node < plan->graph->nodes + end; node++)
        for (size_t i = 0; i < node->output_count; i++)
            plan->tensors[node->out[i]].data = node->op->storage == HR_STORAGE_OWN
                                                   ? block + plan->offsets[node->out[i]]
                                                   : plan->tensors[node->in[i]].data;
}

hr_status hr_plan_execute_part(hr_plan *plan, uint8_t *block, size_t first, size_t end, hr_error *err) {
    for (size_t n = first; n < end; n++) {
        hr_plan_tell_watcher(plan, n);
        hr_plan_place_results(plan, block, n, n + 1);
        const hr_graph_node *node = &plan->graph->nodes[n];
        hr_plan_step *step = &plan->steps[n];
        if (!step->kernel) continue;
        step->call.scratch = block + step->scratch_offset;
        step->call.err = err;
        hr_status status = plan->checks_nan ? run_checked(step, node) : step->kernel->run(&step->call);
        if (status == HR_OK && plan->watcher) status = hr_backend_wait(step->call.backend, err);
        if (status == HR_OK) continue;
        hr_node_prefix_error(node, err);
        return status;
    }
    return HR_OK;
}

hr_status hr_plan_execute(hr_plan *plan, uint8_t *block, hr_error *err) {
    HR_TRY(hr_plan_execute_part(plan, block, 0, plan->graph->node_count, err));
    hr_plan_tell_watcher(plan, plan->graph->node_count);
    return HR_OK;
}

static bool lies_in_block(const hr_device *device, const void *data) {
    return device->block && (uintptr_t)data - (uintptr_t)device->block < device->block_size;
}

hr_status hr_plan_run(hr_plan *plan, const hr_tensor *inputs, size_t count, hr_error *err) {
    hr_device *device = plan->device;
    /* First, since a tap may call the very plan that is running, whose inputs must then stay. */
    if (device->is_running) return hr_fail(err, HR_ERR_INVALID, "the device is running another plan");
    if (count != plan->input_count)
        return hr_fail(err, HR_ERR_INVALID, "the plan takes %zu inputs, not %zu", plan->input_count, count);
    HR_TRY(check_inputs(plan, inputs, err));
    for (size_t i = 0; i < count; i++) {
        if (hr_tensor_bytes(&inputs[i]) > 0 && (!inputs[i].data || lies_in_block(device, inputs[i].data)))
            return hr_fail(err, HR_ERR_INVALID,
                           "input %zu has no data, or is a plan's output that was not copied", i);
        plan->tensors[plan->inputs[i]].data = inputs[i].data;
    }
    HR_TRY(hr_device_reserve(device, plan->block_size, err));
    device->is_running = true;
    hr_status status = device->backend->accelerator ? hr_plan_run_accelerated(plan, err)
                                                    : hr_plan_execute(plan, device->block, err);
    device->is_running = false;
    return status;
}

const hr_tensor *hr_plan_output(const hr_plan *plan, size_t index) {
    if (index >= plan->graph->output_count) return NULL;
    return plan->residence ? &plan->residence->outputs[index] : &plan->tensors[plan->graph->outputs[index]];
}
