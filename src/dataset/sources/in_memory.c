#include "dataset/sources/in_memory.h"

#include "dataset/fingerprint.h"
#include "dataset/sample.h"

typedef struct {
    hr_source base;
    const hr_in_memory_params *params;
} in_memory_source;

hr_status hr_describe_columns(hr_in_memory_params *out, const hr_column *columns, size_t count,
                              hr_arena *arena, hr_error *err) {
    hr_schema schema = {.columns = columns, .column_count = columns ? count : 0};
    HR_TRY(hr_schema_check(&schema, err));
    return hr_schema_clone(&out->schema, &schema, arena, err);
}

hr_status hr_describe_arrays(hr_in_memory_params *out, const char *const *names, const hr_tensor *arrays,
                             size_t count, hr_arena *arena, hr_error *err) {
    if (!names || !arrays || count == 0) return hr_fail(err, HR_ERR_INVALID, "there are no arrays");
    hr_column *columns = hr_arena_array(arena, count, sizeof *columns);
    out->arrays = hr_arena_copy(arena, arrays, count * sizeof *arrays);
    if (!columns || !out->arrays) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const hr_shape *shape = &arrays[i].shape;
        size_t size;
        if (shape->rank < 1 || shape->rank > HR_MAX_RANK || !hr_shape_bytes(shape, arrays[i].dtype, &size))
            return hr_fail(err, HR_ERR_INVALID, "array %zu must have from 1 to %d axes of known length", i,
                           HR_MAX_RANK);
        if (size > 0 && !arrays[i].data) return hr_fail(err, HR_ERR_INVALID, "array %zu has no data", i);
        if (shape->dims[0] != arrays[0].shape.dims[0])
            return hr_fail(err, HR_ERR_INVALID, "array %zu has %" PRId64 " rows, but array 0 has %" PRId64, i,
                           shape->dims[0], arrays[0].shape.dims[0]);
        columns[i] = (hr_column){names[i], arrays[i].dtype, hr_shape_drop_first(shape)};
    }
    out->rows = (uint64_t)arrays[0].shape.dims[0];
    return hr_describe_columns(out, columns, count, arena, err);
}

static hr_status slice_arrays(hr_source *base, const hr_row_request *request, hr_tensor *values,
                              hr_error *err) {
    (void)err;
    const hr_tensor *arrays = ((in_memory_source *)base)->params->arrays;
    for (size_t i = 0; i < base->schema.column_count; i++) {
        values[i] = (hr_tensor){arrays[i].dtype, base->schema.columns[i].shape, arrays[i].data};
        if (values[i].data)
            values[i].data = (uint8_t *)values[i].data + request->row * hr_tensor_bytes(&values[i]);
    }
    return HR_OK;
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    hr_error_prefix(err, "%s: row %" PRIu64,
                    ((const in_memory_source *)base)->params->arrays ? "arrays" : "callback", row);
}

static hr_status call_back(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const hr_in_memory_params *params = ((in_memory_source *)base)->params;
    hr_sample sample;
    hr_sample_begin(&sample, &base->schema, request->arena, values);
    sample.may_end = request->ended != NULL;
    hr_status status =
        hr_sample_finish(&sample, params->read(params->context, request->row, &sample, &sample.cause), err);
    if (request->ended) *request->ended = sample.ended;
    if (status != HR_OK) name_row(base, request->row, err);
    return status;
}

static bool digest_arrays(hr_source *base, hr_digest *digest) {
    const hr_tensor *arrays = ((in_memory_source *)base)->params->arrays;
    for (size_t i = 0; i < base->schema.column_count; i++) hr_digest_add_tensor(digest, &arrays[i]);
    return true;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods of_arrays = {
        .read = slice_arrays, .name_row = name_row, .digest = digest_arrays};
    static const hr_source_methods of_callback = {
        .read = call_back, .name_row = name_row, .forbids_sampling = true};
    (void)err;
    const hr_in_memory_params *params = bound;
    ((in_memory_source *)base)->params = params;
    base->methods = params->arrays ? &of_arrays : &of_callback;
    base->is_callback = !params->arrays;
    base->schema = params->schema;
    base->rows = params->rows;
    return HR_OK;
}

const hr_source_kind hr_source_in_memory = {
    .descriptor = {.name = "in_memory"},
    .size = sizeof(in_memory_source),
    .open = open_source,
};
