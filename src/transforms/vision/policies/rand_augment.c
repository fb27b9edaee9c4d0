/* The two policies that draw their operations uniformly. */
#include "transforms/vision/policies/operations.h"

typedef struct {
    hr_policy_params policy;
    int64_t num_ops, magnitude, num_magnitude_bins;
} uniform_params;

static hr_operation draw_operation(hr_rng *rng) {
    return (hr_operation)hr_rng_below(rng, HR_DO_INVERT);
}

static hr_status check(const void *bound, hr_error *err) {
    const uniform_params *params = bound;
    if (params->magnitude < params->num_magnitude_bins) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "\"magnitude\" is %" PRId64 ", but must be below \"num_magnitude_bins\", %" PRId64,
                   params->magnitude, params->num_magnitude_bins);
}

static hr_status apply_rand(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const uniform_params *params = call->params;
    hr_augmentation drawn = {.bins = (int)params->num_magnitude_bins};
    for (int64_t i = 0; i < params->num_ops; i++)
        hr_augmentation_add(&drawn, draw_operation(&call->rng), (int)params->magnitude, &call->rng);
    return hr_augment(call, &drawn, in, out, err);
}

static hr_status apply_trivial(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const uniform_params *params = call->params;
    hr_augmentation drawn = {.bins = (int)params->num_magnitude_bins, .is_wide = true};
    hr_operation operation = draw_operation(&call->rng);
    hr_augmentation_add(&drawn, operation, (int)hr_rng_below(&call->rng, (uint64_t)drawn.bins), &call->rng);
    return hr_augment(call, &drawn, in, out, err);
}

#define BINS_PARAM                                                                                           \
    HR_PARAM(uniform_params, num_magnitude_bins, INT),                                                       \
        .fallback = "31", .min = 2, .max = 1 << 16,                                                          \
        .doc = "How many magnitudes there are, from the weakest to the strongest."

static const hr_param rand_list[] = {
    {HR_PARAM(uniform_params, num_ops, INT), .fallback = "2", .max = HR_MOST_OPERATIONS,
     .doc = "How many operations to draw, with replacement."},
    {HR_PARAM(uniform_params, magnitude, INT), .fallback = "9", .max = 1 << 16,
     .doc = "The bin of them all, from 0."},
    {BINS_PARAM},
    HR_POLICY_PARAMS,
};

const hr_transform hr_transform_rand_augment = {
    .descriptor = {"rand_augment",
                   "RandAugment: runs some of 14 operations at one magnitude. With nearest, the same bits as "
                   "torchvision on Pillow's pictures.",
                   HR_PARAMS(uniform_params, rand_list), check},
    .random = true,
    .warps = true,
    .infer = hr_infer_augmentation,
    .apply = apply_rand,
};

static const hr_param trivial_list[] = {{BINS_PARAM}, HR_POLICY_PARAMS};

const hr_transform hr_transform_trivial_augment_wide = {
    .descriptor = {"trivial_augment_wide",
                   "TrivialAugment: runs one of rand_augment's operations, at a random magnitude from wider "
                   "ranges.",
                   HR_PARAMS(uniform_params, trivial_list)},
    .random = true,
    .warps = true,
    .infer = hr_infer_augmentation,
    .apply = apply_trivial,
};
