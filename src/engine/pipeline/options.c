#include "engine/pipeline/options.h"

const char *const hr_device_names[] = {[HR_DEVICE_CPU] = "cpu", [HR_DEVICE_CUDA] = "cuda", NULL};

static hr_status check(const void *params, hr_error *err) {
    const hr_run_options *options = params;
    if (options->rank < options->world) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the rank is %" PRId64 ", but must be below the world size, %" PRId64,
                   options->rank, options->world);
}

static const hr_param params[] = {
    HR_RUN_PARAMS,
    {HR_PARAM(hr_run_options, rank, INT), .fallback = "0", .max = 1 << 24,
     .doc = "Which slice of each batch to give; without a batch stage, which of every `world` rows."},
    {HR_PARAM(hr_run_options, world, INT), .fallback = "1", .min = 1, .max = 1 << 24,
     .doc = "How many ranks there are."},
    {HR_PARAM(hr_run_options, statistics, BOOL), .fallback = "false",
     .doc = "Whether to time the steps, for hr_iter_statistics()."},
    {HR_PARAM(hr_run_options, trace, BOOL), .fallback = "false",
     .doc = "Whether to keep the latest events as well, for hr_iter_write_trace()."},
};

const hr_descriptor hr_iter_options_descriptor = {
    "run", "The options of hr_iter_open(), hr_verify() and hr_index().", HR_PARAMS(hr_run_options, params),
    check};
