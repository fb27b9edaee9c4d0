#include "train/recording/lineage.h"

#include "core/json.h"
#include "core/json_building.h"
#include "engine/pipeline/iter.h"
#include "engine/pipeline/provenance.h"

#include <stdlib.h>

static void list_transforms(json_t **list, const hr_pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->input_count; i++) list_transforms(list, pipeline->inputs[i]);
    if (pipeline->join) hr_append_or_drop(list, json_string(pipeline->join->descriptor.name));
    size_t count;
    const hr_bound_stage *stages = hr_pipeline_stages(pipeline, &count);
    for (size_t i = 0; i < count; i++) {
        const hr_bound_stage *stage = &stages[i];
        const char *name = stage->function ? stage->function->params->name : stage->kind->descriptor.name;
        if (stage->transform_count == 0) hr_append_or_drop(list, hr_json_text(name));
        for (size_t k = 0; k < stage->transform_count; k++)
            hr_append_or_drop(list, hr_json_text(stage->transforms[k].transform->descriptor.name));
    }
}

json_t *hr_lineage_of_data(hr_iter *iter, const char *role) {
    json_t *transforms = json_array();
    list_transforms(&transforms, iter->plan->pipeline);
    return json_pack("{s:s, s:o, s:o, s:o}", "role", role, "samples", hr_count_or_null(hr_iter_samples(iter)),
                     "transforms", transforms, "sources", hr_iter_provenance(iter));
}

hr_iter_figures hr_figures_of(const hr_iter *iter) {
    const hr_row_plan *plan = iter->plan;
    size_t batch_size = plan->batch ? hr_batch_size(plan->batch->context.params, 0) : 0;
    return (hr_iter_figures){batch_size, plan->options.world, plan->memory->budget.used};
}

static json_t *text_of_list(const json_t *list) {
    char *text = json_dumps(list, JSON_REAL_PRECISION(15));
    json_t *string = json_string(text);
    free(text);
    return string;
}

static void flatten(json_t **flat, const char *name, json_t *value) {
    if (json_is_null(value)) return;
    if (!json_is_object(value)) {
        hr_set_or_drop(flat, name, json_is_array(value) ? text_of_list(value) : json_incref(value));
        return;
    }
    const char *key;
    json_t *inner;
    json_object_foreach(value, key, inner) {
        json_t *path = strcmp(key, "op") == 0 ? json_string(name) : json_sprintf("%s.%s", name, key);
        if (path) flatten(flat, json_string_value(path), inner);
        if (!path) hr_set_or_drop(flat, name, NULL);
        json_decref(path);
    }
}

/* A network that is built in code has, under "optimizing", what a recipe file has at the top. */
static void flatten_recipe(json_t **flat, json_t *recipe) {
    json_t *value;
    const char *key;
    json_object_foreach(recipe, key, value) {
        bool is_structure =
            !strcmp(key, "layers") || !strcmp(key, "pipeline") || !strcmp(key, "eval_pipeline");
        if (strcmp(key, "optimizing") == 0)
            flatten_recipe(flat, value);
        else if (!is_structure)
            flatten(flat, key, value);
    }
}

json_t *hr_flat_hyperparameters(json_t *recipe) {
    json_t *flat = json_object();
    flatten_recipe(&flat, recipe);
    return flat;
}
