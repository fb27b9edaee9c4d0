/* A recipe's layers with their weights, compiled anew for each shape of batch that arrives. */
#ifndef HR_TRAIN_MODEL_H
#define HR_TRAIN_MODEL_H

#include "engine/graph/plan.h"
#include "train/recipe.h"
#include "train/trace.h"

typedef enum { HR_TRAINING, HR_EVALUATING } hr_mode;

/* Views of one batch, which has at least one sample. */
typedef struct {
    hr_tensor input, labels;
} hr_batch;

/* Sums over samples. */
typedef struct {
    uint64_t samples, correct;
    double loss;
} hr_tally;

enum { HR_KEPT_PLANS = 4 };

/* Start with `recipe`, `device` and the variables' `seed` and `start` set, and the rest zero. It borrows
 * those, and must not move once it has been used. */
typedef struct {
    const hr_recipe *recipe;
    hr_device *device;
    hr_variables variables;
    float learning_rate;              /* of the next step */
    hr_plan *plans[2][HR_KEPT_PLANS]; /* by mode; the most recently used first */
} hr_model;

void hr_model_free(hr_model *model);

/* Finds whatever would keep batches like this one from running. The first call makes the weights. */
HR_MUST_USE hr_status hr_model_prepare(hr_model *model, hr_mode mode, const hr_batch *batch, hr_error *err);

/* Runs the batch and adds it to `tally`. In training that updates the weights too. */
HR_MUST_USE hr_status hr_model_step(hr_model *model, hr_mode mode, const hr_batch *batch, hr_tally *tally,
                                    hr_error *err);

#endif
