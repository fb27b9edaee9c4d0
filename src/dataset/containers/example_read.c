#include "dataset/containers/example.h"

#include "mindrecord/widening.h"

#include <stdlib.h>

enum { FEATURES = 1, FEATURE_LISTS = 2, ENTRY = 1, KEY = 1, VALUE = 2, ELEMENT = 1 };
enum { NEARBY_COLUMNS = 8 };

static const char *const kind_names[] = {"nothing", "bytes", "floats", "integers"};

static bool read_entry(hr_span entry, hr_feature *out) {
    *out = (hr_feature){0};
    hr_cursor cursor = hr_proto_open(entry), feature = {0};
    hr_proto_field field;
    while (hr_proto_next(&cursor, &field)) {
        if (field.type != HR_WIRE_BYTES) return false;
        if (field.number == KEY) out->name = field.bytes;
        if (field.number == VALUE) feature = hr_proto_open(field.bytes);
    }
    while (hr_proto_next(&feature, &field)) {
        if (field.number > HR_FEATURE_INTEGERS) continue;
        /* A list in two pieces would have to be joined, and no writer makes one. */
        if (field.type != HR_WIRE_BYTES || field.number == out->kind) return false;
        out->kind = (hr_feature_kind)field.number;
        out->list = field.bytes;
    }
    return !cursor.failed && !feature.failed;
}

bool hr_next_feature(hr_feature_walk *walk, hr_feature *out) {
    for (hr_proto_field field;;) {
        if (hr_proto_next(&walk->features, &field)) {
            if (field.number != ENTRY) continue;
            walk->example.failed = field.type != HR_WIRE_BYTES || !read_entry(field.bytes, out);
            return !walk->example.failed;
        }
        walk->example.failed |= walk->features.failed;
        if (!hr_proto_next(&walk->example, &field)) return false;
        if (field.number == FEATURE_LISTS && field.bytes.size) walk->has_feature_lists = true;
        if (field.number != FEATURES) continue;
        walk->features = hr_proto_open(field.bytes);
        walk->features.failed = field.type != HR_WIRE_BYTES;
    }
}

/* Of one field of a list, which holds one element or a packed run. */
static bool count_elements(hr_feature_kind kind, const hr_proto_field *field, size_t *count) {
    hr_span bytes = field->bytes;
    bool is_packed = field->type == HR_WIRE_BYTES;
    if (kind == HR_FEATURE_BYTES) {
        *count += 1;
        return is_packed;
    }
    if (kind == HR_FEATURE_FLOATS) {
        *count += bytes.size / sizeof(float);
        return (is_packed || field->type == HR_WIRE_FIXED32) && bytes.size % sizeof(float) == 0;
    }
    size_t last_bytes = 0;
    for (size_t i = 0; i < bytes.size; i++) last_bytes += bytes.data[i] < 0x80;
    *count += last_bytes;
    return (is_packed || field->type == HR_WIRE_VARINT) && (!bytes.size || bytes.data[bytes.size - 1] < 0x80);
}

bool hr_feature_count(const hr_feature *feature, size_t *out) {
    *out = 0;
    hr_cursor cursor = hr_proto_open(feature->list);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);)
        if (field.number == ELEMENT && !count_elements(feature->kind, &field, out)) return false;
    return !cursor.failed;
}

/* The list has been counted, so every varint ends within its field. */
static int64_t *unpack_integers(hr_span packed, int64_t *next) {
    for (const uint8_t *byte = packed.data, *end = byte + packed.size; byte < end; byte++) {
        uint64_t value = *byte & 0x7F;
        for (unsigned shift = 7; *byte >= 0x80; shift += 7) value |= (uint64_t)(*++byte & 0x7F) << shift % 64;
        *next++ = (int64_t)value;
    }
    return next;
}

static hr_status fail_malformed(hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "not a tf.train.Example");
}

/* As a vector of spans, float32 or int64. */
static hr_status unpack(const hr_feature *feature, hr_feature_kind kind, hr_arena *arena, hr_tensor *out,
                        hr_error *err) {
    static const hr_dtype types[] = {
        [HR_FEATURE_BYTES] = HR_BYTES, [HR_FEATURE_FLOATS] = HR_F32, [HR_FEATURE_INTEGERS] = HR_I64};
    size_t count;
    if (feature->kind != kind && feature->kind != HR_FEATURE_EMPTY)
        return hr_fail(err, HR_ERR_TYPE, "it holds %s, not %s", kind_names[feature->kind], kind_names[kind]);
    if (!hr_feature_count(feature, &count)) return fail_malformed(err);
    HR_TRY(hr_tensor_alloc(out, types[kind], &(hr_shape){1, {(int64_t)count}}, arena, err));
    void *next = out->data;
    hr_cursor cursor = hr_proto_open(feature->list);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);) {
        if (field.number != ELEMENT) continue;
        if (kind == HR_FEATURE_INTEGERS) next = unpack_integers(field.bytes, next);
        if (kind == HR_FEATURE_FLOATS) next = mempcpy(next, field.bytes.data, field.bytes.size);
        if (kind == HR_FEATURE_BYTES) next = mempcpy(next, &field.bytes, sizeof field.bytes);
    }
    return HR_OK;
}

static hr_status from_raw_bytes(hr_tensor *vector, hr_dtype dtype, hr_arena *arena, hr_error *err) {
    const hr_span *raw = vector->data;
    size_t width = hr_dtype_size(dtype);
    if (vector->shape.dims[0] != 1 || raw->size % width)
        return hr_fail(err, HR_ERR_TYPE, "it is not one run of bytes that holds %s", hr_dtype_name(dtype));
    void *aligned = width == 1 ? (void *)raw->data : hr_arena_copy(arena, raw->data, raw->size);
    *vector = (hr_tensor){dtype, {1, {(int64_t)(raw->size / width)}}, aligned};
    return aligned ? HR_OK : hr_fail_memory(err);
}

static hr_status floats_to_doubles(hr_tensor *vector, hr_arena *arena, hr_error *err) {
    hr_tensor floats = *vector;
    HR_TRY(hr_tensor_alloc(vector, HR_F64, &floats.shape, arena, err));
    for (int64_t i = 0; i < floats.shape.dims[0]; i++)
        ((double *)vector->data)[i] = ((const float *)floats.data)[i];
    return HR_OK;
}

static hr_status to_type(hr_tensor *vector, hr_dtype dtype, hr_arena *arena, hr_error *err) {
    if (hr_dtype_is_span(dtype)) vector->dtype = dtype;
    if (vector->dtype == dtype) return HR_OK;
    if (vector->dtype == HR_BYTES) return from_raw_bytes(vector, dtype, arena, err);
    return dtype == HR_F64 ? floats_to_doubles(vector, arena, err) : hr_narrow(vector, dtype, arena, err);
}

/* An unknown axis takes what the others leave. */
static hr_status to_shape(hr_tensor *vector, const hr_shape *pattern, hr_error *err) {
    size_t count = (size_t)vector->shape.dims[0], known = 1, product;
    vector->shape = *pattern;
    for (int axis = 0; axis < pattern->rank; axis++)
        if (pattern->dims[axis] >= 0) known *= (size_t)pattern->dims[axis];
    for (int axis = 0; axis < pattern->rank; axis++)
        if (pattern->dims[axis] < 0) vector->shape.dims[axis] = known ? (int64_t)(count / known) : 0;
    if (hr_shape_bytes(&vector->shape, HR_U8, &product) && product == count) return HR_OK;
    if (pattern->rank == 0) return hr_fail(err, HR_ERR_TYPE, "it has %zu values, not one", count);
    return hr_fail(err, HR_ERR_TYPE, "its %zu values do not make the shape %s", count,
                   hr_shape_format(pattern).text);
}

/* What a record has for one column. */
typedef struct {
    hr_feature values, shape;
    bool is_present;
} found_column;

static hr_status read_stored_shape(const found_column *found, hr_arena *arena, hr_shape *pattern,
                                   hr_error *err) {
    hr_tensor dims;
    HR_TRY(unpack(&found->shape, HR_FEATURE_INTEGERS, arena, &dims, err));
    hr_shape shape = {.rank = pattern->rank};
    if (dims.shape.dims[0] == shape.rank) memcpy(shape.dims, dims.data, hr_tensor_bytes(&dims));
    if (dims.shape.dims[0] != shape.rank || !hr_shape_fits(&shape, pattern))
        return hr_fail(err, HR_ERR_CORRUPT, "its shape is missing, or is not %s",
                       hr_shape_format(pattern).text);
    *pattern = shape;
    return HR_OK;
}

static hr_status read_column(const hr_example_layout *layout, size_t position, const found_column *found,
                             hr_arena *arena, hr_tensor *out, hr_error *err) {
    const hr_column *column = &layout->columns[position];
    if (!found->is_present && !layout->missing_is_empty) return hr_fail(err, HR_ERR_TYPE, "it is missing");
    hr_feature_kind kind = layout->kinds ? layout->kinds[position] : hr_feature_kind_of(column);
    HR_TRY(unpack(&found->values, kind, arena, out, err));
    HR_TRY(to_type(out, column->dtype, arena, err));
    hr_shape pattern = column->shape;
    if (!layout->kinds && hr_needs_shape_feature(column))
        HR_TRY(read_stored_shape(found, arena, &pattern, err));
    return to_shape(out, &pattern, err);
}

static int compare_columns(const void *one, const void *other) {
    return strcmp((*(const hr_column *const *)one)->name, (*(const hr_column *const *)other)->name);
}

hr_status hr_example_sort_columns(hr_example_layout *layout, hr_arena *arena, hr_error *err) {
    layout->by_name = hr_arena_array(arena, layout->count, sizeof(hr_column *));
    if (!layout->by_name) return hr_fail_memory(err);
    for (size_t i = 0; i < layout->count; i++) layout->by_name[i] = &layout->columns[i];
    qsort(layout->by_name, layout->count, sizeof(hr_column *), compare_columns);
    return HR_OK;
}

static int compare_name_with_column(const void *wanted, const void *column) {
    const hr_span *name = wanted;
    const char *known = (*(const hr_column *const *)column)->name;
    size_t length = strlen(known);
    int order = memcmp(name->data, known, HR_MIN(name->size, length));
    return order ? order : (name->size > length) - (name->size < length);
}

/* Features tend to come in the order of the columns, so the search starts at `*from`. */
static bool find_column(const hr_example_layout *layout, hr_span name, size_t *from) {
    if (name.size == 0) return false;
    size_t tries = layout->by_name ? HR_MIN(layout->count, NEARBY_COLUMNS) : layout->count;
    for (size_t tried = 0, at = *from; tried < tries; tried++, at++) {
        if (at >= layout->count) at = 0;
        const char *known = layout->columns[at].name;
        if (known[0] != (char)name.data[0]) continue;
        if (strlen(known) != name.size || memcmp(known, name.data, name.size) != 0) continue;
        *from = at;
        return true;
    }
    if (tries == layout->count) return false;
    const hr_column **found =
        bsearch(&name, layout->by_name, layout->count, sizeof(hr_column *), compare_name_with_column);
    if (found) *from = (size_t)(*found - layout->columns);
    return found != NULL;
}

static bool find_shaped_column(const hr_example_layout *layout, hr_span name, size_t *from) {
    size_t ending = strlen(HR_SHAPE_FEATURE);
    if (name.size <= ending || memcmp(name.data + name.size - ending, HR_SHAPE_FEATURE, ending) != 0)
        return false;
    return find_column(layout, (hr_span){name.data, name.size - ending}, from);
}

static hr_status find_features(const hr_example_layout *layout, hr_span example, found_column *found,
                               hr_error *err) {
    hr_feature_walk walk = {.example = hr_proto_open(example)};
    size_t at = 0;
    for (hr_feature feature; hr_next_feature(&walk, &feature);) {
        if (find_column(layout, feature.name, &at)) {
            found[at].values = feature;
            found[at++].is_present = true;
        } else if (!layout->kinds && find_shaped_column(layout, feature.name, &at)) {
            found[at++].shape = feature;
        } else if (layout->refuses_others) {
            return hr_fail(err, HR_ERR_TYPE, "it has the feature \"%.*s\", which most of the first rows lack",
                           (int)HR_MIN(feature.name.size, 200),
                           feature.name.size ? (const char *)feature.name.data : "");
        }
    }
    if (walk.example.failed) return fail_malformed(err);
    if (walk.has_feature_lists && layout->refuses_others)
        return hr_fail(err, HR_ERR_TYPE, "it is a SequenceExample, of which only the context can be read");
    return HR_OK;
}

hr_status hr_example_read(const hr_example_layout *layout, hr_span example, const bool *wanted,
                          hr_arena *arena, hr_tensor *values, hr_error *err) {
    found_column *found = hr_arena_array(arena, layout->count, sizeof *found);
    if (!found) return hr_fail_memory(err);
    hr_status status = find_features(layout, example, found, err);
    for (size_t i = 0; i < layout->count && status == HR_OK; i++) {
        if (wanted[i]) status = read_column(layout, i, &found[i], arena, &values[i], err);
        if (status != HR_OK) hr_error_prefix(err, "feature \"%s\"", layout->columns[i].name);
    }
    if (status == HR_ERR_TYPE && layout->advice) hr_error_append(err, "; %s", layout->advice);
    return status;
}
