#include "core/path.h"
#include "dataset/sources/arrays/array_files.h"

enum { BY_ENDING, UINT8, UINT16, UINT32, INT32, INT64 };

typedef struct {
    hr_source_files files;
    int dtype;
    int64_t length, stride, header_bytes;
    bool drop_remainder;
} token_params;

typedef struct {
    hr_array_files files;
    const token_params *params;
} token_source;

static uint64_t stride_of(const token_params *params) {
    return (uint64_t)(params->stride ? params->stride : params->length);
}

static uint64_t tokens_in(const hr_array_file *file, hr_dtype dtype) {
    return (hr_file_size(file->file) - file->offset) / hr_dtype_size(dtype);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const token_source *source = (const token_source *)base;
    const hr_array_file *file = hr_array_file_of(&source->files, request->row);
    hr_dtype dtype = source->files.column.dtype;
    uint64_t start = (request->row - file->first_row) * stride_of(source->params);
    hr_shape shape = {1, {HR_MIN(source->params->length, (int64_t)(tokens_in(file, dtype) - start))}};
    HR_TRY(hr_tensor_alloc(values, dtype, &shape, request->arena, err));
    return hr_file_read(file->file, file->offset + start * hr_dtype_size(dtype), hr_tensor_bytes(values),
                        values->data, err);
}

static hr_status describe_file(hr_array_files *files, hr_array_file *file, hr_error *err) {
    const token_params *params = ((token_source *)files)->params;
    hr_dtype dtype = files->column.dtype;
    uint64_t size = hr_file_size(file->file), length = (uint64_t)params->length, stride = stride_of(params);
    file->offset = (uint64_t)params->header_bytes;
    if (size < file->offset || (size - file->offset) % hr_dtype_size(dtype) != 0)
        return hr_fail(err, HR_ERR_CORRUPT,
                       "its %" PRIu64 " bytes are not a header of %" PRIu64 " and whole %s tokens", size,
                       file->offset, hr_dtype_name(dtype));
    uint64_t tokens = tokens_in(file, dtype);
    file->rows = tokens < length ? 0 : (tokens - length) / stride + 1;
    uint64_t covered = file->rows ? (file->rows - 1) * stride + length : 0;
    if (params->drop_remainder || tokens <= HR_MAX(covered, file->rows * stride)) return HR_OK;
    file->rows++;
    files->column.shape.dims[0] = -1;
    return HR_OK;
}

static int type_by_ending(const char *path) {
    if (hr_path_has_suffix(path, ".u16")) return UINT16;
    return hr_path_has_suffix(path, ".u32") ? UINT32 : BY_ENDING;
}

/* Nothing in such a file says how wide its tokens are, and a wrong guess would give numbers all the same. */
static hr_status choose_type(const token_params *params, hr_dtype *out, hr_error *err) {
    static const hr_dtype types[] = {
        [UINT8] = HR_U8, [UINT16] = HR_U16, [UINT32] = HR_U32, [INT32] = HR_I32, [INT64] = HR_I64};
    const char *const *paths = params->files.path.values;
    int chosen = params->dtype == BY_ENDING ? type_by_ending(paths[0]) : params->dtype;
    if (chosen == BY_ENDING)
        return hr_fail(
            err, HR_ERR_UNSUPPORTED,
            "%s: not a whole CIFAR file; if it holds tokens, give their \"dtype\" in a pipeline file",
            paths[0]);
    for (size_t i = 1; params->dtype == BY_ENDING && i < params->files.path.count; i++)
        if (type_by_ending(paths[i]) != chosen)
            return hr_fail(
                err, HR_ERR_TYPE,
                "%s: its ending is not that of %s; if their tokens are of one type, give its \"dtype\"",
                paths[i], paths[0]);
    *out = types[chosen];
    return HR_OK;
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = hr_array_files_name_row,
                                              .stamp = hr_array_files_stamp,
                                              .close = hr_array_files_close};
    token_source *source = (token_source *)base;
    base->methods = &methods;
    source->params = params;
    source->files.column = (hr_column){.name = "tokens", .shape = {1, {source->params->length}}};
    HR_TRY(choose_type(params, &source->files.column.dtype, err));
    return hr_array_files_open(&source->files, &source->params->files, describe_file, err);
}

static bool recognise(const char *path) {
    bool is_named_so = hr_path_has_suffix(path, ".bin") || hr_path_has_suffix(path, ".u16") ||
                       hr_path_has_suffix(path, ".u32");
    return is_named_so && hr_path_kind_of(path) == HR_PATH_FILE;
}

static const char *const type_names[] = {"auto", "uint8", "uint16", "uint32", "int32", "int64", NULL};

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The files. No row spans two."},
    {HR_USAGE_PARAM, .doc = "Only \"train\" or \"all\": there are no splits."},
    {HR_PARAM(token_params, dtype, CHOICE), .fallback = "\"auto\"", .choices = type_names,
     .doc = "The tokens' type, little-endian. Only the endings .u16 and .u32 tell it."},
    {HR_PARAM(token_params, length, INT), .fallback = "1024", .min = 1, .max = 1 << 28,
     .doc = "The tokens of a row."},
    {HR_PARAM(token_params, stride, INT), .fallback = "null", .min = 1, .max = 1 << 28,
     .doc = "How far apart rows start; by default, their length."},
    {HR_PARAM(token_params, header_bytes, INT), .fallback = "0", .max = 1 << 30,
     .doc = "What to pass over in each file."},
    {HR_PARAM(token_params, drop_remainder, BOOL), .fallback = "false",
     .doc = "Leaves out a file's last row if it is short."},
};

const hr_source_kind hr_source_token_file = {
    .descriptor = {"token_file", "Flat files of token numbers, cut into rows. Gives tokens.",
                   HR_PARAMS(token_params, params)},
    .size = sizeof(token_source),
    .open = open_source,
    .recognise = recognise,
};
