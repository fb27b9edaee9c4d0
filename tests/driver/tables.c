#include "core/tensor.h"
#include "driver/driver.h"

/* "rows" holds a list of values for each row, or for a bad one the number that its message gives. */
typedef struct {
    const json_t *rows;
    size_t column_count;
    hr_tensor *values; /* by row, then by column */
} table;

static hr_status read_row(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    const table *source = context;
    const json_t *values = json_array_get(source->rows, row);
    if (!values) {
        hr_sample_end(sample);
        return HR_OK;
    }
    if (json_is_integer(values)) return hr_fail(err, HR_ERR_IO, "planted %lld", json_integer_value(values));
    for (size_t i = 0; i < source->column_count; i++)
        HR_TRY(hr_sample_set(sample, i, &source->values[row * source->column_count + i], err));
    return HR_OK;
}

void driver_add_callback(hr_pipeline *pipeline, const json_t *source, hr_arena *arena) {
    const json_t *rows = json_object_get(source, "rows"), *described = json_object_get(source, "columns");
    size_t row_count = json_array_size(rows), count = json_array_size(described);
    const hr_column *columns = driver_read_columns(described, arena);
    hr_tensor *values = hr_arena_array(arena, row_count * count, sizeof *values);
    for (size_t row = 0; row < row_count; row++) {
        const json_t *list = json_array_get(rows, row);
        for (size_t i = 0; i < json_array_size(list); i++)
            values[row * count + i] = driver_read_tensor(json_array_get(list, i), &columns[i], arena);
    }
    table *context = hr_arena_copy(arena, &(table){rows, count, values}, sizeof(table));
    hr_pipeline_callback(pipeline, columns, count, driver_flag(source, "sequential") ? HR_UNKNOWN : row_count,
                         read_row, context);
}

void driver_add_arrays(hr_pipeline *pipeline, const json_t *source, hr_arena *arena) {
    const json_t *rows = json_object_get(source, "rows"), *described = json_object_get(source, "columns");
    size_t count = json_array_size(described);
    hr_column *columns = driver_read_columns(described, arena);
    const char **names = hr_arena_array(arena, count, sizeof(char *));
    hr_tensor *arrays = hr_arena_array(arena, count, sizeof *arrays);
    for (size_t i = 0; i < count; i++) {
        json_t *stacked = json_array();
        for (size_t row = 0; row < json_array_size(rows); row++)
            json_array_append(stacked, json_array_get(json_array_get(rows, row), i));
        columns[i].shape = hr_shape_prepend(&columns[i].shape, -1);
        names[i] = columns[i].name;
        arrays[i] = driver_read_tensor(stacked, &columns[i], arena);
        json_decref(stacked);
    }
    hr_pipeline_arrays(pipeline, names, arrays, count);
}
