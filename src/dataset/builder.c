/* A pipeline's life, and its stages. */
#include "dataset/builder.h"

#include "core/failure_watch.h"
#include "core/json.h"
#include "core/path.h"
#include "dataset/description.h"

#include <stdlib.h>

hr_pipeline *hr_pipeline_new(void) {
    hr_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline) return NULL;
    atomic_init(&pipeline->references, 1);
    pipeline->folder = ".";
    hr_pipeline_on_error(pipeline, NULL);
    return pipeline;
}

hr_pipeline *hr_pipeline_retain(const hr_pipeline *pipeline) {
    hr_pipeline *shared = (hr_pipeline *)pipeline;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void hr_pipeline_free(hr_pipeline *pipeline) {
    if (!pipeline || atomic_fetch_sub(&pipeline->references, 1) > 1) return;
    for (size_t i = 0; i < pipeline->input_count; i++) hr_pipeline_free(pipeline->inputs[i]);
    hr_run_cleanups(pipeline->cleanups);
    hr_buffer_free(&pipeline->stages);
    hr_arena_free(&pipeline->arena);
    free(pipeline);
}

hr_status hr_pipeline_status(const hr_pipeline *pipeline, hr_error *err) {
    if (!pipeline) return hr_fail_memory(err);
    return pipeline->status == HR_OK ? HR_OK : hr_fail(err, pipeline->status, "%s", pipeline->error.message);
}

void hr_pipeline_seed(hr_pipeline *pipeline, int64_t seed) {
    if (!hr_pipeline_is_building(pipeline)) return;
    pipeline->seed = seed;
    if (seed < 0)
        pipeline->status = hr_fail(&pipeline->error, HR_ERR_INVALID, "the seed must not be negative");
}

void hr_pipeline_on_error(hr_pipeline *pipeline, const hr_arg *args) {
    if (!hr_pipeline_is_building(pipeline)) return;
    pipeline->status = hr_params_bind_args(&hr_policy_descriptor, args, &pipeline->arena, &pipeline->policy,
                                           &pipeline->error);
}

void hr_pipeline_observe(hr_pipeline *pipeline, const hr_observer *observer) {
    if (pipeline) pipeline->observer = observer ? *observer : (hr_observer){0};
}

const hr_bound_stage *hr_pipeline_stages(const hr_pipeline *pipeline, size_t *count) {
    static const hr_bound_stage none; /* so that callers may add the count to the result */
    *count = pipeline->stages.size / sizeof(hr_bound_stage);
    return *count ? (const hr_bound_stage *)pipeline->stages.data : &none;
}

hr_status hr_pipeline_add_stage(hr_pipeline *pipeline, const hr_bound_stage *stage, hr_error *err) {
    enum { MOST_STAGES = 1024 }; /* evaluation recurses through them */
    if (pipeline->stages.size == MOST_STAGES * sizeof *stage)
        return hr_fail(err, HR_ERR_INVALID, "a pipeline has at most %d stages", MOST_STAGES);
    hr_buffer_append(&pipeline->stages, stage, sizeof *stage);
    return pipeline->stages.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status bind_transforms(hr_pipeline *pipeline, hr_bound_stage *stage, hr_map_params *map,
                                 hr_error *err) {
    hr_binder binder = {
        .arena = &pipeline->arena, .folder = pipeline->folder, .cleanups = &pipeline->cleanups};
    hr_transform_list transforms;
    HR_TRY(hr_bind_transforms(&binder, map->transforms, &transforms, err));
    map->transforms = NULL; /* it was only borrowed */
    stage->columns = map->column ? (hr_text_list){&map->column, 1} : map->columns;
    stage->transforms = transforms.items;
    stage->transform_count = transforms.count;
    return HR_OK;
}

static hr_status resolve_cache_path(hr_pipeline *pipeline, hr_cache_params *params, hr_error *err) {
    if (!params->path) return HR_OK;
    if (!params->path[0]) return hr_fail(err, HR_ERR_INVALID, "cache: \"path\" is empty");
    params->path = hr_path_join(&pipeline->arena, pipeline->folder, params->path);
    return params->path ? HR_OK : hr_fail_memory(err);
}

static hr_status bind_stage(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    const hr_descriptor *descriptor;
    const char *name = json_string_value(json_object_get(object, "op"));
    if (name && hr_registry_find(&hr_transform_registry, name, &descriptor, NULL) == HR_OK)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" is a transform: it belongs inside a \"map\" stage", name);
    if (name && hr_registry_find(&hr_join_registry, name, &descriptor, NULL) == HR_OK)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" is a source, whose \"inputs\" are pipelines", name);
    void *params;
    HR_TRY(hr_registry_bind(&hr_stage_registry, object, &pipeline->arena, &descriptor, &params, err));
    hr_bound_stage stage = {.kind = (const hr_stage_kind *)descriptor, .params = params};
    if (stage.kind == &hr_stage_map) HR_TRY(bind_transforms(pipeline, &stage, params, err));
    if (stage.kind == &hr_stage_cache) HR_TRY(resolve_cache_path(pipeline, params, err));
    return hr_pipeline_add_stage(pipeline, &stage, err);
}

hr_status hr_pipeline_bind_stage(hr_pipeline *pipeline, json_t *object, hr_error *err) {
    hr_status status = bind_stage(pipeline, object, err);
    if (status != HR_OK) hr_error_prefix(err, "stages[%zu]", pipeline->stages.size / sizeof(hr_bound_stage));
    return status;
}

hr_status hr_pipeline_bind_parts(hr_pipeline *pipeline, json_t *source, json_t *stages, hr_error *err) {
    for (size_t i = 0; i < json_array_size(stages); i++)
        HR_TRY(hr_pipeline_bind_stage(pipeline, json_array_get(stages, i), err));
    hr_status status = source ? hr_pipeline_bind_source(pipeline, source, err) : HR_OK;
    if (status != HR_OK) hr_error_prefix(err, "source");
    return status;
}

void hr_pipeline_bind_args(hr_pipeline *pipeline, hr_pipeline_binder *bind, const char *op,
                           const hr_arg *args) {
    if (!hr_pipeline_is_building(pipeline)) return;
    json_t *object;
    hr_error *err = &pipeline->error;
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = hr_json_from_args(op, args, &object, err);
    if (status == HR_OK) status = bind(pipeline, object, err);
    pipeline->status = hr_end_watch(&watch, status, err);
    json_decref(object);
}

void hr_pipeline_stage(hr_pipeline *pipeline, const char *op, const hr_arg *args) {
    hr_pipeline_bind_args(pipeline, hr_pipeline_bind_stage, op, args);
}

void hr_pipeline_map(hr_pipeline *pipeline, const char *column, const char *op, const hr_arg *args) {
    if (!hr_pipeline_is_building(pipeline)) return;
    json_t *transform, *stage = NULL;
    hr_error *err = &pipeline->error;
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = hr_json_from_args(op, args, &transform, err);
    if (status == HR_OK) status = hr_json_from_args("map", HR_ARGS(hr_text("column", column)), &stage, err);
    if (status == HR_OK && json_object_set_new(stage, "transforms", json_pack("[O]", transform)) != 0)
        status = hr_fail_memory(err);
    if (status == HR_OK) status = hr_pipeline_bind_stage(pipeline, stage, err);
    pipeline->status = hr_end_watch(&watch, status, err);
    json_decref(stage);
    json_decref(transform);
}
