/* Giving a plan's constants, variables and inputs their places on the accelerator. */
#include "core/buffer.h"
#include "engine/graph/accelerated/accelerated.h"
#include "engine/graph/control/control.h"

enum { ALIGNMENT = 64 };

/* A constant that the plan, or that of a branch or a loop, reads. */
typedef struct {
    hr_tensor *tensor;
    size_t offset;
} constant;

typedef struct {
    hr_buffer list, bytes;
} constants;

static void gather_constant(hr_plan *plan, hr_ref ref, bool *is_gathered, constants *all) {
    const hr_ref_info *info = &plan->graph->refs[ref];
    size_t size = hr_graph_bytes(plan->graph, ref);
    if (info->origin != HR_FROM_CONSTANT || size == 0 || is_gathered[ref]) return;
    is_gathered[ref] = true;
    hr_buffer_append(&all->list, &(constant){&plan->tensors[ref], all->bytes.size}, sizeof(constant));
    uint8_t *room = hr_buffer_extend(&all->bytes, HR_ROUND_UP(size, ALIGNMENT));
    if (room) memcpy(room, info->data, size);
}

static hr_status gather_constants(hr_plan *plan, constants *all, hr_error *err) {
    hr_graph *graph = plan->graph;
    bool *is_gathered = hr_arena_array(&graph->arena, graph->ref_count, sizeof *is_gathered);
    if (!is_gathered) return hr_fail_memory(err);
    for (size_t i = 0; i < graph->output_count; i++)
        gather_constant(plan, graph->outputs[i], is_gathered, all);
    for (size_t n = 0; n < graph->node_count; n++) {
        for (size_t i = 0; i < graph->nodes[n].input_count; i++)
            gather_constant(plan, graph->nodes[n].in[i], is_gathered, all);
        for (size_t b = 0; plan->steps[n].kernel == &hr_control_kernel && b < HR_BODIES; b++) {
            hr_plan *region = hr_control_plan(&plan->steps[n].call, b);
            if (region) HR_TRY(gather_constants(region, all, err));
        }
    }
    return all->list.failed || all->bytes.failed ? hr_fail_memory(err) : HR_OK;
}

static size_t room_for_input(const hr_plan *plan, size_t index) {
    return HR_ROUND_UP(hr_graph_bytes(plan->graph, plan->inputs[index]), ALIGNMENT);
}

static hr_status fill_memory(hr_plan *plan, constants *all, hr_error *err) {
    hr_residence *residence = plan->residence;
    const hr_backend *backend = plan->device->backend;
    HR_TRY(gather_constants(plan, all, err));
    size_t size = all->bytes.size;
    for (size_t i = 0; i < plan->input_count; i++) size += room_for_input(plan, i);
    HR_TRY(backend->accelerator->allocate((void **)&residence->memory, HR_MAX(size, 1),
                                          "constants and inputs", err));
    const constant *list = (const constant *)all->list.data;
    for (size_t i = 0; i < all->list.size / sizeof *list; i++)
        list[i].tensor->data = residence->memory + list[i].offset;
    uint8_t *place = residence->memory + all->bytes.size;
    for (size_t i = 0; i < plan->input_count; place += room_for_input(plan, i++))
        residence->input_homes[i] = place;
    return hr_backend_copy(backend, residence->memory, all->bytes.data, all->bytes.size, err);
}

static hr_status mirror_variables(hr_plan *plan, hr_error *err) {
    const hr_graph *graph = plan->graph;
    hr_residence *residence = plan->residence;
    for (hr_ref ref = 0; (size_t)ref < graph->ref_count; ref++) {
        hr_tensor variable = hr_graph_tensor(graph, ref);
        if (graph->refs[ref].origin != HR_FROM_VARIABLE || hr_tensor_bytes(&variable) == 0) continue;
        hr_mirror_use *use = &residence->variables[residence->variable_count];
        HR_TRY(hr_mirror_take(plan->device, &variable, &use->mirror, err));
        residence->variable_count++;
        use->is_written = graph->refs[ref].is_overwritten;
        plan->tensors[ref].data = use->mirror->copy;
    }
    return HR_OK;
}

static hr_status make_residence(hr_plan *plan, hr_error *err) {
    hr_graph *graph = plan->graph;
    hr_arena *arena = &graph->arena;
    hr_residence model = {
        .input_homes = hr_arena_array(arena, plan->input_count, sizeof(void *)),
        .variables = hr_arena_array(arena, graph->ref_count, sizeof(hr_mirror_use)),
        .outputs = hr_arena_array(arena, graph->output_count, sizeof(hr_tensor)),
    };
    if (!model.input_homes || !model.variables || !model.outputs) return hr_fail_memory(err);
    for (size_t i = 0; i < graph->output_count; i++) {
        const hr_type *type = &graph->refs[graph->outputs[i]].type;
        HR_TRY(hr_tensor_alloc(&model.outputs[i], type->dtype, &type->shape, arena, err));
    }
    plan->residence = hr_arena_copy(arena, &model, sizeof model);
    return plan->residence ? HR_OK : hr_fail_memory(err);
}

hr_status hr_plan_move_in(hr_plan *plan, hr_error *err) {
    if (plan->residence) return HR_OK;
    HR_TRY(make_residence(plan, err));
    constants all = {0};
    hr_status status = fill_memory(plan, &all, err);
    hr_buffer_free(&all.list);
    hr_buffer_free(&all.bytes);
    if (status == HR_OK) status = mirror_variables(plan, err);
    if (status != HR_OK) hr_plan_move_out(plan);
    return status;
}

void hr_plan_move_out(hr_plan *plan) {
    hr_residence *residence = plan->residence;
    if (!residence) return;
    for (size_t i = 0; i < HR_KEPT_REPLAYS; i++) hr_replay_forget(plan, &residence->replays[i]);
    for (size_t i = 0; i < residence->variable_count; i++)
        hr_mirror_drop(plan->device, residence->variables[i].mirror);
    plan->device->backend->accelerator->release(residence->memory);
    plan->residence = NULL;
}
