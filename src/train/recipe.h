/* A recipe, checked and with every name resolved. */
#ifndef HR_TRAIN_RECIPE_H
#define HR_TRAIN_RECIPE_H

#include "train/metrics.h"
#include "train/network.h"
#include "train/optimizer/optimizer.h"

/* The keys, as they are written. */
typedef struct {
    hr_optimizer_options optimizing;
    json_t *pipeline, *eval_pipeline, *layers, *optimizer; /* NULL for a network that is built in code */
    hr_text_list input_column, metrics, freeze;
    const char *label_column, *mask_column, *eval_mask_column;
    json_t *start, *loss, *early_stopping, *compile;
    int64_t epochs, steps, seed; /* `epochs` is -1 if only `steps` limits the run */
    int precision;
    bool row_is_batch;
} hr_recipe_keys;

typedef struct {
    const char *metric;
    int64_t patience;
    double min_delta;
} hr_early_stopping;

/* Starts as {0}. */
typedef struct {
    const char *path; /* for messages; relative paths start at its folder */
    json_t *json;     /* after the overrides */
    hr_recipe_keys keys;
    hr_network network;
    hr_criterion criterion;
    hr_dtype precision;
    hr_metric metrics[HR_MOST_METRICS];
    hr_early_stopping early_stopping; /* without a metric, there is none */
    hr_arena arena;
} hr_recipe;

/* Takes `json`, and borrows `path`. `descriptor` is that of a file or of a network's recipe. Any of its keys
 * that is also in `overrides` takes its value from there. Free the recipe also after a failure. */
HR_MUST_USE hr_status hr_recipe_bind(hr_recipe *recipe, const hr_descriptor *descriptor, json_t *json,
                                     const char *path, const json_t *overrides, hr_error *err);
void hr_recipe_free(hr_recipe *recipe);

/* Copies to `object` what `overrides` has for the descriptor's parameters. */
HR_MUST_USE hr_status hr_override_params(const hr_descriptor *descriptor, json_t *object,
                                         const json_t *overrides, hr_error *err);

extern const char *const hr_precision_names[];

#endif
