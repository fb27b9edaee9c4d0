/* The policies of "AutoAugment: Learning Augmentation Strategies from Data" (Cubuk et al., 2019). */
#include "transforms/vision/policies/operations.h"

enum { PAIRS = 25, BINS = 10 };

typedef struct {
    hr_operation operation;
    uint8_t chance; /* in tenths */
    uint8_t bin;
} step;

/* clang-format off */
static const step imagenet[PAIRS][2] = {
    {{HR_DO_POSTERIZE, 4, 8}, {HR_DO_ROTATE, 6, 9}},
    {{HR_DO_SOLARIZE, 6, 5}, {HR_DO_AUTO_CONTRAST, 6, 0}},
    {{HR_DO_EQUALIZE, 8, 0}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_POSTERIZE, 6, 7}, {HR_DO_POSTERIZE, 6, 6}},
    {{HR_DO_EQUALIZE, 4, 0}, {HR_DO_SOLARIZE, 2, 4}},
    {{HR_DO_EQUALIZE, 4, 0}, {HR_DO_ROTATE, 8, 8}},
    {{HR_DO_SOLARIZE, 6, 3}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_POSTERIZE, 8, 5}, {HR_DO_EQUALIZE, 10, 0}},
    {{HR_DO_ROTATE, 2, 3}, {HR_DO_SOLARIZE, 6, 8}},
    {{HR_DO_EQUALIZE, 6, 0}, {HR_DO_POSTERIZE, 4, 6}},
    {{HR_DO_ROTATE, 8, 8}, {HR_DO_SATURATION, 4, 0}},
    {{HR_DO_ROTATE, 4, 9}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_EQUALIZE, 0, 0}, {HR_DO_EQUALIZE, 8, 0}},
    {{HR_DO_INVERT, 6, 0}, {HR_DO_EQUALIZE, 10, 0}},
    {{HR_DO_SATURATION, 6, 4}, {HR_DO_CONTRAST, 10, 8}},
    {{HR_DO_ROTATE, 8, 8}, {HR_DO_SATURATION, 10, 2}},
    {{HR_DO_SATURATION, 8, 8}, {HR_DO_SOLARIZE, 8, 7}},
    {{HR_DO_SHARPNESS, 4, 7}, {HR_DO_INVERT, 6, 0}},
    {{HR_DO_SHEAR_X, 6, 5}, {HR_DO_EQUALIZE, 10, 0}},
    {{HR_DO_SATURATION, 4, 0}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_EQUALIZE, 4, 0}, {HR_DO_SOLARIZE, 2, 4}},
    {{HR_DO_SOLARIZE, 6, 5}, {HR_DO_AUTO_CONTRAST, 6, 0}},
    {{HR_DO_INVERT, 6, 0}, {HR_DO_EQUALIZE, 10, 0}},
    {{HR_DO_SATURATION, 6, 4}, {HR_DO_CONTRAST, 10, 8}},
    {{HR_DO_EQUALIZE, 8, 0}, {HR_DO_EQUALIZE, 6, 0}},
};

static const step cifar10[PAIRS][2] = {
    {{HR_DO_INVERT, 1, 0}, {HR_DO_CONTRAST, 2, 6}},
    {{HR_DO_ROTATE, 7, 2}, {HR_DO_TRANSLATE_X, 3, 9}},
    {{HR_DO_SHARPNESS, 8, 1}, {HR_DO_SHARPNESS, 9, 3}},
    {{HR_DO_SHEAR_Y, 5, 8}, {HR_DO_TRANSLATE_Y, 7, 9}},
    {{HR_DO_AUTO_CONTRAST, 5, 0}, {HR_DO_EQUALIZE, 9, 0}},
    {{HR_DO_SHEAR_Y, 2, 7}, {HR_DO_POSTERIZE, 3, 7}},
    {{HR_DO_SATURATION, 4, 3}, {HR_DO_BRIGHTNESS, 6, 7}},
    {{HR_DO_SHARPNESS, 3, 9}, {HR_DO_BRIGHTNESS, 7, 9}},
    {{HR_DO_EQUALIZE, 6, 0}, {HR_DO_EQUALIZE, 5, 0}},
    {{HR_DO_CONTRAST, 6, 7}, {HR_DO_SHARPNESS, 6, 5}},
    {{HR_DO_SATURATION, 7, 7}, {HR_DO_TRANSLATE_X, 5, 8}},
    {{HR_DO_EQUALIZE, 3, 0}, {HR_DO_AUTO_CONTRAST, 4, 0}},
    {{HR_DO_TRANSLATE_Y, 4, 3}, {HR_DO_SHARPNESS, 2, 6}},
    {{HR_DO_BRIGHTNESS, 9, 6}, {HR_DO_SATURATION, 2, 8}},
    {{HR_DO_SOLARIZE, 5, 2}, {HR_DO_INVERT, 0, 0}},
    {{HR_DO_EQUALIZE, 2, 0}, {HR_DO_AUTO_CONTRAST, 6, 0}},
    {{HR_DO_EQUALIZE, 2, 0}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_SATURATION, 9, 9}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_AUTO_CONTRAST, 8, 0}, {HR_DO_SOLARIZE, 2, 8}},
    {{HR_DO_BRIGHTNESS, 1, 3}, {HR_DO_SATURATION, 7, 0}},
    {{HR_DO_SOLARIZE, 4, 5}, {HR_DO_AUTO_CONTRAST, 9, 0}},
    {{HR_DO_TRANSLATE_Y, 9, 9}, {HR_DO_TRANSLATE_Y, 7, 9}},
    {{HR_DO_AUTO_CONTRAST, 9, 0}, {HR_DO_SOLARIZE, 8, 3}},
    {{HR_DO_EQUALIZE, 8, 0}, {HR_DO_INVERT, 1, 0}},
    {{HR_DO_TRANSLATE_Y, 7, 9}, {HR_DO_AUTO_CONTRAST, 9, 0}},
};

static const step svhn[PAIRS][2] = {
    {{HR_DO_SHEAR_X, 9, 4}, {HR_DO_INVERT, 2, 0}},
    {{HR_DO_SHEAR_Y, 9, 8}, {HR_DO_INVERT, 7, 0}},
    {{HR_DO_EQUALIZE, 6, 0}, {HR_DO_SOLARIZE, 6, 6}},
    {{HR_DO_INVERT, 9, 0}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_EQUALIZE, 6, 0}, {HR_DO_ROTATE, 9, 3}},
    {{HR_DO_SHEAR_X, 9, 4}, {HR_DO_AUTO_CONTRAST, 8, 0}},
    {{HR_DO_SHEAR_Y, 9, 8}, {HR_DO_INVERT, 4, 0}},
    {{HR_DO_SHEAR_Y, 9, 5}, {HR_DO_SOLARIZE, 2, 6}},
    {{HR_DO_INVERT, 9, 0}, {HR_DO_AUTO_CONTRAST, 8, 0}},
    {{HR_DO_EQUALIZE, 6, 0}, {HR_DO_ROTATE, 9, 3}},
    {{HR_DO_SHEAR_X, 9, 4}, {HR_DO_SOLARIZE, 3, 3}},
    {{HR_DO_SHEAR_Y, 8, 8}, {HR_DO_INVERT, 7, 0}},
    {{HR_DO_EQUALIZE, 9, 0}, {HR_DO_TRANSLATE_Y, 6, 6}},
    {{HR_DO_INVERT, 9, 0}, {HR_DO_EQUALIZE, 6, 0}},
    {{HR_DO_CONTRAST, 3, 3}, {HR_DO_ROTATE, 8, 4}},
    {{HR_DO_INVERT, 8, 0}, {HR_DO_TRANSLATE_Y, 0, 2}},
    {{HR_DO_SHEAR_Y, 7, 6}, {HR_DO_SOLARIZE, 4, 8}},
    {{HR_DO_INVERT, 6, 0}, {HR_DO_ROTATE, 8, 4}},
    {{HR_DO_SHEAR_Y, 3, 7}, {HR_DO_TRANSLATE_X, 9, 3}},
    {{HR_DO_SHEAR_X, 1, 6}, {HR_DO_INVERT, 6, 0}},
    {{HR_DO_SOLARIZE, 7, 2}, {HR_DO_TRANSLATE_Y, 6, 7}},
    {{HR_DO_SHEAR_Y, 8, 4}, {HR_DO_INVERT, 8, 0}},
    {{HR_DO_SHEAR_X, 7, 9}, {HR_DO_TRANSLATE_Y, 8, 3}},
    {{HR_DO_SHEAR_Y, 8, 5}, {HR_DO_AUTO_CONTRAST, 7, 0}},
    {{HR_DO_SHEAR_X, 7, 2}, {HR_DO_INVERT, 1, 0}},
};
/* clang-format on */

static const char *const policy_names[] = {"imagenet", "cifar10", "svhn", NULL};
static const step (*const policies[])[2] = {imagenet, cifar10, svhn};

typedef struct {
    hr_policy_params common;
    int policy;
} auto_augment_params;

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const auto_augment_params *params = call->params;
    const step *pair = policies[params->policy][hr_rng_below(&call->rng, PAIRS)];
    hr_augmentation drawn = {.bins = BINS};
    for (int i = 0; i < 2; i++)
        if (hr_rng_below(&call->rng, 10) < pair[i].chance)
            hr_augmentation_add(&drawn, pair[i].operation, pair[i].bin, &call->rng);
    return hr_augment(call, &drawn, in, out, err);
}

static const hr_param params[] = {
    {HR_PARAM(auto_augment_params, policy, CHOICE), .fallback = "\"imagenet\"", .choices = policy_names,
     .doc = "The data set that the policy was learnt on."},
    HR_POLICY_PARAMS,
};

const hr_transform hr_transform_auto_augment = {
    .descriptor =
        {"auto_augment",
         "AutoAugment: draws one of a policy's 25 pairs of operations, and runs each by its chance.",
         HR_PARAMS(auto_augment_params, params)},
    .random = true,
    .warps = true,
    .infer = hr_infer_augmentation,
    .apply = apply,
};
