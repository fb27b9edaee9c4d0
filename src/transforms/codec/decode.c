#include "transforms/codec/decode.h"

#include "transforms/codec/mask.h"

hr_span hr_encoded_bytes(const hr_tensor *value) {
    if (value->dtype == HR_BYTES) return *(const hr_span *)value->data;
    return (hr_span){value->data, (size_t)value->shape.dims[0]};
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    int mode = ((const hr_decode_options *)params)->mode;
    bool is_bytes = column->dtype == HR_BYTES && column->shape.rank == 0;
    bool is_byte_array = column->dtype == HR_U8 && column->shape.rank == 1;
    if (!is_bytes && !is_byte_array)
        return hr_fail(err, HR_ERR_INVALID, "the input is %s %s, expected the bytes of a picture file",
                       hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);
    column->dtype = mode == HR_DECODE_MASK ? HR_U16 : HR_U8;
    column->shape = (hr_shape){3, {-1, -1, mode == HR_DECODE_GRAY ? 1 : 3}};
    if (mode == HR_DECODE_MASK) column->shape = (hr_shape){2, {-1, -1}};
    return HR_OK;
}

static hr_status to_grey(const hr_call *call, const hr_bitmap *rgb, hr_tensor *out, hr_error *err) {
    HR_TRY(hr_call_output(call, HR_U8, &(hr_shape){3, {rgb->size.height, rgb->size.width, 1}}, out, err));
    uint8_t *levels = out->data;
    const uint8_t *pixel = rgb->data;
    for (size_t i = 0, count = hr_shape_count(&out->shape); i < count; i++, pixel += 3) {
        int sum = pixel[0] * HR_RED_SHARE + pixel[1] * HR_GREEN_SHARE + pixel[2] * HR_BLUE_SHARE;
        levels[i] = (uint8_t)((sum + (1 << 15)) >> 16);
    }
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const hr_decode_options *options = call->params;
    hr_span bytes = hr_encoded_bytes(in);
    if (options->mode == HR_DECODE_MASK) return hr_mask_decode(bytes, options, call->work, out, err);
    hr_bitmap bitmap;
    HR_TRY(hr_picture_decode(&(hr_encoded){.bytes = bytes}, options, call->work, &bitmap, err));
    if (options->mode == HR_DECODE_GRAY) return to_grey(call, &bitmap, out, err);
    *out = (hr_tensor){HR_U8, {3, {bitmap.size.height, bitmap.size.width, 3}}, (void *)bitmap.data};
    return HR_OK;
}

static const char *const mode_names[] = {"rgb", "gray", "mask", NULL};

static const hr_param params[] = {
    {HR_PARAM(hr_decode_options, apply_exif, BOOL), .fallback = "true",
     .doc = "Turns the picture upright by its EXIF orientation."},
    {HR_PARAM(hr_decode_options, accept_damaged, BOOL), .fallback = "false",
     .doc = "Takes what can be read of a cut-off or damaged JPEG, instead of failing."},
    {HR_PARAM(hr_decode_options, reduced_idct, BOOL), .fallback = "false",
     .doc = "Where the next step shrinks a JPEG four times or more, decodes it at a quarter or an eighth of "
            "its size: "
            "faster, and slightly softer."},
    {HR_PARAM(hr_decode_options, mode, CHOICE), .fallback = "\"rgb\"", .choices = mode_names,
     .doc = "\"gray\" gives one channel, as `grayscale` would. \"mask\" gives the stored palette indices or "
            "grey "
            "levels as class numbers: uint16 of shape [height, width]."},
};

const hr_transform hr_transform_decode = {
    .descriptor = {"decode",
                   "Decodes a JPEG, PNG, BMP, GIF or WebP, told apart by content, to uint8 RGB of shape "
                   "[height, width, 3].",
                   HR_PARAMS(hr_decode_options, params)},
    .infer = infer,
    .apply = apply,
};
