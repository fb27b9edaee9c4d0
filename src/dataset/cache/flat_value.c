#include "dataset/cache/flat_value.h"

#include "core/bytes.h"

size_t hr_spanned_bytes(const hr_tensor *value) {
    if (!hr_dtype_is_span(value->dtype)) return 0;
    const hr_span *spans = value->data;
    size_t count = hr_shape_count(&value->shape), total = 0;
    for (size_t i = 0; i < count; i++) total += spans[i].size;
    return total;
}

hr_status hr_flatten_value(const hr_tensor *value, hr_arena *scratch, hr_span *out, hr_error *err) {
    if (!hr_dtype_is_span(value->dtype)) {
        *out = (hr_span){value->data, hr_tensor_bytes(value)};
        return HR_OK;
    }
    const hr_span *spans = value->data;
    size_t count = hr_shape_count(&value->shape), used = count * sizeof(uint64_t);
    uint8_t *flat = hr_arena_alloc(scratch, used + hr_spanned_bytes(value));
    if (!flat) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        hr_store_u64le(flat + i * sizeof(uint64_t), spans[i].size);
        if (spans[i].size) memcpy(flat + used, spans[i].data, spans[i].size);
        used += spans[i].size;
    }
    *out = (hr_span){flat, used};
    return HR_OK;
}

static hr_status fail_size(hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "its size disagrees with its shape");
}

static hr_status unflatten_spans(hr_span flat, size_t count, hr_arena *scratch, hr_tensor *value,
                                 hr_error *err) {
    hr_cursor contents = {.data = flat.data, .size = flat.size};
    const uint8_t *sizes = hr_read_bytes(&contents, count * sizeof(uint64_t));
    if (contents.failed) return fail_size(err);
    hr_span *spans = hr_arena_alloc(scratch, count * sizeof *spans);
    if (!spans) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        spans[i].size = hr_load_u64le(sizes + i * sizeof(uint64_t));
        spans[i].data = hr_read_bytes(&contents, spans[i].size);
    }
    if (contents.failed || hr_cursor_left(&contents) > 0) return fail_size(err);
    value->data = spans;
    return HR_OK;
}

hr_status hr_unflatten_value(hr_span flat, hr_arena *scratch, hr_tensor *value, hr_error *err) {
    size_t size;
    if (!hr_shape_bytes(&value->shape, value->dtype, &size)) return fail_size(err);
    if (hr_dtype_is_span(value->dtype))
        return unflatten_spans(flat, size / sizeof(hr_span), scratch, value, err);
    if (size != flat.size) return fail_size(err);
    value->data = (void *)flat.data;
    return HR_OK;
}
