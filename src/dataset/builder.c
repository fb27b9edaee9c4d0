#include "dataset/builder.h"

#include "core/json.h"
#include "core/nearest.h"
#include "core/path.h"
#include "dataset/sources/in_memory.h"

#include <stdlib.h>
#include <string.h>

hr_pipeline *hr_pipeline_new(void) {
    hr_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline) atomic_init(&pipeline->references, 1);
    return pipeline;
}

hr_pipeline *hr_pipeline_retain(const hr_pipeline *pipeline) {
    hr_pipeline *shared = (hr_pipeline *)pipeline;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void hr_pipeline_free(hr_pipeline *pipeline) {
    if (!pipeline || atomic_fetch_sub(&pipeline->references, 1) > 1) return;
    hr_buffer_free(&pipeline->stages);
    hr_arena_free(&pipeline->arena);
    free(pipeline);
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
    const char *resolved = hr_path_join(arena, folder, first);
    if (!resolved) return hr_fail_memory(err);
    const hr_source_kind *kind;
    HR_TRY(hr_source_recognise(resolved, &kind, err));
    *out = json_copy(object);
    return json_object_set_new(*out, "op", json_string(kind->descriptor.name)) == 0 ? HR_OK
                                                                                    : hr_fail_memory(err);
}

static hr_status resolve_paths(hr_text_list *paths, const char *folder, hr_arena *arena, hr_error *err) {
    const char **resolved = hr_arena_array(arena, paths->count, sizeof *resolved);
    if (!resolved) return hr_fail_memory(err);
    for (size_t i = 0; i < paths->count; i++) {
        resolved[i] = hr_path_join(arena, folder, paths->values[i]);
        if (!resolved[i]) return hr_fail_memory(err);
    }
    paths->values = resolved;
    return HR_OK;
}

static hr_status require_no_source(const hr_pipeline *pipeline, hr_error *err) {
    return pipeline->source ? hr_fail(err, HR_ERR_INVALID, "the pipeline already has a source") : HR_OK;
}

hr_status hr_pipeline_bind_source(hr_pipeline *pipeline, json_t *object, const char *folder, hr_error *err) {
    HR_TRY(require_no_source(pipeline, err));
    json_t *recognised = NULL;
    const hr_descriptor *descriptor = NULL;
    void *params = NULL;
    hr_status status = HR_OK;
    if (!json_object_get(object, "op"))
        status = with_recognised_op(object, folder, &pipeline->arena, &recognised, err);
    if (status == HR_OK)
        status = hr_registry_bind(&hr_source_registry, recognised ? recognised : object, &pipeline->arena,
                                  &descriptor, &params, err);
    json_decref(recognised);
    if (status != HR_OK) return status;
    hr_source_files *files = params;
    files->is_list = json_is_array(json_object_get(object, "path"));
    pipeline->source = (const hr_source_kind *)descriptor;
    pipeline->source_params = params;
    return resolve_paths(&files->path, folder, &pipeline->arena, err);
}

static hr_status bind_transforms(hr_bound_stage *stage, hr_map_params *map, hr_arena *arena, hr_error *err) {
    size_t count = json_array_size(map->transforms);
    hr_bound_transform *transforms = hr_arena_array(arena, count, sizeof *transforms);
    if (!transforms) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const hr_descriptor *descriptor;
        void *params;
        hr_status status = hr_registry_bind(&hr_transform_registry, json_array_get(map->transforms, i), arena,
                                            &descriptor, &params, err);
        if (status != HR_OK) {
            hr_error_prefix(err, "transforms[%zu]", i);
            return status;
        }
        transforms[i] = (hr_bound_transform){(const hr_transform *)descriptor, params};
    }
    map->transforms = NULL; /* it was only borrowed */
    stage->columns = map->column ? (hr_text_list){&map->column, 1} : map->columns;
    stage->transforms = transforms;
    stage->transform_count = count;
    return HR_OK;
}

static hr_status bind_stage(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    const hr_descriptor *descriptor;
    const char *name = json_string_value(json_object_get(object, "op"));
    if (name && hr_registry_find(&hr_transform_registry, name, &descriptor, NULL) == HR_OK)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" is a transform: it belongs inside a \"map\" stage", name);
    void *params;
    HR_TRY(hr_registry_bind(&hr_stage_registry, object, &pipeline->arena, &descriptor, &params, err));
    hr_bound_stage stage = {.kind = (const hr_stage_kind *)descriptor, .params = params};
    if (stage.kind == &hr_stage_map) HR_TRY(bind_transforms(&stage, params, &pipeline->arena, err));
    hr_buffer_append(&pipeline->stages, &stage, sizeof stage);
    return pipeline->stages.failed ? hr_fail_memory(err) : HR_OK;
}

hr_status hr_pipeline_bind_stage(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    hr_status status = bind_stage(pipeline, object, err);
    if (status != HR_OK) hr_error_prefix(err, "stages[%zu]", pipeline->stages.size / sizeof(hr_bound_stage));
    return status;
}

static bool is_building(const hr_pipeline *pipeline) {
    return pipeline && pipeline->status == HR_OK;
}

void hr_pipeline_seed(hr_pipeline *pipeline, int64_t seed) {
    if (!is_building(pipeline)) return;
    pipeline->seed = seed;
    if (seed < 0)
        pipeline->status = hr_fail(&pipeline->error, HR_ERR_INVALID, "the seed must not be negative");
}

void hr_pipeline_observe(hr_pipeline *pipeline, const hr_observer *observer) {
    if (pipeline) pipeline->observer = observer ? *observer : (hr_observer){0};
}

void hr_pipeline_source(hr_pipeline *pipeline, const char *op, const hr_arg *args) {
    if (!is_building(pipeline)) return;
    json_t *object;
    pipeline->status = hr_json_from_args(op, args, &object, &pipeline->error);
    if (is_building(pipeline))
        pipeline->status = hr_pipeline_bind_source(pipeline, object, ".", &pipeline->error);
    json_decref(object);
}

static hr_in_memory_params *start_in_memory_source(hr_pipeline *pipeline) {
    if (is_building(pipeline)) pipeline->status = require_no_source(pipeline, &pipeline->error);
    if (!is_building(pipeline)) return NULL;
    hr_in_memory_params *params = hr_arena_array(&pipeline->arena, 1, sizeof *params);
    if (!params) pipeline->status = hr_fail_memory(&pipeline->error);
    pipeline->source = &hr_source_in_memory;
    pipeline->source_params = params;
    return params;
}

void hr_pipeline_arrays(hr_pipeline *pipeline, const char *const *names, const hr_tensor *arrays,
                        size_t count) {
    hr_in_memory_params *params = start_in_memory_source(pipeline);
    if (params)
        pipeline->status =
            hr_describe_arrays(params, names, arrays, count, &pipeline->arena, &pipeline->error);
}

void hr_pipeline_callback(hr_pipeline *pipeline, const hr_column *columns, size_t count, uint64_t rows,
                          hr_read_fn read, void *context) {
    hr_in_memory_params *params = start_in_memory_source(pipeline);
    if (!params) return;
    *params = (hr_in_memory_params){.rows = rows, .read = read, .context = context};
    if (!read || rows > INT64_MAX)
        pipeline->status = hr_fail(&pipeline->error, HR_ERR_INVALID,
                                   "a callback source needs a function and a number of rows");
    else
        pipeline->status = hr_describe_columns(params, columns, count, &pipeline->arena, &pipeline->error);
}

void hr_pipeline_stage(hr_pipeline *pipeline, const char *op, const hr_arg *args) {
    if (!is_building(pipeline)) return;
    json_t *object;
    pipeline->status = hr_json_from_args(op, args, &object, &pipeline->error);
    if (is_building(pipeline)) pipeline->status = hr_pipeline_bind_stage(pipeline, object, &pipeline->error);
    json_decref(object);
}

void hr_pipeline_map(hr_pipeline *pipeline, const char *column, const char *op, const hr_arg *args) {
    if (!is_building(pipeline)) return;
    json_t *transform, *stage = NULL;
    hr_error *err = &pipeline->error;
    pipeline->status = hr_json_from_args(op, args, &transform, err);
    if (is_building(pipeline))
        pipeline->status = hr_json_from_args("map", HR_ARGS(hr_text("column", column)), &stage, err);
    if (is_building(pipeline) && json_object_set_new(stage, "transforms", json_pack("[O]", transform)) != 0)
        pipeline->status = hr_fail_memory(err);
    if (is_building(pipeline)) pipeline->status = hr_pipeline_bind_stage(pipeline, stage, err);
    json_decref(stage);
    json_decref(transform);
}
