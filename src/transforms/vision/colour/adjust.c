/* The transforms that make one enhancement by a fixed factor. */
#include "transforms/vision/colour/enhance.h"

typedef struct {
    double factor;
    bool opencv;
} adjust_params;

static hr_status adjust(hr_enhancement *enhance, hr_call *call, const hr_tensor *in, hr_tensor *out,
                        hr_error *err) {
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    enhance(&edit, ((const adjust_params *)call->params)->factor);
    return HR_OK;
}

#define FACTOR_PARAM(quality, least, most, factor_doc)                                                       \
    {                                                                                                        \
        .name = #quality "_factor", .type = HR_PARAM_NUMBER, .offset = offsetof(adjust_params, factor),      \
        .min = (least), .max = (most), .doc = (factor_doc)                                                   \
    }

#define OPENCV_PARAM(opencv_doc)                                                                             \
    { HR_PARAM(adjust_params, opencv, BOOL), .fallback = "false", .doc = (opencv_doc) }

/* Defines hr_transform_adjust_QUALITY. `as_opencv` serves only if its parameters include OPENCV_PARAM(). */
#define ADJUSTMENT(quality, as_opencv, transform_doc, ...)                                                   \
    static hr_status apply_##quality(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {    \
        const adjust_params *params = call->params;                                                          \
        hr_enhancement *const ways[] = {hr_adjust_##quality, as_opencv};                                     \
        return adjust(ways[params->opencv], call, in, out, err);                                             \
    }                                                                                                        \
    static const hr_param quality##_params[] = {__VA_ARGS__};                                                \
    const hr_transform hr_transform_adjust_##quality = {                                                     \
        .descriptor = {"adjust_" #quality, transform_doc, HR_PARAMS(adjust_params, quality##_params)},       \
        .infer = hr_infer_edit,                                                                              \
        .apply = apply_##quality,                                                                            \
    }

ADJUSTMENT(brightness, hr_adjust_brightness, "Multiplies a picture's levels. The same bits as Pillow.",
           FACTOR_PARAM(brightness, 0, HR_MOST_BLEND_FACTOR, "0 gives black, and 1 changes nothing."));

ADJUSTMENT(contrast, hr_adjust_contrast,
           "Scales each level's distance from the picture's mean grey. The same bits as Pillow.",
           FACTOR_PARAM(contrast, 0, HR_MOST_BLEND_FACTOR, "0 gives one flat grey, and 1 changes nothing."));

ADJUSTMENT(saturation, hr_adjust_saturation_as_opencv,
           "Scales each channel's distance from the pixel's grey. The same bits as Pillow.",
           FACTOR_PARAM(saturation, 0, HR_MOST_BLEND_FACTOR,
                        "0 gives a grey picture, and 1 changes nothing."),
           OPENCV_PARAM("Takes OpenCV's grey and rounding instead, as MindSpore does."));

ADJUSTMENT(sharpness, hr_adjust_sharpness,
           "Scales each level's distance from a 3 x 3 smoothing; the border stays. The same bits as Pillow.",
           FACTOR_PARAM(sharpness, 0, HR_MOST_BLEND_FACTOR,
                        "0 gives the smoothed picture, and 1 changes nothing."));

ADJUSTMENT(hue, hr_adjust_hue_as_opencv, "Turns each pixel's hue. Within 1 level of torchvision on tensors.",
           FACTOR_PARAM(hue, -0.5, 0.5, "A share of the colour circle; 1/3 turns red into green."),
           OPENCV_PARAM("Goes through OpenCV's 8-bit HSV instead, as MindSpore does: coarser, and slower."));
