/* The transforms that make one enhancement by a fixed factor. */
#include "transforms/vision/colour/enhance.h"

typedef struct {
    double factor;
} adjust_params;

static hr_status adjust(hr_enhancement *enhance, hr_call *call, const hr_tensor *in, hr_tensor *out,
                        hr_error *err) {
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, in, out, &edit, err));
    enhance(&edit, ((const adjust_params *)call->params)->factor);
    return HR_OK;
}

/* Defines hr_transform_adjust_QUALITY, whose one parameter is QUALITY_factor. */
#define ADJUSTMENT(quality, least, most, factor_doc, transform_doc)                                          \
    static hr_status apply_##quality(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {    \
        return adjust(hr_adjust_##quality, call, in, out, err);                                              \
    }                                                                                                        \
    static const hr_param quality##_params[] = {{.name = #quality "_factor",                                 \
                                                 .type = HR_PARAM_NUMBER,                                    \
                                                 .offset = offsetof(adjust_params, factor),                  \
                                                 .min = (least),                                             \
                                                 .max = (most),                                              \
                                                 .doc = (factor_doc)}};                                      \
    const hr_transform hr_transform_adjust_##quality = {                                                     \
        .descriptor = {"adjust_" #quality, transform_doc, HR_PARAMS(adjust_params, quality##_params)},       \
        .infer = hr_infer_edit,                                                                              \
        .apply = apply_##quality,                                                                            \
    }

ADJUSTMENT(brightness, 0, HR_MOST_BLEND_FACTOR, "0 gives black, and 1 changes nothing.",
           "Multiplies a picture's levels. The same bits as Pillow.");

ADJUSTMENT(contrast, 0, HR_MOST_BLEND_FACTOR, "0 gives one flat grey, and 1 changes nothing.",
           "Scales each level's distance from the picture's mean grey. The same bits as Pillow.");

ADJUSTMENT(saturation, 0, HR_MOST_BLEND_FACTOR, "0 gives a grey picture, and 1 changes nothing.",
           "Scales each channel's distance from the pixel's grey. The same bits as Pillow.");

ADJUSTMENT(sharpness, 0, HR_MOST_BLEND_FACTOR, "0 gives the smoothed picture, and 1 changes nothing.",
           "Scales each level's distance from a 3 x 3 smoothing; the border stays. The same bits as Pillow.");

ADJUSTMENT(hue, -0.5, 0.5, "A share of the colour circle; 1/3 turns red into green.",
           "Turns each pixel's hue. Within 1 level of torchvision on tensors.");
