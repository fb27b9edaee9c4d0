/* The inside of a row on the GPU: memory.c owns it, pictures.c and submit.c fill it, and consumer.c hands it
 * out. */
#ifndef HR_ENGINE_PIPELINE_DEVICE_STATE_H
#define HR_ENGINE_PIPELINE_DEVICE_STATE_H

#include "engine/pipeline/device/device_row.h"
#include "engine/pipeline/device/plugin.h"
#include "transforms/gpu/gather.h"

/* Rows outlive their plan, so it has its own copy of what they need. */
struct hr_gpu {
    const hr_cuda_loader *cuda;
    hr_cuda_queue *queue;
    int number;
    atomic_size_t users;
    size_t column_count, recipe_count, largest_item;
    size_t *output_offsets; /* by recipe, and then the end */
};

/* Where a picture was read from; `source` is NULL unless that was straight from one. */
typedef struct {
    const hr_source *source;
    uint64_t row;
} hr_picture_origin;

struct hr_device_row {
    hr_gpu *gpu;
    hr_cuda_batch *batch;
    hr_gpu_block outputs;

    /* By recipe, then by sample. The first two lie in the first block. */
    hr_gpu_room pictures, verdicts;
    hr_picture_origin *origins;

    hr_buffer passes, mixings; /* of hr_gpu_pass and hr_gpu_mixing */
    hr_gpu_group *groups;      /* of the last mixing, on the host */

    hr_tensor *columns; /* as the consumer sees them */
    bool *is_on_device; /* by column */

    pthread_mutex_t lock; /* guards `blocks` */
    hr_buffer blocks;     /* of hr_gpu_block; the first begins with the row's `fixed` */
};

static inline hr_gpu_block *hr_device_row_blocks(const hr_device_row *device, size_t *count) {
    *count = device->blocks.size / sizeof(hr_gpu_block);
    return (hr_gpu_block *)device->blocks.data;
}

/* Into `pictures`, `verdicts` and `origins`. */
static inline size_t hr_picture_number(const hr_device_row *device, const hr_gpu_recipe *recipe,
                                       size_t sample) {
    return recipe->index * device->gpu->largest_item + sample;
}

static inline hr_gpu_picture *hr_device_row_picture(const hr_device_row *device, const hr_gpu_recipe *recipe,
                                                    size_t sample) {
    return (hr_gpu_picture *)device->pictures.host + hr_picture_number(device, recipe, sample);
}

static inline uint8_t *hr_device_row_output(const hr_device_row *device, const hr_gpu_recipe *recipe) {
    return device->outputs.device + device->gpu->output_offsets[recipe->index];
}

/* Room that is uploaded with the row. Several threads may call both at once. */
HR_MUST_USE hr_status hr_device_row_reserve(void *device_row, size_t size, hr_gpu_room *out, hr_error *err);

/* Returns, in *out, where a copy of the bytes will be on the GPU. */
HR_MUST_USE hr_status hr_device_row_stage(hr_device_row *device, const void *bytes, size_t size,
                                          const void **out, hr_error *err);

#endif
