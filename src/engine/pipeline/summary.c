#include "engine/pipeline/summary.h"

#include "core/json.h"
#include "dataset/fingerprint.h"

#include <stdlib.h>

static hr_status set(json_t *object, const char *key, json_t *value, hr_error *err) {
    return json_object_set_new(object, key, value) == 0 ? HR_OK : hr_fail_memory(err);
}

/* The stage's own keys, and how many of the transforms before it the columns follow. */
static hr_status add_followers(json_t *list, const hr_bound_stage *stage, hr_error *err) {
    json_t *entry = hr_params_describe(&hr_stage_map.descriptor, stage->params);
    HR_TRY(hr_json_append(list, entry, err));
    return set(entry, "transforms", json_integer((json_int_t)stage->transform_count), err);
}

/* One entry for each transform, because it makes no difference how they are grouped into stages. */
static hr_status add_transforms(json_t *list, const hr_bound_stage *stage, hr_error *err) {
    for (size_t i = 0; i < stage->transform_count; i++) {
        json_t *entry = hr_transform_describe(&stage->transforms[i]);
        HR_TRY(hr_json_append(list, entry, err));
        HR_TRY(set(entry, "on", json_array(), err));
        for (size_t k = 0; k < stage->columns.count; k++)
            HR_TRY(hr_json_append(json_object_get(entry, "on"), hr_json_text(stage->columns.values[k]), err));
    }
    if (hr_map_has_followers(stage->params)) HR_TRY(add_followers(list, stage, err));
    hr_text_list renamed = ((const hr_map_params *)stage->params)->output_columns;
    hr_rename_params rename = {stage->columns, renamed};
    return renamed.values
               ? hr_json_append(list, hr_params_describe(&hr_stage_rename.descriptor, &rename), err)
               : HR_OK;
}

static hr_status add_stages(json_t *list, const hr_pipeline *pipeline, hr_error *err) {
    size_t count;
    const hr_bound_stage *stages = hr_pipeline_stages(pipeline, &count);
    for (const hr_bound_stage *stage = stages; stage < stages + count; stage++) {
        if (stage->kind == &hr_stage_map)
            HR_TRY(add_transforms(list, stage, err));
        else if (stage->kind != &hr_stage_cache && stage->kind != &hr_stage_prefetch)
            HR_TRY(hr_json_append(list, hr_params_describe(&stage->kind->descriptor, stage->params), err));
    }
    return HR_OK;
}

/* The sources are met in the order of their nodes, through which `next_node` moves. */
static hr_status describe(json_t *into, const hr_pipeline *pipeline, hr_node *const **next_node,
                          hr_error *err) {
    if (pipeline->source) {
        while (!(**next_node)->source) ++*next_node;
        json_t *fingerprint;
        HR_TRY(hr_source_fingerprint((*(*next_node)++)->source, &fingerprint, err));
        HR_TRY(set(into, "data", fingerprint, err));
    } else {
        HR_TRY(set(into, "source", hr_params_describe(&pipeline->join->descriptor, pipeline->source_params),
                   err));
        HR_TRY(set(into, "inputs", json_array(), err));
    }
    for (size_t i = 0; i < pipeline->input_count; i++) {
        json_t *input = json_object();
        HR_TRY(hr_json_append(json_object_get(into, "inputs"), input, err));
        HR_TRY(describe(input, pipeline->inputs[i], next_node, err));
    }
    HR_TRY(set(into, "stages", json_array(), err));
    return add_stages(json_object_get(into, "stages"), pipeline, err);
}

hr_status hr_summary_create(const hr_row_plan *plan, json_t **out, hr_error *err) {
    hr_node *const *next_node = plan->nodes;
    *out = json_pack("{s:I}", "seed", (json_int_t)plan->seed);
    hr_status status = *out ? describe(*out, plan->pipeline, &next_node, err) : hr_fail_memory(err);
    if (status == HR_OK) return HR_OK;
    json_decref(*out);
    *out = NULL;
    return status;
}

static hr_status refuse_difference(const char *what, const json_t *saved, const json_t *present,
                                   hr_error *err) {
    const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    char *before = json_dumps(saved, flags), *now = json_dumps(present, flags);
    hr_error_set(err, "the state is of another pipeline: its %s is %.300s, but here it is %.300s", what,
                 before ? before : "absent", now ? now : "absent");
    free(before);
    free(now);
    return HR_ERR_INVALID;
}

static hr_status compare_key(const char *key, const json_t *saved, const json_t *present, hr_error *err) {
    const json_t *before = json_object_get(saved, key), *now = json_object_get(present, key);
    return before == now || json_equal(before, now) ? HR_OK : refuse_difference(key, before, now, err);
}

static hr_status compare_stages(const json_t *saved, const json_t *present, hr_error *err) {
    for (size_t i = 0; i < HR_MAX(json_array_size(saved), json_array_size(present)); i++) {
        const json_t *before = json_array_get(saved, i), *now = json_array_get(present, i);
        if (!json_equal(before, now)) return refuse_difference("first step that differs", before, now, err);
    }
    return HR_OK;
}

hr_status hr_summary_compare(json_t *saved, json_t *present, hr_error *err) {
    HR_TRY(compare_key("seed", saved, present, err));
    HR_TRY(compare_key("source", saved, present, err));
    json_t *inputs = json_object_get(present, "inputs"), *saved_inputs = json_object_get(saved, "inputs");
    if (json_array_size(saved_inputs) != json_array_size(inputs))
        return hr_fail(err, HR_ERR_INVALID, "the state is of %zu inputs, but here there are %zu",
                       json_array_size(saved_inputs), json_array_size(inputs));
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        hr_status status =
            hr_summary_compare(json_array_get(saved_inputs, i), json_array_get(inputs, i), err);
        if (status != HR_OK) hr_error_prefix(err, "inputs[%zu]", i);
        HR_TRY(status);
    }
    if (!inputs)
        HR_TRY(hr_fingerprint_compare(json_object_get(saved, "data"), json_object_get(present, "data"), err));
    return compare_stages(json_object_get(saved, "stages"), json_object_get(present, "stages"), err);
}
