#include "core/path.h"
#include "dataset/source.h"
#include "dataset/sources/folder_scan.h"

#include <string.h>

static const size_t largest_picture_file = (size_t)1 << 30;

typedef struct {
    hr_source_files files;
    hr_text_list classes, extensions;
} image_folder_params;

typedef struct {
    hr_source base;
    hr_folder_scan scan;
} image_folder;

enum { IMAGE, LABEL, FILE_NAME };

static const hr_column columns[] = {
    [IMAGE] = {"image", HR_BYTES, {0}},
    [LABEL] = {"label", HR_I32, {0}},
    [FILE_NAME] = {"file_name", HR_STRING, {0}},
};

static hr_scanned_file *file_of_row(const hr_source *base, uint64_t row) {
    return (hr_scanned_file *)((const image_folder *)base)->scan.files.data + row;
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    hr_scanned_file *file = file_of_row(base, request->row);
    hr_span bytes = {0};
    if (request->wanted[IMAGE]) {
        const char *path = hr_path_join(request->arena, file->root, file->name);
        if (!path) return hr_fail_memory(err);
        hr_status status = hr_read_whole_file(path, largest_picture_file, request->arena, &bytes, err);
        if (status != HR_OK) {
            hr_error_append(err, " (row %" PRIu64 ")", request->row);
            return status;
        }
    }
    values[LABEL] = (hr_tensor){.dtype = HR_I32, .data = &file->label};
    HR_TRY(hr_tensor_of_span(&values[IMAGE], HR_BYTES, bytes.data, bytes.size, request->arena, err));
    return hr_tensor_of_span(&values[FILE_NAME], HR_STRING, file->name, strlen(file->name), request->arena,
                             err);
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const hr_scanned_file *file = file_of_row(base, row);
    const char *slash = hr_path_has_suffix(file->root, "/") ? "" : "/";
    hr_error_prefix(err, "%s%s%s: row %" PRIu64, file->root, slash, file->name, row);
}

static void close_source(hr_source *base) {
    hr_buffer_free(&((image_folder *)base)->scan.files);
}

/* The held-out split goes by several names. NULL if there is none, or memory is short. */
static const char *split_folder(const char *path, const char *usage, hr_arena *arena) {
    const char *const names[] = {usage ? usage : "train", "val", "valid", "validation"};
    size_t count = strcmp(names[0], "test") == 0 ? HR_COUNTOF(names) : 1;
    for (size_t i = 0; i < count; i++) {
        const char *folder = hr_path_join(arena, path, names[i]);
        if (folder && hr_path_kind_of(folder) == HR_PATH_FOLDER) return folder;
    }
    return NULL;
}

static hr_status find_root(hr_source *base, const char *path, const char *usage, const char **root,
                           hr_error *err) {
    *root = path;
    if (!hr_folder_holds_splits(path)) return hr_refuse_usage(path, usage, err);
    *root = split_folder(path, usage, &base->arena);
    if (!*root)
        return hr_fail(err, HR_ERR_INVALID, "%s: there is no folder for the split \"%s\"", path,
                       usage ? usage : "train");
    if (!usage) hr_notice(&base->observer, "%s holds splits; reading %s", path, *root);
    return HR_OK;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row, .name_row = name_row, .close = close_source};
    const image_folder_params *params = bound;
    hr_folder_scan *scan = &((image_folder *)base)->scan;
    base->methods = &methods;
    hr_text_list paths = params->files.path;
    const char **roots = hr_arena_array(&base->arena, paths.count, sizeof *roots);
    if (!roots) return hr_fail_memory(err);
    for (size_t i = 0; i < paths.count; i++)
        HR_TRY(find_root(base, paths.values[i], params->files.usage, &roots[i], err));

    *scan = (hr_folder_scan){.classes = params->classes, .extensions = params->extensions};
    HR_TRY(hr_scan_folders(scan, (hr_text_list){roots, paths.count}, &base->arena, err));
    if (scan->stray_count == 1)
        hr_notice(&base->observer, "passed over 1 stray file: %s", scan->first_stray);
    else if (scan->stray_count > 1)
        hr_notice(&base->observer, "passed over %zu stray files, such as %s", scan->stray_count,
                  scan->first_stray);
    base->rows = scan->files.size / sizeof(hr_scanned_file);
    base->schema = (hr_schema){.columns = columns,
                               .column_count = HR_COUNTOF(columns),
                               .classes = scan->classes.values,
                               .class_count = scan->classes.count,
                               .picture_column = columns[IMAGE].name};
    return HR_OK;
}

static bool recognise(const char *path) {
    return hr_path_kind_of(path) == HR_PATH_FOLDER;
}

static bool has_split(const char *path, const char *usage) {
    hr_arena arena = {0};
    bool found = hr_folder_holds_splits(path) && split_folder(path, usage, &arena);
    hr_arena_free(&arena);
    return found;
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "A folder with one folder for each class, or with train and test (or val) folders of those."},
    {HR_USAGE_PARAM, .doc = "The split's folder, where there are splits: \"train\" by default."},
    {HR_PARAM(image_folder_params, classes, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The classes to read, in label order. By default every folder, sorted bytewise."},
    {HR_PARAM(image_folder_params, extensions, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The endings of the files to read, in any case. By default those of the usual picture formats."},
};

const hr_source_kind hr_source_image_folder = {
    .descriptor = {"image_folder",
                   "Pictures in class folders. Gives image (bytes), label (int32) and file_name.",
                   HR_PARAMS(image_folder_params, params)},
    .size = sizeof(image_folder),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
