#include "dataset/containers/datum.h"

#include "core/protobuf_wire.h"

enum { CHANNELS = 1, HEIGHT, WIDTH, DATA, LABEL, FLOAT_DATA, ENCODED };

static bool has_right_type(const hr_proto_field *field) {
    if (field->number == DATA) return field->type == HR_WIRE_BYTES;
    if (field->number != FLOAT_DATA) return field->number > ENCODED || field->type == HR_WIRE_VARINT;
    return (field->type == HR_WIRE_FIXED32 || field->type == HR_WIRE_BYTES) &&
           field->bytes.size % sizeof(float) == 0;
}

hr_status hr_datum_parse(hr_span message, hr_datum *out, hr_error *err) {
    int64_t numbers[ENCODED + 1] = {0};
    size_t float_bytes = 0, expected;
    hr_span data = {0};
    hr_cursor cursor = hr_proto_open(message);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);) {
        cursor.failed = !has_right_type(&field);
        if (field.number <= ENCODED) numbers[field.number] = (int64_t)field.value;
        if (field.number == DATA) data = field.bytes;
        if (field.number == FLOAT_DATA) float_bytes += field.bytes.size;
    }
    if (cursor.failed || (!data.data && !float_bytes))
        return hr_fail(err, HR_ERR_CORRUPT, "not a Caffe Datum");
    *out = (hr_datum){message,        HR_BYTES, numbers[CHANNELS], numbers[HEIGHT], numbers[WIDTH],
                      numbers[LABEL], data};
    if (numbers[ENCODED] && data.data) return HR_OK;
    out->dtype = data.size || !float_bytes ? HR_U8 : HR_F32;
    size_t size = out->dtype == HR_U8 ? data.size : float_bytes;
    hr_shape shape = {3, {out->channels, out->height, out->width}};
    if (hr_shape_bytes(&shape, out->dtype, &expected) && expected == size) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the Datum has %zu bytes, which are not %s %s", size,
                   hr_dtype_name(out->dtype), hr_shape_format(&shape).text);
}

hr_column hr_datum_image_column(const hr_datum *datum, hr_datum_pixels pixels) {
    hr_column column = {"image", datum->dtype, {0}};
    if (datum->dtype == HR_BYTES) return column;
    column.shape = pixels == HR_PIXELS_STORED ? (hr_shape){3, {datum->channels, datum->height, datum->width}}
                                              : (hr_shape){3, {datum->height, datum->width, datum->channels}};
    return column;
}

static void *gather_floats(const hr_datum *datum, size_t size, hr_arena *arena) {
    void *floats = hr_arena_alloc(arena, size), *next = floats;
    hr_cursor cursor = hr_proto_open(datum->message);
    for (hr_proto_field field; floats && hr_proto_next(&cursor, &field);)
        if (field.number == FLOAT_DATA) next = mempcpy(next, field.bytes.data, field.bytes.size);
    return floats;
}

/* Caffe's tools keep OpenCV's order of three colours. */
static size_t plane_of_rgb(size_t channel, size_t channels) {
    return channels == 3 ? 2 - channel : channel;
}

static void interleave(const void *planes, bool is_bgr, hr_tensor *image) {
    size_t channels = (size_t)image->shape.dims[2], count = hr_shape_count(&image->shape);
    for (size_t channel = 0; count && channel < channels; channel++) {
        size_t area = count / channels, from = (is_bgr ? plane_of_rgb(channel, channels) : channel) * area;
        if (image->dtype == HR_U8) {
            uint8_t *to = (uint8_t *)image->data + channel;
            for (size_t i = 0; i < area; i++) to[i * channels] = ((const uint8_t *)planes)[from + i];
        } else {
            float *to = (float *)image->data + channel;
            for (size_t i = 0; i < area; i++) to[i * channels] = ((const float *)planes)[from + i];
        }
    }
}

hr_status hr_datum_image(const hr_datum *datum, hr_datum_pixels pixels, hr_arena *arena, hr_tensor *out,
                         hr_error *err) {
    if (datum->dtype == HR_BYTES)
        return hr_tensor_of_span(out, HR_BYTES, datum->data.data, datum->data.size, arena, err);
    hr_shape shape = hr_datum_image_column(datum, pixels).shape;
    hr_tensor planes = {datum->dtype, shape, (void *)datum->data.data};
    if (datum->dtype == HR_F32) planes.data = gather_floats(datum, hr_tensor_bytes(&planes), arena);
    if (!planes.data) return hr_fail_memory(err);
    *out = planes;
    if (pixels == HR_PIXELS_STORED || datum->channels == 1) return HR_OK;
    HR_TRY(hr_tensor_alloc(out, datum->dtype, &shape, arena, err));
    interleave(planes.data, pixels == HR_PIXELS_RGB && datum->dtype == HR_U8, out);
    return HR_OK;
}

static void put_planes(const hr_tensor *image, hr_buffer *out) {
    size_t channels = (size_t)image->shape.dims[2], count = hr_shape_count(&image->shape);
    hr_proto_put_number(out, CHANNELS, channels);
    hr_proto_put_number(out, HEIGHT, (uint64_t)image->shape.dims[0]);
    hr_proto_put_number(out, WIDTH, (uint64_t)image->shape.dims[1]);
    hr_proto_put_head(out, DATA, count);
    uint8_t *planes = hr_buffer_extend(out, count);
    for (size_t channel = 0; planes && count && channel < channels; channel++) {
        size_t area = count / channels;
        uint8_t *plane = planes + plane_of_rgb(channel, channels) * area;
        for (size_t i = 0; i < area; i++) plane[i] = ((const uint8_t *)image->data)[i * channels + channel];
    }
}

void hr_datum_write(const hr_tensor *image, int64_t label, hr_buffer *out) {
    if (image->dtype == HR_BYTES)
        hr_proto_put_bytes(out, DATA, *(const hr_span *)image->data);
    else
        put_planes(image, out);
    hr_proto_put_number(out, LABEL, (uint64_t)label);
    hr_proto_put_number(out, ENCODED, image->dtype == HR_BYTES);
}

hr_status hr_datum_columns_of(const hr_schema *schema, hr_arena *arena, hr_datum_columns *out,
                              hr_error *err) {
    *out = (hr_datum_columns){.image = hr_schema_find(schema, "image"),
                              .label = hr_schema_find(schema, "label")};
    if (out->image >= 0) {
        const hr_column *image = &schema->columns[out->image];
        bool is_encoded = image->dtype == HR_BYTES && image->shape.rank == 0;
        bool is_raw = image->dtype == HR_U8 && image->shape.rank == 3;
        if (schema->batched || !(is_encoded || is_raw)) out->image = -1;
    }
    if (out->label >= 0) {
        const hr_column *label = &schema->columns[out->label];
        if (out->image < 0 || !hr_dtype_is_integer(label->dtype) || label->shape.rank > 0) out->label = -1;
    }
    out->others = hr_arena_array(arena, schema->column_count, sizeof *out->others);
    if (!out->others) return hr_fail_memory(err);
    for (int i = 0; i < (int)schema->column_count; i++) {
        out->others[i] = i != out->image && i != out->label;
        out->has_others |= out->others[i];
    }
    return HR_OK;
}
