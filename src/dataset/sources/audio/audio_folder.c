/* Class folders and splits are image_folder's work: this source holds one of those, under other column names.
 * It lists a folder without classes itself. */
#include "core/json.h"
#include "core/path.h"
#include "dataset/sources/audio/sound_files.h"
#include "transforms/audio/sound_container.h"
#include "transforms/codec/picture.h"

#include <string.h>

extern const hr_source_kind hr_source_image_folder;

typedef struct {
    hr_source_files files;
    hr_text_list classes, extensions;
} audio_folder_params;

typedef struct {
    hr_sound_files unlabelled;
    hr_source *labelled;
} audio_folder;

/* Formats that decode_audio refuses are listed too: an error there is better than a row that is missing. */
static const char *const usual_extensions[] = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3",
                                               ".aif", ".aiff", ".aifc", ".au",  ".caf", ".w64",  ".rf64",
                                               ".sph", ".m4a",  ".aac",  ".wma", ".amr"};
static const hr_text_list usual = {usual_extensions, HR_COUNTOF(usual_extensions)};

static bool is_sound(const hr_folder_entry *entry, hr_text_list extensions) {
    if (entry->name[0] == '.' || entry->kind == HR_PATH_FOLDER) return false;
    for (size_t i = 0; i < extensions.count; i++)
        if (hr_path_has_suffix(entry->name, extensions.values[i])) return true;
    return false;
}

/* What the first files below a folder are. */
typedef struct {
    hr_text_list extensions;
    size_t looked_at, sounds, pictures;
    hr_arena arena;
} census;

static void count_files(census *count, const char *folder, int depth) {
    enum { MOST_ENTRIES = 200, MOST_FILES_OF_A_FOLDER = 20, DEEPEST = 8 };
    hr_folder listing;
    if (depth == DEEPEST || hr_list_folder(folder, &count->arena, &listing, NULL) != HR_OK) return;
    size_t files = 0;
    for (size_t i = 0; i < listing.count && count->looked_at < MOST_ENTRIES; i++) {
        const hr_folder_entry *entry = &listing.entries[i];
        if (entry->name[0] == '.') continue;
        if (entry->kind != HR_PATH_FOLDER && ++files > MOST_FILES_OF_A_FOLDER) continue;
        const char *path = hr_path_join(&count->arena, folder, entry->name);
        if (!path) return;
        count->looked_at++;
        uint8_t start[32];
        if (entry->kind == HR_PATH_FOLDER)
            count_files(count, path, depth + 1);
        else if (is_sound(entry, count->extensions))
            count->sounds++;
        else if (entry->kind == HR_PATH_FILE)
            count->pictures +=
                hr_picture_recognise((hr_span){start, hr_peek_file(path, start, sizeof start)});
    }
}

static census take_census(const char *folder, hr_text_list extensions) {
    census count = {.extensions = extensions};
    count_files(&count, folder, 0);
    hr_arena_free(&count.arena);
    return count;
}

static bool recognise(const char *path) {
    census count = take_census(path, usual);
    return count.sounds > count.pictures;
}

/* Here rather than only in decode_audio, so that `verify` and `convert` notice too. */
static hr_status require_whole(hr_source *base, const hr_row_request *request, const hr_tensor *values,
                               hr_error *err) {
    if (!request->wanted[0]) return HR_OK;
    return hr_sound_files_blame(base, request->row, hr_sound_check_whole(*(const hr_span *)values->data, err),
                                err);
}

static hr_source *labelled(const hr_source *base) {
    return ((const audio_folder *)base)->labelled;
}

static hr_status read_labelled(hr_source *base, const hr_row_request *request, hr_tensor *values,
                               hr_error *err) {
    HR_TRY(labelled(base)->methods->read(labelled(base), request, values, err));
    return require_whole(base, request, values, err);
}

static void name_labelled(const hr_source *base, uint64_t row, hr_error *err) {
    labelled(base)->methods->name_row(labelled(base), row, err);
}

static bool digest_labelled(hr_source *base, hr_digest *digest) {
    return labelled(base)->methods->digest(labelled(base), digest);
}

static hr_status stamp_labelled(hr_source *base, hr_digest *stamp, hr_error *err) {
    return labelled(base)->methods->stamp(labelled(base), stamp, err);
}

static void close_labelled(hr_source *base) {
    hr_source_close(labelled(base));
}

static hr_status bind_labelled(const audio_folder_params *params, hr_arena *arena, void **out,
                               hr_error *err) {
    const hr_descriptor *descriptor = &hr_source_image_folder.descriptor;
    const hr_arg args[] = {hr_text("path", "."),
                           hr_texts("extensions", params->extensions.values, params->extensions.count),
                           params->classes.values
                               ? hr_texts("classes", params->classes.values, params->classes.count)
                               : (hr_arg){0},
                           {0}};
    *out = hr_arena_array(arena, 1, descriptor->params_size);
    if (!*out) return hr_fail_memory(err);
    HR_TRY(hr_params_bind_args(descriptor, args, arena, *out, err));
    *(hr_source_files *)*out = params->files;
    return HR_OK;
}

static hr_status open_labelled(audio_folder *self, const audio_folder_params *params, hr_error *err) {
    static const hr_column columns[] = {
        {"audio", HR_BYTES, {0}}, {"label", HR_I32, {0}}, {"file_name", HR_STRING, {0}}};
    static const hr_source_methods methods = {.read = read_labelled,
                                              .name_row = name_labelled,
                                              .digest = digest_labelled,
                                              .digest_of = "file names",
                                              .stamp = stamp_labelled,
                                              .close = close_labelled};
    hr_source *base = &self->unlabelled.base;
    base->methods = &methods;
    void *inner_params;
    HR_TRY(bind_labelled(params, &base->arena, &inner_params, err));
    hr_status status =
        hr_source_open(&hr_source_image_folder, inner_params, &base->observer, &self->labelled, err);
    for (size_t i = 0; status == HR_ERR_IO && i < params->files.path.count; i++) {
        const char *path = params->files.path.values[i];
        if (hr_path_kind_of(path) == HR_PATH_FOLDER && take_census(path, params->extensions).sounds == 0)
            hr_error_set(err, "%s: found no sound files, such as dog/1.wav; see \"extensions\"", path);
    }
    HR_TRY(status);
    base->rows = self->labelled->rows;
    base->schema = self->labelled->schema;
    assert(base->schema.column_count == HR_COUNTOF(columns));
    base->schema.columns = columns;
    base->schema.picture_column = NULL;
    return HR_OK;
}

static hr_status read_unlabelled(hr_source *base, const hr_row_request *request, hr_tensor *values,
                                 hr_error *err) {
    const hr_sound_files *files = (const hr_sound_files *)base;
    const char *name = files->names[request->row];
    hr_span bytes = {0};
    if (request->wanted[0]) HR_TRY(hr_sound_files_read(files, request, &bytes, err));
    HR_TRY(hr_tensor_of_span(&values[0], HR_BYTES, bytes.data, bytes.size, request->arena, err));
    HR_TRY(hr_tensor_of_span(&values[1], HR_STRING, name, strlen(name), request->arena, err));
    return require_whole(base, request, values, err);
}

static hr_status open_unlabelled(hr_sound_files *files, const audio_folder_params *params, hr_folder listing,
                                 hr_error *err) {
    static const hr_column columns[] = {{"audio", HR_BYTES, {0}}, {"file_name", HR_STRING, {0}}};
    static const hr_source_methods methods = {
        .read = read_unlabelled, HR_SOUND_FILES_METHODS, .digest_of = "file names"};
    const char *root = params->files.path.values[0], *stray = NULL;
    files->base.methods = &methods;
    files->base.schema = (hr_schema){.columns = columns, .column_count = HR_COUNTOF(columns)};
    HR_TRY(hr_refuse_usage(root, params->files.usage, err));
    HR_TRY(hr_sound_files_start(files, root, listing.count, err));
    for (size_t i = 0; i < listing.count; i++) {
        if (is_sound(&listing.entries[i], params->extensions))
            hr_sound_files_add(files, listing.entries[i].name);
        else if (!stray)
            stray = listing.entries[i].name;
    }
    if (stray)
        hr_notice(&files->base.observer, "%s: passed over %" PRIu64 " of its entries, such as %s", root,
                  listing.count - files->base.rows, stray);
    return HR_OK;
}

/* It holds sound files, and no folder that does. */
static bool is_unlabelled(const audio_folder_params *params, hr_arena *arena, hr_folder *listing) {
    const char *root = params->files.path.values[0];
    if (params->files.path.count > 1 || params->classes.values) return false;
    if (hr_list_folder(root, arena, listing, NULL) != HR_OK) return false;
    bool has_sound = false;
    for (const hr_folder_entry *entry = listing->entries; entry < listing->entries + listing->count;
         entry++) {
        has_sound = has_sound || is_sound(entry, params->extensions);
        if (entry->kind != HR_PATH_FOLDER || entry->name[0] == '.') continue;
        const char *path = hr_path_join(arena, root, entry->name);
        if (!path || take_census(path, params->extensions).sounds > 0) return false;
    }
    return has_sound;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    audio_folder *self = (audio_folder *)base;
    audio_folder_params params = *(const audio_folder_params *)bound;
    if (!params.extensions.values) params.extensions = usual;
    hr_folder listing;
    if (is_unlabelled(&params, &base->arena, &listing))
        return open_unlabelled(&self->unlabelled, &params, listing, err);
    return open_labelled(self, &params, err);
}

static bool has_split(const char *path, const char *usage) {
    return hr_source_image_folder.has_split(path, usage);
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc =
         "A folder with one folder for each class, or with train and test (or val) folders of those; or one "
         "folder of files without classes."},
    {HR_USAGE_PARAM, .doc = "The split's folder, where there are splits: \"train\" by default, or \"all\"."},
    {HR_PARAM(audio_folder_params, classes, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The classes to read, in label order. By default every folder, as in image_folder."},
    {HR_PARAM(audio_folder_params, extensions, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The endings of the files to read, in any case. By default those of the usual sound formats."},
};

const hr_source_kind hr_source_audio_folder = {
    .descriptor =
        {"audio_folder",
         "Sound files in a folder. Gives audio (bytes), label (int32) if there are class folders, and "
         "file_name.",
         HR_PARAMS(audio_folder_params, params)},
    .size = sizeof(audio_folder),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
