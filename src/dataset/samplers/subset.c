#include "dataset/samplers/subset.h"

#include "dataset/samplers/counts.h"

const hr_param hr_subset_param_list[] = {
    {HR_PARAM(hr_subset_params, indices, INTS),
     .doc = "The rows, from 0. One that is listed twice comes twice."},
    {HR_NUM_SAMPLES_PARAM(hr_subset_params), .doc = "How many of them to take; by default, all."},
};

hr_status hr_subset_count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    const hr_subset_params *params = context->params;
    for (size_t i = 0; i < params->indices.count; i++) {
        int64_t index = params->indices.values[i];
        if (index < 0)
            return hr_fail(err, HR_ERR_INVALID, "indices[%zu] is %" PRId64 ", but rows count from 0", i,
                           index);
        if ((uint64_t)index >= context->input_count)
            return hr_fail(err, HR_ERR_INVALID,
                           "indices[%zu] is %" PRId64 ", but must be below the number of rows, %" PRIu64, i,
                           index, context->input_count);
    }
    return hr_sampler_count_distinct(params->num_samples, params->indices.count, "indices", out, err);
}
