#include "transforms/vision/policies/operations.h"

#include "transforms/vision/colour/enhance.h"
#include "transforms/vision/colour/tones.h"
#include "transforms/vision/warp.h"

#include <math.h>

/* The magnitudes of the first bin and the last. Those that start at 0 take either sign. */
static const struct {
    const char *name;
    float first, last, wide_last;
} operations[] = {
    [HR_DO_IDENTITY] = {.name = "identity"},
    [HR_DO_SHEAR_X] = {"shear_x", 0, 0.3f, 0.99f},
    [HR_DO_SHEAR_Y] = {"shear_y", 0, 0.3f, 0.99f},
    [HR_DO_TRANSLATE_X] = {.name = "translate_x", .wide_last = 32},
    [HR_DO_TRANSLATE_Y] = {.name = "translate_y", .wide_last = 32},
    [HR_DO_ROTATE] = {"rotate", 0, 30, 135},
    [HR_DO_BRIGHTNESS] = {"brightness", 0, 0.9f, 0.99f},
    [HR_DO_SATURATION] = {"saturation", 0, 0.9f, 0.99f},
    [HR_DO_CONTRAST] = {"contrast", 0, 0.9f, 0.99f},
    [HR_DO_SHARPNESS] = {"sharpness", 0, 0.9f, 0.99f},
    [HR_DO_POSTERIZE] = {"posterize", 8, 4, 2},
    [HR_DO_SOLARIZE] = {"solarize", 1, 0, 0},
    [HR_DO_AUTO_CONTRAST] = {.name = "auto_contrast"},
    [HR_DO_EQUALIZE] = {.name = "equalize"},
    [HR_DO_INVERT] = {.name = "invert"},
};

void hr_augmentation_add(hr_augmentation *augmentation, hr_operation operation, int bin, hr_rng *rng) {
    assert(augmentation->count < HR_MOST_OPERATIONS);
    bool is_signed = operation >= HR_DO_SHEAR_X && operation <= HR_DO_SHARPNESS;
    size_t index = augmentation->count++;
    augmentation->steps[index].operation = operation;
    augmentation->steps[index].bin = bin;
    augmentation->steps[index].is_negative = is_signed && hr_rng_below(rng, 2);
}

static float last_magnitude(hr_operation operation, bool is_wide, hr_size size) {
    if (is_wide) return operations[operation].wide_last;
    if (operation == HR_DO_TRANSLATE_X) return (float)(150.0 / 331 * size.width);
    if (operation == HR_DO_TRANSLATE_Y) return (float)(150.0 / 331 * size.height);
    return operations[operation].last;
}

/* In float32 and from the nearer end, as torch.linspace() is, because shifts and thresholds are truncated. */
static double magnitude_of(const hr_augmentation *augmentation, size_t index, hr_size size) {
    hr_operation operation = augmentation->steps[index].operation;
    int bin = augmentation->steps[index].bin, last_bin = augmentation->bins - 1;
    float first = operations[operation].first, last = last_magnitude(operation, augmentation->is_wide, size);
    if (operation == HR_DO_POSTERIZE) return nearbyint(first + (double)(last - first) * bin / last_bin);
    float step = (last - first) / (float)last_bin;
    float magnitude = bin < augmentation->bins / 2 ? fmaf(step, (float)bin, first)
                                                   : fmaf(step, (float)(bin - last_bin), last);
    return augmentation->steps[index].is_negative ? -magnitude : magnitude;
}

static hr_matrix matrix_of(hr_operation operation, double magnitude, hr_size size) {
    switch (operation) {
    case HR_DO_SHEAR_X: return hr_matrix_of_shear(magnitude, 0);
    case HR_DO_SHEAR_Y: return hr_matrix_of_shear(0, magnitude);
    case HR_DO_TRANSLATE_X: return hr_matrix_of_translation(trunc(magnitude), 0);
    case HR_DO_TRANSLATE_Y: return hr_matrix_of_translation(0, trunc(magnitude));
    default: return hr_matrix_of_rotation(magnitude, hr_centre_of(size));
    }
}

static void recolour(const hr_edit *edit, hr_operation operation, double magnitude) {
    switch (operation) {
    case HR_DO_BRIGHTNESS: hr_adjust_brightness(edit, 1 + magnitude); break;
    case HR_DO_SATURATION: hr_adjust_saturation(edit, 1 + magnitude); break;
    case HR_DO_CONTRAST: hr_adjust_contrast(edit, 1 + magnitude); break;
    case HR_DO_SHARPNESS: hr_adjust_sharpness(edit, 1 + magnitude); break;
    case HR_DO_POSTERIZE: hr_posterize(edit, (int)magnitude); break;
    case HR_DO_SOLARIZE: hr_solarize(edit, 255 * magnitude, 255); break;
    case HR_DO_AUTO_CONTRAST: hr_auto_contrast(edit, 0, (hr_int_list){0}); break;
    case HR_DO_EQUALIZE: hr_equalize(edit); break;
    default: hr_solarize(edit, 0, 255); break;
    }
}

static hr_status operate(const hr_call *call, hr_operation operation, double magnitude, hr_size size,
                         hr_tensor *picture, hr_error *err) {
    if (operation == HR_DO_IDENTITY) return HR_OK;
    hr_tensor in = *picture;
    if (operation <= HR_DO_ROTATE) {
        const hr_policy_params *params = call->params;
        bool moves_whole_pixels = operation == HR_DO_TRANSLATE_X || operation == HR_DO_TRANSLATE_Y;
        hr_warp warp = {.to_source = matrix_of(operation, magnitude, size),
                        .size = size,
                        .interpolation =
                            moves_whole_pixels ? HR_NEAREST : (hr_interpolation)params->interpolation,
                        .fill = params->fill_value};
        return hr_warp_tensor(call, &in, &warp, picture, err);
    }
    hr_edit edit;
    HR_TRY(hr_edit_begin(call, &in, picture, &edit, err));
    recolour(&edit, operation, magnitude);
    return HR_OK;
}

hr_status hr_infer_augmentation(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_infer_edit(params, column, err));
    return hr_require_fill(column, ((const hr_policy_params *)params)->fill_value, err);
}

hr_status hr_augment(const hr_call *call, const hr_augmentation *augmentation, const hr_tensor *in,
                     hr_tensor *out, hr_error *err) {
    /* Both are checked here, so that chance does not decide which rows are bad. */
    hr_edit source;
    hr_tensor fill;
    HR_TRY(hr_edit_read(call, in, &source, err));
    HR_TRY(hr_fill_pixel(in, ((const hr_policy_params *)call->params)->fill_value, &call->work->scratch,
                         &fill, err));
    size_t count = augmentation->count;
    const char *names[HR_MOST_OPERATIONS];
    double magnitudes[HR_MOST_OPERATIONS];
    for (size_t i = 0; i < count; i++) {
        names[i] = operations[augmentation->steps[i].operation].name;
        magnitudes[i] = magnitude_of(augmentation, i, source.size);
    }
    HR_TELL_DRAWS(call, hr_texts("operations", names, count), hr_numbers("magnitudes", magnitudes, count));
    *out = *in;
    for (size_t i = 0; i < count; i++) {
        hr_call step = *call;
        if (i + 1 < count) step.into = NULL;
        HR_TRY(operate(&step, augmentation->steps[i].operation, magnitudes[i], source.size, out, err));
    }
    return HR_OK;
}
