/* The consumer's side of a row on the GPU. */
#include "engine/pipeline/device/state.h"

/* The checksums have matched, so this takes an index that was not written by Headrace. */
static hr_status refuse_index(const hr_picture_origin *origin, const hr_gpu_recipe *recipe, hr_error *err) {
    hr_error_set(
        err,
        "column \"%s\": decode: the seek index does not fit the picture; run `headrace index` on the set",
        recipe->value->column.name);
    if (origin->source) origin->source->methods->name_row(origin->source, origin->row, err);
    return HR_ERR_CORRUPT;
}

hr_status hr_device_row_await(hr_row *row, const hr_row_plan *plan, hr_error *err) {
    hr_device_row *device = row->device;
    if (!plan->batch && row->samples == 0) return HR_OK;
    HR_TRY(device->gpu->cuda->await(device->batch, err));
    for (size_t sample = 0; sample < row->item.own.count; sample++) {
        for (size_t i = 0; i < plan->recipe_count; i++) {
            size_t number = hr_picture_number(device, plan->recipes[i], sample);
            if (device->verdicts.host[number])
                return refuse_index(&device->origins[number], plan->recipes[i], err);
        }
    }
    return HR_OK;
}

bool hr_row_is_on_device(const hr_row *row, size_t column) {
    const hr_device_row *device = row->device;
    return device && column < device->gpu->column_count && device->is_on_device[column];
}

int hr_row_gpu(const hr_row *row) {
    return row->device ? row->device->gpu->number : -1;
}

hr_status hr_row_use_on_stream(hr_row *row, void *cuda_stream, hr_error *err) {
    return row->device ? row->device->gpu->cuda->use_on_stream(row->device->batch, cuda_stream, err) : HR_OK;
}

hr_status hr_row_to_host(hr_row *row, hr_error *err) {
    hr_device_row *device = row->device;
    for (size_t i = 0; device && i < device->gpu->column_count; i++) {
        if (!device->is_on_device[i]) continue;
        hr_tensor *column = &device->columns[i], copy;
        HR_TRY(hr_tensor_alloc(&copy, column->dtype, &column->shape, &row->arena, err));
        HR_TRY(device->gpu->cuda->download(device->gpu->queue, copy.data, column->data,
                                           hr_tensor_bytes(column), err));
        *column = copy;
        device->is_on_device[i] = false;
    }
    return HR_OK;
}
