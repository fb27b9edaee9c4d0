/* From each rank's loss and gradients to those of the whole batch. */
#ifndef HR_TRAIN_RANKS_GRADIENTS_H
#define HR_TRAIN_RANKS_GRADIENTS_H

#include "engine/graph/graph.h"
#include "headrace/optimizer.h"
#include "train/ranks/placement.h"

typedef struct {
    hr_ref loss, terms; /* the mean over the whole batch, and their number */
    hr_ref share;       /* this rank's part of those terms, which seeds the gradient of its own mean */
} hr_batch_loss;

hr_batch_loss hr_loss_over_ranks(hr_graph *graph, hr_ref own_loss, hr_ref own_terms);

/* Sums the gradients in buckets. One that another rank takes the step for becomes HR_NO_REF. */
void hr_sum_gradients(hr_graph *graph, hr_weight_placement *placement, hr_weight *weights, size_t count);

#endif
