#include "transforms/vision/place.h"

typedef struct {
    hr_int_list size, padding;
    bool pad_if_needed;
    hr_number_list fill_value;
    int padding_mode;
} random_crop_params;

static hr_status check(const void *params, hr_error *err) {
    return hr_check_padding(((const random_crop_params *)params)->padding, err);
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const random_crop_params *params = bound;
    HR_TRY(hr_require_fill(column, params->fill_value, err));
    return hr_infer_picture(column, hr_size_from_list(params->size), err);
}

/* `axis` is 0 for x and 1 for y. Returns false if the padded picture is shorter than the crop. */
static bool draw_start(hr_call *call, size_t axis, int length, int wanted, int *start) {
    const random_crop_params *params = call->params;
    int before = hr_padding_before(params->padding, axis), after = hr_padding_after(params->padding, axis);
    int spare = before + length + after - wanted;
    if (spare < 0 && !params->pad_if_needed) return false;
    if (spare < 0) { /* the shortfall is added on both sides */
        spare = -spare;
        before += spare;
    }
    *start = (int)hr_rng_below(&call->rng, (uint64_t)spare + 1) - before;
    return true;
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    const random_crop_params *params = call->params;
    hr_size wanted = hr_size_from_list(params->size);
    hr_box crop = {.width = wanted.width, .height = wanted.height};
    if (!draw_start(call, 0, size.width, crop.width, &crop.x) ||
        !draw_start(call, 1, size.height, crop.height, &crop.y))
        return hr_fail(err, HR_ERR_TYPE,
                       "the picture is %d x %d, too small for a crop of %d x %d; see \"pad_if_needed\"",
                       size.width, size.height, crop.width, crop.height);
    HR_TELL_DRAWS(call, HR_BOX_DRAWS(crop));
    *out = hr_placement_of(crop);
    out->padding_mode = (hr_padding_mode)params->padding_mode;
    out->fill = params->fill_value;
    return HR_OK;
}

static const hr_param params[] = {
    {HR_SIZE_PARAM(random_crop_params), .doc = "Height and width; one number is a square."},
    {HR_PARAM(random_crop_params, padding, INTS), .fallback = "0", .max = HR_MAX_SIDE, .min_count = 1,
     .max_count = 4,
     .doc = "Added first: all round; or left and right, top and bottom; or left, top, right, bottom."},
    {HR_PARAM(random_crop_params, pad_if_needed, BOOL), .fallback = "false",
     .doc = "Pads a picture that is still too small, instead of failing."},
    HR_FILL_PARAM(random_crop_params),
    HR_PADDING_MODE_PARAM(random_crop_params),
};

const hr_transform hr_transform_random_crop = {
    .descriptor = {"random_crop", "Cuts out a part of a fixed size at a random place.",
                   HR_PARAMS(random_crop_params, params), check},
    .random = true,
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};
