/* Turning a finished row into a job for the GPU. */
#include "engine/pipeline/device/state.h"
#include "engine/pipeline/finish.h"
#include "transforms/kernels/colour_kernels.h"

/* A batch of large pictures is cut into passes, so that it needs no more than this, or than its largest. */
static const size_t pass_scratch_bytes = (size_t)128 << 20;

static hr_status stage_format(hr_device_row *device, const hr_gpu_format *format, hr_gpu_format *out,
                              hr_error *err) {
    const void *levels, *quantiles = NULL;
    HR_TRY(hr_device_row_stage(device, format->levels, sizeof(uint32_t) * 3 * HR_LEVELS, &levels, err));
    if (format->quantiles)
        HR_TRY(
            hr_device_row_stage(device, format->quantiles, sizeof(uint32_t) * HR_QUANTILES, &quantiles, err));
    *out = *format;
    out->levels = levels;
    out->quantiles = quantiles;
    return HR_OK;
}

/* As on the CPU, a gap is closed, or kept as zeros. */
static void place_pictures(hr_row *row, const hr_row_plan *plan, hr_gpu_recipe *recipe) {
    size_t by_kind[HR_GPU_DECODED + 1] = {0};
    uint32_t next_place = 0;
    for (size_t sample = 0; sample < row->item.own.count; sample++) {
        hr_gpu_picture *picture = hr_device_row_picture(row->device, recipe, sample);
        if (row->is_gap[sample])
            *picture = (hr_gpu_picture){.kind = hr_keeps_gaps(plan) ? HR_GPU_BLANK : HR_GPU_LEFT_OUT};
        picture->place = next_place;
        next_place += picture->kind != HR_GPU_LEFT_OUT;
        by_kind[picture->kind]++;
    }
    recipe->decoded += by_kind[HR_GPU_DECODED];
    recipe->copied += by_kind[HR_GPU_COPIED];
}

static void add_to_pass(hr_gpu_pass *pass, hr_gpu_picture *picture) {
    picture->scratch = pass->scratch_bytes;
    pass->scratch_bytes += picture->scratch_bytes;
    pass->count++;
    uint32_t segments = (uint32_t)(picture->jpeg.segments_a_row * picture->jpeg.region.height);
    pass->most_segments = HR_MAX(pass->most_segments, segments);
    pass->has_contrast |= picture->before_contrast < picture->adjustment_count;
}

static hr_status add_passes(hr_row *row, const hr_gpu_recipe *recipe, hr_error *err) {
    hr_device_row *device = row->device;
    hr_gpu_format format;
    HR_TRY(stage_format(device, &recipe->format, &format, err));
    for (size_t sample = 0; sample < row->item.own.count;) {
        size_t first = hr_picture_number(device, recipe, sample);
        hr_gpu_pass pass = {.format = format,
                            .pictures = (const hr_gpu_picture *)device->pictures.device + first,
                            .is_unsound = device->verdicts.device + first,
                            .batch = hr_device_row_output(device, recipe)};
        for (; sample < row->item.own.count; sample++) {
            hr_gpu_picture *picture = hr_device_row_picture(device, recipe, sample);
            if (pass.count > 0 && pass.scratch_bytes + picture->scratch_bytes > pass_scratch_bytes) break;
            add_to_pass(&pass, picture);
        }
        hr_buffer_append(&device->passes, &pass, sizeof pass);
    }
    return device->passes.failed ? hr_fail_memory(err) : HR_OK;
}

/* A fixed slot is in pinned memory already. */
static hr_status show_column(hr_row *row, const hr_row_plan *plan, size_t index, hr_error *err) {
    hr_device_row *device = row->device;
    const hr_slot *slot = &plan->slots[index];
    hr_tensor *column = &device->columns[index];
    *column = slot->recipe ? hr_device_row_pictures(row, plan, slot->recipe) : row->values[index];
    device->is_on_device[index] = hr_slot_goes_to_gpu(slot);
    if (slot->recipe || !device->is_on_device[index]) return HR_OK;
    const uint8_t *place = hr_row_place(row, index, 0);
    size_t count;
    const void *address = place ? hr_device_row_blocks(device, &count)->device + (place - row->fixed) : NULL;
    if (!place) HR_TRY(hr_device_row_stage(device, column->data, hr_tensor_bytes(column), &address, err));
    column->data = (void *)address;
    return HR_OK;
}

hr_status hr_device_row_submit(hr_row *row, const hr_row_plan *plan, hr_error *err) {
    hr_device_row *device = row->device;
    if (!plan->batch && row->samples == 0) return HR_OK; /* it was skipped, and nobody will see it */
    for (size_t i = 0; i < plan->schema.column_count; i++) HR_TRY(show_column(row, plan, i, err));
    for (size_t i = 0; i < plan->recipe_count; i++) {
        place_pictures(row, plan, plan->recipes[i]);
        HR_TRY(add_passes(row, plan->recipes[i], err));
    }
    size_t verdicts = plan->recipe_count * plan->largest_item;
    memset(device->verdicts.host, 0, verdicts);
    hr_gpu_job job = {.passes = (const hr_gpu_pass *)device->passes.data,
                      .pass_count = device->passes.size / sizeof(hr_gpu_pass),
                      .mixings = (const hr_gpu_mixing *)device->mixings.data,
                      .mixing_count = device->mixings.size / sizeof(hr_gpu_mixing),
                      .verdicts = {device->verdicts.host, device->verdicts.device, verdicts, verdicts}};
    job.uploads = hr_device_row_blocks(device, &job.upload_count);
    return device->gpu->cuda->submit(device->batch, &job, err);
}
