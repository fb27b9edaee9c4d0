/* Checkpoints: safetensors files whose metadata says what the weights are, and the folders that hold them. */
#ifndef HR_TRAIN_CHECKPOINT_H
#define HR_TRAIN_CHECKPOINT_H

#include "engine/graph/formats/safetensors.h"
#include "train/classes.h"
#include "train/recipe.h"

typedef struct {
    hr_safetensors weights;
    hr_classes classes; /* whose origin is the file's path */
} hr_checkpoint;

/* `path` is a checkpoint, a run's folder, or a safetensors file from elsewhere, which has no class names.
 * What *out points at lies in `arena`. */
HR_MUST_USE hr_status hr_checkpoint_read(const char *path, hr_arena *arena, hr_checkpoint *out,
                                         hr_error *err);

typedef struct hr_run_folder hr_run_folder;

/* Creates the folder, and makes sure that it can be written and that no other run is using it, which would be
 * HR_ERR_EXISTS. `observer` is borrowed. */
HR_MUST_USE hr_status hr_run_folder_open(const char *path, const hr_recipe *recipe, const hr_classes *classes,
                                         const hr_observer *observer, hr_run_folder **out, hr_error *err);
void hr_run_folder_close(hr_run_folder *folder); /* NULL is allowed */

/* Replaces this run's checkpoint atomically. That of an earlier run is kept, under a numbered name. */
HR_MUST_USE hr_status hr_run_folder_save(hr_run_folder *folder, hr_safetensors weights, uint64_t epoch,
                                         hr_error *err);

#endif
