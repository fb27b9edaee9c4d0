/* MindRecord as a source. */
#include "core/path.h"
#include "core/url.h"
#include "dataset/file_stamp.h"
#include "dataset/seek_index.h"
#include "dataset/source.h"
#include "mindrecord/selection.h"

#include <ctype.h>
#include <string.h>

/* Reaching a row means going through its page. Beyond this, nine pages take more than milliseconds. */
enum { MOST_ROWS_TO_SAMPLE_EVENLY = 100000 };

typedef struct {
    hr_source_files files;
    const char *field;
    hr_int_list values;
    hr_text_list texts;
} record_params;

typedef struct {
    hr_source base;
    hr_record_reader *reader;
    hr_seek_index *seek_index; /* NULL without a column that could have one */
    bool is_selection;
    hr_buffer selected; /* of uint64_t: rows of the set */
} record_source;

static uint64_t row_in_set(const record_source *source, uint64_t row) {
    return source->is_selection ? ((const uint64_t *)source->selected.data)[row] : row;
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    record_source *source = (record_source *)base;
    return hr_record_read(source->reader, row_in_set(source, request->row), request->wanted, request->arena,
                          values, err);
}

static hr_status check_row(hr_source *base, const hr_row_request *request, hr_error *err) {
    record_source *source = (record_source *)base;
    return hr_record_check_row(source->reader, row_in_set(source, request->row), request->arena, err);
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const hr_record_reader *reader = ((const record_source *)base)->reader;
    row = row_in_set((const record_source *)base, row);
    size_t count;
    const hr_record_shard *shard = hr_record_shards(reader, &count) + hr_record_shard_of(reader, row);
    hr_error_prefix(err, "%s: row %" PRIu64, shard->path, row - shard->first_row);
}

static hr_seek_place place_of(const record_source *source, const hr_picture_request *request) {
    uint64_t row = row_in_set(source, request->row);
    size_t count, shard = hr_record_shard_of(source->reader, row);
    return (hr_seek_place){shard, row - hr_record_shards(source->reader, &count)[shard].first_row,
                           request->column};
}

static hr_status locate(hr_source *base, const hr_picture_request *request, hr_encoded *out, hr_error *err) {
    record_source *source = (record_source *)base;
    *out = (hr_encoded){0};
    HR_TRY(hr_record_locate(source->reader, row_in_set(source, request->row), request->column, &out->extent,
                            err));
    out->bytes.size = out->extent.size;
    if (!request->with_entry) return HR_OK;
    return hr_seek_index_attach(source->seek_index, place_of(source, request), request->arena, out, err);
}

static void expect(hr_source *base, const hr_picture_request *request) {
    record_source *source = (record_source *)base;
    hr_seek_index_prefetch(source->seek_index, place_of(source, request));
}

static hr_status fetch_ahead(hr_source *base, const hr_forecast *forecast, hr_error *err) {
    record_source *source = (record_source *)base;
    if (forecast->with_entry && hr_column_is_seekable(&base->schema.columns[forecast->column])) {
        hr_seek_place place =
            place_of(source, &(hr_picture_request){.row = forecast->row, .column = forecast->column});
        (forecast->is_near ? hr_seek_index_prefetch : hr_seek_index_prefetch_offsets)(source->seek_index,
                                                                                      place);
    }
    return hr_record_expect(source->reader, row_in_set(source, forecast->row), forecast->column,
                            forecast->is_near, err);
}

static void review(hr_source *base, const hr_picture_request *request, const hr_encoded *picture) {
    record_source *source = (record_source *)base;
    if (request->with_entry) hr_seek_index_review(source->seek_index, place_of(source, request), picture);
}

static hr_status open_seek_index(record_source *source, hr_error *err) {
    hr_source *base = &source->base;
    size_t count;
    const hr_record_shard *shards = hr_record_shards(source->reader, &count);
    hr_data_file *files = hr_arena_array(&base->arena, count, sizeof *files);
    if (!files) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) files[i] = (hr_data_file){shards[i].path, shards[i].rows};
    for (size_t i = 0; i < count; i++) base->is_remote |= hr_is_url(shards[i].path);
    base->indexed_files = source->is_selection ? NULL : files;
    base->indexed_file_count = count;
    if (hr_seekable_columns(base->schema.columns, base->schema.column_count) == 0) return HR_OK;
    return hr_seek_index_open(files, count, &base->schema, &base->observer, &source->seek_index, err);
}

static hr_status check(hr_source *base, hr_error *err) {
    hr_record_reader *reader = ((record_source *)base)->reader;
    size_t count;
    hr_record_shards(reader, &count);
    for (size_t shard = 0; shard < count; shard++)
        HR_TRY(hr_record_check_index(reader, shard, &base->observer, err));
    return HR_OK;
}

static void add_selection(const record_source *source, hr_digest *digest) {
    if (source->is_selection) hr_digest_add(digest, source->selected.data, source->selected.size);
}

static bool digest_records(hr_source *base, hr_digest *digest) {
    const record_source *source = (record_source *)base;
    const char *set_id = hr_record_set_id(source->reader);
    hr_digest_add_text(digest, set_id);
    add_selection(source, digest);
    return set_id[0] != '\0' || source->is_selection;
}

static hr_status stamp_shards(hr_source *base, hr_digest *stamp, hr_error *err) {
    const hr_record_reader *reader = ((record_source *)base)->reader;
    add_selection((record_source *)base, stamp);
    size_t count;
    hr_record_shards(reader, &count);
    for (size_t shard = 0; shard < count; shard++)
        HR_TRY(hr_stamp_file(stamp, hr_record_shard_file(reader, shard), err));
    return HR_OK;
}

static void close_source(hr_source *base) {
    hr_buffer_free(&((record_source *)base)->selected);
    hr_seek_index_close(((record_source *)base)->seek_index);
    hr_record_close(((record_source *)base)->reader);
}

/* The length of "x.mindrecord" in "x.mindrecord03"; 0 if `name` is not that of a shard. */
static size_t set_name_length(const char *name) {
    static const char ending[] = ".mindrecord";
    size_t length = strlen(name), ending_length = strlen(ending);
    while (length > 0 && isdigit((unsigned char)name[length - 1])) length--;
    bool is_shard = name[0] != '.' && length > ending_length &&
                    memcmp(name + length - ending_length, ending, ending_length) == 0;
    return is_shard ? length : 0;
}

typedef struct {
    const char *first, *second; /* the names of up to two sets */
} set_names;

/* "test" starts a word of "my_testset", but not of "train_latest". */
static bool starts_a_word(const char *name, const char *word) {
    for (const char *at = name; (at = strstr(at, word)); at++)
        if (at == name || !isalpha((unsigned char)at[-1]) || !isalpha((unsigned char)at[0])) return true;
    return false;
}

/* The sets in a folder in whose names `word` starts a word. */
static hr_status find_sets(const char *folder, const char *word, hr_arena *arena, set_names *out,
                           hr_error *err) {
    hr_folder listing;
    *out = (set_names){0};
    HR_TRY(hr_list_folder(folder, arena, &listing, err));
    for (size_t i = 0; i < listing.count && !out->second; i++) {
        size_t length = set_name_length(listing.entries[i].name);
        if (length == 0 || listing.entries[i].kind != HR_PATH_FILE) continue;
        const char *name = hr_arena_printf(arena, "%.*s", (int)length, listing.entries[i].name);
        if (!name) return hr_fail_memory(err);
        if (!starts_a_word(name, word)) continue;
        if (!out->first) out->first = name;
        if (strcmp(out->first, name) != 0) out->second = name;
    }
    return HR_OK;
}

static hr_status choose_set(const char *folder, const char *usage, hr_arena *arena, const char **out,
                            hr_error *err) {
    set_names sets;
    const char *split = usage ? usage : "train";
    HR_TRY(find_sets(folder, split, arena, &sets, err));
    if (!sets.first && !usage) HR_TRY(find_sets(folder, "", arena, &sets, err));
    if (!sets.first) return hr_fail(err, HR_ERR_IO, "%s: there is no %s.mindrecord", folder, split);
    if (sets.second)
        return hr_fail(err, HR_ERR_INVALID, "%s: both %s and %s fit; give the path of one", folder,
                       sets.first, sets.second);
    *out = hr_path_join(arena, folder, sets.first);
    return *out ? HR_OK : hr_fail_memory(err);
}

static hr_status select_rows(record_source *source, const record_params *params, hr_error *err) {
    if (!params->field) return HR_OK;
    hr_source *base = &source->base;
    hr_record_query query = {params->field, params->values, params->texts};
    HR_TRY(hr_record_select(source->reader, &query, &base->observer, &source->selected, err));
    source->is_selection = true;
    base->rows = source->selected.size / sizeof(uint64_t);
    if (base->rows == 0)
        hr_notice(&base->observer, "%s: no row has such a \"%s\"", params->files.path.values[0],
                  params->field);
    return HR_OK;
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row,
                                              .name_row = name_row,
                                              .locate = locate,
                                              .expect = expect,
                                              .review = review,
                                              .fetch_ahead = fetch_ahead,
                                              .check_row = check_row,
                                              .check = check,
                                              .digest = digest_records,
                                              .digest_of = "content in its records",
                                              .stamp = stamp_shards,
                                              .close = close_source};
    const hr_source_files *files = params;
    record_source *source = (record_source *)base;
    base->methods = &methods;
    const char *path = files->path.values[0];
    if (!files->is_list && hr_path_kind_of(path) == HR_PATH_FOLDER)
        HR_TRY(choose_set(path, files->usage, &base->arena, &path, err));
    else
        HR_TRY(hr_refuse_usage(path, files->usage, err));
    if (files->is_list)
        HR_TRY(hr_record_open_shards(files->path.values, files->path.count, &base->observer, &source->reader,
                                     err));
    else
        HR_TRY(hr_record_open_set(path, &base->observer, &source->reader, err));
    base->schema = *hr_record_schema(source->reader);
    base->rows = hr_record_rows(source->reader);
    HR_TRY(select_rows(source, params, err));
    bool has_set_id = hr_record_set_id(source->reader)[0] != '\0';
    base->samples_first_row_only = has_set_id && base->rows > MOST_ROWS_TO_SAMPLE_EVENLY;
    return open_seek_index(source, err);
}

static bool has_split(const char *path, const char *usage) {
    hr_arena arena = {0};
    set_names sets;
    bool found = find_sets(path, usage, &arena, &sets, NULL) == HR_OK && sets.first;
    hr_arena_free(&arena);
    return found;
}

/* Records that were converted into their own source's folder do not take that folder over. */
static bool holds_only_records(const char *path) {
    hr_arena arena = {0};
    hr_folder listing = {0};
    bool has_shard = false, has_folder = false;
    if (hr_list_folder(path, &arena, &listing, NULL) != HR_OK) listing.count = 0;
    for (size_t i = 0; i < listing.count; i++) {
        has_shard |= set_name_length(listing.entries[i].name) > 0;
        has_folder |= listing.entries[i].kind == HR_PATH_FOLDER && listing.entries[i].name[0] != '.';
    }
    hr_arena_free(&arena);
    return has_shard && !has_folder;
}

static bool recognise(const char *path) {
    hr_path_kind kind = hr_path_kind_of(path);
    if (kind == HR_PATH_FOLDER) return holds_only_records(path);
    return hr_record_set_exists(path) || (kind == HR_PATH_FILE && set_name_length(hr_path_name(path)) > 0);
}

static hr_status check_params(const void *bound, hr_error *err) {
    const record_params *params = bound;
    if (params->field || params->values.count + params->texts.count == 0) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"values\" and \"texts\" need a \"field\"");
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "A shard or a set's name, which opens the whole set; a list of shards, which opens exactly "
            "those; or a folder of sets."},
    {HR_USAGE_PARAM, .doc = "In a folder, a word of the set's name: \"train\" by default."},
    {HR_PARAM(record_params, field, TEXT), .fallback = "null",
     .doc = "Keeps only the rows in which this indexed column has one of `values` or `texts`."},
    {HR_PARAM(record_params, values, INTS), .fallback = "null", .min_count = 1,
     .doc = "What to keep, for an integer or bool column."},
    {HR_PARAM(record_params, texts, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "What to keep, for a string column."},
};

const hr_source_kind hr_source_mindrecord = {
    .descriptor = {"mindrecord", "MindRecord files, ours or MindSpore's. Gives the columns that they hold.",
                   HR_PARAMS(record_params, params), check_params},
    .size = sizeof(record_source),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
