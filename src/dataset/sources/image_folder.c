#include "core/limits.h"
#include "core/path.h"
#include "dataset/file_stamp.h"
#include "dataset/source.h"
#include "dataset/sources/folder_scan.h"

#include <string.h>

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
        hr_status status = hr_read_file_within(path, HR_LIMIT_ROW_BYTES, request->arena, &bytes, err);
        if (status != HR_OK) {
            hr_error_append(err, " (row %" PRIu64 ")", request->row);
            return status;
        }
    }
    bool has_label = base->schema.columns == columns;
    if (has_label) values[LABEL] = (hr_tensor){.dtype = HR_I32, .data = &file->label};
    HR_TRY(hr_tensor_of_span(&values[IMAGE], HR_BYTES, bytes.data, bytes.size, request->arena, err));
    return hr_tensor_of_span(&values[base->schema.column_count - 1], HR_STRING, file->name,
                             strlen(file->name), request->arena, err);
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const hr_scanned_file *file = file_of_row(base, row);
    const char *root = base->schema.columns == columns ? file->root : "";
    const char *slash = !*root || hr_path_has_suffix(root, "/") ? "" : "/";
    hr_error_prefix(err, "%s%s%s: row %" PRIu64, root, slash, file->name, row);
}

static bool digest_names(hr_source *base, hr_digest *digest) {
    hr_digest_add(digest, &((image_folder *)base)->scan.names, sizeof(hr_digest));
    return true;
}

static hr_status stamp_row(const hr_source *base, uint64_t row, hr_arena *scratch, hr_digest *stamp,
                           hr_error *err) {
    const hr_scanned_file *file = file_of_row(base, row);
    if (row == 0 || file->root != file[-1].root) HR_TRY(hr_stamp_path(stamp, file->root, err));
    return hr_stamp_row_file(stamp, hr_path_join(scratch, file->root, file->name), err);
}

static hr_status stamp_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    digest_names(base, stamp);
    hr_arena scratch = {0};
    hr_status status = HR_OK;
    for (uint64_t row = 0; row < base->rows && status == HR_OK; row++) {
        hr_arena_reset(&scratch);
        status = stamp_row(base, row, &scratch, stamp, err);
    }
    hr_arena_free(&scratch);
    return status;
}

static void close_source(hr_source *base) {
    hr_buffer_free(&((image_folder *)base)->scan.files);
}

/* NULL if there is none, or memory is short. */
static const char *folder_within(const char *path, const char *name, hr_arena *arena) {
    const char *folder = hr_path_join(arena, path, name);
    return folder && hr_path_kind_of(folder) == HR_PATH_FOLDER ? folder : NULL;
}

/* The held-out split goes by several names. */
static const char *split_folder(const char *path, const char *usage, hr_arena *arena) {
    if (!usage || strcmp(usage, "test") != 0) return folder_within(path, usage ? usage : "train", arena);
    const char *folder = NULL;
    for (size_t i = 1; i < hr_split_names.count && !folder; i++)
        folder = folder_within(path, hr_split_names.values[i], arena);
    return folder;
}

typedef struct {
    const char **read, **training;
    size_t read_count, training_count;
} root_folders;

static hr_status add_all_splits(root_folders *roots, const char *path, hr_arena *arena, hr_error *err) {
    for (size_t i = 0; i < hr_split_names.count; i++) {
        const char *folder = hr_path_join(arena, path, hr_split_names.values[i]);
        if (!folder) return hr_fail_memory(err);
        if (hr_path_kind_of(folder) == HR_PATH_FOLDER) roots->read[roots->read_count++] = folder;
    }
    return HR_OK;
}

static hr_status add_roots(root_folders *roots, hr_source *base, const char *path, const char *usage,
                           hr_error *err) {
    if (!hr_folder_holds_splits(path)) {
        if (folder_within(path, "train", &base->arena) && split_folder(path, "test", &base->arena))
            hr_notice(&base->observer,
                      "%s: reading \"train\" as a class; if it is a split, give the path of that folder",
                      path);
        roots->read[roots->read_count++] = roots->training[roots->training_count++] = path;
        return hr_refuse_usage(path, usage, err);
    }
    const char *training = hr_path_join(&base->arena, path, "train");
    if (!training) return hr_fail_memory(err);
    roots->training[roots->training_count++] = training;
    if (usage && strcmp(usage, "all") == 0) return add_all_splits(roots, path, &base->arena, err);

    const char *folder = usage ? split_folder(path, usage, &base->arena) : training;
    if (!folder)
        return hr_fail(err, HR_ERR_INVALID, "%s: there is no folder for the split \"%s\"", path, usage);
    if (!usage) hr_notice(&base->observer, "%s holds splits; reading %s", path, folder);
    roots->read[roots->read_count++] = folder;
    return HR_OK;
}

static const hr_source_methods methods = {.read = read_row,
                                          .name_row = name_row,
                                          .digest = digest_names,
                                          .digest_of = "file names",
                                          .stamp = stamp_files,
                                          .close = close_source};

static void take_scan(hr_source *base) {
    const hr_folder_scan *scan = &((image_folder *)base)->scan;
    if (scan->stray_count == 1)
        hr_notice(&base->observer, "passed over 1 stray file: %s", scan->first_stray);
    else if (scan->stray_count > 1)
        hr_notice(&base->observer, "passed over %zu stray files, such as %s", scan->stray_count,
                  scan->first_stray);
    base->rows = scan->files.size / sizeof(hr_scanned_file);
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    const image_folder_params *params = bound;
    hr_folder_scan *scan = &((image_folder *)base)->scan;
    base->methods = &methods;
    hr_text_list paths = params->files.path;
    root_folders roots = {
        .read = hr_arena_array(&base->arena, paths.count * hr_split_names.count, sizeof *roots.read),
        .training = hr_arena_array(&base->arena, paths.count, sizeof *roots.training),
    };
    if (!roots.read || !roots.training) return hr_fail_memory(err);
    for (size_t i = 0; i < paths.count; i++)
        HR_TRY(add_roots(&roots, base, paths.values[i], params->files.usage, err));

    *scan = (hr_folder_scan){.classes = params->classes,
                             .training_roots = {roots.training, roots.training_count},
                             .extensions = params->extensions};
    HR_TRY(hr_scan_folders(scan, (hr_text_list){roots.read, roots.read_count}, &base->arena, err));
    take_scan(base);
    base->schema = (hr_schema){.columns = columns,
                               .column_count = HR_COUNTOF(columns),
                               .classes = scan->classes.values,
                               .class_count = scan->classes.count,
                               .picture_column = columns[IMAGE].name};
    return HR_OK;
}

static hr_status open_unlabelled(hr_source *base, const void *bound, hr_error *err) {
    static const hr_column unlabelled[] = {{"image", HR_BYTES, {0}}, {"file_name", HR_STRING, {0}}};
    const image_folder_params *params = bound;
    hr_folder_scan *scan = &((image_folder *)base)->scan;
    base->methods = &methods;
    *scan = (hr_folder_scan){.extensions = params->extensions};
    HR_TRY(hr_scan_pictures(scan, params->files.path, &base->arena, err));
    take_scan(base);
    base->schema = (hr_schema){
        .columns = unlabelled, .column_count = HR_COUNTOF(unlabelled), .picture_column = columns[IMAGE].name};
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
    {HR_USAGE_PARAM, .doc = "The split's folder, where there are splits: \"train\" by default, or \"all\"."},
    {HR_PARAM(image_folder_params, classes, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The classes to read, in label order. By default every folder, sorted bytewise; a split numbers "
            "them as train does."},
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

static const hr_param unlabelled_params[] = {
    {HR_PATH_PARAM, .doc = "Pictures, or folders that hold them at any depth."},
    {HR_PARAM(image_folder_params, extensions, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The endings of the files to read in folders. By default those of the usual picture formats."},
};

const hr_source_kind hr_source_pictures = {
    .descriptor = {"pictures",
                   "Pictures without labels. Gives image (bytes) and file_name, which is the whole path.",
                   HR_PARAMS(image_folder_params, unlabelled_params)},
    .size = sizeof(image_folder),
    .open = open_unlabelled,
};
