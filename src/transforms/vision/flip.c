/* The four flips. */
#include "transforms/vision/place.h"

typedef struct {
    double prob;
} flip_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    return hr_require_picture(column, err);
}

static bool decide(hr_call *call) {
    if (!call->transform->random) return true;
    bool flip = hr_rng_uniform(&call->rng, 0, 1) < ((const flip_params *)call->params)->prob;
    HR_TELL_DRAWS(call, hr_bool("flip", flip));
    return flip;
}

static hr_status place_horizontal(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)err;
    *out = hr_placement_of((hr_box){0, 0, size.width, size.height});
    out->flip = decide(call);
    return HR_OK;
}

static hr_status place_vertical(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)err;
    *out = hr_placement_of((hr_box){0, 0, size.width, size.height});
    out->upside_down = decide(call);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(flip_params, prob, NUMBER), .fallback = "0.5", .max = 1, .doc = "The chance of a flip."},
};

const hr_transform hr_transform_horizontal_flip = {
    .descriptor = {.name = "horizontal_flip", .doc = "Mirrors a picture from left to right."},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place_horizontal,
};

const hr_transform hr_transform_vertical_flip = {
    .descriptor = {.name = "vertical_flip", .doc = "Mirrors a picture from top to bottom."},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place_vertical,
};

const hr_transform hr_transform_random_horizontal_flip = {
    .descriptor = {"random_horizontal_flip", "Mirrors a picture from left to right, by chance.",
                   HR_PARAMS(flip_params, params)},
    .random = true,
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place_horizontal,
};

const hr_transform hr_transform_random_vertical_flip = {
    .descriptor = {"random_vertical_flip", "Mirrors a picture from top to bottom, by chance.",
                   HR_PARAMS(flip_params, params)},
    .random = true,
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place_vertical,
};
