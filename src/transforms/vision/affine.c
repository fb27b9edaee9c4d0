/* affine and random_affine. */
#include "transforms/vision/warp_params.h"

#include <math.h>

typedef struct {
    hr_number_list degrees, translate, scale, shear, center, fill_value;
    int resample;
    bool relative;
} affine_params;

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const affine_params *params = bound;
    return hr_require_warpable(column, params->resample, params->fill_value, err);
}

static hr_affine_parts given_parts(const affine_params *params, hr_size size) {
    hr_size unit = params->relative ? size : (hr_size){1, 1};
    const double *translate = params->translate.values, *shear = params->shear.values;
    return (hr_affine_parts){.angle = params->degrees.values[0],
                             .translate = {translate[0] * unit.width, translate[1] * unit.height},
                             .scale = params->scale.values[0],
                             .shear = {shear[0], params->shear.count == 2 ? shear[1] : 0}};
}

/* In whole pixels. Half of the list is for each axis. */
static double draw_shift(hr_rng *rng, hr_number_list translate, size_t axis, int length) {
    size_t half = translate.count / 2;
    return round(length * hr_draw_in_range(rng, (hr_number_list){translate.values + axis * half, half}));
}

static hr_affine_parts draw_parts(hr_call *call, hr_size size) {
    const affine_params *params = call->params;
    hr_number_list shear = params->shear;
    hr_affine_parts parts = {.angle = hr_draw_in_range(&call->rng, params->degrees)};
    parts.translate.x = draw_shift(&call->rng, params->translate, 0, size.width);
    parts.translate.y = draw_shift(&call->rng, params->translate, 1, size.height);
    parts.scale = hr_draw_in_range(&call->rng, params->scale);
    parts.shear.x = hr_draw_in_range(&call->rng, (hr_number_list){shear.values, HR_MIN(shear.count, 2)});
    if (shear.count == 4) parts.shear.y = hr_draw_in_range(&call->rng, (hr_number_list){shear.values + 2, 2});
    HR_TELL_DRAWS(call, hr_number("degrees", parts.angle),
                  hr_numbers("translate", (double[]){parts.translate.x, parts.translate.y}, 2),
                  hr_number("scale", parts.scale),
                  hr_numbers("shear", (double[]){parts.shear.x, parts.shear.y}, 2));
    return parts;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const affine_params *params = call->params;
    hr_size size;
    HR_TRY(hr_tensor_picture_size(in, &size, err));
    hr_affine_parts parts = call->transform->random ? draw_parts(call, size) : given_parts(params, size);
    parts.centre = hr_centre_from_list(params->center, size);
    hr_warp warp = {hr_matrix_of_affine(&parts), size, (hr_interpolation)params->resample,
                    params->fill_value};
    return hr_warp_tensor(call, in, &warp, out, err);
}

static hr_status check_random(const void *bound, hr_error *err) {
    const affine_params *params = bound;
    HR_TRY(hr_check_ranges("degrees", params->degrees, err));
    HR_TRY(hr_check_ranges("scale", params->scale, err));
    HR_TRY(hr_check_ranges("shear", params->shear, err));
    if (params->translate.count != 2) return hr_check_ranges("translate", params->translate, err);
    if (params->translate.values[0] >= 0 && params->translate.values[1] >= 0) return HR_OK;
    return hr_fail(
        err, HR_ERR_INVALID,
        "two numbers in \"translate\" are the furthest shifts in x and in y, so neither is negative");
}

#define SCALE_PARAM HR_PARAM(affine_params, scale, NUMBERS), .min = 0.001, .max = 1000
#define SHEAR_PARAM                                                                                          \
    HR_PARAM(affine_params, shear, NUMBERS), .fallback = "0", .min = -89, .max = 89, .min_count = 1
#define TRANSLATE_PARAM HR_PARAM(affine_params, translate, NUMBERS), .fallback = "[0, 0]", .min_count = 2

static const hr_param fixed_params[] = {
    {HR_DEGREES_PARAM(affine_params), .fallback = "0", .max_count = 1, .doc = "The angle, clockwise."},
    {TRANSLATE_PARAM, .min = -HR_MAX_SIDE, .max = HR_MAX_SIDE, .max_count = 2,
     .doc = "Pixels to the right and down."},
    {HR_PARAM(affine_params, relative, BOOL), .fallback = "false",
     .doc = "Takes \"translate\" as shares of the width and the height instead."},
    {SCALE_PARAM, .fallback = "1", .min_count = 1, .max_count = 1, .doc = "Above 1 enlarges."},
    {SHEAR_PARAM, .max_count = 2, .doc = "Degrees along x, and along y."},
    HR_WARP_SAMPLING_PARAM(affine_params, resample, "nearest"),
    HR_CENTRE_PARAM(affine_params),
    HR_FILL_PARAM(affine_params),
};

static const hr_param random_params[] = {
    {HR_DEGREES_PARAM(affine_params), .fallback = "0", .max_count = 2,
     .doc = "The range of the angle, clockwise; d alone is -d to d."},
    {TRANSLATE_PARAM, .min = -1, .max = 1, .max_count = 4,
     .doc = "Shares of the width and the height: the furthest shift in each, or a range for each."},
    {SCALE_PARAM, .fallback = "[1, 1]", .min_count = 2, .max_count = 2, .doc = "The range of the scale."},
    {SHEAR_PARAM, .max_count = 4,
     .doc = "Degrees: s for -s to s along x, a range along x, or ranges along x and y."},
    HR_WARP_SAMPLING_PARAM(affine_params, resample, "nearest"),
    HR_CENTRE_PARAM(affine_params),
    HR_FILL_PARAM(affine_params),
};

const hr_transform hr_transform_affine = {
    .descriptor = {"affine", "Shears, turns, scales and shifts a picture, within one level of torchvision.",
                   HR_PARAMS(affine_params, fixed_params)},
    .warps = true,
    .infer = infer,
    .apply = apply,
};

const hr_transform hr_transform_random_affine = {
    .descriptor = {"random_affine", "Shears, turns, scales and shifts a picture by random amounts.",
                   HR_PARAMS(affine_params, random_params), check_random},
    .random = true,
    .warps = true,
    .infer = infer,
    .apply = apply,
};
