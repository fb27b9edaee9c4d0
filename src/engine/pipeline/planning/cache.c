/* Planning a cache. Each column is kept by itself, under a digest of all that it is made from. The order of
 * the rows is no part of that, so pipelines that differ only in seed, shuffle or shard share their values. */
#include "dataset/fingerprint.h"
#include "engine/pipeline/planning/planner.h"

typedef struct {
    hr_table *table;
    const hr_cache_params *params;
    hr_cache *cache;
    hr_digest *recipes, *stamps; /* by value and by node; zero until they are needed */
} cache_planner;

static bool is_zero(hr_digest digest) {
    return digest.low == 0 && digest.high == 0;
}

static uint64_t sources_before(const hr_row_plan *plan, const hr_node *node, bool only_callbacks) {
    uint64_t count = 0;
    for (size_t i = 0; i < node->id; i++) {
        const hr_source *source = plan->nodes[i]->source;
        count += source && (source->is_callback || !only_callbacks);
    }
    return count;
}

static hr_status add_stamp(cache_planner *planner, const hr_node *node, hr_digest *recipe, hr_error *err) {
    if (node->source->is_callback && !planner->params->key)
        return hr_fail(err, HR_ERR_INVALID,
                       "nothing tells when a callback's rows change, so it needs a \"key\"");
    hr_digest *stamp = &planner->stamps[node->id];
    if (is_zero(*stamp)) HR_TRY(hr_source_stamp(node->source, stamp, err));
    hr_digest_add(recipe, stamp, sizeof *stamp);
    const hr_row_plan *plan = planner->table->plan;
    /* Callbacks with the same columns and length have the same stamp, and one "key" may stand for several. */
    if (node->source->is_callback) hr_digest_add_number(recipe, sources_before(plan, node, true));
    /* A zip may read the same data at two rows, and a sample's key does not say which column is of which. */
    if (node->is_zipped) hr_digest_add_number(recipe, sources_before(plan, node, false));
    return HR_OK;
}

static hr_status find_recipe(cache_planner *planner, const hr_value *value, hr_error *err) {
    hr_digest *recipe = &planner->recipes[value->id];
    if (!is_zero(*recipe)) return HR_OK;
    *recipe = value->definition;
    hr_digest_add_text(recipe, planner->params->key ? planner->params->key : "");
    if (value->kind == &hr_value_stored) HR_TRY(add_stamp(planner, value->node, recipe, err));
    for (size_t i = 0; i < value->inputs.count; i++) {
        HR_TRY(find_recipe(planner, value->inputs.items[i], err));
        hr_digest_add(recipe, &planner->recipes[value->inputs.items[i]->id], sizeof *recipe);
    }
    return HR_OK;
}

static hr_status wrap(cache_planner *planner, hr_value **value, hr_error *err) {
    hr_value *input = *value;
    hr_row_plan *plan = planner->table->plan;
    hr_cached *cached = hr_arena_alloc(&plan->arena, sizeof *cached);
    if (!cached) return hr_fail_memory(err);
    *cached = (hr_cached){planner->cache, {input->id, 0}};
    HR_TRY(hr_plan_seal(plan, input, err));
    if (planner->params->path) {
        HR_TRY(find_recipe(planner, input, err));
        cached->recipe = planner->recipes[input->id];
    }
    hr_value model = {.kind = &hr_value_cached,
                      .column = input->column,
                      .inputs = {&input, 1},
                      .detail = cached,
                      .is_picture = input->is_picture};
    return hr_plan_value(planner->table, model, value, err);
}

static hr_status check_column(const hr_column *column, const hr_value *value, hr_error *err) {
    if (value->is_random)
        return hr_fail(
            err, HR_ERR_INVALID,
            "column \"%s\" is random, and would stop changing; put the cache before the random transforms",
            column->name);
    if (value->is_packed) return hr_fail(err, HR_ERR_INVALID, "it belongs before \"pack\"");
    return HR_OK;
}

/* Otherwise the decisions before the cache would make its inputs again in every epoch. */
static hr_status wrap_measures(cache_planner *planner, hr_error *err) {
    const hr_row_plan *plan = planner->table->plan;
    for (size_t i = planner->table->first_node; i < plan->node_count; i++) {
        hr_value **measure = &plan->nodes[i]->measure;
        if (*measure && !(*measure)->is_random && !(*measure)->is_packed) HR_TRY(wrap(planner, measure, err));
    }
    return HR_OK;
}

hr_status hr_plan_cache(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    hr_row_plan *plan = table->plan;
    cache_planner planner = {table, stage->params, NULL,
                             hr_arena_array(&plan->arena, plan->value_count, sizeof(hr_digest)),
                             hr_arena_array(&plan->arena, plan->node_count, sizeof(hr_digest))};
    if (!planner.recipes || !planner.stamps) return hr_fail_memory(err);
    if (plan->batch) return hr_table_require_samples(table, err);
    hr_selection kept;
    HR_TRY(hr_table_select(table, planner.params->columns, &kept, err));
    for (size_t i = 0; i < kept.values.count; i++)
        HR_TRY(check_column(&table->columns[kept.columns[i]], kept.values.items[i], err));

    HR_TRY(hr_cache_open(planner.params->path, &plan->memory->budget, hr_row_plan_observer(plan),
                         &planner.cache, err));
    hr_buffer_append(&plan->caches, &planner.cache, sizeof(hr_cache *));
    if (plan->caches.failed) {
        hr_cache_close(planner.cache);
        return hr_fail_memory(err);
    }
    for (size_t i = 0; i < kept.values.count; i++)
        HR_TRY(wrap(&planner, &table->values[kept.columns[i]], err));
    return wrap_measures(&planner, err);
}
