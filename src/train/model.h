/* A network with its weights, its loss and its optimizer, compiled anew for each shape of batch that arrives.
 */
#ifndef HR_TRAIN_MODEL_H
#define HR_TRAIN_MODEL_H

#include "engine/graph/compile.h"
#include "headrace/train.h"
#include "train/feed.h"
#include "train/ranks/placement.h"

enum { HR_KEPT_PLANS = 64 }; /* they share the device's memory, so each costs only its graph */

/* Start with the fields up to `observer` set, and the rest zero. It borrows those, and must not move. */
typedef struct {
    const hr_recipe *recipe;
    hr_training parts; /* without `build`, the network is the recipe's; the iterators are not read */
    hr_compile_options compile;
    bool is_eager;
    const hr_observer *observer;

    int64_t key;       /* of the next step's random draws */
    hr_buffer trained; /* of hr_named_tensor: what the optimizer changes */
    hr_weight_placement placement;
    hr_prediction_kind predicts;
    hr_plan *plans[2][HR_KEPT_PLANS]; /* by mode; the most recently used first */

    const hr_plan_watcher *watcher;               /* of the next step; or NULL */
    const hr_graph *first_built, *first_compiled; /* for the recording; they go with the first plan */
} hr_model;

/* Sums over a loss's terms. */
typedef struct {
    double loss, terms;
} hr_loss_sum;

void hr_model_free(hr_model *model);

/* Finds whatever would keep batches like this one from running. The first call makes the weights, and the
 * first for training makes the optimizer's states. */
HR_MUST_USE hr_status hr_model_prepare(hr_model *model, const hr_batch *batch, hr_error *err);

/* Runs the batch. In training that goes on to the optimizer; in evaluation, to `scores`. A loss or gradient
 * that is not finite changes no weight, and fails with the operator that made the first NaN. */
HR_MUST_USE hr_status hr_model_step(hr_model *model, const hr_batch *batch, hr_loss_sum *out,
                                    hr_scores *scores, hr_error *err);

/* Makes a step of the batches that have been accumulated. */
HR_MUST_USE hr_status hr_model_flush(hr_model *model, hr_error *err);

HR_MUST_USE hr_status hr_check_finite(hr_safetensors tensors, hr_error *err);

/* model_graph.c */

/* The last three only in evaluation, and only as far as there are any. */
enum { HR_LOSS_OUTPUT, HR_TERMS_OUTPUT, HR_PREDICTION_OUTPUT, HR_LABELS_OUTPUT, HR_COUNTED_OUTPUT };

/* Builds one batch's work in `graph`, which keeps any failure. Unless it `updates`, a graph for training ends
 * with the gradients. */
void hr_model_trace(hr_model *model, hr_graph *graph, const hr_batch *batch, bool updates);

/* Whether the plan is of a graph for batches like this one. */
bool hr_model_plan_fits(const hr_plan *plan, const hr_batch *batch);

static inline hr_safetensors hr_model_trained(const hr_model *model) {
    return (hr_safetensors){.tensors = (const hr_named_tensor *)model->trained.data,
                            .tensor_count = model->trained.size / sizeof(hr_named_tensor)};
}

#endif
