/* The optimizers' arithmetic, over a run of one weight's elements. */
#ifndef HR_OPS_CPU_UPDATE_LOOPS_H
#define HR_OPS_CPU_UPDATE_LOOPS_H

#include "ops/update.h"

/* The numbers of one step. */
typedef struct {
    float rate, scale, decay, epsilon;
    float shrink;           /* of the weight, by decay that is apart from the gradient */
    float keep1, gain1;     /* of the velocity or the gradient's mean: kept, and taken from the gradient */
    float keep2, gain2;     /* the same for the mean square */
    float unbias1, unbias2; /* multiply the mean, and the root of the mean square */
    float l1, l2, initial_accumulator;
    bool nesterov, centered;
} hr_update_step;

typedef struct {
    float *weight, *states[HR_MOST_UPDATE_STATES];
    const float *gradient;
    size_t count;
} hr_update_run;

typedef void (*hr_update_fn)(hr_update_step step, const hr_update_run *run);

typedef struct {
    hr_update_fn sgd, momentum, adam, rms_prop, ftrl, lamb_weights;
    double (*lamb_moments)(hr_update_step step,
                           const hr_update_run *run); /* the direction's sum of squares */
    double (*sum_of_squares)(const float *values, size_t count);
} hr_update_loops;

extern const hr_update_loops hr_update_loops_avx2;

#endif
