/* Giving a pipeline what belongs to the calling program: its arrays and its functions. */
#include "dataset/builder.h"
#include "dataset/sources/in_memory.h"

static hr_in_memory_params *start_in_memory_source(hr_pipeline *pipeline) {
    if (hr_pipeline_is_building(pipeline))
        pipeline->status = hr_pipeline_require_no_source(pipeline, &pipeline->error);
    if (!hr_pipeline_is_building(pipeline)) return NULL;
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
    if (!read || (rows > INT64_MAX && rows != HR_UNKNOWN))
        pipeline->status = hr_fail(&pipeline->error, HR_ERR_INVALID,
                                   "a callback source needs a function and a number of rows");
    else
        pipeline->status = hr_describe_columns(params, columns, count, &pipeline->arena, &pipeline->error);
}

static hr_status name_classes(hr_pipeline *pipeline, const char *const *names, size_t count, hr_error *err) {
    if (pipeline->source != &hr_source_in_memory)
        return hr_fail(err, HR_ERR_INVALID, "only arrays and callbacks can be given class names");
    for (size_t i = 0; i < count; i++)
        if (!names || !names[i]) return hr_fail(err, HR_ERR_INVALID, "class %zu has no name", i);
    hr_in_memory_params *params = (hr_in_memory_params *)pipeline->source_params;
    hr_schema named = params->schema;
    named.classes = names;
    named.class_count = count;
    return hr_schema_clone(&params->schema, &named, &pipeline->arena, err);
}

void hr_pipeline_classes(hr_pipeline *pipeline, const char *const *names, size_t count) {
    if (hr_pipeline_is_building(pipeline))
        pipeline->status = name_classes(pipeline, names, count, &pipeline->error);
}

static hr_status add_function(hr_pipeline *pipeline, const hr_stage_kind *kind, hr_function function,
                              const hr_arg *args, hr_error *err) {
    if (!function.transform && !function.predicate)
        return hr_fail(err, HR_ERR_INVALID, "the function is NULL");
    hr_function_params *params = hr_arena_alloc(&pipeline->arena, sizeof *params);
    hr_function *kept = hr_arena_copy(&pipeline->arena, &function, sizeof function);
    if (!params || !kept) return hr_fail_memory(err);
    HR_TRY(hr_params_bind_args(&kind->descriptor, args, &pipeline->arena, params, err));
    kept->params = params;
    if (function.transform) HR_TRY(hr_schema_check(&function.outputs, err));
    if (function.transform) HR_TRY(hr_schema_clone(&kept->outputs, &function.outputs, &pipeline->arena, err));
    return hr_pipeline_add_stage(pipeline, &(hr_bound_stage){kind, params, .function = kept}, err);
}

static void build_function(hr_pipeline *pipeline, const hr_stage_kind *kind, hr_function function,
                           const hr_arg *args) {
    if (!hr_pipeline_is_building(pipeline)) return;
    pipeline->status = add_function(pipeline, kind, function, args, &pipeline->error);
    if (pipeline->status != HR_OK)
        hr_error_prefix(&pipeline->error, "stages[%zu]: %s", pipeline->stages.size / sizeof(hr_bound_stage),
                        kind->descriptor.name);
}

void hr_pipeline_transform(hr_pipeline *pipeline, hr_transform_fn transform, void *context,
                           const hr_column *outputs, size_t count, const hr_arg *args) {
    hr_function function = {.transform = transform,
                            .context = context,
                            .outputs = {.columns = outputs, .column_count = outputs ? count : 0}};
    build_function(pipeline, &hr_stage_transform, function, args);
}

void hr_pipeline_filter(hr_pipeline *pipeline, hr_predicate_fn predicate, void *context, const hr_arg *args) {
    build_function(pipeline, &hr_stage_predicate, (hr_function){.predicate = predicate, .context = context},
                   args);
}
