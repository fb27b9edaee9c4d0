#include "transforms/tensor/padding.h"

#include "core/cast.h"

#include <string.h>

hr_status hr_padding_set_filler(hr_padding *padding, const hr_column *column, double number, hr_error *err) {
    union {
        hr_span span;
        double number;
    } element = {.span = {(const uint8_t *)"", 0}};
    if (!hr_dtype_is_span(column->dtype)) {
        hr_store_number(&(hr_tensor){.dtype = column->dtype, .data = &element}, 0, number);
        if (!hr_dtype_can_hold(column->dtype, number))
            return hr_fail(err, HR_ERR_INVALID,
                           "column \"%s\" is %s, which cannot hold the \"pad_value\" %.15g", column->name,
                           hr_dtype_name(column->dtype), number);
    }
    memcpy(padding->filler, &element, sizeof padding->filler);
    return HR_OK;
}

void hr_padding_fill(const hr_padding *padding, hr_tensor *out, size_t first) {
    size_t element = hr_dtype_size(out->dtype), size = hr_tensor_bytes(out) - first * element;
    uint8_t *start = (uint8_t *)out->data + first * element;
    if (size == 0) return;
    memcpy(start, padding->filler, element);
    for (size_t done = element; done < size; done *= 2)
        memcpy(start + done, start, HR_MIN(done, size - done));
}

void hr_copy_corner(hr_tensor *out, const hr_tensor *in) {
    hr_tensor out_part = {out->dtype, hr_shape_drop_first(&out->shape), out->data};
    hr_tensor in_part = {in->dtype, hr_shape_drop_first(&in->shape), in->data};
    size_t length = (size_t)HR_MIN(out->shape.dims[0], in->shape.dims[0]);
    size_t out_bytes = hr_tensor_bytes(&out_part), in_bytes = hr_tensor_bytes(&in_part);
    if (length == 0 || in_bytes == 0) return;
    if (hr_shape_equal(&out_part.shape, &in_part.shape)) {
        memcpy(out->data, in->data, length * in_bytes);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        out_part.data = (uint8_t *)out->data + i * out_bytes;
        in_part.data = (uint8_t *)in->data + i * in_bytes;
        hr_copy_corner(&out_part, &in_part);
    }
}
