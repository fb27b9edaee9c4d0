/* Opening and saving whole models, whatever their format. */
#ifndef HR_TRAIN_MODEL_FILES_MODEL_FILES_H
#define HR_TRAIN_MODEL_FILES_MODEL_FILES_H

#include "engine/graph/net/net.h"
#include "train/recipe.h"

/* What a net from a checkpoint keeps of it, as JSON: the names of the classes; and the recipe's
 * "eval_pipeline", which makes the net's inputs as they were made in training. */
#define HR_CLASSES_KEY "headrace_classes"
#define HR_PREPROCESSING_KEY "headrace_preprocessing"

/* The version of those entries. A model without it has the first. */
#define HR_METADATA_VERSION_KEY "headrace_metadata"
#define HR_METADATA_VERSION "1"

typedef struct {
    const char *recipe, *data;
    hr_int_list shape;
} hr_model_file_options;

extern const hr_descriptor hr_model_file_descriptor, hr_model_output_descriptor;

/* Sets the second of those, if the recipe has that pipeline. */
void hr_net_keep_preprocessing(hr_net *net, const hr_recipe *recipe);

/* `path` is as for hr_checkpoint_read(). On failure *out is NULL. */
HR_MUST_USE hr_status hr_net_of_checkpoint(const char *path, const hr_model_file_options *options,
                                           hr_net **out, hr_error *err);

/* Completes the parameters of the layer "imported" from its file, in `arena`. A relative path starts at
 * `folder`. */
HR_MUST_USE hr_status hr_load_imported_layer(void *params, const char *folder, hr_arena *arena,
                                             hr_error *err);

#endif
