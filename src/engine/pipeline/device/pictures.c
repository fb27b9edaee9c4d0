/* Describing a row's pictures, and their mixes, to the GPU. */
#include "engine/pipeline/device/state.h"
#include "transforms/vision/colour/draws.h"

static void draw_later_steps(const hr_gpu_recipe *recipe, const hr_chain_context *context,
                             hr_gpu_picture *picture) {
    if (recipe->jitter) {
        hr_call call = hr_step_call(recipe->jitter, context, NULL);
        hr_jitter jitter = hr_draw_jitter(&call);
        hr_gpu_add_jitter(picture, &jitter, recipe->format.size);
    }
    if (recipe->erasing) {
        hr_call call = hr_step_call(recipe->erasing, context, NULL);
        picture->erased = hr_draw_erased_box(call.params, recipe->format.size, &call.rng);
        picture->noise = call.rng;
    }
}

static hr_picture_origin origin_of(const hr_value *value, const hr_place *place) {
    const hr_value *stored = hr_value_origin(value->inputs.items[0], place);
    if (stored->kind != &hr_value_stored) return (hr_picture_origin){0};
    return (hr_picture_origin){stored->node->source, place->at[stored->node->id].index};
}

hr_status hr_device_row_transform(hr_evaluator *evaluator, const hr_value *value, hr_chain_context *context,
                                  hr_error *err) {
    hr_device_row *device = evaluator->device_row;
    const hr_gpu_recipe *recipe = value->recipe;
    hr_gpu_picture *picture = hr_device_row_picture(device, recipe, evaluator->device_sample);
    hr_gpu_request request = {{hr_device_row_reserve, device}, picture};
    picture->kind = HR_GPU_LEFT_OUT;
    context->gpu = &request;
    hr_status status = hr_chain_apply(&value->chain, context, &evaluator->values[value->id], NULL, err);
    context->gpu = NULL;
    if (status != HR_OK || picture->kind != HR_GPU_DECODED) return status;
    draw_later_steps(recipe, context, picture);
    device->origins[hr_picture_number(device, recipe, evaluator->device_sample)] =
        origin_of(value, &evaluator->place);
    evaluator->values[value->id] = (hr_tensor){value->column.dtype, value->column.shape, NULL};
    return HR_OK;
}

hr_status hr_device_row_put(hr_device_row *device, const hr_gpu_recipe *recipe, size_t sample,
                            const hr_tensor *value, hr_error *err) {
    if (!value->data) return HR_OK;
    hr_gpu_picture *picture = hr_device_row_picture(device, recipe, sample);
    *picture = (hr_gpu_picture){.kind = HR_GPU_COPIED};
    return hr_device_row_stage(device, value->data, recipe->sample_bytes, &picture->made, err);
}

hr_tensor hr_device_row_pictures(const hr_row *row, const hr_row_plan *plan, const hr_gpu_recipe *recipe) {
    const hr_column *column = &recipe->value->column;
    hr_shape shape = plan->batch ? hr_shape_prepend(&column->shape, (int64_t)row->samples) : column->shape;
    return (hr_tensor){column->dtype, shape, hr_device_row_output(row->device, recipe)};
}

static hr_status begin_mixing(hr_row *row, const hr_gpu_recipe *recipe, const bool *is_filler,
                              hr_error *err) {
    hr_device_row *device = row->device;
    hr_gpu_room groups;
    const void *fillers = NULL;
    HR_TRY(hr_device_row_reserve(device, row->samples * sizeof(hr_gpu_group), &groups, err));
    if (is_filler) HR_TRY(hr_device_row_stage(device, is_filler, row->samples, &fillers, err));
    device->groups = (hr_gpu_group *)groups.host;
    hr_gpu_mixing mixing = {.groups = (const hr_gpu_group *)groups.device,
                            .is_filler = fillers,
                            .elements = (uint32_t)hr_shape_count(&recipe->value->column.shape),
                            .is_float = recipe->value->column.dtype == HR_F32,
                            .batch = hr_device_row_output(device, recipe)};
    hr_buffer_append(&device->mixings, &mixing, sizeof mixing);
    return device->mixings.failed ? hr_fail_memory(err) : HR_OK;
}

hr_status hr_device_row_mix(hr_row *row, const hr_gpu_recipe *recipe, hr_slot_range rows,
                            const hr_mixture *drawn, const bool *is_filler, hr_error *err) {
    hr_device_row *device = row->device;
    if (rows.first == 0) HR_TRY(begin_mixing(row, recipe, is_filler, err));
    if (drawn->weight == 1) return HR_OK;
    hr_gpu_mixing *mixing = (hr_gpu_mixing *)(device->mixings.data + device->mixings.size) - 1;
    device->groups[mixing->count++] = (hr_gpu_group){.first = (uint32_t)rows.first,
                                                     .count = (uint32_t)rows.count,
                                                     .pastes = drawn->pastes,
                                                     .own_share = (float)drawn->weight,
                                                     .other_share = (float)(1 - drawn->weight),
                                                     .box = drawn->box,
                                                     .size = drawn->layout.size,
                                                     .depth = (int)drawn->layout.depth};
    return HR_OK;
}
