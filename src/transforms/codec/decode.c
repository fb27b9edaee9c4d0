#include "transforms/codec/decode.h"

hr_span hr_encoded_bytes(const hr_tensor *value) {
    if (value->dtype == HR_BYTES) return *(const hr_span *)value->data;
    return (hr_span){value->data, (size_t)value->shape.dims[0]};
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    bool is_bytes = column->dtype == HR_BYTES && column->shape.rank == 0;
    bool is_byte_array = column->dtype == HR_U8 && column->shape.rank == 1;
    if (!is_bytes && !is_byte_array)
        return hr_fail(err, HR_ERR_INVALID, "the input is %s %s, expected the bytes of a picture file",
                       hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);
    column->dtype = HR_U8;
    column->shape = (hr_shape){3, {-1, -1, 3}};
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_bitmap bitmap;
    HR_TRY(hr_picture_decode(&(hr_encoded){.bytes = hr_encoded_bytes(in)}, call->params, call->work, &bitmap,
                             err));
    *out = (hr_tensor){HR_U8, {3, {bitmap.size.height, bitmap.size.width, 3}}, (void *)bitmap.data};
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(hr_decode_options, apply_exif, BOOL), .fallback = "true",
     .doc = "Turns the picture upright by its EXIF orientation."},
    {HR_PARAM(hr_decode_options, accept_damaged, BOOL), .fallback = "false",
     .doc = "Takes what can be read of a cut-off or damaged JPEG, instead of failing."},
    {HR_PARAM(hr_decode_options, reduced_idct, BOOL), .fallback = "false",
     .doc = "Where the next step shrinks a JPEG four times or more, decodes it at a quarter or an eighth of "
            "its size: "
            "faster, and slightly softer."},
};

const hr_transform hr_transform_decode = {
    .descriptor = {"decode",
                   "Decodes a JPEG or PNG, told apart by content, to uint8 RGB of shape [height, width, 3].",
                   HR_PARAMS(hr_decode_options, params)},
    .infer = infer,
    .apply = apply,
};
