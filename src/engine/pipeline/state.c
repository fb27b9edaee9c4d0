/* An iterator's position as text and as a file. docs/resuming.md gives the format. */
#include "core/failure_watch.h"
#include "core/json.h"
#include "core/staged_file.h"
#include "core/text_file.h"
#include "engine/pipeline/iter.h"
#include "engine/pipeline/summary.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char format_name[] = "headrace state";

enum { VERSION = 1 };

static hr_digest_text checksum(const hr_bookmark *position) {
    hr_digest digest = {0};
    hr_digest_add_number(&digest, position->epoch);
    hr_digest_add_number(&digest, position->taken);
    const hr_snapshot *snapshot = position->snapshot;
    if (snapshot) hr_digest_add_number(&digest, snapshot->taken);
    if (snapshot) hr_digest_add(&digest, snapshot->numbers, snapshot->count * sizeof *snapshot->numbers);
    return hr_digest_format(digest);
}

/* The numbers go into a string, because JSON's own stop short of 64 bits. */
static json_t *describe_snapshot(const hr_snapshot *snapshot) {
    hr_buffer text = {0};
    for (size_t i = 0; i < snapshot->count; i++) {
        char number[18];
        hr_buffer_append(&text, number,
                         (size_t)snprintf(number, sizeof number, "%" PRIx64 " ", snapshot->numbers[i]));
    }
    json_t *object = NULL;
    if (!text.failed)
        object = json_pack("{s:I, s:s%}", "taken", (json_int_t)snapshot->taken, "numbers", text.data,
                           text.size - 1);
    hr_buffer_free(&text);
    return object;
}

static hr_status need_summary(hr_iter *iter, hr_error *err) {
    return iter->summary ? HR_OK : hr_summary_create(iter->plan, &iter->summary, err);
}

static hr_status format_state(hr_iter *iter, char **state, hr_error *err) {
    HR_TRY(need_summary(iter, err));
    const hr_bookmark *position = &iter->position;
    json_t *object = json_pack("{s:s, s:i, s:I, s:I, s:s, s:O}", "format", format_name, "version", VERSION,
                               "epoch", (json_int_t)position->epoch, "taken", (json_int_t)position->taken,
                               "checksum", checksum(position).text, "pipeline", iter->summary);
    if (!position->snapshot ||
        json_object_set_new(object, "buffers", describe_snapshot(position->snapshot)) == 0)
        *state = json_dumps(object, 0);
    json_decref(object);
    return *state ? HR_OK : hr_fail_memory(err);
}

hr_status hr_iter_state(hr_iter *iter, char **state, hr_error *err) {
    *state = NULL;
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = hr_end_watch(&watch, format_state(iter, state, err), err);
    if (status == HR_OK) return HR_OK;
    free(*state);
    *state = NULL;
    return status;
}

static hr_status refuse_damaged(const char *cause, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "the state is damaged: %s", cause);
}

static hr_status parse_snapshot(json_t *object, hr_snapshot **out, hr_error *err) {
    json_int_t taken;
    const char *text;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{s:I, s:s}", "taken", &taken, "numbers", &text) != 0)
        return refuse_damaged(problem.text, err);
    hr_buffer numbers = {0};
    while (isxdigit((unsigned char)*text)) {
        char *end;
        uint64_t number = strtoull(text, &end, 16);
        hr_buffer_append(&numbers, &number, sizeof number);
        text = end + (*end == ' ');
    }
    hr_status status = *text ? refuse_damaged("its buffers are not numbers", err) : HR_OK;
    if (numbers.failed) status = hr_fail_memory(err);
    if (status == HR_OK)
        status = hr_snapshot_create((uint64_t)taken, (const uint64_t *)numbers.data,
                                    numbers.size / sizeof(uint64_t), out, err);
    hr_buffer_free(&numbers);
    return status;
}

static hr_status check_format(json_t *object, hr_error *err) {
    const char *format = json_string_value(json_object_get(object, "format"));
    if (!format || strcmp(format, format_name) != 0)
        return hr_fail(err, HR_ERR_INVALID, "this is not a saved state of Headrace");
    json_int_t version = json_integer_value(json_object_get(object, "version"));
    if (version < 1) return refuse_damaged("it has no version", err);
    if (version == VERSION) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED, "the state is of version %lld, but this Headrace knows only %d",
                   (long long)version, VERSION);
}

static hr_status check_position(const hr_bookmark *position, const hr_row_plan *plan, hr_error *err) {
    const hr_snapshot *snapshot = position->snapshot;
    if (position->taken > INT64_MAX) return refuse_damaged("its position is negative", err);
    if (!snapshot) return HR_OK;
    if (snapshot->taken > position->taken || !hr_row_plan_output(plan)->stream)
        return refuse_damaged("its buffers do not fit its position", err);
    return hr_snapshot_check(snapshot, plan, err);
}

/* The caller frees *out, even if this fails. */
static hr_status parse(hr_iter *iter, json_t *object, hr_bookmark *out, hr_error *err) {
    HR_TRY(check_format(object, err));
    json_int_t epoch, taken;
    const char *sum;
    json_t *summary, *buffers = NULL;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{s:I, s:I, s:s, s:o, s?o}", "epoch", &epoch, "taken", &taken,
                       "checksum", &sum, "pipeline", &summary, "buffers", &buffers) != 0)
        return refuse_damaged(problem.text, err);
    *out = (hr_bookmark){(uint64_t)epoch, (uint64_t)taken, NULL};
    if (buffers) HR_TRY(parse_snapshot(buffers, &out->snapshot, err));
    if (strcmp(sum, checksum(out).text) != 0)
        return refuse_damaged("its position does not match its checksum", err);
    HR_TRY(need_summary(iter, err));
    HR_TRY(hr_summary_compare(summary, iter->summary, err));
    return check_position(out, iter->plan, err);
}

static hr_status restore(hr_iter *iter, const char *text, size_t size, hr_error *err) {
    HR_TRY(hr_json_check_nesting(text, size, err));
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    json_error_t syntax;
    json_t *object = json_loadb(text, size, JSON_REJECT_DUPLICATES, &syntax);
    hr_bookmark position = {0};
    hr_status status =
        object ? parse(iter, object, &position, err)
               : hr_fail(err, HR_ERR_CORRUPT, "not a saved state, or a damaged one: %s", syntax.text);
    status = hr_end_watch(&watch, status, err);
    json_decref(object);
    if (status == HR_OK)
        hr_iter_move(iter, position);
    else
        hr_bookmark_free(&position);
    return status;
}

hr_status hr_iter_restore(hr_iter *iter, const char *state, hr_error *err) {
    return state ? restore(iter, state, strlen(state), err)
                 : hr_fail(err, HR_ERR_INVALID, "no state was given");
}

hr_status hr_iter_save(hr_iter *iter, const char *path, hr_error *err) {
    if (!path) return hr_fail(err, HR_ERR_INVALID, "no path was given");
    char *state;
    HR_TRY(hr_iter_state(iter, &state, err));
    assert(state);
    size_t size = strlen(state) + 1;
    state[size - 1] = '\n';
    hr_status status = hr_write_whole_file(path, state, size, true, err);
    free(state);
    return status;
}

hr_status hr_iter_resume(hr_iter *iter, const char *path, hr_error *err) {
    if (!path) return hr_fail(err, HR_ERR_INVALID, "no path was given");
    hr_arena arena = {0};
    hr_span text;
    hr_status status = hr_read_text_within(path, HR_LIMIT_LIST_BYTES, &arena, &text, err);
    if (status == HR_OK) {
        status = restore(iter, (const char *)text.data, text.size, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", path);
    }
    hr_arena_free(&arena);
    return status;
}
