/* TFRecord files of tf.train.Example messages as a source. */
#include "core/path.h"
#include "dataset/containers/feature_columns.h"
#include "dataset/containers/shard_names.h"
#include "dataset/containers/stored_schema.h"
#include "dataset/containers/tfrecord_frame.h"
#include "headrace/pipeline.h"

enum { LONGEST_FIELD_HEAD = 20 }; /* two varints */

typedef struct {
    hr_source_files files;
    const char *schema;
    hr_text_list columns;
    int missing;
} tfrecord_params;

typedef struct {
    hr_sequential records;
    const tfrecord_params *params;
    bool has_seen_a_record;
    hr_span claimed_schema; /* by the first row, even if that is bad; no file may have another */
    hr_span stored_schema;  /* the same, once a sound row has it */
    hr_example_layout layout;
} tfrecord;

static bool is_plain(hr_span start) {
    return start.size >= HR_TFRECORD_HEAD && hr_tfrecord_head_is_sound(start.data);
}

/* The size of the next record with its frame; 0 at the end of the file. */
static hr_status peek_size(hr_input *input, uint64_t *size, hr_error *err) {
    hr_span head;
    *size = 0;
    HR_TRY(hr_input_peek(input, HR_TFRECORD_HEAD, &head, err));
    if (head.size == 0) return HR_OK;
    if (head.size < HR_TFRECORD_HEAD) return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off");
    if (!is_plain(head))
        return hr_fail(err, HR_ERR_CORRUPT, "%s",
                       input->offset ? "the record's length fails its checksum"
                                     : "it does not begin as a TFRecord file does");
    if (hr_load_u64le(head.data) > INT64_MAX)
        return hr_fail(err, HR_ERR_CORRUPT, "the record is longer than any file");
    *size = HR_TFRECORD_HEAD + hr_load_u64le(head.data) + HR_TFRECORD_TAIL;
    return HR_OK;
}

/* The size of what follows the features in the next record, where the first row of a file has its schema. */
static hr_status peek_size_after_features(hr_input *input, uint64_t record_size, uint64_t *out,
                                          hr_error *err) {
    hr_span start;
    size_t wanted = HR_MIN(record_size, HR_TFRECORD_HEAD + LONGEST_FIELD_HEAD);
    HR_TRY(hr_input_peek(input, wanted, &start, err));
    hr_cursor cursor = hr_proto_open((hr_span){start.data, HR_MIN(start.size, wanted)});
    hr_read_bytes(&cursor, HR_TFRECORD_HEAD);
    hr_read_varint(&cursor); /* the tag */
    uint64_t features = hr_read_varint(&cursor), left = record_size - cursor.position;
    *out = !cursor.failed && features < left ? left - features : 0;
    return HR_OK;
}

/* The labels of a file with other classes would pass for those of the first. Only the pass that finds the
 * records sees them in order, so only it can keep out all of that file's rows. */
static hr_status step_over_own_record(tfrecord *source, hr_input *input, uint64_t size, hr_error *err) {
    uint64_t after;
    HR_TRY(peek_size_after_features(input, size, &after, err));
    if (after <= HR_TFRECORD_TAIL) return hr_sequential_extend_record(&source->records, input, size, err);
    HR_TRY(hr_sequential_extend_record(&source->records, input, size - after, err));

    hr_span rest; /* enough to tell a longer schema from this one */
    size_t wanted = HR_MIN(after, LONGEST_FIELD_HEAD + source->claimed_schema.size + 1);
    HR_TRY(hr_input_peek(input, wanted, &rest, err));
    hr_cursor cursor = hr_proto_open((hr_span){rest.data, HR_MIN(rest.size, wanted)});
    uint64_t number = hr_read_varint(&cursor) >> 3, length = hr_read_varint(&cursor);
    hr_span found = {cursor.data + cursor.position, HR_MIN(length, hr_cursor_left(&cursor))};
    if (!cursor.failed && number == HR_PROTO_STORED_SCHEMA && rest.size >= wanted)
        HR_TRY(hr_stored_schema_check_joined(found, source->claimed_schema, err));
    return hr_sequential_extend_record(&source->records, input, after, err);
}

static hr_status find(hr_sequential *base, size_t file, hr_input *input, bool *found, hr_error *err) {
    (void)file;
    tfrecord *source = (tfrecord *)base;
    uint64_t size;
    HR_TRY(peek_size(input, &size, err));
    *found = size > 0;
    return source->claimed_schema.size ? step_over_own_record(source, input, size, err)
                                       : hr_sequential_extend_record(base, input, size, err);
}

static hr_status unframe(hr_span record, hr_span *out, hr_error *err) {
    if (record.size < HR_TFRECORD_HEAD + HR_TFRECORD_TAIL)
        return hr_fail(err, HR_ERR_CORRUPT, "the record is cut off");
    *out = (hr_span){record.data + HR_TFRECORD_HEAD, record.size - HR_TFRECORD_HEAD - HR_TFRECORD_TAIL};
    uint32_t found = hr_tfrecord_checksum(out->data, out->size),
             stored = hr_load_u32le(out->data + out->size);
    if (found == stored) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the checksum is %08" PRIx32 ", but the record says %08" PRIx32,
                   found, stored);
}

static hr_status parse(hr_sequential *source, hr_sequential_record record, const hr_row_request *request,
                       hr_tensor *values, hr_error *err) {
    hr_span example;
    HR_TRY(unframe(record.bytes, &example, err));
    return hr_example_read(&((tfrecord *)source)->layout, example, request->wanted, request->arena, values,
                           err);
}

static hr_status peek_first_example(hr_input *input, hr_span *out, hr_error *err) {
    uint64_t size;
    hr_span record;
    HR_TRY(peek_size(input, &size, err));
    HR_TRY(hr_check_bytes(HR_LIMIT_ROW_BYTES, "the row", size, err));
    HR_TRY(hr_input_peek(input, size, &record, err));
    return unframe((hr_span){record.data, HR_MIN(size, record.size)}, out, err);
}

static hr_status read_stored_schema(hr_sequential *base, size_t file, hr_input *input, hr_error *err) {
    (void)file;
    tfrecord *source = (tfrecord *)base;
    if (source->params->schema || (source->has_seen_a_record && !source->claimed_schema.size)) return HR_OK;
    hr_span example = {0};
    hr_status status = peek_first_example(input, &example, err);
    if (status != HR_OK && status != HR_ERR_CORRUPT) return status;
    hr_span found = hr_proto_find(example, HR_PROTO_STORED_SCHEMA);
    if (status != HR_OK && !found.size) return HR_OK; /* it is empty, or that row is bad and tells nothing */
    bool is_first = !source->has_seen_a_record;
    source->has_seen_a_record = true;
    HR_TRY(hr_stored_schema_note(found, is_first, &base->base.arena, &source->claimed_schema, err));
    if (is_first && found.size) hr_digest_add(&base->options, found.data, found.size);
    if (status == HR_OK) source->stored_schema = source->claimed_schema;
    return HR_OK;
}

static hr_status survey_record(hr_survey *survey, hr_span record, hr_arena *scratch, hr_error *err) {
    (void)scratch;
    hr_span example;
    HR_TRY(unframe(record, &example, err));
    return hr_survey_example(survey, example, err);
}

/* MindSpore stops at "numRows". A stale number would lose rows, so that is left to a "take" stage. */
static hr_status use_schema_file(tfrecord *source, const hr_survey *survey, hr_error *err) {
    hr_source *base = &source->records.base;
    const char *path = source->params->schema;
    uint64_t stated;
    HR_TRY(hr_columns_from_schema_file(path, survey, &base->schema, &stated, err));
    if (stated != HR_UNKNOWN && base->rows != HR_UNKNOWN && stated != base->rows)
        hr_notice(&base->observer, "%s: \"numRows\" is %" PRIu64 ", but all %" PRIu64 " rows are read", path,
                  stated, base->rows);
    return HR_OK;
}

static hr_status find_columns(tfrecord *source, hr_error *err) {
    hr_source *base = &source->records.base;
    const tfrecord_params *params = source->params;
    hr_survey survey = {.arena = &base->arena};
    HR_TRY(hr_survey_first_rows(&source->records, survey_record, &survey, err));
    bool takes_rare = params->columns.count || params->missing == HR_MISSING_EMPTY;
    if (params->schema)
        HR_TRY(use_schema_file(source, &survey, err));
    else
        HR_TRY(hr_columns_from_survey(&survey, takes_rare, (hr_missing)params->missing, &base->schema, err));
    if (base->schema.column_count == 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: %s", hr_file_path(source->records.files->file),
                       survey.rows ? "its first rows have no feature in common" : "there are no rows");
    HR_TRY(hr_choose_columns(&base->schema, params->columns, &base->arena, NULL, err));
    source->layout.refuses_others = !params->schema && !params->columns.count;
    source->layout.missing_is_empty = params->missing == HR_MISSING_EMPTY;
    if (!params->schema)
        source->layout.advice =
            "the first rows set the columns, unless \"schema\", \"columns\" or \"missing\" does";
    return hr_settle_features(&survey, &base->schema, &source->layout.kinds, err);
}

static hr_status use_stored_schema(tfrecord *source, hr_error *err) {
    hr_source *base = &source->records.base;
    hr_status status = hr_stored_schema_parse(source->stored_schema, &base->arena, &base->schema, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", hr_file_path(source->records.files->file));
    HR_TRY(status);
    source->layout.refuses_others = !source->params->columns.count;
    return hr_choose_columns(&base->schema, source->params->columns, &base->arena, NULL, err);
}

static hr_status open_source(hr_source *base, const void *params, hr_error *err) {
    static const hr_sequential_format format = {.name = "tfrecord 2",
                                                .find = find,
                                                .parse = parse,
                                                .prepare = read_stored_schema,
                                                .is_plain = is_plain};
    tfrecord *source = (tfrecord *)base;
    source->params = params;
    hr_text_list paths = source->params->files.path;
    HR_TRY(hr_refuse_usage(paths.values[0], source->params->files.usage, err));
    HR_TRY(hr_expand_shard_sets(&paths, &base->arena, err));
    HR_TRY(hr_sequential_open(&source->records, &format, paths, err));
    HR_TRY(source->stored_schema.size ? use_stored_schema(source, err) : find_columns(source, err));
    source->layout.columns = base->schema.columns;
    source->layout.count = base->schema.column_count;
    return hr_example_sort_columns(&source->layout, &base->arena, err);
}

static bool is_tfrecord(const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_FILE) return false;
    uint8_t head[HR_TFRECORD_HEAD];
    return hr_has_ending(path, hr_tfrecord_endings) ||
           is_plain((hr_span){head, hr_peek_file(path, head, sizeof head)}) ||
           is_plain((hr_span){head, hr_peek_decompressed(path, head, sizeof head)});
}

static bool recognise(const char *path) {
    return hr_recognise_container(path, is_tfrecord);
}

/* 1: 16-bit floats are rounded, and a number beyond them is a bad row. */
static unsigned revision(const hr_column *column) {
    return column->dtype == HR_F16 || column->dtype == HR_BF16 ? 1 : 0;
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "The files, plain or compressed; or the name that a set of shards was written under."},
    {HR_USAGE_PARAM, .doc = "There are no splits."},
    {HR_PARAM(tfrecord_params, schema, TEXT), .fallback = "null", .is_path = true,
     .doc = "A JSON file with each column's type and shape, as MindSpore's."},
    {HR_PARAM(tfrecord_params, columns, TEXTS), .fallback = "null",
     .doc = "The features to read; rows may then differ in the others. By default, all."},
    {HR_PARAM(tfrecord_params, missing, CHOICE), .choices = hr_missing_names, .fallback = "\"fail\"",
     .doc = "Whether a row that lacks a feature is bad, or has an empty list for it."},
};

const hr_source_kind hr_source_tfrecord = {
    .descriptor =
        {"tfrecord",
         "TFRecord files of tf.train.Example, with their checksums checked. Gives a column for each feature.",
         HR_PARAMS(tfrecord_params, params)},
    .size = sizeof(tfrecord),
    .open = open_source,
    .recognise = recognise,
    .revision = revision,
};
