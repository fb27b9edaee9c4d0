/* Builds what a pipeline file describes, and also the sources and stages that only C can add. */
#include "dataset/builder.h"
#include "driver/driver.h"

#include <string.h>

static bool has_op(const json_t *object, const char *name) {
    return strcmp(driver_text(object, "op"), name) == 0;
}

static void add_join(hr_pipeline *pipeline, const json_t *source, hr_arena *arena) {
    const json_t *described = json_object_get(source, "inputs"), *shares = json_object_get(source, "weights");
    size_t count = json_array_size(described);
    hr_pipeline **inputs = hr_arena_array(arena, count, sizeof(hr_pipeline *));
    double *weights = hr_arena_array(arena, count, sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = driver_build(json_array_get(described, i), arena);
        weights[i] = json_number_value(json_array_get(shares, i));
    }
    const hr_arg *of_mix =
        HR_ARGS(hr_numbers("weights", weights, count), hr_text("stop", driver_text(source, "stop")));
    hr_pipeline_join(pipeline, driver_text(source, "op"), inputs, count, shares ? of_mix : NULL);
    for (size_t i = 0; i < count; i++) hr_pipeline_free(inputs[i]);
}

static void add_source(hr_pipeline *pipeline, json_t *source, hr_arena *arena) {
    if (json_object_get(source, "inputs"))
        add_join(pipeline, source, arena);
    else if (has_op(source, "callback"))
        driver_add_callback(pipeline, source, arena);
    else if (has_op(source, "arrays"))
        driver_add_arrays(pipeline, source, arena);
    else if (has_op(source, "mindrecord"))
        hr_pipeline_source(pipeline, "mindrecord", HR_ARGS(hr_text("path", driver_text(source, "path"))));
    else
        pipeline->status = hr_pipeline_bind_source(pipeline, source, &pipeline->error);
}

static void add_function(hr_pipeline *pipeline, json_t *stage, hr_arena *arena) {
    const json_t *inputs = json_object_get(stage, "columns"), *outputs = json_object_get(stage, "outputs");
    const char **names = hr_arena_array(arena, json_array_size(inputs), sizeof(char *));
    for (size_t i = 0; i < json_array_size(inputs); i++)
        names[i] = json_string_value(json_array_get(inputs, i));
    hr_arg args[5] = {hr_text("name", driver_text(stage, "name")),
                      hr_texts("columns", names, json_array_size(inputs))};
    if (!outputs) {
        hr_pipeline_filter(pipeline, driver_predicate, stage, args);
        return;
    }
    args[2] = hr_bool("random", driver_flag(stage, "random"));
    if (driver_integer(stage, "group")) args[3] = hr_int("group", driver_integer(stage, "group"));
    hr_pipeline_transform(pipeline, driver_transform, stage, driver_read_columns(outputs, arena),
                          json_array_size(outputs), args);
}

hr_pipeline *driver_build(json_t *description, hr_arena *arena) {
    hr_pipeline *pipeline = hr_pipeline_new();
    add_source(pipeline, json_object_get(description, "source"), arena);
    const json_t *stages = json_object_get(description, "stages");
    for (size_t i = 0; i < json_array_size(stages) && hr_pipeline_is_building(pipeline); i++) {
        json_t *stage = json_array_get(stages, i);
        if (has_op(stage, "transform") || has_op(stage, "predicate"))
            add_function(pipeline, stage, arena);
        else
            pipeline->status = hr_pipeline_bind_stage(pipeline, stage, &pipeline->error);
    }
    hr_pipeline_seed(pipeline, driver_integer(description, "seed"));
    return pipeline;
}
