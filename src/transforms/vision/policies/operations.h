/* The operations that AutoAugment and its successors choose from, with torchvision's magnitudes. */
#ifndef HR_TRANSFORMS_VISION_POLICIES_OPERATIONS_H
#define HR_TRANSFORMS_VISION_POLICIES_OPERATIONS_H

#include "transforms/vision/place.h"

typedef enum {
    HR_DO_IDENTITY,
    HR_DO_SHEAR_X,
    HR_DO_SHEAR_Y,
    HR_DO_TRANSLATE_X,
    HR_DO_TRANSLATE_Y,
    HR_DO_ROTATE,
    HR_DO_BRIGHTNESS,
    HR_DO_SATURATION,
    HR_DO_CONTRAST,
    HR_DO_SHARPNESS,
    HR_DO_POSTERIZE,
    HR_DO_SOLARIZE,
    HR_DO_AUTO_CONTRAST,
    HR_DO_EQUALIZE,
    HR_DO_INVERT, /* only AutoAugment has it, so it is also the number of those that the others draw from */
} hr_operation;

enum { HR_MOST_OPERATIONS = 64 };

/* The first member of every policy's parameters. */
typedef struct {
    int interpolation;
    hr_number_list fill_value;
} hr_policy_params;

/* clang-format off */
#define HR_POLICY_PARAMS \
    {HR_PARAM(hr_policy_params, interpolation, CHOICE), .fallback = "\"nearest\"", \
     .choices = hr_interpolation_names, .doc = "For shearing and rotating."}, \
    {HR_PARAM(hr_policy_params, fill_value, NUMBERS), .fallback = "0", .max = 255, .min_count = 1, \
     .max_count = 3, .doc = "For what comes from outside the picture: one for each channel, or one for all."}
/* clang-format on */

/* The operations that one sample drew. The caller fills the first two fields. */
typedef struct {
    int bins;
    bool is_wide; /* TrivialAugment's ranges */
    size_t count;
    struct {
        hr_operation operation;
        int bin;
        bool is_negative;
    } steps[HR_MOST_OPERATIONS];
} hr_augmentation;

/* Draws the sign too. */
void hr_augmentation_add(hr_augmentation *augmentation, hr_operation operation, int bin, hr_rng *rng);

/* The `infer` of every policy. */
HR_MUST_USE hr_status hr_infer_augmentation(const void *params, hr_column *column, hr_error *err);

/* Tells the draws, and runs the operations. */
HR_MUST_USE hr_status hr_augment(const hr_call *call, const hr_augmentation *augmentation,
                                 const hr_tensor *in, hr_tensor *out, hr_error *err);

#endif
