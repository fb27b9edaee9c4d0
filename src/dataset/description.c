#include "dataset/description.h"

#include "core/failure_watch.h"
#include "core/json.h"
#include "core/path.h"
#include "core/remote/lookup.h"
#include "core/url.h"
#include "dataset/builder.h"
#include "mindrecord/reader.h"

#include <math.h>
#include <string.h>

typedef struct {
    hr_bad_row_policy policy;
    json_t *source, *stages;
    int64_t seed;
} file_keys;

static const char *const error_policies[] = {
    [HR_ON_ERROR_FAIL] = "fail", [HR_ON_ERROR_SKIP] = "skip", [HR_ON_ERROR_REPLACE] = "replace", NULL};

/* clang-format off */
#define POLICY_PARAMS \
    {HR_PARAM(hr_bad_row_policy, on_error, CHOICE), .fallback = "\"fail\"", .choices = error_policies, \
     .doc = "What a bad row does: it ends the run, leaves its place empty, or gives way to another row."}, \
    {HR_PARAM(hr_bad_row_policy, max_bad_share, NUMBER), .fallback = "0.5", .max = 1, \
     .doc = "The share of bad rows above which the run ends all the same."}
/* clang-format on */

static const hr_param policy_params[] = {POLICY_PARAMS};

const hr_descriptor hr_policy_descriptor = {.name = "on_error", HR_PARAMS(hr_bad_row_policy, policy_params)};

static const hr_param file_params[] = {
    {HR_PARAM(file_keys, source, OBJECT), .fallback = "null",
     .doc = "Where the rows come from. Without \"op\", the kind is recognised from \"path\"."},
    {HR_PARAM(file_keys, stages, LIST), .fallback = "null", .doc = "What is done with them, in order."},
    {HR_PARAM(file_keys, seed, INT), .fallback = "0", .max = INFINITY,
     .doc = "Keys every shuffle and random draw."},
    POLICY_PARAMS,
};

const hr_descriptor hr_pipeline_descriptor = {
    "pipeline", "A pipeline file: one JSON object. Relative paths start at its folder.",
    HR_PARAMS(file_keys, file_params)};

static hr_status fill(hr_pipeline *pipeline, json_t *object, const char *folder, hr_error *err) {
    file_keys keys;
    HR_TRY(hr_params_bind(&hr_pipeline_descriptor, object, &pipeline->arena, &keys, err));
    pipeline->seed = keys.seed;
    pipeline->policy = keys.policy;
    pipeline->folder = hr_arena_text(&pipeline->arena, folder);
    if (!pipeline->folder) return hr_fail_memory(err);
    hr_status status = hr_pipeline_bind_parts(pipeline, keys.source, keys.stages, err);
    pipeline->folder = "."; /* for what C code adds */
    return status;
}

static hr_status hand_over(hr_status status, hr_pipeline *pipeline, hr_pipeline **out) {
    if (status != HR_OK) hr_pipeline_free(pipeline);
    *out = status == HR_OK ? pipeline : NULL;
    return status;
}

hr_status hr_pipeline_from_json(json_t *object, const char *folder, const char *origin, hr_pipeline **out,
                                hr_error *err) {
    hr_pipeline *pipeline = hr_pipeline_new();
    if (pipeline && origin) pipeline->origin = hr_arena_text(&pipeline->arena, origin);
    if (!pipeline || (origin && !pipeline->origin)) return hand_over(hr_fail_memory(err), pipeline, out);
    hr_status status = fill(pipeline, object, folder, err);
    if (status != HR_OK && origin) hr_error_prefix(err, "%s", origin);
    return hand_over(status, pipeline, out);
}

static bool is_pipeline_file(const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_FILE || hr_record_recognise(path)) return false;
    const hr_source_kind *kind;
    bool is_data = hr_source_recognise(path, &kind, NULL) == HR_OK;
    if (hr_path_has_suffix(path, ".json")) return !is_data;
    char start[4096] = "";
    hr_peek_file(path, start, sizeof start - 1);
    if (start[strspn(start, " \t\r\n\xEF\xBB\xBF")] != '{') return false;
    /* Some editors add ".txt" to whatever they save. */
    return !is_data || (strcmp(kind->descriptor.name, "text_file") == 0 && strstr(start, "\"source\""));
}

static hr_status load_file(const char *path, hr_arena *arena, hr_pipeline **out, hr_error *err) {
    const char *folder = hr_path_folder(arena, path);
    if (!folder) return hr_fail_memory(err);
    json_t *object;
    HR_TRY(hr_json_load_file(path, &object, err));
    bool is_recipe = json_object_get(object, "layers") && !json_object_get(object, "source");
    hr_status status = is_recipe ? hr_fail(err, HR_ERR_INVALID,
                                           "%s: this is a recipe for `train`; copy its \"pipeline\" into a "
                                           "file of its own, with a \"source\"",
                                           path)
                                 : hr_pipeline_from_json(object, folder, path, out, err);
    json_decref(object);
    return status;
}

static hr_status load(const char *input, const hr_arg *options, hr_arena *arena, hr_pipeline **out,
                      hr_error *err) {
    static const hr_param params[] = {{HR_USAGE_PARAM}};
    static const hr_descriptor descriptor = {.name = "load", HR_PARAMS(hr_source_files, params)};
    hr_source_files given;
    HR_TRY(hr_params_bind_args(&descriptor, options, arena, &given, err));
    if (!input) return hr_fail(err, HR_ERR_INVALID, "no input was given");
    input = hr_url_conceal(arena, input);
    if (!input) return hr_fail_memory(err);
    hr_remote_forget();
    bool is_remote_data = hr_is_url(input) && !hr_path_has_suffix(input, ".json");
    if (!is_remote_data && is_pipeline_file(input)) {
        if (!given.usage) return load_file(input, arena, out, err);
        return hr_fail(err, HR_ERR_INVALID, "%s: a pipeline file gives \"usage\" in its source", input);
    }
    hr_pipeline *pipeline = hr_pipeline_new();
    if (!pipeline) return hr_fail_memory(err);
    hr_pipeline_source(pipeline, NULL, HR_ARGS(hr_text("path", input), hr_text("usage", given.usage)));
    if (pipeline->status != HR_OK) hr_error_set(err, "%s", pipeline->error.message);
    return hand_over(pipeline->status, pipeline, out);
}

hr_status hr_pipeline_load(const char *input, const hr_arg *options, hr_pipeline **out, hr_error *err) {
    hr_arena arena = {0};
    *out = NULL;
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = hr_end_watch(&watch, load(input, options, &arena, out, err), err);
    hr_arena_free(&arena);
    return hand_over(status, *out, out);
}

bool hr_source_has_split(const char *path, const char *usage) {
    const hr_source_kind *kind;
    if (hr_is_url(path) && hr_path_kind_of(path) != HR_PATH_FOLDER) return false;
    return hr_source_recognise(path, &kind, NULL) == HR_OK && kind->has_split && kind->has_split(path, usage);
}

bool hr_source_takes_seed(const char *op) {
    const hr_descriptor *descriptor;
    if (!op || hr_registry_find(&hr_source_registry, op, &descriptor, NULL) != HR_OK) return false;
    for (size_t i = 0; i < descriptor->param_count; i++)
        if (strcmp(descriptor->params[i].name, "seed") == 0) return true;
    return false;
}
