#include "dataset/samplers/counts.h"

hr_status hr_sampler_need_end(const hr_stage_context *context, hr_error *err) {
    if (context->input_count != HR_ENDLESS) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the input is endless; put this stage before \"repeat\"");
}

hr_status hr_sampler_count_distinct(int64_t num_samples, uint64_t available, const char *what, uint64_t *out,
                                    hr_error *err) {
    if ((uint64_t)num_samples > available)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"num_samples\" is %" PRId64 ", but the number of %s is %" PRIu64, num_samples, what,
                       available);
    *out = num_samples ? (uint64_t)num_samples : available;
    return HR_OK;
}

hr_status hr_sampler_count_repeating(const hr_stage_context *context, int64_t num_samples, uint64_t usual,
                                     uint64_t *out, hr_error *err) {
    if (num_samples && context->input_count == 0)
        return hr_fail(err, HR_ERR_INVALID, "\"num_samples\" is %" PRId64 ", but the input is empty",
                       num_samples);
    *out = num_samples ? (uint64_t)num_samples : usual;
    return HR_OK;
}
