/* The kinds of thing that a recipe is made of. Those that add to a graph leave any failure in it. */
#ifndef HR_TRAIN_PARTS_H
#define HR_TRAIN_PARTS_H

#include "train/trace.h"

typedef struct {
    hr_descriptor descriptor;
    /* Gives the mean over the batch. */
    hr_ref (*build)(hr_builder *builder, const void *params, hr_ref prediction, hr_ref labels);
} hr_loss;

typedef struct {
    hr_descriptor descriptor;
    void (*update)(hr_trace *trace, const void *params, const hr_traced_weight *weight, hr_ref gradient,
                   hr_ref learning_rate);
} hr_optimizer;

typedef struct {
    hr_descriptor descriptor;
    /* The share of the recipe's learning rate that a step takes. `step` counts from 0, and is below `steps`.
     */
    double (*share)(const void *params, uint64_t step, uint64_t steps);
} hr_schedule;

#endif
