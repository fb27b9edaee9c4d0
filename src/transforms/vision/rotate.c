/* rotate and random_rotation. */
#include "transforms/vision/warp_params.h"

#include <math.h>

typedef struct {
    hr_number_list degrees, center, fill_value;
    int resample;
    bool expand;
} rotate_params;

/* Pillow's rule: room for the corners, in whole pixels, with the same middle. */
static void expand(hr_warp *warp) {
    hr_size before = warp->size;
    hr_bounds corners = hr_matrix_enclose(&warp->to_source, (hr_bounds){0, 0, before.width, before.height});
    warp->size = (hr_size){(int)(ceil(corners.right) - floor(corners.left)),
                           (int)(ceil(corners.bottom) - floor(corners.top))};
}

/* MindSpore's rule: the same middle in the exact room, whose far sides are then rounded. */
static hr_warp expanded_exactly(hr_warp warp) {
    hr_size before = warp.size;
    hr_bounds corners = hr_matrix_enclose(&warp.to_source, (hr_bounds){0, 0, before.width, before.height});
    double width = corners.right - corners.left, height = corners.bottom - corners.top;
    hr_matrix recentre = hr_matrix_of_translation((width - before.width) / 2, (height - before.height) / 2);
    warp.to_source = hr_matrix_product(&warp.to_source, &recentre);
    warp.size = (hr_size){(int)rint(width), (int)rint(height)};
    return warp;
}

static hr_warp rotation(const rotate_params *params, double degrees, hr_size size) {
    hr_warp warp = {hr_matrix_of_rotation(degrees, hr_centre_from_list(params->center, size)), size,
                    (hr_interpolation)params->resample, params->fill_value};
    if (!params->expand) return warp;
    if (hr_is_opencv(params->resample)) return expanded_exactly(warp);
    if (fabs(fmod(degrees, 180)) == 90 && !params->center.values)
        warp.size = (hr_size){size.height, size.width};
    else
        expand(&warp);
    hr_matrix recentre = hr_matrix_of_translation((warp.size.width - size.width) / 2.0,
                                                  (warp.size.height - size.height) / 2.0);
    warp.to_source = hr_matrix_product(&warp.to_source, &recentre);
    return warp;
}

static hr_status infer_random(const void *bound, hr_column *column, hr_error *err) {
    const rotate_params *params = bound;
    HR_TRY(hr_require_warpable(column, params->resample, params->fill_value, err));
    return params->expand ? hr_infer_picture(column, (hr_size){-1, -1}, err) : HR_OK;
}

static hr_status infer_fixed(const void *bound, hr_column *column, hr_error *err) {
    const rotate_params *params = bound;
    int64_t height = column->shape.dims[0], width = column->shape.dims[1];
    HR_TRY(infer_random(params, column, err));
    if (height < 0 || width < 0) return HR_OK;
    HR_TRY(hr_check_picture_size(width, height, err));
    hr_size size = {(int)width, (int)height};
    return hr_infer_picture(column, rotation(params, params->degrees.values[0], size).size, err);
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const rotate_params *params = call->params;
    hr_size size;
    HR_TRY(hr_tensor_picture_size(in, &size, err));
    double degrees = params->degrees.values[0];
    if (call->transform->random) {
        degrees = hr_draw_in_range(&call->rng, params->degrees);
        HR_TELL_DRAWS(call, hr_number("degrees", degrees));
    }
    hr_warp warp = rotation(params, degrees, size);
    return hr_warp_tensor(call, in, &warp, out, err);
}

static hr_status check_random(const void *params, hr_error *err) {
    return hr_check_ranges("degrees", ((const rotate_params *)params)->degrees, err);
}

/* clang-format off */
#define SHARED_PARAMS \
    HR_WARP_SAMPLING_PARAM(rotate_params, resample, "nearest"), \
    {HR_PARAM(rotate_params, expand, BOOL), .fallback = "false", \
     .doc = "Enlarges the result to hold the whole picture, as turned about its middle."}, \
    HR_CENTRE_PARAM(rotate_params), \
    HR_FILL_PARAM(rotate_params)
/* clang-format on */

static const hr_param fixed_params[] = {
    {HR_DEGREES_PARAM(rotate_params), .max_count = 1, .doc = "The angle."},
    SHARED_PARAMS,
};

static const hr_param random_params[] = {
    {HR_DEGREES_PARAM(rotate_params), .max_count = 2, .doc = "The range of the angle; d alone is -d to d."},
    SHARED_PARAMS,
};

const hr_transform hr_transform_rotate = {
    .descriptor = {"rotate", "Turns a picture anticlockwise, within one level of Pillow.",
                   HR_PARAMS(rotate_params, fixed_params)},
    .warps = true,
    .infer = infer_fixed,
    .apply = apply,
};

const hr_transform hr_transform_random_rotation = {
    .descriptor = {"random_rotation", "Turns a picture anticlockwise by a random angle.",
                   HR_PARAMS(rotate_params, random_params), check_random},
    .random = true,
    .warps = true,
    .infer = infer_random,
    .apply = apply,
};
