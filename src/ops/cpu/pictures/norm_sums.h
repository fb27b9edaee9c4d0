/* What batch norm's gradient sums over the batch, which may lie on several ranks. */
#ifndef HR_OPS_CPU_PICTURES_NORM_SUMS_H
#define HR_OPS_CPU_PICTURES_NORM_SUMS_H

#include "core/group.h"
#include "ops/batch_norm.h"

/* `sums` has two for each channel, and room for one more. Turns them from sums over this rank's `count`
 * values into means over the batch's. */
static inline hr_status hr_norm_sums_to_means(const hr_batch_norm_params *params, double *sums,
                                              size_t channels, size_t count, hr_error *err) {
    double *total = sums + 2 * channels;
    *total = params->rows == HR_OTHER_RANKS ? 0 : (double)count;
    if (params->rows != HR_OWN_ROWS)
        HR_TRY(hr_group_reduce(sums, 2 * channels + 1, HR_F64, HR_GROUP_SUM, err));
    /* A row that is no part of the batch has no bearing on its statistics. */
    for (size_t i = 0; i < 2 * channels; i++) sums[i] = params->rows == HR_OTHER_RANKS ? 0 : sums[i] / *total;
    return HR_OK;
}

#endif
