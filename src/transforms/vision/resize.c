#include "transforms/vision/place.h"

typedef struct {
    hr_int_list size;
    int interpolation;
    bool antialias;
} resize_params;

/* MindSpore divides first, in float32, and so may fall one short. */
static int64_t scaled_side(const resize_params *params, int64_t side, int64_t shorter) {
    int64_t size = params->size.values[0];
    if (hr_is_opencv(params->interpolation)) return (int64_t)((float)side / (float)shorter * (float)size);
    return side * size / shorter;
}

static hr_status target_size(const resize_params *params, int64_t width, int64_t height, hr_size *out,
                             hr_error *err) {
    *out = hr_size_from_list(params->size);
    if (params->size.count == 2) return HR_OK;
    HR_TRY(hr_check_picture_size(width, height, err));
    int64_t shorter = HR_MIN(width, height);
    width = scaled_side(params, width, shorter);
    height = scaled_side(params, height, shorter);
    HR_TRY(hr_check_picture_size(width, height, err));
    *out = (hr_size){(int)width, (int)height};
    return HR_OK;
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const resize_params *params = bound;
    HR_TRY(hr_require_resizable(column, params->interpolation, err));
    int64_t height = column->shape.dims[0], width = column->shape.dims[1];
    hr_size size = {-1, -1};
    if (params->size.count == 2 || (width >= 0 && height >= 0))
        HR_TRY(target_size(params, width, height, &size, err));
    return hr_infer_picture(column, size, err);
}

static hr_status place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    const resize_params *params = call->params;
    *out = hr_placement_of((hr_box){0, 0, size.width, size.height});
    hr_set_resampling(out, params->interpolation, params->antialias);
    return target_size(params, size.width, size.height, &out->size, err);
}

static const hr_param params[] = {
    {HR_SIZE_PARAM(resize_params), .doc = "Height and width. One number sets the shorter side; the longer "
                                          "keeps the proportion, rounded down."},
    HR_RESAMPLING_PARAMS(resize_params),
};

const hr_transform hr_transform_resize = {
    .descriptor = {"resize", "Resizes a picture.", HR_PARAMS(resize_params, params)},
    .infer = infer,
    .apply = hr_apply_placement,
    .place = place,
};
