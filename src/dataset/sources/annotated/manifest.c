/* MindSpore's manifests: a JSON object a line, with a picture's path, its split and its classes. */
#include "core/json.h"
#include "core/path.h"
#include "dataset/sources/annotated/listing.h"

#include <string.h>
#include <strings.h>

extern const hr_source_kind hr_source_manifest;

enum { LABEL = HR_LISTED_COLUMNS };

typedef struct {
    hr_source_files files;
    hr_text_list classes;
    const char *strip_prefix;
} manifest_params;

typedef struct {
    size_t count;
    const char *names[];
} row_classes;

typedef struct {
    hr_listing listing;
    const manifest_params *params;
    bool has_several_labels;
} manifest;

static const hr_column with_one_label[] = {HR_LISTING_COLUMNS, {"label", HR_I32, {0}}};
static const hr_column with_several_labels[] = {HR_LISTING_COLUMNS, {"label", HR_I32, {1, {-1}}}};

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    manifest *source = (manifest *)base;
    HR_TRY(hr_listing_read_row(&source->listing, request, values, err));
    const row_classes *classes = hr_listing_entry(&source->listing, request->row)->notes;
    HR_TRY(
        hr_listing_array(&with_several_labels[LABEL], classes->count, request->arena, &values[LABEL], err));
    if (!source->has_several_labels) values[LABEL].shape = (hr_shape){0};
    int32_t *labels = values[LABEL].data;
    for (size_t i = 0; i < classes->count; i++) {
        labels[i] = hr_listing_label(&source->listing, classes->names[i]);
        if (labels[i] >= 0) continue;
        hr_error_set(err, "\"%s\" is not among the \"classes\"", classes->names[i]);
        hr_listing_name_row(base, request->row, err);
        return HR_ERR_TYPE;
    }
    return HR_OK;
}

static bool is_held_out(const char *usage) {
    return strcasecmp(usage, "eval") == 0 || strcasecmp(usage, "test") == 0 || strcasecmp(usage, "val") == 0;
}

static bool is_wanted(const char *wanted, const char *usage) {
    if (!wanted) wanted = "train";
    return strcmp(wanted, "all") == 0 || strcasecmp(wanted, usage) == 0 ||
           (is_held_out(wanted) && is_held_out(usage));
}

static const char *class_name(const json_t *annotations, size_t index) {
    return json_string_value(json_object_get(json_array_get(annotations, index), "name"));
}

static hr_status add_row(manifest *source, const json_t *object, size_t line_number, hr_error *err) {
    hr_arena *arena = &source->listing.base.arena;
    const json_t *annotations = json_object_get(object, "annotation");
    const char *path = json_string_value(json_object_get(object, "source")),
               *lacking = path ? NULL : "a \"source\"";
    const char *prefix = source->params->strip_prefix;
    if (path && prefix && strncmp(path, prefix, strlen(prefix)) == 0) path += strlen(prefix);
    size_t count = json_array_size(annotations);
    row_classes *classes = hr_arena_array(arena, 1, sizeof *classes + count * sizeof *classes->names);
    if (!classes) return hr_fail_memory(err);
    for (; classes->count < count && class_name(annotations, classes->count); classes->count++) {
        classes->names[classes->count] = hr_arena_text(arena, class_name(annotations, classes->count));
        if (!classes->names[classes->count]) return hr_fail_memory(err);
    }
    if (classes->count < count) lacking = "the \"name\" of an annotation";
    source->has_several_labels |= !lacking && count != 1;
    hr_listed entry = {hr_arena_text(arena, path ? path : ""), NULL, classes};
    if (lacking)
        entry.problem = hr_arena_printf(arena, "line %zu of the manifest lacks %s", line_number, lacking);
    return lacking && !entry.problem ? hr_fail_memory(err) : hr_listing_add(&source->listing, entry, err);
}

/* The classes of every split count, so that they are numbered alike. */
static hr_status add_object(manifest *source, const json_t *object, size_t line_number, hr_error *err) {
    const json_t *annotations = json_object_get(object, "annotation");
    for (size_t i = 0; i < json_array_size(annotations); i++)
        if (class_name(annotations, i))
            HR_TRY(hr_listing_note_class(&source->listing, class_name(annotations, i), err));
    const char *usage = json_string_value(json_object_get(object, "usage"));
    if (!usage) return hr_fail(err, HR_ERR_CORRUPT, "it lacks a \"usage\""); /* so it is no split's bad row */
    return is_wanted(source->params->files.usage, usage) ? add_row(source, object, line_number, err) : HR_OK;
}

static hr_status add_line(manifest *source, const char *line, size_t line_number, hr_error *err) {
    HR_TRY(hr_json_check_nesting(line, strlen(line), err));
    json_error_t syntax;
    json_t *object = json_loads(line, 0, &syntax);
    if (!object) return hr_fail(err, HR_ERR_CORRUPT, "not valid JSON: %s", syntax.text);
    hr_status status = add_object(source, object, line_number, err);
    json_decref(object);
    return status;
}

static hr_status load(manifest *source, hr_arena *scratch, hr_error *err) {
    hr_listing *listing = &source->listing;
    char *text;
    HR_TRY(hr_listing_path(&source->params->files, &listing->list, err));
    HR_TRY(hr_listing_read(listing, listing->list, scratch, &text, err));
    hr_list_lines lines = hr_listing_lines(text);
    for (const char *line; (line = hr_next_line(&lines));) {
        hr_status status = add_line(source, line, lines.number, err);
        if (status != HR_OK) hr_error_prefix(err, "%s: line %zu", listing->list, lines.number);
        HR_TRY(status);
    }
    const char *usage = source->params->files.usage;
    if (listing->base.rows == 0)
        return hr_fail(err, HR_ERR_INVALID, "%s: no line has the \"usage\" \"%s\"", listing->list,
                       usage ? usage : "train");
    listing->folder = hr_path_folder(&listing->base.arena, listing->list);
    if (!listing->folder) return hr_fail_memory(err);
    const char *first = hr_listing_entry(listing, 0)->name;
    if (hr_path_kind_within(listing->folder, first) != HR_PATH_FILE && hr_path_kind_of(first) == HR_PATH_FILE)
        listing->folder = ".";
    return HR_OK;
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {
        .read = read_row, .stamp = hr_listing_stamp, HR_LISTING_METHODS};
    manifest *source = (manifest *)base;
    base->methods = &methods;
    source->params = params;
    hr_arena scratch = {0};
    hr_status status = load(source, &scratch, err);
    hr_arena_free(&scratch);
    hr_listing_set_columns(&source->listing,
                           source->has_several_labels ? with_several_labels : with_one_label, LABEL + 1);
    return status == HR_OK ? hr_listing_set_classes(&source->listing, source->params->classes, err) : status;
}

static bool recognise(const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_FILE) return false;
    if (hr_path_has_suffix(path, ".manifest")) return true;
    char start[4096] = "";
    hr_peek_file(path, start, sizeof start - 1);
    start[strcspn(start, "\n")] = '\0';
    json_t *first = json_loads(start + strspn(start, "\xEF\xBB\xBF"), 0, NULL);
    bool is_manifest = json_is_string(json_object_get(first, "source")) &&
                       json_is_string(json_object_get(first, "usage")) &&
                       json_is_array(json_object_get(first, "annotation"));
    json_decref(first);
    return is_manifest;
}

static bool has_split(const char *path, const char *usage) {
    manifest_params params = {.files = {.path = {&path, 1}, .usage = usage}};
    hr_source *source;
    if (hr_source_open(&hr_source_manifest, &params, NULL, &source, NULL) != HR_OK) return false;
    hr_source_close(source);
    return true;
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The manifest. Its paths start at its folder; or at the working folder, if only "
                           "that has the first."},
    {HR_USAGE_PARAM,
     .doc = "\"train\" (the default), \"eval\" (also \"test\" or \"val\"), \"inference\" or \"all\"."},
    {HR_PARAM(manifest_params, classes, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The classes in label order. By default those of every split, sorted bytewise."},
    {HR_PARAM(manifest_params, strip_prefix, TEXT), .fallback = "null",
     .doc = "What to take off the start of each path."},
};

const hr_source_kind hr_source_manifest = {
    .descriptor =
        {"manifest",
         "MindSpore's manifest files. Gives image (bytes), file_name and label (int32), which is an array "
         "unless every row has exactly one.",
         HR_PARAMS(manifest_params, params)},
    .size = sizeof(manifest),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
