#include "core/npy.h"
#include "core/path.h"
#include "dataset/sources/arrays/array_files.h"

#include <string.h>

typedef struct {
    hr_source_files files;
    const char *column;
} npy_params;

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const hr_array_files *source = (const hr_array_files *)base;
    const hr_array_file *file = hr_array_file_of(source, request->row);
    uint64_t row = request->row - file->first_row;
    HR_TRY(hr_tensor_alloc(values, source->column.dtype, &source->column.shape, request->arena, err));
    size_t size = hr_tensor_bytes(values);
    if (file->column_major)
        hr_gather_column_major(file->column_major, file->rows, row, values);
    else
        HR_TRY(hr_file_read(file->file, file->offset + row * size, size, values->data, err));
    if (file->is_big_endian) hr_swap_bytes(values);
    uint8_t *bytes = values->data;
    for (size_t i = 0; values->dtype == HR_BOOL && i < size; i++) bytes[i] = bytes[i] != 0;
    return HR_OK;
}

/* A row of such a file is scattered all over it. */
static hr_status load_whole(hr_array_file *file, hr_arena *arena, hr_error *err) {
    size_t size = hr_file_size(file->file) - file->offset;
    uint8_t *elements = hr_arena_alloc(arena, size);
    file->column_major = elements;
    return elements ? hr_file_read(file->file, file->offset, size, elements, err) : hr_fail_memory(err);
}

static hr_status describe_file(hr_array_files *source, hr_array_file *file, hr_error *err) {
    hr_npy_header header;
    uint8_t bytes[HR_NPY_LONGEST_HEADER];
    hr_span start = {bytes, HR_MIN(sizeof bytes, hr_file_size(file->file))};
    HR_TRY(hr_file_read(file->file, 0, start.size, bytes, err));
    HR_TRY(hr_npy_parse_header(start, hr_file_size(file->file), &header, err));
    if (header.shape.rank == 0) return hr_fail(err, HR_ERR_TYPE, "it holds one number, and so no rows");
    hr_column *column = &source->column;
    hr_shape shape = hr_shape_drop_first(&header.shape);
    if (file == source->files) *column = (hr_column){column->name, header.dtype, shape};
    if (header.dtype != column->dtype || !hr_shape_equal(&shape, &column->shape))
        return hr_fail(err, HR_ERR_TYPE,
                       "its rows are %s %s, but the first file's are %s %s; \"zip\" makes columns of files",
                       hr_dtype_name(header.dtype), hr_shape_format(&shape).text,
                       hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);
    file->rows = (uint64_t)header.shape.dims[0];
    file->offset = header.data_offset;
    file->is_big_endian = header.is_big_endian;
    return header.is_column_major ? load_whole(file, &source->base.arena, err) : HR_OK;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = hr_array_files_name_row,
                                              .stamp = hr_array_files_stamp,
                                              .close = hr_array_files_close};
    const npy_params *params = bound;
    hr_array_files *source = (hr_array_files *)base;
    base->methods = &methods;
    source->column.name = params->column;
    return hr_array_files_open(source, &params->files, describe_file, err);
}

static bool recognise(const char *path) {
    char start[sizeof HR_NPY_MARK] = "";
    hr_peek_file(path, start, sizeof start - 1);
    return strcmp(start, HR_NPY_MARK) == 0 ||
           (hr_path_has_suffix(path, ".npy") && hr_path_kind_of(path) == HR_PATH_FILE);
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The files, whose rows follow each other."},
    {HR_USAGE_PARAM, .doc = "Only \"train\" or \"all\": there are no splits."},
    {HR_PARAM(npy_params, column, TEXT), .fallback = "\"data\"", .doc = "The column's name."},
};

const hr_source_kind hr_source_npy = {
    .descriptor = {"npy", "NumPy arrays of numbers, cut along their first axis.",
                   HR_PARAMS(npy_params, params)},
    .size = sizeof(hr_array_files),
    .open = open_source,
    .recognise = recognise,
};
