#include "core/bytes.h"
#include "core/path.h"
#include "dataset/tables/csv.h"
#include "dataset/tables/split_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const hr_split_files split_files = {{"%s.csv"}, {"train", "test"}};

/* The original files have no header, but a widespread copy has this one. */
static const char header[] = "Class Index,Title,Description";

static bool starts_with(const char *path, const char *text) {
    uint8_t start[64];
    return hr_span_starts_with((hr_span){start, hr_peek_file(path, start, sizeof start)}, text);
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const char *const names[] = {"index", "title", "description"}, *const types[] = {"string"};
    static const char *const indexes[] = {"1", "2", "3", "4"};
    static const char *const classes[] = {"World", "Sports", "Business", "Sci/Tech"};
    hr_csv_params *params = hr_arena_alloc(&base->arena, sizeof *params);
    if (!params) return hr_fail_memory(err);
    *params = (hr_csv_params){
        .table = {.types = {types, 1}, .label_column = "index", .classes = {indexes, HR_COUNTOF(indexes)}},
        .field_delim = ",",
        .column_names = {names, HR_COUNTOF(names)}};
    hr_text_list *paths = &params->table.files.path;
    HR_TRY(hr_split_files_choose(&split_files, bound, &base->arena, paths, err));
    params->header = starts_with(paths->values[0], header) ? HR_CSV_HEADER_PRESENT : HR_CSV_HEADER_ABSENT;
    HR_TRY(hr_csv_open(base, params, err));
    base->schema.classes = classes;
    return HR_OK;
}

static bool member_starts_with(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && starts_with(path, text);
}

static bool is_named_after_it(const char *folder) {
    char absolute[PATH_MAX];
    return realpath(folder, absolute) && strcasestr(hr_path_name(absolute), "ag_news");
}

/* Many sets are a train.csv and a test.csv, so those alone say nothing. */
static bool recognise(const char *path) {
    if (!hr_split_files_exist(&split_files, path, NULL)) return false;
    return member_starts_with(path, "classes.txt", "World\nSports\nBusiness") ||
           member_starts_with(path, "train.csv", header) || is_named_after_it(path);
}

static bool has_split(const char *path, const char *usage) {
    return hr_split_files_exist(&split_files, path, usage);
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder of train.csv and test.csv."},
    {HR_USAGE_PARAM, .doc = "\"train\" (the default), \"test\" or \"all\"."},
};

const hr_source_kind hr_source_ag_news = {
    .descriptor = {"ag_news",
                   "AG News. Gives index (\"1\" to \"4\"), title, description, and label (int32, from 0).",
                   HR_PARAMS(hr_source_files, params)},
    .size = sizeof(hr_csv_source),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
