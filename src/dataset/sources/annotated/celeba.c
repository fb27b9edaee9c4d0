#include "core/path.h"
#include "dataset/sources/annotated/listing.h"

#include <stdlib.h>
#include <string.h>

static const char attribute_file[] = "list_attr_celeba.txt", partition_file[] = "list_eval_partition.txt";
static const char separators[] = " \t";

enum { ATTR = HR_LISTED_COLUMNS, ALL_PARTS = -1 };

typedef struct {
    hr_listing listing;
    hr_column columns[ATTR + 1];
} celeba;

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    celeba *source = (celeba *)base;
    HR_TRY(hr_listing_read_row(&source->listing, request, values, err));
    values[ATTR] = (hr_tensor){HR_I32, source->columns[ATTR].shape,
                               hr_listing_entry(&source->listing, request->row)->notes};
    return HR_OK;
}

static hr_status parse_part(const char *usage, int *out, hr_error *err) {
    static const char *const names[] = {"all", "train", "valid", "test"};
    if (!usage) usage = "train";
    if (strcmp(usage, "val") == 0) usage = "valid";
    for (size_t i = 0; i < HR_COUNTOF(names); i++) {
        *out = ALL_PARTS + (int)i;
        if (strcmp(usage, names[i]) == 0) return HR_OK;
    }
    return hr_fail(err, HR_ERR_INVALID,
                   "\"usage\" must be \"train\", \"valid\", \"test\" or \"all\", not \"%s\"", usage);
}

static bool parse_attributes(char *text, int32_t *out, size_t count) {
    size_t found = 0;
    for (char *word; (word = strtok_r(NULL, separators, &text)); found++) {
        bool is_set = strcmp(word, "1") == 0;
        if (found == count || (!is_set && strcmp(word, "-1") != 0 && strcmp(word, "0") != 0)) return false;
        out[found] = is_set;
    }
    return found == count;
}

static hr_status add_row(celeba *source, const char *name, char *attributes, size_t line_number,
                         hr_error *err) {
    hr_arena *arena = &source->listing.base.arena;
    size_t count = (size_t)source->columns[ATTR].shape.dims[0];
    size_t room = HR_MIN(count, strlen(attributes)); /* a short line must not cost what a whole one does */
    hr_listed entry = {hr_arena_text(arena, name), NULL, hr_arena_array(arena, room, sizeof(int32_t))};
    if (!entry.notes) return hr_fail_memory(err);
    if (!parse_attributes(attributes, entry.notes, count)) {
        entry.problem = hr_arena_printf(arena, "line %zu of %s should have %zu attributes of 1 or -1",
                                        line_number, attribute_file, count);
        if (!entry.problem) return hr_fail_memory(err);
    }
    return hr_listing_add(&source->listing, entry, err);
}

/* The two files list the pictures in the same order. */
static hr_status next_part(hr_list_lines *partitions, const char *name, int *out, hr_error *err) {
    char *rest, *line = hr_next_line(partitions);
    const char *listed = line ? strtok_r(line, separators, &rest) : "";
    const char *part = line ? strtok_r(NULL, separators, &rest) : NULL;
    if (strcmp(listed, name) != 0 || !part || part[0] < '0' || part[0] > '2' || part[1])
        return hr_fail(err, HR_ERR_CORRUPT, "%s should have \"%s\" next, with 0, 1 or 2", partition_file,
                       name);
    *out = part[0] - '0';
    return HR_OK;
}

static hr_status parse_rows(celeba *source, char *text, hr_list_lines *partitions, int wanted_part,
                            hr_error *err) {
    hr_list_lines lines = hr_listing_lines(text);
    size_t rows = 0;
    const char *declared = hr_next_line(&lines);
    char *line = hr_next_line(&lines), *rest;
    if (!declared || !line)
        return hr_fail(err, HR_ERR_CORRUPT, "it lacks the count or the attributes' names");
    source->columns[ATTR] = (hr_column){"attr", HR_I32, {1, {0}}};
    for (; strtok_r(line, separators, &rest); line = NULL) source->columns[ATTR].shape.dims[0]++;
    for (; (line = hr_next_line(&lines)); rows++) {
        const char *name = strtok_r(line, separators, &rest);
        int part = ALL_PARTS;
        if (wanted_part != ALL_PARTS) HR_TRY(next_part(partitions, name, &part, err));
        if (part == wanted_part) HR_TRY(add_row(source, name, rest, lines.number, err));
    }
    if (strtoull(declared, NULL, 10) == rows) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "its first line says \"%.40s\", but it lists %zu pictures", declared,
                   rows);
}

static hr_status load(celeba *source, const hr_source_files *files, hr_arena *scratch, hr_error *err) {
    hr_listing *listing = &source->listing;
    const char *root;
    int part;
    HR_TRY(hr_listing_path(files, &root, err));
    HR_TRY(parse_part(files->usage, &part, err));
    const char *partition_path = hr_path_join(scratch, root, partition_file);
    listing->list = hr_path_join(&listing->base.arena, root, attribute_file);
    listing->folder = hr_path_join(&listing->base.arena, root, "img_align_celeba");
    if (!partition_path || !listing->list || !listing->folder) return hr_fail_memory(err);
    if (hr_path_kind_of(listing->folder) != HR_PATH_FOLDER) listing->folder = root;
    if (!files->usage && hr_path_kind_of(partition_path) == HR_PATH_MISSING) {
        hr_notice(&listing->base.observer, "%s is missing, so the pictures of every split are read",
                  partition_path);
        part = ALL_PARTS;
    }

    char *attributes, *partitions = (char[]){""};
    HR_TRY(hr_listing_read(listing, listing->list, scratch, &attributes, err));
    if (part != ALL_PARTS) HR_TRY(hr_listing_read(listing, partition_path, scratch, &partitions, err));
    hr_list_lines partition_lines = hr_listing_lines(partitions);
    hr_status status = parse_rows(source, attributes, &partition_lines, part, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", listing->list);
    return status;
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {
        .read = read_row, .stamp = hr_listing_stamp, HR_LISTING_METHODS};
    static const hr_column first_columns[] = {HR_LISTING_COLUMNS};
    celeba *source = (celeba *)base;
    base->methods = &methods;
    memcpy(source->columns, first_columns, sizeof first_columns);
    hr_listing_set_columns(&source->listing, source->columns, HR_COUNTOF(source->columns));
    hr_arena scratch = {0};
    hr_status status = load(source, params, &scratch, err);
    hr_arena_free(&scratch);
    return status;
}

static bool recognise(const char *path) {
    return hr_path_kind_within(path, attribute_file) == HR_PATH_FILE;
}

static bool has_split(const char *path, const char *usage) {
    int part;
    return parse_part(usage, &part, NULL) == HR_OK &&
           hr_path_kind_within(path, partition_file) == HR_PATH_FILE;
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "The folder of list_attr_celeba.txt. The pictures are beside it, or in img_align_celeba."},
    {HR_USAGE_PARAM, .doc = "\"train\" (the default), \"valid\", \"test\" or \"all\"."},
};

const hr_source_kind hr_source_celeba = {
    .descriptor = {"celeba",
                   "CelebA. Gives image (bytes), file_name and attr (int32, 0 or 1 for each attribute).",
                   HR_PARAMS(hr_source_files, params)},
    .size = sizeof(celeba),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
