#include "mindrecord/raw_record.h"

#include "core/bytes.h"
#include "mindrecord/widening.h"

static bool remove_suffix(hr_span *key, const char *suffix) {
    size_t length = strlen(suffix);
    if (key->size < length || memcmp(key->data + key->size - length, suffix, length) != 0) return false;
    key->size -= length;
    return true;
}

typedef struct {
    const hr_record_mapping *mapping;
    hr_raw_entry *entries;
} raw_fields;

static hr_token *token_for_key(void *context, hr_span key) {
    const hr_record_mapping *mapping = ((raw_fields *)context)->mapping;
    hr_raw_entry *entries = ((raw_fields *)context)->entries;
    bool is_shape = remove_suffix(&key, HR_RAW_SHAPE_SUFFIX);
    bool is_exact = !is_shape && remove_suffix(&key, HR_RAW_EXACT_SUFFIX);
    int field = hr_record_find_field(mapping, key);
    if (field < 0) return NULL;
    if (is_shape) return &entries[field].shape;
    return is_exact ? &entries[field].exact : &entries[field].value;
}

hr_status hr_raw_parse(const hr_record_mapping *mapping, hr_span record, hr_arena *arena,
                       const hr_raw_entry **out, hr_error *err) {
    hr_raw_entry *entries = hr_arena_array(arena, mapping->field_count, sizeof *entries);
    if (!entries) return hr_fail_memory(err);
    *out = entries;
    return hr_read_message_pack_map(record, token_for_key, &(raw_fields){mapping, entries}, arena, err);
}

static hr_status fail_type(const hr_tensor *wanted, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "the stored value is not of type %s", hr_dtype_name(wanted->dtype));
}

static hr_status store_integer(const hr_token *token, hr_tensor *out, hr_error *err) {
    if (token->kind != HR_TOKEN_UNSIGNED && token->kind != HR_TOKEN_SIGNED) return fail_type(out, err);
    int64_t value = (int64_t)token->number;
    if (token->kind == HR_TOKEN_UNSIGNED && value < 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%" PRIu64 " is out of range for %s", token->number,
                       hr_dtype_name(out->dtype));
    if (out->dtype == HR_I32 && value != (int32_t)value)
        return hr_fail(err, HR_ERR_CORRUPT, "%" PRId64 " is out of range for int32", value);
    hr_tensor_set_integer(out, 0, value);
    return HR_OK;
}

/* MindSpore picks the form of a float by its value, whatever the type of the field. */
static hr_status store_float(const hr_token *token, hr_tensor *out, hr_error *err) {
    double wide;
    switch (token->kind) {
    case HR_TOKEN_UNSIGNED: wide = (double)token->number; break;
    case HR_TOKEN_SIGNED: wide = (double)(int64_t)token->number; break;
    case HR_TOKEN_FLOAT64: hr_store_u64le(&wide, token->number); break;
    case HR_TOKEN_FLOAT32: {
        float narrow;
        hr_store_u32le(&narrow, (uint32_t)token->number);
        wide = narrow;
        break;
    }
    default: return fail_type(out, err);
    }
    if (out->dtype == HR_F64)
        *(double *)out->data = wide;
    else if (token->kind == HR_TOKEN_FLOAT32)
        hr_store_u32le(out->data, (uint32_t)token->number); /* keeps the very bits of a NaN */
    else
        *(float *)out->data = (float)wide;
    return HR_OK;
}

hr_status hr_raw_field_value(const hr_record_field *field, const hr_raw_entry *entry, hr_arena *arena,
                             hr_tensor *out, hr_error *err) {
    const hr_token *token = &entry->value;
    if (token->kind == HR_TOKEN_NONE) return hr_fail(err, HR_ERR_CORRUPT, "the raw record has no value");
    HR_TRY(hr_tensor_alloc(out, field->type, &field->shape, arena, err));
    if (hr_dtype_is_integer(field->type)) return store_integer(token, out, err);
    if (hr_dtype_is_float(field->type)) return store_float(token, out, err);
    if (token->kind != HR_TOKEN_STRING) return fail_type(out, err);
    *(hr_span *)out->data = (hr_span){token->text, token->length};
    return HR_OK;
}

static hr_status read_exact_bytes(const hr_token *list, hr_arena *arena, hr_span *out, hr_error *err) {
    if (list->kind != HR_TOKEN_ARRAY) return hr_fail(err, HR_ERR_CORRUPT, "its exact bytes are damaged");
    uint8_t *bytes = hr_arena_alloc(arena, list->length);
    if (!bytes) return hr_fail_memory(err);
    for (size_t i = 0; i < list->length; i++) {
        if (list->numbers[i] > UINT8_MAX) return hr_fail(err, HR_ERR_CORRUPT, "its exact bytes are damaged");
        bytes[i] = (uint8_t)list->numbers[i];
    }
    *out = (hr_span){bytes, list->length};
    return HR_OK;
}

hr_status hr_raw_column_value(const hr_record_field *field, const hr_column *column,
                              const hr_raw_entry *entry, hr_arena *arena, hr_tensor *out, hr_error *err) {
    HR_TRY(hr_raw_field_value(field, entry, arena, out, err));
    if (field->type != HR_STRING) return hr_narrow(out, column->dtype, arena, err);

    hr_span *text = out->data;
    if (entry->exact.kind != HR_TOKEN_NONE) return read_exact_bytes(&entry->exact, arena, text, err);
    text->data = hr_arena_copy(arena, text->data, text->size);
    return text->data ? HR_OK : hr_fail_memory(err);
}

hr_status hr_raw_row_shape(const hr_column *column, const hr_raw_entry *entry, hr_shape *out, hr_error *err) {
    const hr_token *list = &entry->shape;
    *out = column->shape;
    bool valid = list->kind == HR_TOKEN_ARRAY && list->length == (uint32_t)out->rank;
    for (int axis = 0; valid && axis < out->rank; axis++) out->dims[axis] = (int64_t)list->numbers[axis];
    if (valid && hr_shape_fits(out, &column->shape)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the raw record has no shape that fits %s",
                   hr_shape_format(&column->shape).text);
}
