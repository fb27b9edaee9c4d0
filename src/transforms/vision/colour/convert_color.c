#include "transforms/vision/canvas.h"
#include "transforms/vision/colour/edit.h"
#include "transforms/vision/place.h"

#include <string.h>

static const char *const modes[] = {
    "rgb2bgr",   "bgr2rgb",   "rgb2gray",  "bgr2gray",  "gray2rgb",  "gray2bgr",  "rgb2rgba",
    "bgr2bgra",  "rgb2bgra",  "bgr2rgba",  "rgba2rgb",  "bgra2bgr",  "rgba2bgr",  "bgra2rgb",
    "rgba2bgra", "bgra2rgba", "rgba2gray", "bgra2gray", "gray2rgba", "gray2bgra", NULL,
};

typedef struct {
    int convert_mode;
} convert_color_params;

/* One side of a mode's name. */
typedef struct {
    int channels;
    bool is_blue_first;
} channel_order;

static channel_order read_order(const char *name) {
    int channels = name[0] == 'g' ? 1 : (int)strcspn(name, "2");
    return (channel_order){channels, name[0] == 'b'};
}

static channel_order order_before(const convert_color_params *params) {
    return read_order(modes[params->convert_mode]);
}

static channel_order order_after(const convert_color_params *params) {
    return read_order(strchr(modes[params->convert_mode], '2') + 1);
}

static hr_status reshape(const convert_color_params *params, hr_shape *shape, hr_error *err) {
    int64_t channels = shape->rank == 3 ? shape->dims[2] : 1;
    if (channels >= 0 && channels != order_before(params).channels)
        return hr_fail(err, HR_ERR_TYPE, "the picture is %s, but \"%s\" takes a last axis of %d",
                       hr_shape_format(shape).text, modes[params->convert_mode],
                       order_before(params).channels);
    *shape = (hr_shape){3, {shape->dims[0], shape->dims[1], order_after(params).channels}};
    return HR_OK;
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_picture(column, err));
    if (column->dtype != HR_U8) return hr_refuse_input(column, "uint8", err);
    return reshape(params, &column->shape, err);
}

static void swap_red_and_blue(uint8_t *planes[]) {
    uint8_t *first = planes[0];
    planes[0] = planes[2];
    planes[2] = first;
}

static void convert(const hr_dsp *dsp, uint8_t *out, channel_order after, const uint8_t *in,
                    channel_order before, size_t count) {
    uint8_t room[4][HR_STRETCH_PIXELS], *planes[] = {room[0], room[1], room[2], room[3]};
    hr_split_channels(&dsp->pixel, planes, in, before.channels, count);
    if (before.channels == 1) planes[1] = planes[2] = planes[0];
    if (before.channels < 4) memset(planes[3], 255, count);
    if (before.is_blue_first != after.is_blue_first) swap_red_and_blue(planes);
    if (after.channels == 1)
        dsp->colour.grey(out, planes, count);
    else if (after.channels == 3)
        dsp->pixel.merge3(out, (const uint8_t *const *)planes, count);
    else
        for (size_t i = 0; i < 4 * count; i++) out[i] = planes[i % 4][i / 4];
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_shape shape = in->shape;
    HR_TRY(reshape(call->params, &shape, err));
    HR_TRY(hr_call_output(call, HR_U8, &shape, out, err));
    channel_order before = order_before(call->params), after = order_after(call->params);
    size_t pixels = (size_t)(shape.dims[0] * shape.dims[1]);
    for (size_t first = 0; first < pixels; first += HR_STRETCH_PIXELS)
        convert(&call->work->dsp, (uint8_t *)out->data + first * after.channels, after,
                (const uint8_t *)in->data + first * before.channels, before,
                HR_MIN(pixels - first, (size_t)HR_STRETCH_PIXELS));
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(convert_color_params, convert_mode, CHOICE), .choices = modes,
     .doc = "The channels before and after. A new alpha is 255, and grey has one channel."},
};

const hr_transform hr_transform_convert_color = {
    .descriptor = {"convert_color", "Reorders, adds or drops the channels of a uint8 picture.",
                   HR_PARAMS(convert_color_params, params)},
    .infer = infer,
    .apply = apply,
};
