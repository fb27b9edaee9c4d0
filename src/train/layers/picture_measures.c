/* Layers without weights that measure pictures. */
#include "ops/arrays/concat.h"
#include "ops/arrays/quality.h"
#include "train/layers/layers.h"

static hr_ref build_image_gradients(const hr_layer_use *use) {
    const hr_ref *both = HR_APPLY_ALL(use->builder, &hr_op_image_gradients, NULL, use->x);
    return both ? hr_concat(use->builder, both, 2, 1) : HR_NO_REF;
}

const hr_layer hr_layer_image_gradients = {
    {.name = "image_gradients",
     .doc = "The step to the pixel below in each channel, and then, as further channels, to the one on the "
            "right. It is zero in the last row or column."},
    .build = build_image_gradients,
};

typedef struct {
    hr_quality_params quality;
    const char *other;
} comparison_params;

static hr_ref build_comparison(const hr_layer_use *use) {
    const comparison_params *p = use->params;
    hr_ref other = hr_cast_to(use->builder, hr_trace_column(use->trace, p->other), use->type.dtype);
    return HR_APPLY(use->builder, use->layer->op, &p->quality, use->x, other);
}

/* psnr has the first two. */
static const hr_param params[] = {
    HR_PSNR_PARAMS,
    {HR_PARAM(comparison_params, other, TEXT), .fallback = "\"other\"",
     .doc = "The column of the pictures to compare with."},
    HR_WINDOW_OF_SSIM_PARAMS,
};

const hr_layer hr_layer_psnr = {
    {"psnr", "The peak signal-to-noise ratio of each pair of pictures, in decibels.", params,
     .param_count = 2, .params_size = sizeof(comparison_params)},
    build_comparison,
    &hr_op_psnr,
};

const hr_layer hr_layer_ssim = {
    {"ssim", "The structural similarity of each pair of pictures, over all channels and whole windows.",
     HR_PARAMS(comparison_params, params)},
    build_comparison,
    &hr_op_ssim,
};
