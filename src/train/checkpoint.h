/* Reading checkpoints: safetensors files whose metadata says what the weights are. */
#ifndef HR_TRAIN_CHECKPOINT_H
#define HR_TRAIN_CHECKPOINT_H

#include "engine/graph/formats/safetensors.h"
#include "train/classes.h"

#include <jansson.h>

#define HR_CHECKPOINT_NAME "checkpoint"
#define HR_CHECKPOINT_VERSION_KEY "headrace_checkpoint"
#define HR_CHECKPOINT_VERSION "2"

typedef struct {
    const char *path;
    hr_safetensors contents;
    hr_safetensors weights; /* without what else a run has saved, whose names hold a slash */
    hr_classes classes;
} hr_checkpoint;

/* `path` is a checkpoint, a run's folder, or a safetensors file from elsewhere, which has no class names.
 * What *out points at lies in `arena`. */
HR_MUST_USE hr_status hr_checkpoint_read(const char *path, hr_arena *arena, hr_checkpoint *out,
                                         hr_error *err);

/* Release *out with json_decref(). */
HR_MUST_USE hr_status hr_checkpoint_recipe(const hr_checkpoint *checkpoint, json_t **out, hr_error *err);

/* Overwrites each of `tensors` with the saved one of its name, which must have its type. */
HR_MUST_USE hr_status hr_checkpoint_fill(const hr_checkpoint *checkpoint, hr_safetensors tensors,
                                         hr_error *err);

/* The same, but each of the checkpoint's weights must find a place too. `recipe` is for messages, and may be
 * NULL. */
HR_MUST_USE hr_status hr_checkpoint_fill_weights(const hr_checkpoint *checkpoint, hr_safetensors weights,
                                                 const char *recipe, hr_error *err);

#endif
