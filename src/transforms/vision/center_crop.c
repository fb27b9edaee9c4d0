#include "transforms/vision/place.h"

typedef struct {
    hr_int_list size;
} center_crop_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    return hr_infer_picture(column, hr_size_from_list(((const center_crop_params *)params)->size), err);
}

static int half_rounded_down(int value) {
    return (value - (value < 0)) / 2;
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)err;
    hr_size crop = hr_size_from_list(((const center_crop_params *)call->params)->size);
    int x = half_rounded_down(size.width - crop.width), y = half_rounded_down(size.height - crop.height);
    *out = hr_placement_of((hr_box){x, y, crop.width, crop.height});
    return HR_OK;
}

static const hr_param params[] = {
    {HR_SIZE_PARAM(center_crop_params), .doc = "Height and width; one number is a square."},
};

const hr_transform hr_transform_center_crop = {
    .descriptor = {"center_crop",
                   "Cuts out the middle, its corner rounded down. A smaller picture is padded with zeros.",
                   HR_PARAMS(center_crop_params, params)},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};
