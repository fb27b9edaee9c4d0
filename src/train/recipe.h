/* A recipe file, checked and with every name resolved. */
#ifndef HR_TRAIN_RECIPE_H
#define HR_TRAIN_RECIPE_H

#include "train/network.h"

/* A loss, optimizer or schedule with its parameters. */
typedef struct {
    const hr_descriptor *descriptor;
    void *params;
} hr_part;

/* The keys of the file, as they are written. */
typedef struct {
    json_t *pipeline, *eval_pipeline;
    const char *input_column, *label_column;
    json_t *layers, *loss, *optimizer, *schedule;
    double learning_rate;
    int64_t epochs, seed;
} hr_recipe_keys;

/* Starts as {0}. */
typedef struct {
    const char *path;
    json_t *json; /* the file, after the overrides */
    hr_recipe_keys keys;
    hr_network network;
    hr_part loss, optimizer, schedule;
    hr_arena arena;
} hr_recipe;

/* Any key of a recipe that is also in `overrides`, an object or NULL, takes its value from there.
 * `path` is borrowed. Free the recipe also after a failure. */
HR_MUST_USE hr_status hr_recipe_load(hr_recipe *recipe, const char *path, const json_t *overrides,
                                     hr_error *err);
void hr_recipe_free(hr_recipe *recipe);

#endif
