/* Planning one pipeline: the whole, or an input of a join. */
#include "engine/pipeline/planning/planner.h"

static hr_status plan_prefetch(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    (void)err;
    table->plan->prefetch = (size_t)((const hr_prefetch_params *)stage->params)->size;
    return HR_OK;
}

static hr_plan_fn planner_of(const hr_stage_kind *kind) {
    static const struct {
        const hr_stage_kind *kind;
        hr_plan_fn plan;
    } planners[] = {
        {&hr_stage_map, hr_plan_map},
        {&hr_stage_transform, hr_plan_transform},
        {&hr_stage_project, hr_plan_project},
        {&hr_stage_rename, hr_plan_rename},
        {&hr_stage_filter, hr_plan_filter},
        {&hr_stage_predicate, hr_plan_filter},
        {&hr_stage_flat_map, hr_plan_flat_map},
        {&hr_stage_pack, hr_plan_pack},
        {&hr_stage_batch, hr_plan_batch},
        {&hr_stage_padded_batch, hr_plan_batch},
        {&hr_stage_bucket_batch_by_length, hr_plan_batch},
        {&hr_stage_cache, hr_plan_cache},
        {&hr_stage_prefetch, plan_prefetch},
    };
    for (size_t i = 0; i < HR_COUNTOF(planners); i++)
        if (planners[i].kind == kind) return planners[i].plan;
    return hr_plan_order;
}

static size_t first_batch_stage(const hr_bound_stage *stages, size_t count) {
    size_t found = 0;
    while (found < count && planner_of(stages[found].kind) != hr_plan_batch) found++;
    return found;
}

static bool is_in_scope(hr_plan_scope scope, hr_plan_fn plan, bool is_before_batch) {
    if (scope != HR_PLAN_EACH_ROW) return scope == HR_PLAN_ALL;
    return is_before_batch && plan != hr_plan_order && plan != hr_plan_cache;
}

static hr_status plan_stage(hr_table *table, const hr_bound_stage *stage, bool is_input, hr_error *err) {
    hr_plan_fn plan = planner_of(stage->kind);
    if (plan == hr_plan_batch && is_input)
        return hr_fail(err, HR_ERR_INVALID, "an input gives samples; batch them after they are joined");
    return plan(table, stage, err);
}

hr_status hr_plan_pipeline(hr_row_plan *plan, const hr_pipeline *pipeline, hr_table *out, hr_error *err) {
    size_t count;
    const hr_bound_stage *stages = hr_pipeline_stages(pipeline, &count);
    size_t batch = first_batch_stage(stages, count);

    *out = (hr_table){
        .plan = plan, .key.stride = 1, .first_node = plan->node_count, .first_value = plan->value_count};
    if (batch < count) out->next_batch_size = (uint64_t)((const hr_batch_params *)stages[batch].params)->size;
    HR_TRY(hr_plan_source(out, pipeline, err));

    size_t *order = hr_arena_array(&plan->arena, count, sizeof *order);
    if (!order) return hr_fail_memory(err);
    hr_plan_reorder(stages, count, order);
    for (size_t i = 0; i < count; i++) {
        const hr_bound_stage *stage = &stages[order[i]];
        if (!is_in_scope(plan->scope, planner_of(stage->kind), order[i] < batch)) continue;
        hr_status status = plan_stage(out, stage, pipeline != plan->pipeline, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "stages[%zu]: %s", order[i], stage->kind->descriptor.name);
        if (plan->pipeline->origin && pipeline == plan->pipeline)
            hr_error_prefix(err, "%s", pipeline->origin);
        return status;
    }
    return HR_OK;
}
