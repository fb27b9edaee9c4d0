/* A row's life on the GPU. Workers fill pinned memory; the one that finishes the row queues its upload and
 * its kernels, and goes on to the next; the consumer gets the row when those are done. */
#ifndef HR_ENGINE_PIPELINE_DEVICE_DEVICE_ROW_H
#define HR_ENGINE_PIPELINE_DEVICE_DEVICE_ROW_H

#include "engine/pipeline/device/recipe.h"
#include "engine/pipeline/row.h"
#include "transforms/vision/mixing/mixture.h"

/* Loads the plug-in and opens the GPU. It lasts until it is released and each of its rows is destroyed. */
HR_MUST_USE hr_status hr_gpu_open(const hr_row_plan *plan, hr_gpu **out, hr_error *err);
void hr_gpu_release(hr_gpu *gpu); /* NULL is allowed */

/* The GPU memory that a row takes for what kernels write. */
size_t hr_gpu_row_bytes(const hr_gpu *gpu);

/* Sets the row's `device`, and its `fixed` to pinned memory. Destroy it even if this fails. */
HR_MUST_USE hr_status hr_device_row_create(hr_gpu *gpu, hr_row *row, size_t fixed_bytes, hr_error *err);
void hr_device_row_destroy(hr_device_row *device);

/* When the row is freed. */
void hr_device_row_hand_back(hr_row *row);

/* hr_chain_apply() for a value with a recipe, in the evaluator's `device_row`. The result has no data if the
 * GPU is to make it. */
HR_MUST_USE hr_status hr_device_row_transform(hr_evaluator *evaluator, const hr_value *value,
                                              hr_chain_context *context, hr_error *err);

/* Instead of hr_row_put(). */
HR_MUST_USE hr_status hr_device_row_put(hr_device_row *device, const hr_gpu_recipe *recipe, size_t sample,
                                        const hr_tensor *value, hr_error *err);

/* The value of a slot with a recipe, once the row's samples are counted. */
hr_tensor hr_device_row_pictures(const hr_row *row, const hr_row_plan *plan, const hr_gpu_recipe *recipe);

/* One group of a mix; they come in order. `is_filler` is by row of the batch, or NULL. */
HR_MUST_USE hr_status hr_device_row_mix(hr_row *row, const hr_gpu_recipe *recipe, hr_slot_range rows,
                                        const hr_mixture *drawn, const bool *is_filler, hr_error *err);

HR_MUST_USE hr_status hr_device_row_submit(hr_row *row, const hr_row_plan *plan, hr_error *err);

/* For the consumer. It fails if the GPU did, or found a seek index at fault. */
HR_MUST_USE hr_status hr_device_row_await(hr_row *row, const hr_row_plan *plan, hr_error *err);

#endif
