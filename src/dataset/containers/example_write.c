#include "dataset/containers/example.h"

#include "mindrecord/widening.h"

hr_feature_kind hr_feature_kind_of(const hr_column *column) {
    bool is_raw = column->dtype == HR_F64 || (column->dtype == HR_U8 && column->shape.rank > 0);
    if (is_raw || hr_dtype_is_span(column->dtype)) return HR_FEATURE_BYTES;
    return hr_dtype_is_float(column->dtype) ? HR_FEATURE_FLOATS : HR_FEATURE_INTEGERS;
}

bool hr_needs_shape_feature(const hr_column *column) {
    int unknown = 0, empty = 0;
    for (int axis = 0; axis < column->shape.rank; axis++) {
        unknown += column->shape.dims[axis] < 0;
        empty += column->shape.dims[axis] == 0;
    }
    return unknown > 1 || (unknown && empty);
}

hr_status hr_example_check_names(const hr_schema *schema, hr_error *err) {
    const hr_column *end = schema->columns + schema->column_count;
    for (const hr_column *column = schema->columns; column < end; column++) {
        size_t length = strlen(column->name);
        for (const hr_column *other = schema->columns; other < end && hr_needs_shape_feature(column); other++)
            if (strncmp(other->name, column->name, length) == 0 &&
                strcmp(other->name + length, HR_SHAPE_FEATURE) == 0)
                return hr_fail(err, HR_ERR_INVALID,
                               "the name \"%s\" is needed for the shape of \"%s\"; rename it", other->name,
                               column->name);
    }
    return HR_OK;
}

/* A feature whose sizes are known, since each message is preceded by its own. */
typedef struct {
    const char *name;
    hr_feature_kind kind;
    hr_tensor value;
    size_t packed_size, list_size, entry_size;
} planned_feature;

static planned_feature plan(const char *name, hr_feature_kind kind, hr_tensor value) {
    planned_feature feature = {.name = name, .kind = kind, .value = value};
    size_t count = hr_shape_count(&value.shape);
    if (hr_dtype_is_span(value.dtype)) {
        for (size_t i = 0; i < count; i++)
            feature.list_size += hr_proto_field_size(((const hr_span *)value.data)[i].size);
    } else {
        if (kind != HR_FEATURE_INTEGERS) feature.packed_size = hr_tensor_bytes(&value);
        for (size_t i = 0; kind == HR_FEATURE_INTEGERS && i < count; i++)
            feature.packed_size += hr_varint_size((uint64_t)hr_tensor_integer(&value, i));
        if (count || kind == HR_FEATURE_BYTES) feature.list_size = hr_proto_field_size(feature.packed_size);
    }
    feature.entry_size =
        hr_proto_field_size(strlen(name)) + hr_proto_field_size(hr_proto_field_size(feature.list_size));
    return feature;
}

static void put_list(const planned_feature *feature, hr_buffer *out) {
    const hr_tensor *value = &feature->value;
    size_t count = hr_shape_count(&value->shape);
    if (hr_dtype_is_span(value->dtype)) {
        for (size_t i = 0; i < count; i++) hr_proto_put_bytes(out, 1, ((const hr_span *)value->data)[i]);
    } else if (feature->kind == HR_FEATURE_INTEGERS) {
        hr_proto_put_head(out, 1, feature->packed_size);
        for (size_t i = 0; i < count; i++) hr_put_varint(out, (uint64_t)hr_tensor_integer(value, i));
    } else {
        hr_proto_put_bytes(out, 1, (hr_span){value->data, feature->packed_size});
    }
}

static void put_entry(const planned_feature *feature, hr_buffer *out) {
    hr_proto_put_head(out, 1, feature->entry_size);
    hr_proto_put_bytes(out, 1, (hr_span){(const uint8_t *)feature->name, strlen(feature->name)});
    hr_proto_put_head(out, 2, hr_proto_field_size(feature->list_size));
    hr_proto_put_head(out, feature->kind, feature->list_size);
    if (feature->list_size) put_list(feature, out);
}

hr_status hr_example_write(const hr_schema *schema, const bool *chosen, const hr_tensor *values,
                           hr_arena *scratch, hr_buffer *out, hr_error *err) {
    planned_feature *features = hr_arena_array(scratch, 2 * schema->column_count, sizeof *features);
    if (!features) return hr_fail_memory(err);
    size_t count = 0, size = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (chosen && !chosen[i]) continue;
        const hr_column *column = &schema->columns[i];
        hr_feature_kind kind = hr_feature_kind_of(column);
        hr_tensor value = values[i];
        if (kind == HR_FEATURE_FLOATS) HR_TRY(hr_widen(&value, scratch, err));
        features[count++] = plan(column->name, kind, value);
        if (!hr_needs_shape_feature(column)) continue;
        const char *name = hr_arena_printf(scratch, "%s" HR_SHAPE_FEATURE, column->name);
        if (!name) return hr_fail_memory(err);
        hr_tensor shape = {HR_I64, {1, {value.shape.rank}}, (void *)values[i].shape.dims};
        features[count++] = plan(name, HR_FEATURE_INTEGERS, shape);
    }
    for (size_t i = 0; i < count; i++) size += hr_proto_field_size(features[i].entry_size);
    if (size > INT32_MAX) return hr_fail(err, HR_ERR_UNSUPPORTED, "an Example must be smaller than 2 GiB");
    hr_proto_put_head(out, 1, size);
    for (size_t i = 0; i < count; i++) put_entry(&features[i], out);
    return out->failed ? hr_fail_memory(err) : HR_OK;
}
