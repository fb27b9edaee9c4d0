/* From a prediction and its labels to the number that a step minimises. */
#ifndef HR_TRAIN_LOSSES_H
#define HR_TRAIN_LOSSES_H

#include "ops/build.h"

typedef enum {
    HR_PREDICTS_CLASSES,       /* logits along the last axis */
    HR_PREDICTS_VALUES,        /* regression */
    HR_PREDICTS_LOGITS,        /* yes or no, for each element */
    HR_PREDICTS_PROBABILITIES, /* likewise */
} hr_prediction_kind;

typedef struct {
    hr_descriptor descriptor;
    const hr_op *op; /* whose parameters these are, but for the reduction */
    hr_prediction_kind predicts;
} hr_loss;

typedef struct {
    const hr_loss *loss; /* NULL: the network gives its own terms */
    const void *params;
} hr_criterion;

typedef struct {
    hr_prediction_kind predicts;
    hr_ref prediction; /* float32 */
    hr_ref labels;     /* int64 without the classes' axis, or float32 in the prediction's shape */
    hr_ref counted;    /* bool: for each set of logits, or else each element; HR_NO_REF if all count */
    hr_ref loss;       /* the mean of the terms that count, or 0 if none does */
    hr_ref terms;      /* their number, as float32 */
} hr_objective;

/* `mask` has the leading axes of the labels, or is HR_NO_REF. `own_terms` is read if there is no loss. */
hr_objective hr_objective_build(hr_builder *builder, hr_criterion criterion, hr_ref prediction, hr_ref labels,
                                hr_ref mask, hr_ref own_terms);

#endif
