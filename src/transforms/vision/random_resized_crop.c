#include "transforms/vision/place.h"

#include <math.h>

typedef struct {
    hr_int_list size;
    hr_number_list scale, ratio;
    int interpolation;
    bool antialias;
    int64_t max_attempts;
} random_resized_crop_params;

static hr_status check(const void *bound, hr_error *err) {
    const random_resized_crop_params *params = bound;
    if (params->scale.values[0] > params->scale.values[1] ||
        params->ratio.values[0] > params->ratio.values[1])
        return hr_fail(err, HR_ERR_INVALID,
                       "\"scale\" and \"ratio\" must each give the smaller number first");
    return HR_OK;
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const random_resized_crop_params *params = bound;
    HR_TRY(hr_require_resizable(column, params->interpolation, err));
    return hr_infer_picture(column, hr_size_from_list(params->size), err);
}

/* The largest central box whose proportions are allowed. */
static hr_box central_box(hr_size size, const double ratio[2]) {
    hr_box box = {0, 0, size.width, size.height};
    if (size.width < size.height * ratio[0]) box.height = (int)fmax(1, round(size.width / ratio[0]));
    if (size.width > size.height * ratio[1]) box.width = (int)fmax(1, round(size.height * ratio[1]));
    box.x = (size.width - box.width) / 2;
    box.y = (size.height - box.height) / 2;
    return box;
}

static hr_box draw_box(const random_resized_crop_params *params, hr_size size, hr_rng *rng) {
    const double *scale = params->scale.values, *ratio = params->ratio.values;
    for (int64_t attempt = 0; attempt < params->max_attempts; attempt++) {
        double area = (double)size.width * size.height * hr_rng_uniform(rng, scale[0], scale[1]);
        double proportion = exp(hr_rng_uniform(rng, log(ratio[0]), log(ratio[1])));
        double width = round(sqrt(area * proportion)), height = round(sqrt(area / proportion));
        if (width < 1 || height < 1 || width > size.width || height > size.height) continue;
        hr_box box = {.width = (int)width, .height = (int)height};
        box.x = (int)hr_rng_below(rng, (uint64_t)size.width - box.width + 1);
        box.y = (int)hr_rng_below(rng, (uint64_t)size.height - box.height + 1);
        return box;
    }
    return central_box(size, ratio);
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)err;
    const random_resized_crop_params *params = call->params;
    hr_box crop = draw_box(params, size, &call->rng);
    HR_TELL_DRAWS(call, HR_BOX_DRAWS(crop));
    *out = hr_placement_of(crop);
    out->size = hr_size_from_list(params->size);
    hr_set_resampling(out, params->interpolation, params->antialias);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_SIZE_PARAM(random_resized_crop_params),
     .doc = "Height and width of the result; one number is a square."},
    {HR_PARAM(random_resized_crop_params, scale, NUMBERS), .fallback = "[0.08, 1]", .max = 1, .min_count = 2,
     .max_count = 2, .doc = "The range of the crop's share of the area."},
    {HR_PARAM(random_resized_crop_params, ratio, NUMBERS), .fallback = "[0.75, 1.3333333333333333]",
     .min = 0.001, .max = 1000, .min_count = 2, .max_count = 2,
     .doc = "The range of its width over its height, drawn log-uniformly."},
    HR_RESAMPLING_PARAMS(random_resized_crop_params),
    {HR_PARAM(random_resized_crop_params, max_attempts, INT), .fallback = "10", .min = 1, .max = 1000,
     .doc = "Draws that may miss before the middle is taken instead."},
};

const hr_transform hr_transform_random_resized_crop = {
    .descriptor = {"random_resized_crop", "Cuts out a part of random area and proportions, and resizes it.",
                   HR_PARAMS(random_resized_crop_params, params), check},
    .random = true,
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};

static json_t *expand_with_decode(const void *bound) {
    return json_pack("[{s:s}, o]", "op", "decode",
                     hr_params_describe(&hr_transform_random_resized_crop.descriptor, bound));
}

const hr_transform hr_transform_random_crop_decode_resize = {
    .descriptor = {"random_crop_decode_resize", "Stands for decode and then random_resized_crop.",
                   HR_PARAMS(random_resized_crop_params, params), check},
    .expand = expand_with_decode,
};
