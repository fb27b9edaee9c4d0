/* LMDB as a source: Caffe's Datum messages, plain values, or what we wrote. */
#include "core/parts.h"
#include "core/path.h"
#include "dataset/containers/datum.h"
#include "dataset/containers/example.h"
#include "dataset/containers/lmdb_file.h"
#include "dataset/containers/shard_names.h"
#include "dataset/containers/stored_schema.h"
#include "dataset/containers/survey.h"
#include "dataset/file_stamp.h"
#include "transforms/codec/picture.h"

typedef enum { AUTO, DATUM, PLAIN, OURS } value_form;

typedef struct {
    hr_source_files files;
    const char *database;
    int values, pixels;
} lmdb_params;

typedef struct {
    uint64_t first_row;
    hr_lmdb_file lmdb;
} shard;

typedef struct {
    hr_source base;
    const lmdb_params *params;
    shard *shards;
    size_t shard_count;
    value_form form;
    hr_datum_columns stored; /* if it is ours */
    hr_column columns[3];    /* if not: the value, a Datum's label, and the key */
} lmdb_source;

static const shard *shard_of(const lmdb_source *source, uint64_t row) {
    return source->shards + HR_PART_OF_ROW(source->shards, source->shard_count, row);
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const shard *found = shard_of((const lmdb_source *)base, row);
    hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(found->lmdb.file), row - found->first_row);
}

static hr_status read_entry(const lmdb_source *source, uint64_t row, bool wants_value, hr_arena *arena,
                            hr_lmdb_entry *out, hr_error *err) {
    const shard *found = shard_of(source, row);
    HR_TRY(hr_lmdb_read(&found->lmdb, row - found->first_row, wants_value, arena, out, err));
    if (!out->is_database) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED, "\"%.*s\" is a database of its own; choose one with \"database\"",
                   (int)out->key.size, (const char *)out->key.data);
}

/* A position of -1 is no column. */
static hr_status read_datum(const lmdb_source *source, hr_span message, int image, int label,
                            const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const hr_column *columns = source->base.schema.columns;
    hr_datum datum;
    HR_TRY(hr_datum_parse(message, &datum, err));
    if (label >= 0) {
        HR_TRY(hr_tensor_alloc(&values[label], columns[label].dtype, &(hr_shape){0}, request->arena, err));
        hr_tensor_set_integer(&values[label], 0, datum.label);
    }
    if (!request->wanted[image]) return HR_OK;
    hr_datum_pixels pixels = source->form == OURS ? HR_PIXELS_RGB : (hr_datum_pixels)source->params->pixels;
    HR_TRY(hr_datum_image(&datum, pixels, request->arena, &values[image], err));
    return hr_column_check_value(&columns[image], &values[image], err);
}

static hr_status read_ours(const lmdb_source *source, hr_span message, const hr_row_request *request,
                           hr_tensor *values, hr_error *err) {
    const hr_schema *schema = &source->base.schema;
    const hr_datum_columns *stored = &source->stored;
    hr_example_layout layout = {
        .columns = schema->columns, .count = schema->column_count, .refuses_others = true};
    if (stored->image < 0)
        return hr_example_read(&layout, message, request->wanted, request->arena, values, err);
    HR_TRY(read_datum(source, message, stored->image, stored->label, request, values, err));
    bool *wanted = hr_arena_array(request->arena, layout.count, sizeof *wanted);
    if (!wanted) return hr_fail_memory(err);
    for (size_t i = 0; i < layout.count; i++) wanted[i] = request->wanted[i] && stored->others[i];
    return hr_example_read(&layout, hr_proto_find(message, HR_PROTO_OTHER_COLUMNS), wanted, request->arena,
                           values, err);
}

static hr_status read_values(const lmdb_source *source, const hr_row_request *request, hr_tensor *values,
                             hr_error *err) {
    bool wants_value =
        source->form == OURS || request->wanted[0] || (source->form == DATUM && request->wanted[1]);
    hr_lmdb_entry entry;
    HR_TRY(read_entry(source, request->row, wants_value, request->arena, &entry, err));
    if (source->form == OURS) return read_ours(source, entry.value, request, values, err);
    hr_tensor *key = &values[source->base.schema.column_count - 1];
    HR_TRY(hr_tensor_of_span(key, HR_STRING, entry.key.data, entry.key.size, request->arena, err));
    if (!wants_value) return HR_OK;
    if (source->form == DATUM) return read_datum(source, entry.value, 0, 1, request, values, err);
    return hr_tensor_of_span(&values[0], HR_BYTES, entry.value.data, entry.value.size, request->arena, err);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    hr_status status = read_values((lmdb_source *)base, request, values, err);
    if (status != HR_OK) name_row(base, request->row, err);
    return status;
}

static hr_status stamp_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    lmdb_source *source = (lmdb_source *)base;
    for (size_t i = 0; i < source->shard_count; i++)
        HR_TRY(hr_stamp_file(stamp, source->shards[i].lmdb.file, err));
    return HR_OK;
}

static void close_source(hr_source *base) {
    lmdb_source *source = (lmdb_source *)base;
    for (size_t i = 0; i < source->shard_count; i++) hr_lmdb_close(&source->shards[i].lmdb);
}

static const char *data_file_of(const char *path, hr_arena *arena) {
    return hr_path_kind_of(path) == HR_PATH_FOLDER ? hr_path_join(arena, path, "data.mdb") : path;
}

static hr_status open_shards(lmdb_source *source, hr_error *err) {
    hr_source *base = &source->base;
    hr_text_list paths = source->params->files.path;
    HR_TRY(hr_refuse_usage(paths.values[0], source->params->files.usage, err));
    HR_TRY(hr_expand_shard_sets(&paths, &base->arena, err));
    source->shards = hr_arena_array(&base->arena, paths.count, sizeof *source->shards);
    if (!source->shards) return hr_fail_memory(err);
    for (size_t i = 0; i < paths.count; i++) {
        shard *next = &source->shards[source->shard_count++];
        const char *path = data_file_of(paths.values[i], &base->arena);
        if (!path) return hr_fail_memory(err);
        HR_TRY(hr_lmdb_open(path, source->params->database, &next->lmdb, err));
        next->first_row = base->rows;
        base->rows += next->lmdb.entries;
    }
    return HR_OK;
}

static hr_status find_stored_schema(lmdb_source *source, hr_arena *scratch, hr_error *err) {
    hr_source *base = &source->base;
    hr_span stored = {0};
    bool is_first = true;
    for (const shard *next = source->shards; next < source->shards + source->shard_count; next++) {
        hr_lmdb_entry entry;
        hr_arena_reset(scratch);
        if (!next->lmdb.entries || hr_lmdb_read(&next->lmdb, 0, true, scratch, &entry, NULL) != HR_OK)
            continue;
        hr_span found = hr_proto_find(entry.value, HR_PROTO_STORED_SCHEMA);
        hr_status status = hr_stored_schema_note(found, is_first, &base->arena, &stored, err);
        if (status == HR_OK && is_first && stored.size)
            status = hr_stored_schema_parse(stored, &base->arena, &base->schema, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", hr_file_path(next->lmdb.file));
        HR_TRY(status);
        is_first = false;
    }
    if (!stored.size) return HR_OK;
    source->form = OURS;
    return hr_datum_columns_of(&base->schema, &base->arena, &source->stored, err);
}

typedef struct {
    size_t rows, pictures, datums;
    size_t datums_of_type[HR_DTYPE_COUNT];
    hr_column image_of_type[HR_DTYPE_COUNT];
} value_survey;

static void survey_values(const lmdb_source *source, hr_arena *scratch, value_survey *survey) {
    for (size_t row = 0, bytes = 0;
         row < HR_MIN(source->base.rows, HR_SURVEY_ROWS) && bytes < HR_SURVEY_BYTES; row++) {
        hr_lmdb_entry entry;
        hr_datum datum;
        hr_arena_reset(scratch);
        if (read_entry(source, row, true, scratch, &entry, NULL) != HR_OK) continue;
        bytes += entry.value.size;
        survey->rows++;
        survey->pictures += hr_picture_recognise(entry.value);
        if (hr_datum_parse(entry.value, &datum, NULL) != HR_OK) continue;
        survey->datums++;
        hr_column image = hr_datum_image_column(&datum, (hr_datum_pixels)source->params->pixels);
        if (survey->datums_of_type[datum.dtype]++ == 0) survey->image_of_type[datum.dtype] = image;
        hr_column_widen(&survey->image_of_type[datum.dtype], &image);
    }
}

static void find_columns(lmdb_source *source, hr_arena *scratch) {
    value_survey survey = {.image_of_type[HR_BYTES] = {"image", HR_BYTES, {0}}};
    survey_values(source, scratch, &survey);
    if (source->form == AUTO) source->form = 2 * survey.datums > survey.rows ? DATUM : PLAIN;
    hr_dtype usual = HR_BYTES;
    for (int dtype = 0; dtype < HR_DTYPE_COUNT && source->form == DATUM; dtype++)
        if (survey.datums_of_type[dtype] > survey.datums_of_type[usual]) usual = (hr_dtype)dtype;
    bool has_pictures = source->form == DATUM || 2 * survey.pictures > survey.rows;
    hr_column *next = source->columns;
    *next++ = has_pictures ? survey.image_of_type[usual] : (hr_column){"value", HR_BYTES, {0}};
    if (source->form == DATUM) *next++ = (hr_column){"label", HR_I32, {0}};
    *next++ = (hr_column){"key", HR_STRING, {0}};
    source->base.schema = (hr_schema){.columns = source->columns,
                                      .column_count = (size_t)(next - source->columns),
                                      .picture_column = has_pictures && usual == HR_BYTES ? "image" : NULL};
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_source_methods methods = {
        .read = read_row, .name_row = name_row, .stamp = stamp_files, .close = close_source};
    lmdb_source *source = (lmdb_source *)base;
    base->methods = &methods;
    source->params = params;
    source->form = (value_form)source->params->values;
    HR_TRY(open_shards(source, err));
    hr_arena scratch = {0};
    hr_status status = source->form == AUTO ? find_stored_schema(source, &scratch, err) : HR_OK;
    if (status == HR_OK && source->form != OURS) find_columns(source, &scratch);
    hr_arena_free(&scratch);
    return status;
}

static bool is_lmdb(const char *path) {
    hr_arena arena = {0};
    const char *file = data_file_of(path, &arena);
    bool found = file && hr_path_kind_of(file) == HR_PATH_FILE &&
                 (hr_path_has_suffix(file, ".mdb") || hr_lmdb_recognise(file));
    hr_arena_free(&arena);
    return found;
}

static bool recognise(const char *path) {
    return hr_recognise_container(path, is_lmdb);
}

static const char *const value_forms[] = {"auto", "datum", "plain", NULL};
static const char *const pixel_orders[] = {"rgb", "hwc", "stored", NULL};

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "Folders with a data.mdb, or such files; or the name that a set of shards was written under."},
    {HR_USAGE_PARAM, .doc = "There are no splits."},
    {HR_PARAM(lmdb_params, database, TEXT), .fallback = "null", .doc = "A named database within the file."},
    {HR_PARAM(lmdb_params, values, CHOICE), .choices = value_forms, .fallback = "\"auto\"",
     .doc =
         "Whether the values are Caffe's Datum messages, or plain bytes. By default the first rows decide."},
    {HR_PARAM(lmdb_params, pixels, CHOICE), .choices = pixel_orders, .fallback = "\"rgb\"",
     .doc = "A raw Datum as [height, width, channels] with Caffe's BGR made RGB; the same with the channels "
            "as they are; or plane by plane, as stored."},
};

const hr_source_kind hr_source_lmdb = {
    .descriptor = {"lmdb",
                   "An LMDB, in the order of its keys. Gives image, label and key for Caffe's Datum; else "
                   "value (image, if those are pictures) and key.",
                   HR_PARAMS(lmdb_params, params)},
    .size = sizeof(lmdb_source),
    .open = open_source,
    .recognise = recognise,
};
