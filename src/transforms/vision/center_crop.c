#include "transforms/vision/place.h"

typedef struct {
    hr_int_list size;
    bool round_to_even;
} center_crop_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    return hr_infer_picture(column, hr_size_from_list(((const center_crop_params *)params)->size), err);
}

static int half_of(int value, bool round_to_even) {
    int half = (value - (value < 0)) / 2;
    return half + (round_to_even && value % 2 != 0 && half % 2 != 0);
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)err;
    const center_crop_params *params = call->params;
    hr_size crop = hr_size_from_list(params->size);
    int x = half_of(size.width - crop.width, params->round_to_even);
    int y = half_of(size.height - crop.height, params->round_to_even);
    *out = hr_placement_of((hr_box){x, y, crop.width, crop.height});
    return HR_OK;
}

static const hr_param params[] = {
    {HR_SIZE_PARAM(center_crop_params), .doc = "Height and width; one number is a square."},
    {HR_PARAM(center_crop_params, round_to_even, BOOL), .fallback = "false",
     .doc = "Puts a corner that falls between two pixels on the even one, as Python's round() does."},
};

const hr_transform hr_transform_center_crop = {
    .descriptor = {"center_crop",
                   "Cuts out the middle, its corner rounded down. A smaller picture is padded with zeros.",
                   HR_PARAMS(center_crop_params, params)},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};
