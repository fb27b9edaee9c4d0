#include "core/path.h"
#include "dataset/sources/annotated/coco_layout.h"
#include "dataset/sources/annotated/listing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    hr_source_files files;
    int task;
    const char *image_dir;
} coco_params;

typedef enum {
    BBOX,
    CATEGORY_ID,
    ISCROWD,
    AREA,
    KEYPOINTS,
    NUM_KEYPOINTS,
    SEGMENTATION,
    CAPTIONS,
    NO_FIELD
} field;

enum {
    IMAGE_ID = HR_LISTED_COLUMNS,
    FIRST_FIELD,
    MOST_FIELDS = 5,
    MOST_NAMED_CATEGORIES = 1 << 20,
    PICTURES_TRIED = 16
};

static const hr_column field_columns[] = {
    [BBOX] = {"bbox", HR_F32, {2, {-1, 4}}},
    [CATEGORY_ID] = {"category_id", HR_I32, {1, {-1}}},
    [ISCROWD] = {"iscrowd", HR_I32, {1, {-1}}},
    [AREA] = {"area", HR_F32, {1, {-1}}},
    [KEYPOINTS] = {"keypoints", HR_F32, {3, {-1, -1, 3}}},
    [NUM_KEYPOINTS] = {"num_keypoints", HR_I32, {1, {-1}}},
    [SEGMENTATION] = {"segmentation", HR_F32, {2, {-1, -1}}},
    [CAPTIONS] = {"captions", HR_STRING, {1, {-1}}},
};

static const field fields_of_task[][MOST_FIELDS + 1] = {
    [HR_COCO_DETECTION] = {BBOX, CATEGORY_ID, ISCROWD, NO_FIELD},
    [HR_COCO_STUFF] = {SEGMENTATION, CATEGORY_ID, ISCROWD, NO_FIELD},
    [HR_COCO_KEYPOINT] = {KEYPOINTS, NUM_KEYPOINTS, BBOX, CATEGORY_ID, ISCROWD, NO_FIELD},
    [HR_COCO_PANOPTIC] = {BBOX, CATEGORY_ID, ISCROWD, AREA, NO_FIELD},
    [HR_COCO_CAPTIONING] = {CAPTIONS, NO_FIELD},
};

typedef struct {
    int64_t id;
    uint64_t row;
    hr_coco_note *first;
    size_t count, most_numbers;
} picture;

typedef struct {
    hr_listing listing;
    hr_coco_file file;
    hr_column columns[FIRST_FIELD + MOST_FIELDS];
    size_t keypoint_numbers; /* the most of any object */
} coco;

static void store_numbers(const hr_coco_note *note, float *out, size_t room, float filler) {
    for (size_t i = 0; i < room; i++) out[i] = i < note->number_count ? note->numbers[i] : filler;
}

static void store_field(field kind, const hr_coco_note *note, hr_tensor *out, size_t index) {
    size_t width = hr_shape_count(&out->shape) / (size_t)out->shape.dims[0];
    float *floats = out->data;
    switch (kind) {
    case BBOX: memcpy(floats + index * width, note->bbox, sizeof note->bbox); break;
    case CATEGORY_ID: hr_tensor_set_integer(out, index, note->category_id); break;
    case ISCROWD: hr_tensor_set_integer(out, index, note->iscrowd); break;
    case NUM_KEYPOINTS: hr_tensor_set_integer(out, index, note->num_keypoints); break;
    case AREA: floats[index] = note->area; break;
    case KEYPOINTS: store_numbers(note, floats + index * width, width, 0); break;
    case SEGMENTATION: store_numbers(note, floats + index * width, width, -1); break;
    default:
        ((hr_span *)out->data)[index] = (hr_span){(const uint8_t *)note->caption, strlen(note->caption)};
        break;
    }
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    coco *source = (coco *)base;
    picture *own = hr_listing_entry(&source->listing, request->row)->notes;
    HR_TRY(hr_listing_read_row(&source->listing, request, values, err));
    values[IMAGE_ID] = (hr_tensor){.dtype = HR_I64, .data = &own->id};
    for (size_t i = FIRST_FIELD; i < base->schema.column_count; i++) {
        if (!request->wanted[i]) continue;
        field kind = fields_of_task[source->file.task][i - FIRST_FIELD];
        hr_column column = source->columns[i];
        if (kind == SEGMENTATION) column.shape.dims[1] = (int64_t)own->most_numbers;
        hr_status status = hr_listing_array(&column, own->count, request->arena, &values[i], err);
        if (status != HR_OK) hr_listing_name_row(base, request->row, err);
        HR_TRY(status);
        size_t index = 0;
        for (const hr_coco_note *note = own->first; note; note = note->next)
            store_field(kind, note, &values[i], index++);
    }
    return HR_OK;
}

/* Both a picture and an hr_coco_named begin with their id. */
static int compare_ids(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static hr_status list_pictures(coco *source, picture **by_id, hr_error *err) {
    hr_listing *listing = &source->listing;
    const hr_coco_named *images = (const hr_coco_named *)source->file.images.data;
    size_t count = source->file.images.size / sizeof *images;
    picture *pictures = *by_id = hr_arena_array(&listing->base.arena, count, sizeof *pictures);
    if (!pictures) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        pictures[i] = (picture){.id = images[i].id, .row = i};
        HR_TRY(hr_listing_add(listing, (hr_listed){.name = images[i].name}, err));
    }
    qsort(pictures, count, sizeof *pictures, compare_ids);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && pictures[i].id == pictures[i - 1].id)
            return hr_fail(err, HR_ERR_CORRUPT, "two images have the id %" PRId64, pictures[i].id);
        hr_listing_entry(listing, pictures[i].row)->notes = &pictures[i];
    }
    return HR_OK;
}

static hr_status check_note(coco *source, const hr_coco_note *note, hr_listed *entry, hr_error *err) {
    hr_arena *arena = &source->listing.base.arena;
    const hr_buffer *categories = &source->file.categories;
    int64_t id = note->category_id;
    if (note->lacking)
        entry->problem = hr_arena_printf(arena, "an annotation lacks %s", note->lacking);
    else if (!note->caption && categories->size &&
             !bsearch(&id, categories->data, categories->size / sizeof(hr_coco_named), sizeof(hr_coco_named),
                      compare_ids))
        entry->problem = hr_arena_printf(
            arena, "an annotation has the \"category_id\" %" PRId64 ", which no category has", id);
    else
        return HR_OK;
    return entry->problem ? HR_OK : hr_fail_memory(err);
}

/* Backwards, so that each picture's list keeps the file's order. */
static hr_status attach_notes(coco *source, picture *by_id, hr_error *err) {
    hr_listing *listing = &source->listing;
    hr_coco_note *notes = (hr_coco_note *)source->file.notes.data;
    size_t strays = 0;
    for (size_t i = source->file.notes.size / sizeof *notes; i-- > 0;) {
        picture *own = bsearch(&notes[i].image_id, by_id, listing->base.rows, sizeof *by_id, compare_ids);
        strays += !own;
        if (!own) continue;
        notes[i].next = own->first;
        own->first = &notes[i];
        own->count++;
        own->most_numbers = HR_MAX(own->most_numbers, notes[i].number_count);
        if (!notes[i].lacking)
            source->keypoint_numbers = HR_MAX(source->keypoint_numbers, notes[i].number_count);
        HR_TRY(check_note(source, &notes[i], hr_listing_entry(listing, own->row), err));
    }
    if (strays)
        hr_notice(&listing->base.observer, "%s: %zu annotations are of images that it does not list",
                  listing->list, strays);
    return HR_OK;
}

/* Ids are not renumbered, so an id that no category has gets an empty name. */
static hr_status name_classes(coco *source, hr_error *err) {
    hr_coco_named *categories = (hr_coco_named *)source->file.categories.data;
    size_t count = source->file.categories.size / sizeof *categories;
    if (count == 0) return HR_OK;
    qsort(categories, count, sizeof *categories, compare_ids);
    if (categories[0].id < 0 || categories[count - 1].id >= MOST_NAMED_CATEGORIES) return HR_OK;
    hr_source *base = &source->listing.base;
    size_t ids = (size_t)categories[count - 1].id + 1;
    const char **names = hr_arena_array(&base->arena, ids, sizeof *names);
    if (!names) return hr_fail_memory(err);
    for (size_t id = 0; id < ids; id++) names[id] = "";
    for (size_t i = 0; i < count; i++) names[categories[i].id] = categories[i].name;
    base->schema.classes = names;
    base->schema.class_count = ids;
    return HR_OK;
}

static void set_columns(coco *source) {
    static const hr_column first_columns[] = {HR_LISTING_COLUMNS, {"image_id", HR_I64, {0}}};
    memcpy(source->columns, first_columns, sizeof first_columns);
    size_t count = FIRST_FIELD;
    for (const field *kind = fields_of_task[source->file.task]; *kind != NO_FIELD; kind++, count++) {
        source->columns[count] = field_columns[*kind];
        if (*kind == KEYPOINTS) source->columns[count].shape.dims[1] = (int64_t)source->keypoint_numbers / 3;
    }
    hr_listing_set_columns(&source->listing, source->columns, count);
}

static hr_status find_pictures(hr_listing *listing, const char *image_dir, hr_error *err) {
    hr_arena *arena = &listing->base.arena;

    if (image_dir || listing->base.rows == 0) {
        listing->folder = image_dir ? image_dir : ".";
        return HR_OK;
    }
    for (uint64_t row = 0; row < HR_MIN(listing->base.rows, PICTURES_TRIED) && !listing->folder; row++)
        listing->folder = hr_coco_find_pictures(listing->list, hr_listing_entry(listing, row)->name, arena);
    if (listing->folder) return HR_OK;
    return hr_fail(err, HR_ERR_IO, "cannot find the picture %s; give its folder in \"image_dir\"",
                   hr_listing_entry(listing, 0)->name);
}

static hr_status build(coco *source, const char *text, const coco_params *params, hr_error *err) {
    picture *by_id;
    HR_TRY(hr_coco_file_parse(&source->file, text, err));
    HR_TRY(name_classes(source, err));
    HR_TRY(list_pictures(source, &by_id, err));
    HR_TRY(attach_notes(source, by_id, err));
    set_columns(source);
    return find_pictures(&source->listing, params->image_dir, err);
}

static void close_source(hr_source *base) {
    hr_coco_file_free(&((coco *)base)->file);
    hr_listing_close(base);
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = hr_listing_name_row,
                                              .digest = hr_listing_digest,
                                              .digest_of = "annotations",
                                              .stamp = hr_listing_stamp,
                                              .close = close_source};
    const coco_params *params = bound;
    coco *source = (coco *)base;
    hr_listing *listing = &source->listing;
    base->methods = &methods;
    source->file = (hr_coco_file){.task = (hr_coco_task)params->task, .arena = &base->arena};
    const char *path, *usage = params->files.usage;
    HR_TRY(hr_listing_path(&params->files, &path, err));
    listing->list = path;
    if (hr_path_kind_of(path) == HR_PATH_FOLDER)
        HR_TRY(hr_coco_find_file(path, source->file.task, usage ? usage : "train", &base->arena,
                                 &listing->list, err));
    else
        HR_TRY(hr_refuse_usage(path, usage, err));
    hr_arena scratch = {0};
    char *text;
    hr_status status = hr_listing_read(listing, listing->list, &scratch, &text, err);
    if (status == HR_OK) {
        status = build(source, text, params, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", listing->list);
    }
    hr_arena_free(&scratch);
    return status;
}

static bool has_split(const char *path, const char *usage) {
    hr_arena arena = {0};
    const char *file;
    bool found = hr_coco_find_file(path, HR_COCO_BY_CONTENT, usage, &arena, &file, NULL) == HR_OK;
    hr_arena_free(&arena);
    return found;
}

/* 1: an absent "num_keypoints" is counted. */
static unsigned revision(const hr_column *column) {
    return strcmp(column->name, field_columns[NUM_KEYPOINTS].name) == 0 ? 1 : 0;
}

static const char *const tasks[] = {"auto", "detection", "stuff", "keypoint", "panoptic", "captioning", NULL};

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "An annotation file, or the folder that holds the folder \"annotations\"."},
    {HR_USAGE_PARAM,
     .doc = "In a folder: \"train\" (the default), \"val\" or another split in the files' names."},
    {HR_PARAM(coco_params, task, CHOICE), .fallback = "\"auto\"", .choices = tasks,
     .doc = "Which annotations to read; by default, the kind of the file's first."},
    {HR_PARAM(coco_params, image_dir, TEXT), .fallback = "null", .is_path = true,
     .doc = "The pictures' folder. By default the usual places are tried."},
};

const hr_source_kind hr_source_coco = {
    .descriptor =
        {"coco", "COCO. Gives image (bytes), file_name, image_id and the task's arrays, which may be empty.",
         HR_PARAMS(coco_params, params)},
    .size = sizeof(coco),
    .open = open_source,
    .recognise = hr_coco_recognise,
    .has_split = has_split,
    .revision = revision,
};
