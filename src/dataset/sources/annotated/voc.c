#include "core/expat.h"
#include "core/path.h"
#include "dataset/file_stamp.h"
#include "dataset/sources/annotated/listing.h"
#include "dataset/sources/annotated/voc_xml.h"

#include <math.h>
#include <string.h>

enum { DETECTION, SEGMENTATION };
enum { BBOX = HR_LISTED_COLUMNS, LABEL, DIFFICULT, TRUNCATE, TARGET = HR_LISTED_COLUMNS };

typedef struct {
    hr_source_files files;
    int task;
    hr_text_list classes;
} voc_params;

/* An entry's notes are the path of its annotation or its mask. */
typedef struct {
    hr_listing listing;
    const char *root;
} voc;

static const hr_column detection_columns[] = {
    HR_LISTING_COLUMNS,
    {"bbox", HR_F32, {2, {-1, 4}}},
    {"label", HR_I32, {1, {-1}}},
    {"difficult", HR_I32, {1, {-1}}},
    {"truncate", HR_I32, {1, {-1}}},
};
static const hr_column segmentation_columns[] = {HR_LISTING_COLUMNS, {"target", HR_BYTES, {0}}};

static hr_status store_object(const voc *source, const hr_voc_object *object, size_t index, hr_tensor *values,
                              hr_error *err) {
    const double *numbers = object->numbers;
    double width = numbers[HR_VOC_XMAX] - numbers[HR_VOC_XMIN],
           height = numbers[HR_VOC_YMAX] - numbers[HR_VOC_YMIN];
    if (!object->name) return hr_fail(err, HR_ERR_CORRUPT, "it has no name");
    if (isnan(width) || isnan(height)) return hr_fail(err, HR_ERR_CORRUPT, "its box lacks a corner");
    if (width <= 0 || height <= 0) return hr_fail(err, HR_ERR_CORRUPT, "its box is %g by %g", width, height);
    int32_t label = hr_listing_label(&source->listing, object->name);
    if (label < 0) return hr_fail(err, HR_ERR_TYPE, "\"%s\" is not among the \"classes\"", object->name);
    const float box[] = {(float)numbers[HR_VOC_XMIN], (float)numbers[HR_VOC_YMIN], (float)width,
                         (float)height};
    memcpy((float *)values[BBOX].data + index * HR_COUNTOF(box), box, sizeof box);
    hr_tensor_set_integer(&values[LABEL], index, label);
    hr_tensor_set_integer(&values[DIFFICULT], index, numbers[HR_VOC_DIFFICULT] > 0);
    hr_tensor_set_integer(&values[TRUNCATE], index, numbers[HR_VOC_TRUNCATED] > 0);
    return HR_OK;
}

static hr_status read_objects(const voc *source, const char *path, hr_arena *arena, hr_tensor *values,
                              hr_error *err) {
    hr_voc_objects objects;
    HR_TRY(hr_voc_xml_read(path, arena, &objects, err));
    for (size_t column = BBOX; column <= TRUNCATE; column++)
        HR_TRY(hr_listing_array(&detection_columns[column], objects.count, arena, &values[column], err));
    for (size_t i = 0; i < objects.count; i++) {
        hr_status status = store_object(source, &objects.items[i], i, values, err);
        if (status != HR_OK) hr_error_prefix(err, "%s: object %zu", path, i);
        HR_TRY(status);
    }
    return HR_OK;
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    voc *source = (voc *)base;
    const char *path = hr_listing_entry(&source->listing, request->row)->notes;
    const bool *wanted = request->wanted;
    hr_status status = HR_OK;
    if (base->schema.columns == segmentation_columns) {
        if (wanted[TARGET]) HR_TRY(hr_listing_read_file(path, request, &values[TARGET], err));
    } else if (wanted[BBOX] || wanted[LABEL] || wanted[DIFFICULT] || wanted[TRUNCATE]) {
        status = read_objects(source, path, request->arena, values, err);
    }
    if (status == HR_OK) return hr_listing_read_row(&source->listing, request, values, err);
    hr_error_append(err, " (row %" PRIu64 ")", request->row);
    return status;
}

static hr_status stamp_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    for (uint64_t row = 0; row < base->rows; row++)
        HR_TRY(hr_stamp_row_file(stamp, hr_listing_entry((hr_listing *)base, row)->notes, err));
    return hr_listing_stamp(base, stamp, err);
}

/* From every annotation, so that the splits number them alike. A bad file is reported by its own row. */
static hr_status find_classes(voc *source, hr_arena *scratch, hr_error *err) {
    hr_folder files;
    const char *folder = hr_path_join(scratch, source->root, "Annotations");
    if (!folder) return hr_fail_memory(err);
    HR_TRY(hr_list_folder(folder, scratch, &files, err));
    hr_arena arena = {0};
    hr_status status = HR_OK;
    for (size_t i = 0; i < files.count && status != HR_ERR_MEMORY; i++) {
        if (!hr_path_has_suffix(files.entries[i].name, ".xml")) continue;
        hr_arena_reset(&arena);
        hr_voc_objects objects;
        status = hr_voc_xml_read(hr_path_join(&arena, folder, files.entries[i].name), &arena, &objects, err);
        for (size_t k = 0; status == HR_OK && k < objects.count; k++)
            if (objects.items[k].name)
                status = hr_listing_note_class(&source->listing, objects.items[k].name, err);
    }
    hr_arena_free(&arena);
    return status == HR_ERR_MEMORY ? status : HR_OK;
}

static hr_status prepare_detection(voc *source, hr_text_list classes, hr_arena *scratch, hr_error *err) {
    HR_TRY(hr_expat_load(err));
    if (!classes.values) HR_TRY(find_classes(source, scratch, err));
    return hr_listing_set_classes(&source->listing, classes, err);
}

/* NULL if memory is short. The held-out split is "val" where "test" is not published. */
static const char *list_path(const char *root, int task, const char *usage, hr_arena *arena) {
    const char *folder = task == DETECTION ? "Main" : "Segmentation";
    if (!usage) usage = "train";
    if (strcmp(usage, "all") == 0) usage = "trainval";
    const char *path = hr_arena_printf(arena, "%s/ImageSets/%s/%s.txt", root, folder, usage);
    if (!path || strcmp(usage, "test") != 0 || hr_path_kind_of(path) == HR_PATH_FILE) return path;
    return hr_arena_printf(arena, "%s/ImageSets/%s/val.txt", root, folder);
}

static const char *picture_name(const hr_listing *listing, const char *id, hr_arena *arena) {
    static const char *const endings[] = {"jpg", "JPG", "jpeg", "JPEG", "png", "PNG"};
    for (size_t i = 0; i < HR_COUNTOF(endings); i++) {
        const char *name = hr_arena_printf(arena, "%s.%s", id, endings[i]);
        if (!name || hr_path_kind_within(listing->folder, name) == HR_PATH_FILE) return name;
    }
    return hr_arena_printf(arena, "%s.jpg", id);
}

static hr_status load(voc *source, const voc_params *params, hr_arena *scratch, hr_error *err) {
    hr_listing *listing = &source->listing;
    hr_arena *arena = &listing->base.arena;
    HR_TRY(hr_listing_path(&params->files, &source->root, err));
    listing->folder = hr_path_join(arena, source->root, "JPEGImages");
    listing->list = list_path(source->root, params->task, params->files.usage, arena);
    if (!listing->folder || !listing->list) return hr_fail_memory(err);
    char *text;
    HR_TRY(hr_listing_read(listing, listing->list, scratch, &text, err));
    const char *notes_form =
        params->task == DETECTION ? "%s/Annotations/%s.xml" : "%s/SegmentationClass/%s.png";
    hr_list_lines lines = hr_listing_lines(text);
    for (const char *id; (id = hr_next_line(&lines));) {
        hr_listed entry = {picture_name(listing, id, arena), NULL,
                           hr_arena_printf(arena, notes_form, source->root, id)};
        HR_TRY(entry.notes ? hr_listing_add(listing, entry, err) : hr_fail_memory(err));
    }
    if (listing->base.rows == 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: it lists no picture", listing->list);
    return params->task == DETECTION ? prepare_detection(source, params->classes, scratch, err) : HR_OK;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row, .stamp = stamp_files, HR_LISTING_METHODS};
    const voc_params *params = bound;
    voc *source = (voc *)base;
    base->methods = &methods;
    if (params->task == DETECTION)
        hr_listing_set_columns(&source->listing, detection_columns, HR_COUNTOF(detection_columns));
    else
        hr_listing_set_columns(&source->listing, segmentation_columns, HR_COUNTOF(segmentation_columns));
    hr_arena scratch = {0};
    hr_status status = load(source, params, &scratch, err);
    hr_arena_free(&scratch);
    return status;
}

static bool recognise(const char *path) {
    return hr_path_kind_within(path, "JPEGImages") == HR_PATH_FOLDER &&
           hr_path_kind_within(path, "ImageSets") == HR_PATH_FOLDER;
}

static bool has_split(const char *path, const char *usage) {
    hr_arena arena = {0};
    const char *list = list_path(path, DETECTION, usage, &arena);
    bool found = list && hr_path_kind_of(list) == HR_PATH_FILE;
    hr_arena_free(&arena);
    return found;
}

static const char *const tasks[] = {[DETECTION] = "detection", [SEGMENTATION] = "segmentation", NULL};

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder that holds JPEGImages and ImageSets."},
    {HR_USAGE_PARAM, .doc = "The name of a list in ImageSets: \"train\" by default. \"all\" is trainval, and "
                            "\"test\" is val if there is no test."},
    {HR_PARAM(voc_params, task, CHOICE), .fallback = "\"detection\"", .choices = tasks,
     .doc = "Which annotations to read."},
    {HR_PARAM(voc_params, classes, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The classes in label order. By default those of every annotation, sorted bytewise."},
};

const hr_source_kind hr_source_voc = {
    .descriptor =
        {"voc",
         "Pascal VOC. Gives image (bytes) and file_name; for detection bbox (x, y, width, height), label, "
         "difficult and truncate; for segmentation target, the mask's file.",
         HR_PARAMS(voc_params, params)},
    .size = sizeof(voc),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
