/* Dropout's draws, which attention shares. */
#ifndef HR_OPS_CPU_SEQUENCES_DROPOUT_H
#define HR_OPS_CPU_SEQUENCES_DROPOUT_H

#include "ops/cpu/wide/wide.h"
#include "ops/sequences/dropout.h"

hr_dropout_draws hr_dropout_draws_for(hr_dropout_params params, const hr_tensor *key);

/* The position of the first of a tensor's `count` elements, in the batch that the key may place it in. */
size_t hr_dropout_origin(const hr_tensor *key, size_t count);

/* For the `count` elements from position `first` of a tensor. `out` may be `x`. */
void hr_drop(const hr_wide_kernels *wide, hr_dropout_draws draws, float *out, const float *x, size_t first,
             size_t count);

#endif
