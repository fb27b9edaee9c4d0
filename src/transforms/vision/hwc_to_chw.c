#include "transforms/vision/place.h"

#include <string.h>

typedef struct {
    bool add_channel;
} hwc_to_chw_params;

static hr_shape channels_first(const hwc_to_chw_params *params, hr_shape shape) {
    if (shape.rank == 2) return params->add_channel ? hr_shape_prepend(&shape, 1) : shape;
    return (hr_shape){3, {shape.dims[2], shape.dims[0], shape.dims[1]}};
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_picture(column, err));
    column->shape = channels_first(params, column->shape);
    return HR_OK;
}

HR_ALWAYS_INLINE void transpose(uint8_t *out, const uint8_t *in, size_t pixels, size_t channels,
                                size_t size) {
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < pixels; i++, out += size)
            memcpy(out, in + (i * channels + channel) * size, size);
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_shape shape = channels_first(call->params, in->shape);
    if (in->shape.rank == 2) {
        *out = (hr_tensor){in->dtype, shape, in->data};
        return HR_OK;
    }
    HR_TRY(hr_call_output(call, in->dtype, &shape, out, err));
    size_t channels = (size_t)shape.dims[0], pixels = (size_t)(shape.dims[1] * shape.dims[2]);
    switch (hr_dtype_size(in->dtype)) { /* a constant size turns each copy into one move */
    case 1: transpose(out->data, in->data, pixels, channels, 1); break;
    case 2: transpose(out->data, in->data, pixels, channels, 2); break;
    case 4: transpose(out->data, in->data, pixels, channels, 4); break;
    default: transpose(out->data, in->data, pixels, channels, 8); break;
    }
    return HR_OK;
}

static bool fold(const void *params, hr_pixel_format *format) {
    (void)params;
    if (format->planar) return false;
    format->planar = true;
    return true;
}

static const hr_param params[] = {
    {HR_PARAM(hwc_to_chw_params, add_channel, BOOL), .fallback = "false",
     .doc = "Whether a picture of two axes gets a first axis of 1, rather than passing unchanged."},
};

const hr_transform hr_transform_hwc_to_chw = {
    .descriptor = {"hwc_to_chw", "Moves the channels to the first axis.",
                   HR_PARAMS(hwc_to_chw_params, params)},
    .infer = infer,
    .apply = apply,
    .fold = fold,
};
