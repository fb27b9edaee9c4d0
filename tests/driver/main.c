/* Reads a pipeline from the first line, and answers each further line with one. */
#include "driver/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* So that a hang ends the program, and the test can name its case. */
enum { SECONDS_A_REQUEST = 120 };

static void require(hr_status status, const hr_error *err) {
    if (status == HR_OK) return;
    fprintf(stderr, "%s\n", err->message);
    abort();
}

/* NULL at the end of the input. */
static json_t *read_line(void) {
    char *line = NULL;
    size_t room = 0;
    json_t *value = getline(&line, &room, stdin) > 0 ? json_loads(line, 0, NULL) : NULL;
    free(line);
    return value;
}

static json_t *describe_row(const hr_iter *iter, const hr_row *row) {
    size_t count;
    const hr_column *columns = hr_iter_columns(iter, &count);
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, columns[i].name, driver_write_tensor(hr_row_at(row, i)));
    return object;
}

static char *state_of(hr_iter *iter) {
    hr_error err;
    char *state;
    require(hr_iter_state(iter, &state, &err), &err);
    return state;
}

/* Returns false after a failure. */
static bool call_next(hr_iter *iter, json_t *results, json_t *checksums) {
    hr_error err;
    hr_row *row;
    hr_status status = hr_iter_next(iter, &row, &err);
    if (status != HR_OK)
        json_array_append_new(results, json_string(err.message));
    else
        json_array_append_new(results, row ? describe_row(iter, row) : json_null());
    hr_row_free(row);
    char *state = state_of(iter);
    json_array_append_new(checksums, json_integer((json_int_t)crc32_z(0, (Bytef *)state, strlen(state))));
    hr_free(state);
    return status == HR_OK;
}

/* Leaves rows in the queue, the streams and the caches, none of which may show afterwards. */
static void warm_up(hr_iter *iter, const json_t *request) {
    hr_row *row;
    for (int64_t i = 0; i < driver_integer(request, "warm_up"); i++)
        if (hr_iter_next(iter, &row, NULL) == HR_OK) hr_row_free(row);
    unlink(driver_text(request, "bad_rows"));
}

static json_t *iterate(hr_iter *iter, const json_t *request) {
    hr_error err;
    hr_iter_set_epochs(iter, 0, (uint64_t)driver_integer(request, "epochs"));
    warm_up(iter, request);
    if (driver_text(request, "state"))
        require(hr_iter_restore(iter, driver_text(request, "state"), &err), &err);
    else
        hr_iter_seek(iter, (uint64_t)driver_integer(request, "epoch"),
                     (uint64_t)driver_integer(request, "taken"));
    if (driver_flag(request, "count")) require(hr_iter_count(iter, &err), &err);

    json_t *results = json_array(), *checksums = json_array();
    for (int64_t i = 0; i < driver_integer(request, "calls"); i++)
        if (!call_next(iter, results, checksums)) break;
    char *state = state_of(iter);
    json_t *answer = json_pack("{s:o, s:o, s:s, s:I}", "results", results, "checksums", checksums, "state",
                               state, "length", (json_int_t)hr_iter_length(iter));
    hr_free(state);
    return answer;
}

static json_t *run(hr_pipeline *pipeline, const json_t *request) {
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", driver_text(request, "on_error")),
                                           hr_number("max_bad_share", 1)));
    const hr_arg *options = HR_ARGS(hr_int("threads", driver_integer(request, "threads")),
                                    hr_int("rank", driver_integer(request, "rank")),
                                    hr_int("world", driver_integer(request, "world")),
                                    hr_int("memory", driver_integer(request, "memory")),
                                    hr_text("bad_rows", driver_text(request, "bad_rows")));
    hr_error err;
    hr_iter *iter;
    if (hr_iter_open(pipeline, options, &iter, &err) != HR_OK)
        return json_pack("{s:s}", "refusal", err.message);
    json_t *answer = iterate(iter, request);
    hr_iter_free(iter);
    return answer;
}

static json_t *convert(const hr_pipeline *pipeline, const json_t *request) {
    hr_error err;
    const hr_arg *options = HR_ARGS(hr_int("shards", driver_integer(request, "shards")));
    require(hr_convert(pipeline, driver_text(request, "convert"), options, NULL, &err), &err);
    return json_object();
}

int main(void) {
    hr_arena arena = {0};
    json_t *description = read_line(), *request;
    if (!description) return 2;
    hr_pipeline *pipeline = driver_build(description, &arena);
    while ((request = read_line())) {
        alarm(SECONDS_A_REQUEST);
        json_t *answer =
            driver_text(request, "convert") ? convert(pipeline, request) : run(pipeline, request);
        alarm(0);
        char *line = json_dumps(answer, JSON_COMPACT);
        puts(line ? line : "null");
        fflush(stdout);
        free(line);
        json_decref(answer);
        json_decref(request);
    }
    hr_pipeline_free(pipeline);
    json_decref(description);
    hr_arena_free(&arena);
    return 0;
}
