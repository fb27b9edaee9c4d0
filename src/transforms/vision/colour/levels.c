/* The transforms that map each level to another. */
#include "transforms/vision/colour/range.h"
#include "transforms/vision/colour/tones.h"

static hr_status apply_invert(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    hr_solarize(&edit, 0, 255);
    return HR_OK;
}

const hr_transform hr_transform_invert = {
    .descriptor = {.name = "invert", .doc = "Gives 255 - x."},
    .infer = hr_infer_edit,
    .apply = apply_invert,
};

typedef struct {
    int64_t bits;
} posterize_params;

static hr_status apply_posterize(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    hr_posterize(&edit, (int)((const posterize_params *)call->params)->bits);
    return HR_OK;
}

static const hr_param posterize_list[] = {
    {HR_PARAM(posterize_params, bits, INT), .max = 8, .doc = "How many to keep."},
};

const hr_transform hr_transform_posterize = {
    .descriptor = {"posterize", "Keeps the highest bits of each level, and clears the rest.",
                   HR_PARAMS(posterize_params, posterize_list)},
    .infer = hr_infer_edit,
    .apply = apply_posterize,
};

typedef struct {
    hr_number_list threshold;
} solarize_params;

static hr_status check_solarize(const void *params, hr_error *err) {
    return hr_check_ascending("threshold", ((const solarize_params *)params)->threshold, err);
}

static hr_status apply_solarize(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_number_list threshold = ((const solarize_params *)call->params)->threshold;
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    hr_solarize(&edit, threshold.values[0], threshold.count == 2 ? threshold.values[1] : 255);
    return HR_OK;
}

static const hr_param solarize_list[] = {
    {HR_PARAM(solarize_params, threshold, NUMBERS), .max = 256, .min_count = 1, .max_count = 2,
     .doc = "The lowest level to invert, or the lowest and the highest."},
};

const hr_transform hr_transform_solarize = {
    .descriptor = {"solarize", "Inverts the levels from a threshold up.",
                   HR_PARAMS(solarize_params, solarize_list), check_solarize},
    .infer = hr_infer_edit,
    .apply = apply_solarize,
};

typedef struct {
    double cutoff;
    hr_int_list ignore;
} auto_contrast_params;

static hr_status apply_auto_contrast(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const auto_contrast_params *params = call->params;
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    hr_auto_contrast(&edit, params->cutoff, params->ignore);
    return HR_OK;
}

static const hr_param auto_contrast_list[] = {
    {HR_PARAM(auto_contrast_params, cutoff, NUMBER), .fallback = "0", .max = 50,
     .doc = "The percentage of the pixels to leave out at each end."},
    {HR_PARAM(auto_contrast_params, ignore, INTS), .fallback = "null", .max = 255,
     .doc = "Levels that do not count, such as a background's."},
};

const hr_transform hr_transform_auto_contrast = {
    .descriptor = {"auto_contrast", "Stretches each channel to span 0 to 255. The same bits as Pillow.",
                   HR_PARAMS(auto_contrast_params, auto_contrast_list)},
    .infer = hr_infer_edit,
    .apply = apply_auto_contrast,
};

typedef struct {
    bool opencv;
} equalize_params;

static hr_status apply_equalize(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    const equalize_params *params = call->params;
    (params->opencv ? hr_equalize_as_opencv : hr_equalize)(&edit);
    return HR_OK;
}

static const hr_param equalize_list[] = {
    {HR_PARAM(equalize_params, opencv, BOOL), .fallback = "false",
     .doc = "Follows OpenCV's rule instead, as MindSpore does."},
};

const hr_transform hr_transform_equalize = {
    .descriptor = {"equalize", "Flattens each channel's histogram. The same bits as Pillow.",
                   HR_PARAMS(equalize_params, equalize_list)},
    .infer = hr_infer_edit,
    .apply = apply_equalize,
};
