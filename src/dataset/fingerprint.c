/* A fingerprint is {"rows", "columns", "classes", "samples"}, with "digest" and "digest_of" if the source has
 * a digest. Saved states hold it, so what goes into each part must not change. */
#include "dataset/fingerprint.h"

#include "headrace/pipeline.h"

#include <string.h>

enum { MOST_SAMPLES = 9, SAMPLE_DIGITS = 16, LONGEST_COLUMNS_TEXT = 300 };

void hr_digest_add_tensor(hr_digest *digest, const hr_tensor *tensor) {
    hr_digest_add(digest, tensor->shape.dims, (size_t)tensor->shape.rank * sizeof tensor->shape.dims[0]);
    if (!hr_dtype_is_span(tensor->dtype)) {
        hr_digest_add(digest, tensor->data, hr_tensor_bytes(tensor));
        return;
    }
    const hr_span *spans = tensor->data;
    size_t count = hr_shape_count(&tensor->shape);
    for (size_t i = 0; i < count; i++) hr_digest_add(digest, spans[i].data, spans[i].size);
}

static void add_columns(hr_digest *digest, const hr_schema *schema) {
    hr_digest_add_number(digest, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++) {
        hr_digest_add_text(digest, schema->columns[i].name);
        hr_digest_add_text(digest, hr_dtype_name(schema->columns[i].dtype));
        hr_digest_add_text(digest, hr_shape_format(&schema->columns[i].shape).text);
    }
}

static void add_classes(hr_digest *digest, const hr_schema *schema) {
    hr_digest_add_number(digest, schema->class_count);
    for (size_t i = 0; i < schema->class_count; i++) hr_digest_add_text(digest, schema->classes[i]);
}

/* In words if they are short and valid in JSON, and otherwise as a digest. */
static json_t *describe_columns(const hr_schema *schema, hr_arena *arena) {
    const char *text = "";
    for (size_t i = 0; i < schema->column_count && strlen(text) <= LONGEST_COLUMNS_TEXT; i++) {
        const hr_column *column = &schema->columns[i];
        text = hr_arena_printf(arena, "%s%s%s: %s %s", text, i ? ", " : "", column->name,
                               hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);
        if (!text) return NULL;
    }
    json_t *words = strlen(text) <= LONGEST_COLUMNS_TEXT ? json_string(text) : NULL;
    if (words) return words;
    hr_digest digest = {0};
    add_columns(&digest, schema);
    return json_sprintf("%zu, with the digest %s", schema->column_count, hr_digest_format(digest).text);
}

static json_t *describe_classes(const hr_schema *schema) {
    hr_digest digest = {0};
    add_classes(&digest, schema);
    return json_string(hr_digest_format(digest).text);
}

/* JSON's null if the row cannot be read; NULL if memory is short. */
static json_t *describe_row(hr_source *source, uint64_t row, hr_arena *arena) {
    size_t count = source->schema.column_count;
    bool *wanted = hr_arena_array(arena, count, sizeof *wanted);
    hr_tensor *values = hr_arena_array(arena, count, sizeof *values);
    if (!wanted || !values) return NULL;
    for (size_t i = 0; i < count; i++) wanted[i] = true;
    hr_error ignored;
    if (source->methods->read(source, &(hr_row_request){row, wanted, arena, NULL}, values, &ignored) != HR_OK)
        return json_null();
    hr_digest digest = {0};
    for (size_t i = 0; i < count; i++) hr_digest_add_tensor(&digest, &values[i]);
    return json_stringn(hr_digest_format(digest).text, SAMPLE_DIGITS);
}

uint64_t hr_spaced_row(uint64_t index, uint64_t count, uint64_t rows) {
    if (count < 2) return 0;
    uint64_t last = rows - 1, gaps = count - 1;
    return last / gaps * index + last % gaps * index / gaps; /* last * index could overflow */
}

static json_t *describe_samples(hr_source *source, hr_arena *arena) {
    uint64_t count = HR_MIN(source->rows, source->samples_first_row_only ? 1 : MOST_SAMPLES);
    if (source->methods->forbids_sampling) count = 0;
    json_t *samples = json_array();
    for (uint64_t i = 0; samples && i < count; i++) {
        hr_arena_reset(arena);
        json_t *sample = describe_row(source, hr_spaced_row(i, count, source->rows), arena);
        if (json_array_append_new(samples, sample) == 0) continue;
        json_decref(samples);
        return NULL;
    }
    return samples;
}

static bool describe(hr_source *source, json_t *into, hr_arena *arena) {
    if (json_object_set_new(into, "rows", json_integer((json_int_t)source->rows)) != 0) return false;
    if (json_object_set_new(into, "columns", describe_columns(&source->schema, arena)) != 0) return false;
    if (json_object_set_new(into, "classes", describe_classes(&source->schema)) != 0) return false;
    if (json_object_set_new(into, "samples", describe_samples(source, arena)) != 0) return false;

    const hr_source_methods *methods = source->methods;
    hr_digest digest = {0};
    if (!methods->digest || !methods->digest(source, &digest)) return true;
    const char *subject = methods->digest_of ? methods->digest_of : "content";
    if (json_object_set_new(into, "digest_of", json_string(subject)) != 0) return false;
    return json_object_set_new(into, "digest", json_string(hr_digest_format(digest).text)) == 0;
}

hr_status hr_source_fingerprint(hr_source *source, json_t **out, hr_error *err) {
    hr_arena arena = {0};
    *out = json_object();
    bool is_complete = *out && describe(source, *out, &arena);
    hr_arena_free(&arena);
    if (is_complete) return HR_OK;
    json_decref(*out);
    *out = NULL;
    return hr_fail_memory(err);
}

/* Points into the JSON. */
typedef struct {
    uint64_t rows;
    const char *columns, *classes;
    const char *digest, *digest_of; /* both or neither */
    const json_t *samples;
} fingerprint;

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool parse(const json_t *json, fingerprint *out) {
    const json_t *rows = json_object_get(json, "rows");
    *out = (fingerprint){.rows = (uint64_t)json_integer_value(rows),
                         .columns = text_at(json, "columns"),
                         .classes = text_at(json, "classes"),
                         .digest = text_at(json, "digest"),
                         .digest_of = text_at(json, "digest_of"),
                         .samples = json_object_get(json, "samples")};
    return json_is_integer(rows) && out->columns && out->classes && json_is_array(out->samples) &&
           !out->digest == !out->digest_of;
}

/* Most must differ, so that repairing a bad row does not cost a run its state. */
static hr_status compare_samples(const json_t *saved, const json_t *present, hr_error *err) {
    size_t compared = 0, differing = 0;
    for (size_t i = 0; i < json_array_size(present); i++) {
        const char *before = json_string_value(json_array_get(saved, i));
        const char *now = json_string_value(json_array_get(present, i));
        if (!before || !now) continue;
        compared++;
        differing += strcmp(before, now) != 0;
    }
    if (2 * differing <= compared) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "the state is of data with other content: %zu of %zu sampled rows differ", differing,
                   compared);
}

static hr_status compare_rows(uint64_t saved, uint64_t present, hr_error *err) {
    if (saved == present) return HR_OK;
    if (saved == HR_UNKNOWN)
        return hr_fail(err, HR_ERR_INVALID,
                       "the state is of an unknown number of rows, but the data has %" PRIu64, present);
    const char *plural = saved == 1 ? "" : "s";
    if (present == HR_UNKNOWN)
        return hr_fail(err, HR_ERR_INVALID,
                       "the state is of %" PRIu64 " row%s, but the data has an unknown number", saved,
                       plural);
    return hr_fail(err, HR_ERR_INVALID, "the state is of %" PRIu64 " row%s, but the data has %" PRIu64, saved,
                   plural, present);
}

hr_status hr_fingerprint_compare(const json_t *saved, const json_t *present, hr_error *err) {
    fingerprint before, now;
    if (!parse(saved, &before) || !parse(present, &now))
        return hr_fail(err, HR_ERR_INVALID, "the state's description of the data is damaged");
    HR_TRY(compare_rows(before.rows, now.rows, err));
    if (strcmp(before.columns, now.columns) != 0)
        return hr_fail(err, HR_ERR_INVALID, "the state is of the columns (%.400s), but the data has (%s)",
                       before.columns, now.columns);
    if (strcmp(before.classes, now.classes) != 0)
        return hr_fail(err, HR_ERR_INVALID, "the state is of data with other classes");
    /* Digests of different things say nothing: the same rows may have been converted to another format. */
    bool are_comparable = before.digest && now.digest && strcmp(before.digest_of, now.digest_of) == 0;
    if (are_comparable && strcmp(before.digest, now.digest) != 0)
        return hr_fail(err, HR_ERR_INVALID, "the state is of data with other %s", now.digest_of);
    return compare_samples(before.samples, now.samples, err);
}

hr_status hr_source_stamp(hr_source *source, hr_digest *out, hr_error *err) {
    *out = (hr_digest){0};
    hr_digest_add_number(out, source->rows);
    add_columns(out, &source->schema);
    add_classes(out, &source->schema);
    if (source->methods->stamp) return source->methods->stamp(source, out, err);
    hr_digest digest = {0};
    if (source->methods->digest && source->methods->digest(source, &digest))
        hr_digest_add(out, &digest, sizeof digest);
    return HR_OK;
}
