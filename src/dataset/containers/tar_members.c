#include "dataset/containers/tar_members.h"

#include "core/bytes.h"

#include <jansson.h>
#include <string.h>

enum { LONGEST_STEM = 60 }; /* so that a name fits a plain header */

static const char *const picture_extensions[] = {"jpg", "jpeg", "png", "webp", "bmp", "gif", "img", NULL};
static const char *const text_extensions[] = {"txt", "text", "transcript", "json", "jsn", NULL};

static bool is_one_of(const char *text, const char *const *list) {
    while (*list && strcmp(text, *list) != 0) list++;
    return *list != NULL;
}

size_t hr_member_key_length(const char *name) {
    const char *slash = strrchr(name, '/'), *last_part = slash ? slash + 1 : name;
    const char *dot = strchr(last_part, '.');
    return dot && dot > last_part && dot[1] ? (size_t)(dot - name) : 0;
}

static char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

bool hr_member_tidy_suffix(char *suffix) {
    size_t length = 0, ending = strlen(".gz");
    for (; suffix[length]; length++) suffix[length] = lower(suffix[length]);
    if (length <= ending || strcmp(suffix + length - ending, ".gz") != 0) return false;
    suffix[length - ending] = '\0';
    return true;
}

static const char *extension_of(const char *suffix) {
    const char *dot = strrchr(suffix, '.');
    return dot ? dot + 1 : suffix;
}

hr_member_form hr_member_form_of(const char *suffix) {
    const char *extension = extension_of(suffix);
    if (is_one_of(extension, text_extensions)) return HR_MEMBER_TEXT;
    if (strcmp(extension, "cls") == 0 || strcmp(extension, "cls2") == 0) return HR_MEMBER_INTEGER;
    return strcmp(extension, "npy") == 0 ? HR_MEMBER_NPY : HR_MEMBER_BYTES;
}

bool hr_is_picture_extension(const char *extension) {
    return is_one_of(extension, picture_extensions);
}

const char *hr_picture_extension_of(hr_span bytes) {
    static const struct {
        const char *mark, *extension;
    } formats[] = {{"\xFF\xD8", "jpg"}, {"\x89PNG", "png"}, {"RIFF", "webp"}, {"BM", "bmp"}, {"GIF8", "gif"}};
    for (size_t i = 0; i < HR_COUNTOF(formats); i++)
        if (hr_span_starts_with(bytes, formats[i].mark)) return formats[i].extension;
    return "img";
}

static hr_member_form form_of_column(const hr_schema *schema, const hr_column *column) {
    bool is_scalar = column->shape.rank == 0;
    if (hr_dtype_is_span(column->dtype) && !is_scalar) return HR_MEMBER_EXAMPLE;
    if (column->dtype == HR_STRING) return HR_MEMBER_TEXT;
    if (column->dtype == HR_BYTES) {
        bool is_picture = schema->picture_column && strcmp(column->name, schema->picture_column) == 0;
        return is_picture && !hr_is_picture_extension(column->name) ? HR_MEMBER_PICTURE : HR_MEMBER_BYTES;
    }
    bool fits_int64 = hr_dtype_is_integer(column->dtype) && column->dtype != HR_U64;
    return is_scalar && fits_int64 ? HR_MEMBER_INTEGER : HR_MEMBER_NPY;
}

/* The name itself if it says the right form already, as one that came from a tar file does. */
static const char *suffix_for(const char *name, hr_member_form form, hr_arena *arena) {
    static const char *const extensions[] = {[HR_MEMBER_BYTES] = "bin",
                                             [HR_MEMBER_TEXT] = "txt",
                                             [HR_MEMBER_INTEGER] = "cls",
                                             [HR_MEMBER_NPY] = "npy",
                                             [HR_MEMBER_EXAMPLE] = "pb"};
    if (form == HR_MEMBER_PICTURE) return "img";
    if (form == HR_MEMBER_INTEGER && strcmp(name, "label") == 0) return "cls";
    char *stem = hr_arena_printf(arena, "%.*s", LONGEST_STEM, name);
    if (!stem) return NULL;
    for (char *letter = stem; *letter; letter++) {
        *letter = lower(*letter);
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789.-", *letter)) *letter = '_';
    }
    /* webdataset keeps names with two underscores for itself. */
    bool is_telling =
        hr_member_form_of(stem) == form && strcmp(extension_of(stem), "gz") != 0 && stem[0] != '_';
    return is_telling ? stem : hr_arena_printf(arena, "%s.%s", stem, extensions[form]);
}

/* `taken` gives for each suffix the number to try next. NULL when memory is short. */
static const char *take_suffix(const char *plain, bool is_reserved, json_t *taken, hr_arena *arena) {
    const json_t *next = json_object_get(taken, plain);
    json_int_t number = next ? json_integer_value(next) : 2;
    const char *suffix = plain;
    while (suffix && (json_object_get(taken, suffix) || (suffix == plain && is_reserved)))
        suffix = hr_arena_printf(arena, "%lld.%s", number++, plain);
    if (!suffix || json_object_set_new_nocheck(taken, suffix, json_integer(2)) != 0) return NULL;
    return !next || json_object_set_new_nocheck(taken, plain, json_integer(number)) == 0 ? suffix : NULL;
}

hr_member *hr_members_of_schema(const hr_schema *schema, hr_arena *arena) {
    size_t count = schema->column_count;
    hr_member *members = hr_arena_array(arena, count, sizeof *members);
    bool has_picture = false;
    for (size_t i = 0; members && i < count; i++) {
        members[i].form = form_of_column(schema, &schema->columns[i]);
        has_picture |= members[i].form == HR_MEMBER_PICTURE;
    }
    json_t *taken = json_object();
    for (size_t i = 0; members && i < count; i++) {
        const char *plain = suffix_for(schema->columns[i].name, members[i].form, arena);
        bool is_reserved =
            plain && has_picture && members[i].form != HR_MEMBER_PICTURE && hr_is_picture_extension(plain);
        members[i].suffix = plain ? take_suffix(plain, is_reserved, taken, arena) : NULL;
        if (!members[i].suffix) members = NULL;
    }
    json_decref(taken);
    return members;
}
