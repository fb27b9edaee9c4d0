/* What a run keeps for the next: a saved state, or a value in the cache on disk. Both get their checksums
 * mended. The first byte chooses. */
#include "core/bytes.h"
#include "core/json.h"
#include "dataset/cache/encoding.h"
#include "dataset/description.h"
#include "headrace/limits.h"
#include "running.h"

#include <stdio.h>

/* Both leave the list of stages open. A state has buffers only after some hundred rows. */
#define ROWS "{'source': {'path': 'rows.jsonl'}, 'stages': [{'op': 'repeat', 'count': 120}"
#define FILTERED ROWS ", {'op': 'filter', 'column': 'label', 'operator': '<', 'value': 2}"
#define SHUFFLE "{'op': 'shuffle', 'buffer_size': 2}"

/* The first has no stream. Between them, the others have every stream over indexed rows that keeps a state.
 */
static const char *const descriptions[] = {
    ROWS ", {'op': 'shuffle'}]}",
    FILTERED ", {'op': 'repeat', 'count': 2}, " SHUFFLE ", {'op': 'skip', 'count': 1}]}",
    ROWS ", {'op': 'flat_map', 'columns': 'ids', 'size': 2}, " SHUFFLE "]}",
    ROWS ", {'op': 'pack', 'columns': 'ids', 'length': 2, 'split': true}, " SHUFFLE "]}",
    ROWS ", {'op': 'pack', 'columns': 'ids', 'length': 6, 'bins': 2}]}",
    ROWS ", {'op': 'bucket_batch_by_length', 'column': 'ids', 'bucket_boundaries': 2,"
         "'bucket_batch_sizes': [2, 3]}]}",
    "{'source': {'op': 'mix', 'weights': [1, 1], 'inputs': [" FILTERED "]}, " ROWS "]}]},"
    "'stages': [" SHUFFLE ", {'op': 'padded_batch', 'size': 2}]}",
    "{'source': {'op': 'zip', 'inputs': [" FILTERED "]}, {'source': {'op': 'range', 'count': 500}}]},"
    "'stages': [" SHUFFLE "]}",
};

static hr_pipeline *pipeline_of(size_t which) {
    static hr_pipeline *pipelines[HR_COUNTOF(descriptions)];
    if (pipelines[which]) return pipelines[which];
    char text[1024];
    snprintf(text, sizeof text, "%s", descriptions[which]);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\'')) *quote = '"';
    write_rows();
    json_t *object = json_loads(text, 0, NULL);
    if (hr_pipeline_from_json(object, fuzz_folder(), NULL, &pipelines[which], NULL) != HR_OK) abort();
    json_decref(object);
    return pipelines[which];
}

typedef struct {
    uint64_t values[256];
    size_t count;
} number_list;

/* Each edit is a place, a number, and how far that is shifted. One at the end adds a number. */
static number_list edited_numbers(const char *text, hr_span edits) {
    number_list list = {0};
    for (char *end; text && *text && list.count < HR_COUNTOF(list.values); text = *end ? end + 1 : end)
        list.values[list.count++] = strtoull(text, &end, 16);
    for (size_t i = 0; i + 3 <= edits.size; i += 3) {
        size_t place = HR_MIN(edits.data[i], list.count);
        list.values[place] =
            ((uint64_t)edits.data[i + 1] << edits.data[i + 2] % 64) - edits.data[i + 2] / 128;
        list.count = HR_MAX(list.count, place + 1);
    }
    return list;
}

static uint64_t number_at(json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

/* The checksum is as docs/resuming.md gives it. */
static void edit_and_seal(json_t *state, hr_span edits) {
    json_t *buffers = json_object_get(state, "buffers");
    hr_digest digest = {0};
    hr_digest_add_number(&digest, number_at(state, "epoch"));
    hr_digest_add_number(&digest, number_at(state, "taken"));
    if (buffers) {
        number_list list = edited_numbers(json_string_value(json_object_get(buffers, "numbers")), edits);
        char text[HR_COUNTOF(list.values) * 17 + 1] = "", *end = text;
        for (size_t i = 0; i < list.count; i++) end += sprintf(end, "%" PRIx64 " ", list.values[i]);
        if (edits.size > 0) json_object_set_new(buffers, "numbers", json_string(text));
        hr_digest_add_number(&digest, number_at(buffers, "taken"));
        hr_digest_add(&digest, list.values, list.count * sizeof *list.values);
    }
    json_object_set_new(state, "checksum", json_string(hr_digest_format(digest).text));
}

static hr_iter *open_iter(size_t which) {
    hr_iter *iter;
    if (hr_iter_open(pipeline_of(which), HR_ARGS(hr_int("threads", 1)), &iter, NULL) != HR_OK) abort();
    hr_iter_set_epochs(iter, 0, 1);
    return iter;
}

/* The first that has buffers, if the pipeline has any. */
static const char *true_state(size_t which) {
    static char *states[HR_COUNTOF(descriptions)];
    if (states[which]) return states[which];
    hr_iter *iter = open_iter(which);
    for (int rows = 0; !states[which] || (which > 0 && !strstr(states[which], "\"buffers\"")); rows += 10) {
        hr_free(states[which]);
        if (rows > 500 || !take_rows(iter, 10) || hr_iter_state(iter, &states[which], NULL) != HR_OK) abort();
    }
    hr_iter_free(iter);
    hr_pipeline_observe(pipeline_of(which), &(hr_observer){.progress = is_short_work});
    return states[which];
}

/* The parts are JSON to lay over a true state, and edits to its numbers. What is not JSON is the whole file.
 */
static const char *write_changed_state(const char *original, hr_span parts) {
    hr_span overlay = fuzz_next_part(&parts);
    json_t *changes = json_loadb((const char *)overlay.data, overlay.size, 0, NULL);
    if (!changes) return fuzz_write("state.json", overlay);
    json_t *state = json_loads(original, 0, NULL);
    json_object_update_recursive(state, changes);
    edit_and_seal(state, parts);
    char *text = json_dumps(state, 0);
    const char *path = fuzz_write("state.json", (hr_span){(const uint8_t *)text, strlen(text)});
    free(text);
    json_decref(state);
    json_decref(changes);
    return path;
}

static void resume(size_t which, hr_span parts) {
    const char *path = write_changed_state(true_state(which), parts);
    hr_iter *iter = open_iter(which);
    hr_error err = {0};
    if (has_gone_well(hr_iter_resume(iter, path, &err), &err)) take_rows(iter, 6);
    hr_iter_free(iter);
}

/* The column is whatever the value claims to be. */
static void decode_cached(hr_span value) {
    enum { DTYPE_AT = 5, RANK_AT = 6, CHECKSUM_AT = 8, HEADER = 16 };
    static hr_compressor *compressor;
    if (!compressor) compressor = hr_compressor_new();
    if (value.size < HEADER) return;
    hr_arena arena = {0};
    uint8_t *encoded = hr_arena_copy(&arena, value.data, value.size);
    if (!compressor || !encoded) abort();
    hr_span key = {(const uint8_t *)"key", 3};
    hr_digest digest = {0};
    hr_digest_add(&digest, key.data, key.size);
    hr_digest_add(&digest, encoded, CHECKSUM_AT);
    hr_digest_add(&digest, encoded + HEADER, value.size - HEADER);
    hr_store_u64le(encoded + CHECKSUM_AT, digest.low);

    hr_column column = {
        "x", encoded[DTYPE_AT] % HR_DTYPE_COUNT, {.rank = encoded[RANK_AT] % (HR_MAX_RANK + 1)}};
    for (int axis = 0; axis < column.shape.rank; axis++) column.shape.dims[axis] = -1;
    hr_tensor decoded;
    hr_error err = {0};
    hr_status status = hr_decode_cache_value(compressor, key, (hr_span){encoded, value.size}, &column, &arena,
                                             &decoded, &err);
    if (has_gone_well(status, &err)) fuzz_touch(&decoded);
    hr_arena_free(&arena);
}

__attribute__((constructor)) static void keep_values_small(void) {
    if (hr_set_limits(HR_ARGS(hr_int("row_bytes", 1 << 20)), NULL) != HR_OK) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    hr_span rest = {data + 1, size - 1};
    if (data[0] < 128)
        resume(data[0] % HR_COUNTOF(descriptions), rest);
    else
        decode_cached(rest);
    return 0;
}
