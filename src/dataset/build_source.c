/* Giving a pipeline its source: files, or other pipelines. */
#include "core/json.h"
#include "core/nearest.h"
#include "core/path.h"
#include "core/remote/lookup.h"
#include "dataset/builder.h"
#include "dataset/steady_source.h"

#include <string.h>

enum { DEEPEST_JOIN = 16 };

hr_status hr_pipeline_require_no_source(const hr_pipeline *pipeline, hr_error *err) {
    if (!pipeline->source && !pipeline->join) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the pipeline already has a source");
}

/* Without an "op" the valid keys are not known yet, but one close to "path" was meant as that. */
static hr_status refuse_pathless(json_t *object, hr_error *err) {
    hr_nearest given = {.wanted = "path"};
    for (void *entry = json_object_iter(object); entry; entry = json_object_iter_next(object, entry))
        hr_nearest_offer(&given, json_object_iter_key(entry));
    if (given.best && strcmp(given.best, "path") != 0 && given.distance <= 2)
        return hr_fail_unknown(err, "key", (&(hr_nearest){.wanted = given.best, .best = "path"}));
    return hr_fail(err, HR_ERR_INVALID, "a source needs a \"path\": a string, or a list of them");
}

/* A copy of the source's object with its "op" filled in from the first path. */
static hr_status with_recognised_op(json_t *object, const char *folder, hr_arena *arena, json_t **out,
                                    hr_error *err) {
    json_t *path = json_object_get(object, "path");
    const char *first = json_string_value(json_is_array(path) ? json_array_get(path, 0) : path);
    if (!first) return refuse_pathless(object, err);
    hr_source_files files = {.path = {&first, 1}};
    HR_TRY(hr_resolve_steady_paths(&files, folder, arena, err));
    const hr_source_kind *kind;
    HR_TRY(hr_source_recognise(files.path.values[0], &kind, err));
    *out = json_copy(object);
    return json_object_set_new(*out, "op", json_string(kind->descriptor.name)) == 0 ? HR_OK
                                                                                    : hr_fail_memory(err);
}

static hr_status resolve_other_paths(const hr_descriptor *descriptor, void *params, hr_pipeline *pipeline,
                                     hr_error *err) {
    for (size_t i = 0; i < descriptor->param_count; i++) {
        const hr_param *param = &descriptor->params[i];
        if (!param->is_path || param->type != HR_PARAM_TEXT) continue;
        const char **path = (const char **)((uint8_t *)params + param->offset);
        if (!*path) continue;
        *path = hr_path_join(&pipeline->arena, pipeline->folder, *path);
        if (!*path) return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status bind_plain_source(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    json_t *recognised = NULL;
    const hr_descriptor *descriptor = NULL;
    void *params = NULL;
    hr_status status = HR_OK;
    hr_remote_forget(); /* a new pipeline sees the store as it is now */
    if (!json_object_get(object, "op"))
        status = with_recognised_op(object, pipeline->folder, &pipeline->arena, &recognised, err);
    if (status == HR_OK)
        status = hr_registry_bind(&hr_source_registry, recognised ? recognised : object, &pipeline->arena,
                                  &descriptor, &params, err);
    json_decref(recognised);
    if (status != HR_OK) return status;
    pipeline->source = (const hr_source_kind *)descriptor;
    pipeline->source_params = params;
    HR_TRY(resolve_other_paths(descriptor, params, pipeline, err));
    json_t *path = json_object_get(object, "path");
    if (!path) return HR_OK;
    hr_source_files *files = params;
    files->is_list = json_is_array(path);
    HR_TRY(hr_resolve_steady_paths(files, pipeline->folder, &pipeline->arena, err));
    return hr_source_check_urls(pipeline->source, files->path, err);
}

/* Leaves the inputs to be added. */
static hr_status start_join(hr_pipeline *pipeline, json_t *object, size_t inputs, hr_error *err) {
    const hr_descriptor *descriptor;
    hr_join_params *params;
    HR_TRY(hr_registry_bind(&hr_join_registry, object, &pipeline->arena, &descriptor, (void **)&params, err));
    params->inputs = NULL; /* it was only borrowed */
    if (inputs < 1 || inputs > HR_MOST_INPUTS)
        return hr_fail(err, HR_ERR_INVALID, "%s: there must be from 1 to %d inputs, not %zu",
                       descriptor->name, HR_MOST_INPUTS, inputs);
    pipeline->join = (const hr_join_kind *)descriptor;
    pipeline->source_params = params;
    pipeline->inputs = hr_arena_array(&pipeline->arena, inputs, sizeof(hr_pipeline *));
    return pipeline->inputs ? HR_OK : hr_fail_memory(err);
}

static hr_status add_input(hr_pipeline *pipeline, const hr_pipeline *input, hr_error *err) {
    HR_TRY(hr_pipeline_status(input, err));
    /* An input that has its source already can never come to contain the join. */
    if (input == pipeline || (!input->source && !input->join))
        return hr_fail(err, HR_ERR_INVALID, "it has no source");
    if (input->depth == DEEPEST_JOIN)
        return hr_fail(err, HR_ERR_INVALID, "inputs may be nested at most %d deep", DEEPEST_JOIN);
    pipeline->depth = HR_MAX(pipeline->depth, input->depth + 1);
    pipeline->inputs[pipeline->input_count++] = hr_pipeline_retain(input);
    return HR_OK;
}

typedef struct {
    json_t *source, *stages;
} input_keys;

static hr_status bind_input(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    static const hr_param params[] = {{HR_PARAM(input_keys, source, OBJECT)},
                                      {HR_PARAM(input_keys, stages, LIST), .fallback = "null"}};
    static const hr_descriptor descriptor = {.name = "input", HR_PARAMS(input_keys, params)};
    input_keys keys;
    HR_TRY(hr_params_bind(&descriptor, object, &pipeline->arena, &keys, err));
    hr_pipeline *input = hr_pipeline_new();
    if (!input) return hr_fail_memory(err);
    input->folder = pipeline->folder;
    hr_status status = hr_pipeline_bind_parts(input, keys.source, keys.stages, err);
    if (status == HR_OK) status = add_input(pipeline, input, err);
    hr_pipeline_free(input);
    return status;
}

static hr_status blame_input(size_t input, hr_status status, hr_error *err) {
    if (status != HR_OK) hr_error_prefix(err, "inputs[%zu]", input);
    return status;
}

static hr_status bind_join(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    json_t *inputs = json_object_get(object, "inputs");
    HR_TRY(start_join(pipeline, object, json_array_size(inputs), err));
    for (size_t i = 0; i < json_array_size(inputs); i++)
        HR_TRY(blame_input(i, bind_input(pipeline, json_array_get(inputs, i), err), err));
    return HR_OK;
}

/* Only a join has "inputs", so they tell which names to offer for a misspelt one. */
static bool is_join(json_t *object) {
    const hr_descriptor *descriptor;
    const char *name = json_string_value(json_object_get(object, "op"));
    if (name && hr_registry_find(&hr_source_registry, name, &descriptor, NULL) == HR_OK) return false;
    return json_object_get(object, "inputs") ||
           (name && hr_registry_find(&hr_join_registry, name, &descriptor, NULL) == HR_OK);
}

hr_status hr_pipeline_bind_source(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    HR_TRY(hr_pipeline_require_no_source(pipeline, err));
    return is_join(object) ? bind_join(pipeline, object, err) : bind_plain_source(pipeline, object, err);
}

void hr_pipeline_source(hr_pipeline *pipeline, const char *op, const hr_arg *args) {
    hr_pipeline_bind_args(pipeline, hr_pipeline_bind_source, op, args);
}

void hr_pipeline_join(hr_pipeline *pipeline, const char *op, hr_pipeline *const *inputs, size_t count,
                      const hr_arg *args) {
    if (!hr_pipeline_is_building(pipeline)) return;
    hr_error *err = &pipeline->error;
    json_t *object;
    hr_status status = hr_json_from_args(op, args, &object, err);
    if (status == HR_OK) status = hr_pipeline_require_no_source(pipeline, err);
    if (status == HR_OK && json_object_set_new(object, "inputs", json_array()) != 0)
        status = hr_fail_memory(err);
    if (status == HR_OK) status = start_join(pipeline, object, inputs ? count : 0, err);
    for (size_t i = 0; status == HR_OK && inputs && i < count; i++)
        status = blame_input(i, add_input(pipeline, inputs[i], err), err);
    pipeline->status = status;
    json_decref(object);
}
