#include "transforms/vision/place.h"

typedef struct {
    hr_int_list coordinates, size;
} crop_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    return hr_infer_picture(column, hr_size_from_list(((const crop_params *)params)->size), err);
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)size;
    (void)err;
    const crop_params *params = call->params;
    const int64_t *corner = params->coordinates.values;
    hr_size kept = hr_size_from_list(params->size);
    *out = hr_placement_of((hr_box){(int)corner[1], (int)corner[0], kept.width, kept.height});
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(crop_params, coordinates, INTS), .min = -HR_MAX_SIDE, .max = HR_MAX_SIDE, .min_count = 2,
     .max_count = 2, .doc = "The top row and the left column, in that order."},
    {HR_SIZE_PARAM(crop_params), .doc = "Height and width; one number is a square."},
};

const hr_transform hr_transform_crop = {
    .descriptor = {"crop", "Cuts out a part. What lies outside the picture is zeros.",
                   HR_PARAMS(crop_params, params)},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};
