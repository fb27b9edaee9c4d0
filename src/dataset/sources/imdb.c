/* The IMDB reviews lie as pictures do in class folders, so image_folder finds and reads them. */
#include "core/path.h"
#include "dataset/tables/encoding.h"
#include "dataset/tables/split_files.h"

extern const hr_source_kind hr_source_image_folder;

typedef struct {
    hr_source base;
    hr_source *files;
} imdb_source;

static const hr_split_files split_folders = {{"%s"}, {"train", "test"}};

static const hr_column columns[] = {
    {"text", HR_STRING, {0}}, {"label", HR_I32, {0}}, {"file_name", HR_STRING, {0}}};

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const hr_source *files = ((const imdb_source *)base)->files;
    files->methods->name_row(files, row, err);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    hr_source *files = ((imdb_source *)base)->files;
    HR_TRY(files->methods->read(files, request, values, err));
    if (!request->wanted[0]) return HR_OK;
    values[0].dtype = HR_STRING;
    hr_span *text = values[0].data;
    hr_status status = hr_decode_text(HR_ENCODING_UTF8, *text, request->arena, text, NULL);
    if (status == HR_OK) return HR_OK;
    hr_error_set(err, "the text is not valid UTF-8");
    name_row(base, request->row, err);
    return status;
}

static bool digest_names(hr_source *base, hr_digest *digest) {
    hr_source *files = ((imdb_source *)base)->files;
    return files->methods->digest(files, digest);
}

static hr_status stamp_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    hr_source *files = ((imdb_source *)base)->files;
    return files->methods->stamp(files, stamp, err);
}

static void close_source(hr_source *base) {
    hr_source_close(((imdb_source *)base)->files);
}

/* image_folder lets a split lack a class, but here that is half of the split. */
static hr_status require_reviews(const char *split, const char *class_name, hr_arena *arena, hr_error *err) {
    const char *folder = hr_path_join(arena, split, class_name);
    if (!folder) return hr_fail_memory(err);
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, arena, &listing, err));
    for (size_t i = 0; i < listing.count; i++)
        if (listing.entries[i].name[0] != '.' && hr_path_has_suffix(listing.entries[i].name, ".txt"))
            return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: the folder holds no reviews", folder);
}

static hr_status require_both_classes(hr_text_list splits, hr_error *err) {
    hr_arena scratch = {0};
    hr_status status = HR_OK;
    for (size_t i = 0; i < splits.count && status == HR_OK; i++) {
        status = require_reviews(splits.values[i], "neg", &scratch, err);
        if (status == HR_OK) status = require_reviews(splits.values[i], "pos", &scratch, err);
    }
    hr_arena_free(&scratch);
    return status;
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = name_row,
                                              .digest = digest_names,
                                              .digest_of = "file names",
                                              .stamp = stamp_files,
                                              .close = close_source};
    imdb_source *source = (imdb_source *)base;
    base->methods = &methods;
    const hr_descriptor *descriptor = &hr_source_image_folder.descriptor;
    hr_source_files *folders = hr_arena_array(&base->arena, 1, descriptor->params_size);
    json_t *keys =
        json_pack("{s:s, s:[s,s], s:s}", "path", "", "classes", "neg", "pos", "extensions", ".txt");
    hr_status status =
        folders && keys ? hr_params_bind(descriptor, keys, &base->arena, folders, err) : hr_fail_memory(err);
    json_decref(keys);
    if (status != HR_OK) return status;
    HR_TRY(hr_split_files_choose(&split_folders, params, &base->arena, &folders->path, err));
    HR_TRY(require_both_classes(folders->path, err));
    /* It has no observer, to which it would report the lists and unlabelled reviews that belong to the set.
     */
    HR_TRY(hr_source_open(&hr_source_image_folder, folders, NULL, &source->files, err));
    base->rows = source->files->rows;
    base->schema = source->files->schema;
    base->schema.columns = columns;
    base->schema.picture_column = NULL;
    return HR_OK;
}

static bool holds_text(const char *root, const char *name, hr_arena *arena) {
    const char *folder = hr_path_join(arena, root, name);
    hr_folder listing;
    if (!folder || hr_list_folder(folder, arena, &listing, NULL) != HR_OK) return false;
    for (size_t i = 0; i < listing.count; i++)
        if (listing.entries[i].name[0] != '.' && !hr_path_has_suffix(listing.entries[i].name, ".txt"))
            return false;
    return listing.count > 0;
}

static bool recognise(const char *path) {
    hr_arena arena = {0};
    bool found = holds_text(path, "train/pos", &arena) && holds_text(path, "train/neg", &arena);
    hr_arena_free(&arena);
    return found;
}

static bool has_split(const char *path, const char *usage) {
    return hr_split_files_exist(&split_folders, path, usage);
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder of train and test, each with neg and pos."},
    {HR_USAGE_PARAM, .doc = "\"train\" (the default), \"test\" or \"all\"."},
};

const hr_source_kind hr_source_imdb = {
    .descriptor = {"imdb", "The IMDB reviews. Gives text, label (int32: 0 for neg, 1 for pos) and file_name.",
                   HR_PARAMS(hr_source_files, params)},
    .size = sizeof(imdb_source),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
