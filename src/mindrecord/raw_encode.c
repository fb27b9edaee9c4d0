#include "mindrecord/raw_record.h"

#include "mindrecord/utf8.h"
#include "mindrecord/widening.h"

#include <float.h>
#include <math.h>
#include <msgpack.h>

static int append_to_buffer(void *buffer, const char *data, size_t size) {
    hr_buffer_append(buffer, data, size);
    return 0; /* the buffer remembers a failure */
}

static void pack_key(msgpack_packer *packer, const char *name, const char *suffix) {
    msgpack_pack_str(packer, strlen(name) + strlen(suffix));
    msgpack_pack_str_body(packer, name, strlen(name));
    msgpack_pack_str_body(packer, suffix, strlen(suffix));
}

static void pack_float64(msgpack_packer *packer, double value) {
    if (fabs(value) <= FLT_MAX && (double)(float)value == value)
        msgpack_pack_float(packer, (float)value);
    else
        msgpack_pack_double(packer, value);
}

static hr_status pack_number(msgpack_packer *packer, const char *name, hr_tensor value, hr_arena *scratch,
                             hr_error *err) {
    HR_TRY(hr_widen(&value, scratch, err));
    pack_key(packer, name, "");
    if (value.dtype == HR_F32)
        msgpack_pack_float(packer, *(const float *)value.data);
    else if (value.dtype == HR_F64)
        pack_float64(packer, *(const double *)value.data);
    else
        msgpack_pack_int64(packer, hr_tensor_integer(&value, 0));
    return HR_OK;
}

static void pack_string(msgpack_packer *packer, const char *name, hr_span text) {
    pack_key(packer, name, "");
    msgpack_pack_str_with_body(packer, text.data, text.size);
}

/* MindSpore is given text that it can decode, and the true bytes go beside it. */
static hr_status pack_unclean_string(msgpack_packer *packer, const char *name, hr_span text, hr_error *err) {
    hr_buffer cleaned = {0};
    hr_utf8_append_cleaned(&cleaned, text);
    hr_status status = cleaned.failed ? hr_fail_memory(err) : HR_OK;
    pack_string(packer, name, (hr_span){cleaned.data, cleaned.size});
    hr_buffer_free(&cleaned);

    pack_key(packer, name, HR_RAW_EXACT_SUFFIX);
    msgpack_pack_array(packer, text.size);
    for (size_t i = 0; i < text.size; i++) msgpack_pack_uint8(packer, text.data[i]);
    return status;
}

static void pack_shape(msgpack_packer *packer, const char *name, const hr_shape *shape) {
    pack_key(packer, name, HR_RAW_SHAPE_SUFFIX);
    msgpack_pack_array(packer, (size_t)shape->rank);
    for (int axis = 0; axis < shape->rank; axis++) msgpack_pack_int64(packer, shape->dims[axis]);
}

static size_t count_keys(const hr_record_field *field, const hr_tensor *value) {
    if (field->in_blob) return field->has_row_shape;
    return field->type == HR_STRING && !hr_utf8_is_clean(*(const hr_span *)value->data) ? 2 : 1;
}

static hr_status pack_field(msgpack_packer *packer, const hr_record_field *field, const hr_tensor *value,
                            hr_arena *scratch, hr_error *err) {
    if (field->has_row_shape) pack_shape(packer, field->name, &value->shape);
    if (field->in_blob) return HR_OK;
    if (field->type != HR_STRING) return pack_number(packer, field->name, *value, scratch, err);

    hr_span text = *(const hr_span *)value->data;
    if (!hr_utf8_is_clean(text)) return pack_unclean_string(packer, field->name, text, err);
    pack_string(packer, field->name, text);
    return HR_OK;
}

hr_status hr_raw_encode(const hr_record_mapping *mapping, const hr_tensor *values, hr_arena *scratch,
                        hr_buffer *out, hr_error *err) {
    const hr_record_field *fields = mapping->fields;
    size_t keys = 0;
    for (size_t i = 0; i < mapping->field_count; i++)
        keys += count_keys(&fields[i], &values[fields[i].column]);

    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append_to_buffer);
    msgpack_pack_map(&packer, HR_MAX(keys, 1));
    if (keys == 0) { /* the placeholder that MindSpore writes */
        pack_key(&packer, "id", "");
        msgpack_pack_int(&packer, 0);
    }
    for (size_t i = 0; i < mapping->field_count; i++)
        HR_TRY(pack_field(&packer, &fields[i], &values[fields[i].column], scratch, err));
    return out->failed ? hr_fail_memory(err) : HR_OK;
}
