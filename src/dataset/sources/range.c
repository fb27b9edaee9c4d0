#include "dataset/source.h"

#include <math.h>

typedef struct {
    int64_t count;
} range_params;

static const hr_column column = {"index", HR_I64, {0}};

static hr_status read_row(hr_source *source, const hr_row_request *request, hr_tensor *values,
                          hr_error *err) {
    (void)source;
    int64_t *index = hr_arena_alloc(request->arena, sizeof *index);
    if (!index) return hr_fail_memory(err);
    *index = (int64_t)request->row;
    values[0] = (hr_tensor){.dtype = HR_I64, .data = index};
    return HR_OK;
}

static void name_row(const hr_source *source, uint64_t row, hr_error *err) {
    (void)source;
    hr_error_prefix(err, "range: row %" PRIu64, row);
}

static hr_status open_source(hr_source *source, const void *params, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row, .name_row = name_row};
    (void)err;
    source->methods = &methods;
    source->schema = (hr_schema){.columns = &column, .column_count = 1};
    source->rows = (uint64_t)((const range_params *)params)->count;
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(range_params, count, INT), .max = INFINITY, .doc = "The number of rows."},
};

const hr_source_kind hr_source_range = {
    .descriptor = {"range", "Reads nothing. Gives index (int64), the row's number.",
                   HR_PARAMS(range_params, params)},
    .size = sizeof(hr_source),
    .open = open_source,
};
