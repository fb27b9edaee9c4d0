#include "transforms/vision/place.h"

typedef struct {
    hr_int_list padding;
    hr_number_list fill_value;
    int padding_mode;
} pad_params;

static hr_status check(const void *params, hr_error *err) {
    return hr_check_padding(((const pad_params *)params)->padding, err);
}

static int padding_along(const pad_params *params, size_t axis) {
    return hr_padding_before(params->padding, axis) + hr_padding_after(params->padding, axis);
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const pad_params *params = bound;
    HR_TRY(hr_require_fill(column, params->fill_value, err));
    int64_t *dims = column->shape.dims;
    if (dims[0] >= 0) dims[0] += padding_along(params, 1);
    if (dims[1] >= 0) dims[1] += padding_along(params, 0);
    return dims[0] >= 0 && dims[1] >= 0 ? hr_check_picture_size(dims[1], dims[0], err) : HR_OK;
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    (void)err;
    const pad_params *params = call->params;
    *out = hr_placement_of(
        (hr_box){-hr_padding_before(params->padding, 0), -hr_padding_before(params->padding, 1),
                 size.width + padding_along(params, 0), size.height + padding_along(params, 1)});
    out->padding_mode = (hr_padding_mode)params->padding_mode;
    out->fill = params->fill_value;
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(pad_params, padding, INTS), .max = HR_MAX_SIDE, .min_count = 1, .max_count = 4,
     .doc = "All round; or left and right, top and bottom; or left, top, right, bottom."},
    HR_FILL_PARAM(pad_params),
    HR_PADDING_MODE_PARAM(pad_params),
};

const hr_transform hr_transform_pad = {
    .descriptor = {"pad", "Adds a border to a picture.", HR_PARAMS(pad_params, params), check},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};
