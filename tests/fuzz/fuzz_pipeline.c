/* Any bytes as a pipeline file, which is planned and run on tiny values. Its seed also chooses how. */
#include "core/json.h"
#include "dataset/description.h"
#include "headrace/limits.h"
#include "pipeline_mutator.h"
#include "running.h"

/* A batch may rightly ask for terabytes, and must then fail cleanly. */
const char *__asan_default_options(void);  /* NOLINT(bugprone-reserved-identifier) */
const char *__asan_default_options(void) { /* NOLINT(bugprone-reserved-identifier) */
    return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

static bool is_among(const char *text, const char *const *names) {
    while (*names && strcmp(text, *names) != 0) names++;
    return *names != NULL;
}

/* Whether no string can lead out of the folder, or be a URL. */
static bool stays_in_folder(const char *key, json_t *value, const char *rows_name) {
    static const char *const never_paths[] = {"pattern", "delim_pattern", "keep_delim_pattern", "slices",
                                              NULL};
    const char *text = json_string_value(value), *inner_key;
    if (text && strcmp(key, "path") == 0) return strcmp(text, rows_name) == 0;
    if (text) return is_among(key, never_paths) || (!strpbrk(text, "/\\") && !strstr(text, ".."));
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!stays_in_folder(key, json_array_get(value, i), rows_name)) return false;
    json_t *inner;
    json_object_foreach(value, inner_key, inner) {
        if (!stays_in_folder(inner_key, inner, rows_name)) return false;
    }
    return true;
}

static void run(hr_pipeline *pipeline, uint64_t choice) {
    int64_t world = 1 + (int64_t)(choice / 2 % 3);
    hr_pipeline_observe(pipeline, &(hr_observer){.progress = is_short_work});
    hr_iter *iter;
    hr_error err = {0};
    hr_status status =
        hr_iter_open(pipeline,
                     HR_ARGS(hr_int("threads", 1), hr_int("memory", 8), hr_bool("fuse", choice % 2 == 0),
                             hr_int("world", world), hr_int("rank", world - 1)),
                     &iter, &err);
    if (!has_gone_well(status, &err)) return;
    hr_iter_set_epochs(iter, 0, 1); /* or the worker would run far ahead */
    char *state = NULL;
    if (take_rows(iter, 4) && has_gone_well(hr_iter_state(iter, &state, &err), &err) &&
        hr_iter_restore(iter, state, &err) != HR_OK)
        abort();
    hr_free(state);
    hr_iter_free(iter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *rows_name;
    if (!rows_name) {
        rows_name = write_rows();
        if (hr_set_limits(HR_ARGS(hr_int("pixels", 1 << 12), hr_int("row_bytes", 1 << 16)), NULL) != HR_OK)
            abort();
    }
    json_t *object;
    hr_pipeline *pipeline = NULL;
    hr_error err = {0};
    const char *path = fuzz_write("pipeline.json", (hr_span){data, size});
    if (!has_gone_well(hr_json_load_file(path, &object, &err), &err)) return 0;
    if (stays_in_folder("", object, rows_name) &&
        has_gone_well(hr_pipeline_from_json(object, fuzz_folder(), path, &pipeline, &err), &err))
        run(pipeline, (uint64_t)json_integer_value(json_object_get(object, "seed")));
    hr_pipeline_free(pipeline);
    json_decref(object);
    return 0;
}
