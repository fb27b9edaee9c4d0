/* Opening the GPU, and the memory of its rows. A row keeps what it has needed, so the steady state allocates
 * nothing. */
#include "core/plugin.h"
#include "engine/pipeline/device/state.h"

#include <stdlib.h>
#include <unistd.h>

/* A row's second block has this much for each sample, which is about what the crop of a photo takes. */
static const size_t staged_bytes_a_sample = (size_t)64 << 10, largest_first_guess = (size_t)32 << 20;

static const hr_cuda_loader *(*get_table)(void);
static const hr_symbol symbols[] = {{"hr_cuda_loader_table", &get_table}};
static hr_plugin plugin = {
    .name = "libheadrace_cuda.so",
    .library = {.package = "nvidia-cuda-toolkit", .symbols = symbols, .symbol_count = HR_COUNTOF(symbols)}};

static hr_status load_plugin(const hr_cuda_loader **out, hr_error *err) {
    hr_status status = hr_plugin_load(&plugin, err);
    if (status != HR_OK && access(plugin.path, F_OK) != 0)
        hr_error_set(err, "this build has no CUDA plug-in (%s); build Headrace where nvcc is installed",
                     plugin.path);
    HR_TRY(status);
    *out = get_table();
    if (strcmp((*out)->version, HR_VERSION_TEXT) == 0) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED, "%s is from Headrace %s, but this is %s", plugin.library.file,
                   (*out)->version, HR_VERSION_TEXT);
}

static hr_status lay_out_outputs(hr_gpu *gpu, const hr_row_plan *plan, hr_error *err) {
    gpu->output_offsets = calloc(plan->recipe_count + 1, sizeof *gpu->output_offsets);
    if (!gpu->output_offsets) return hr_fail_memory(err);
    for (size_t i = 0; i < plan->recipe_count; i++) {
        const hr_gpu_recipe *recipe = plan->recipes[i];
        size_t bytes;
        if (__builtin_mul_overflow(recipe->sample_bytes, plan->largest_item, &bytes) || bytes > (size_t)1
                                                                                                    << 46)
            return hr_fail(err, HR_ERR_MEMORY, "a batch of column \"%s\" would not fit in memory",
                           recipe->value->column.name);
        gpu->output_offsets[i + 1] = gpu->output_offsets[i] + HR_ROUND_UP(bytes, HR_GPU_ALIGNMENT);
    }
    return HR_OK;
}

hr_status hr_gpu_open(const hr_row_plan *plan, hr_gpu **out, hr_error *err) {
    hr_gpu *gpu = *out = malloc(sizeof *gpu);
    if (!gpu) return hr_fail_memory(err);
    *gpu = (hr_gpu){.users = 1,
                    .column_count = plan->schema.column_count,
                    .recipe_count = plan->recipe_count,
                    .largest_item = plan->largest_item};
    HR_TRY(lay_out_outputs(gpu, plan, err));
    hr_status status = load_plugin(&gpu->cuda, err);
    if (status == HR_OK) status = gpu->cuda->open(&gpu->queue, &gpu->number, err);
    if (status != HR_OK) hr_error_prefix(err, "the device \"cuda\" is not available");
    return status;
}

void hr_gpu_release(hr_gpu *gpu) {
    if (!gpu || atomic_fetch_sub(&gpu->users, 1) > 1) return;
    if (gpu->queue) gpu->cuda->close(gpu->queue);
    free(gpu->output_offsets);
    free(gpu);
}

size_t hr_gpu_row_bytes(const hr_gpu *gpu) {
    return gpu->output_offsets[gpu->recipe_count];
}

static hr_status add_block(hr_device_row *device, size_t size, hr_gpu_block **out, hr_error *err) {
    const hr_gpu *gpu = device->gpu;
    hr_gpu_block block = {0};
    hr_status status =
        gpu->cuda->allocate(gpu->queue, HR_ROUND_UP(size, HR_GPU_ALIGNMENT), true, &block, err);
    if (status == HR_OK) *out = hr_buffer_extend(&device->blocks, sizeof block);
    if (status == HR_OK && !*out) status = hr_fail_memory(err);
    if (status == HR_OK)
        **out = block;
    else
        gpu->cuda->release(gpu->queue, &block);
    return status;
}

static hr_gpu_room take_room(hr_gpu_block *block, size_t size) {
    hr_gpu_room room = {block->host + block->used, block->device + block->used};
    block->used += HR_ROUND_UP(size, HR_GPU_ALIGNMENT);
    return room;
}

static hr_status allocate_row(hr_device_row *device, hr_row *row, size_t fixed_bytes, hr_error *err) {
    const hr_gpu *gpu = device->gpu;
    size_t pictures = gpu->recipe_count * gpu->largest_item;
    device->origins = calloc(pictures + 1, sizeof *device->origins);
    device->columns = calloc(gpu->column_count, sizeof *device->columns);
    device->is_on_device = calloc(gpu->column_count, sizeof *device->is_on_device);
    if (!device->origins || !device->columns || !device->is_on_device) return hr_fail_memory(err);
    HR_TRY(gpu->cuda->create_batch(gpu->queue, &device->batch, err));
    if (hr_gpu_row_bytes(gpu) > 0)
        HR_TRY(gpu->cuda->allocate(gpu->queue, hr_gpu_row_bytes(gpu), false, &device->outputs, err));

    hr_gpu_block *first;
    size_t picture_bytes = pictures * sizeof(hr_gpu_picture), padding = (size_t)3 * HR_GPU_ALIGNMENT;
    HR_TRY(add_block(device, fixed_bytes + picture_bytes + pictures + padding, &first, err));
    row->fixed = take_room(first, fixed_bytes).host;
    device->pictures = take_room(first, picture_bytes);
    device->verdicts = take_room(first, pictures);
    return HR_OK;
}

hr_status hr_device_row_create(hr_gpu *gpu, hr_row *row, size_t fixed_bytes, hr_error *err) {
    hr_device_row *device = row->device = calloc(1, sizeof *device);
    if (!device) return hr_fail_memory(err);
    device->gpu = gpu;
    atomic_fetch_add(&gpu->users, 1);
    pthread_mutex_init(&device->lock, NULL);
    HR_TRY(allocate_row(device, row, fixed_bytes, err));
    row->shown = device->columns;
    return HR_OK;
}

void hr_device_row_destroy(hr_device_row *device) {
    hr_gpu *gpu = device->gpu;
    if (device->batch) gpu->cuda->destroy_batch(device->batch);
    size_t count;
    hr_gpu_block *blocks = hr_device_row_blocks(device, &count);
    for (size_t i = 0; i < count; i++) gpu->cuda->release(gpu->queue, &blocks[i]);
    gpu->cuda->release(gpu->queue, &device->outputs);
    pthread_mutex_destroy(&device->lock);
    hr_buffer_free(&device->blocks);
    hr_buffer_free(&device->passes);
    hr_buffer_free(&device->mixings);
    free(device->origins);
    free(device->columns);
    free(device->is_on_device);
    free(device);
    hr_gpu_release(gpu);
}

void hr_device_row_hand_back(hr_row *row) {
    hr_device_row *device = row->device;
    device->gpu->cuda->hand_back(device->batch);
    size_t count;
    hr_gpu_block *blocks = hr_device_row_blocks(device, &count);
    for (size_t i = 1; i < count; i++) blocks[i].used = 0;
    device->passes.size = device->mixings.size = 0;
}

/* Blocks grow by half of what there is, so that a row has few to upload. */
static hr_status find_block(hr_device_row *device, size_t size, hr_gpu_block **out, hr_error *err) {
    size_t count, total = 0;
    hr_gpu_block *blocks = hr_device_row_blocks(device, &count);
    for (size_t i = 1; i < count; total += blocks[i++].size) {
        *out = &blocks[i];
        if (blocks[i].size - blocks[i].used >= size) return HR_OK;
    }
    size_t pictures = HR_MAX(device->gpu->recipe_count * device->gpu->largest_item, 1);
    size_t generous = total ? total / 2 : HR_MIN(pictures * staged_bytes_a_sample, largest_first_guess);
    return add_block(device, HR_MAX(size, generous), out, err);
}

hr_status hr_device_row_reserve(void *device_row, size_t size, hr_gpu_room *out, hr_error *err) {
    hr_device_row *device = device_row;
    hr_gpu_block *block;
    pthread_mutex_lock(&device->lock);
    hr_status status = find_block(device, size, &block, err);
    if (status == HR_OK) *out = take_room(block, size);
    pthread_mutex_unlock(&device->lock);
    return status;
}

hr_status hr_device_row_stage(hr_device_row *device, const void *bytes, size_t size, const void **out,
                              hr_error *err) {
    hr_gpu_room room;
    HR_TRY(hr_device_row_reserve(device, size, &room, err));
    if (size > 0) memcpy(room.host, bytes, size);
    *out = room.device;
    return HR_OK;
}
