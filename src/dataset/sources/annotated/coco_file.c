#include "dataset/sources/annotated/coco_file.h"

#include "core/json.h"

#include <limits.h>
#include <string.h>

typedef struct {
    const char *start, *next, *end;
} scanner;

typedef hr_status (*element_fn)(hr_coco_file *file, const json_t *element, hr_error *err);

static bool take_mark(scanner *text, char mark) {
    text->next += strspn(text->next, " \t\r\n");
    bool found = *text->next == mark;
    text->next += found;
    return found;
}

static hr_status refuse_syntax(const scanner *text, const char *cause, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "byte %zu: not valid JSON: %s", (size_t)(text->next - text->start),
                   cause);
}

static hr_status take_value(scanner *text, json_t **out, hr_error *err) {
    json_error_t syntax;
    size_t size = HR_MIN((size_t)(text->end - text->next), INT_MAX);
    *out = json_loadb(text->next, size, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &syntax);
    text->next += HR_CLAMP((size_t)HR_MAX(syntax.position, 0), 0, size);
    return *out ? HR_OK : refuse_syntax(text, syntax.text, err);
}

/* Tools also write whole numbers as 3.0 or true. */
static bool read_integer(const json_t *object, const char *key, int64_t *out) {
    const json_t *value = json_object_get(object, key);
    double real = json_real_value(value);
    bool is_whole_real =
        json_is_real(value) && real > -0x1p53 && real < 0x1p53 && real == (double)(int64_t)real;
    *out = is_whole_real ? (int64_t)real : json_is_true(value) ? 1 : json_integer_value(value);
    return is_whole_real || json_is_integer(value) || json_is_boolean(value);
}

static hr_status add_named(hr_buffer *list, const json_t *element, const char *key, hr_arena *arena,
                           hr_error *err) {
    hr_coco_named named = {.name = json_string_value(json_object_get(element, key))};
    if (!read_integer(element, "id", &named.id) || !named.name)
        return hr_fail(err, HR_ERR_CORRUPT, "it needs a whole number \"id\" and a \"%s\"", key);
    named.name = hr_arena_text(arena, named.name);
    hr_buffer_append(list, &named, sizeof named);
    return named.name && !list->failed ? HR_OK : hr_fail_memory(err);
}

static hr_status add_image(hr_coco_file *file, const json_t *element, hr_error *err) {
    return add_named(&file->images, element, "file_name", file->arena, err);
}

static hr_status add_category(hr_coco_file *file, const json_t *element, hr_error *err) {
    return add_named(&file->categories, element, "name", file->arena, err);
}

static bool read_floats(const json_t *list, float *out) {
    bool all_are_numbers = json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        out[i] = (float)json_number_value(json_array_get(list, i));
        all_are_numbers &= json_is_number(json_array_get(list, i));
    }
    return all_are_numbers;
}

/* Each point is x, y and its visibility, which is 0 if it was not labelled. */
static int64_t count_labelled_points(const json_t *object) {
    const json_t *numbers = json_object_get(object, "keypoints");
    int64_t count = 0;
    for (size_t i = 2; i < json_array_size(numbers); i += 3)
        count += json_number_value(json_array_get(numbers, i)) > 0;
    return count;
}

static hr_coco_note describe_object(const json_t *object, int64_t image_id, bool needs_box) {
    hr_coco_note note = {.image_id = image_id,
                         .area = (float)json_number_value(json_object_get(object, "area"))};
    int64_t category, iscrowd, keypoints;
    if (!read_integer(object, "category_id", &category) || category < 0 || category > INT32_MAX)
        note.lacking = "a \"category_id\"";
    const json_t *box = json_object_get(object, "bbox");
    if (needs_box && (json_array_size(box) != HR_COUNTOF(note.bbox) || !read_floats(box, note.bbox)))
        note.lacking = "a \"bbox\" of four numbers";
    read_integer(object, "iscrowd", &iscrowd);
    if (!read_integer(object, "num_keypoints", &keypoints)) keypoints = count_labelled_points(object);
    note.category_id = (int32_t)category;
    note.iscrowd = iscrowd != 0;
    note.num_keypoints = (int32_t)keypoints;
    return note;
}

static void add_note(hr_coco_file *file, hr_coco_note note) {
    hr_buffer_append(&file->notes, &note, sizeof note);
}

static void add_with_numbers(hr_coco_file *file, hr_coco_note note, const json_t *list, size_t multiple,
                             const char *what) {
    float *numbers = hr_arena_array(file->arena, json_array_size(list), sizeof *numbers);
    file->notes.failed |= !numbers;
    if (!numbers) return;
    if (!read_floats(list, numbers) || json_array_size(list) % multiple != 0) note.lacking = what;
    note.numbers = numbers;
    note.number_count = json_array_size(list);
    add_note(file, note);
}

static void add_polygons(hr_coco_file *file, hr_coco_note note, const json_t *segmentation) {
    static const char needed[] = "a \"segmentation\" of polygons or of uncompressed \"counts\"";
    if (!json_is_array(segmentation))
        add_with_numbers(file, note, json_object_get(segmentation, "counts"), 1, needed);
    for (size_t i = 0; i < json_array_size(segmentation); i++)
        add_with_numbers(file, note, json_array_get(segmentation, i), 1, needed);
}

static void add_segments(hr_coco_file *file, int64_t image_id, const json_t *segments) {
    if (!json_is_array(segments))
        add_note(file, (hr_coco_note){.image_id = image_id, .lacking = "\"segments_info\""});
    for (size_t i = 0; i < json_array_size(segments); i++)
        add_note(file, describe_object(json_array_get(segments, i), image_id, true));
}

static void add_caption(hr_coco_file *file, int64_t image_id, const char *caption) {
    hr_coco_note note = {.image_id = image_id,
                         .lacking = caption ? NULL : "a \"caption\"",
                         .caption = hr_arena_text(file->arena, caption ? caption : "")};
    file->notes.failed |= !note.caption;
    add_note(file, note);
}

static hr_coco_task task_of(const json_t *annotation) {
    if (json_object_get(annotation, "caption")) return HR_COCO_CAPTIONING;
    if (json_object_get(annotation, "segments_info")) return HR_COCO_PANOPTIC;
    return json_array_size(json_object_get(annotation, "keypoints")) ? HR_COCO_KEYPOINT : HR_COCO_DETECTION;
}

static hr_status add_annotation(hr_coco_file *file, const json_t *element, hr_error *err) {
    int64_t image_id;
    if (!read_integer(element, "image_id", &image_id))
        return hr_fail(err, HR_ERR_CORRUPT, "it needs a whole number \"image_id\"");
    if (file->task == HR_COCO_BY_CONTENT) file->task = task_of(element);
    switch (file->task) {
    case HR_COCO_CAPTIONING:
        add_caption(file, image_id, json_string_value(json_object_get(element, "caption")));
        break;
    case HR_COCO_PANOPTIC: add_segments(file, image_id, json_object_get(element, "segments_info")); break;
    case HR_COCO_STUFF:
        add_polygons(file, describe_object(element, image_id, false),
                     json_object_get(element, "segmentation"));
        break;
    case HR_COCO_KEYPOINT:
        add_with_numbers(file, describe_object(element, image_id, true),
                         json_object_get(element, "keypoints"), 3, "\"keypoints\" in threes");
        break;
    default: add_note(file, describe_object(element, image_id, true)); break;
    }
    return file->notes.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status parse_list(hr_coco_file *file, scanner *text, const char *key, element_fn add,
                            hr_error *err) {
    if (!take_mark(text, '[')) return hr_fail(err, HR_ERR_CORRUPT, "\"%s\" is not a list", key);
    if (take_mark(text, ']')) return HR_OK;
    size_t index = 0;
    do {
        json_t *element;
        HR_TRY(take_value(text, &element, err));
        hr_status status = add(file, element, err);
        json_decref(element);
        if (status != HR_OK) hr_error_prefix(err, "%s[%zu]", key, index);
        HR_TRY(status);
        index++;
    } while (take_mark(text, ','));
    return take_mark(text, ']') ? HR_OK : refuse_syntax(text, "']' expected", err);
}

static hr_status parse_member(hr_coco_file *file, scanner *text, const char *key, hr_error *err) {
    if (!key || !take_mark(text, ':')) return refuse_syntax(text, "a key and ':' expected", err);
    file->has_images |= strcmp(key, "images") == 0;
    if (strcmp(key, "images") == 0) return parse_list(file, text, key, add_image, err);
    if (strcmp(key, "categories") == 0) return parse_list(file, text, key, add_category, err);
    if (strcmp(key, "annotations") == 0) return parse_list(file, text, key, add_annotation, err);
    json_t *other;
    HR_TRY(take_value(text, &other, err));
    json_decref(other);
    return HR_OK;
}

hr_status hr_coco_file_parse(hr_coco_file *file, const char *whole, hr_error *err) {
    scanner text = {whole, whole, whole + strlen(whole)};
    HR_TRY(hr_json_check_nesting(whole, (size_t)(text.end - whole), err));
    if (!take_mark(&text, '{')) return refuse_syntax(&text, "'{' expected", err);
    do {
        json_t *key;
        HR_TRY(take_value(&text, &key, err));
        hr_status status = parse_member(file, &text, json_string_value(key), err);
        json_decref(key);
        HR_TRY(status);
    } while (take_mark(&text, ','));
    if (!take_mark(&text, '}') || !take_mark(&text, '\0'))
        return refuse_syntax(&text, "'}' and the end expected", err);
    if (file->task == HR_COCO_BY_CONTENT) file->task = HR_COCO_DETECTION;
    return file->has_images ? HR_OK : hr_fail(err, HR_ERR_CORRUPT, "it has no \"images\"");
}

void hr_coco_file_free(hr_coco_file *file) {
    hr_buffer_free(&file->images);
    hr_buffer_free(&file->categories);
    hr_buffer_free(&file->notes);
}
