/* Whether a cache in memory would fit, and what it would save. It would stand as late as it can: just before
 * whatever is random, packed or made from a whole batch. */
#include "engine/pipeline/statistics/advice.h"

#include <math.h>

/* Rough costs of a cached value: its key and table entry, finding it, and copying it from main memory. */
static const double bytes_an_entry = 64, seconds_a_look_up = 150e-9, bytes_a_second = 5e9;

/* The rest is for the queue and the buffers. */
static const double usable_share_of_budget = 0.8;

typedef struct {
    hr_period *period;
    bool *is_needed; /* by value, like the next: in every epoch, from the cache or not */
    bool *is_spared; /* after the first epoch */
    bool *is_free;   /* by activity */
    double *rows;    /* by value: how many different ones there are */
    double bytes, look_up_seconds;
    const char *columns;
} estimate;

static void count_rows(estimate *cache) {
    const hr_row_plan *plan = cache->period->plan;
    for (size_t id = 0; id < plan->value_count; id++) {
        const hr_value *value = plan->values[id];
        double rows = 0;
        for (size_t i = 0; i < value->inputs.count; i++) {
            double input = cache->rows[value->inputs.items[i]->id];
            rows = value->kind == &hr_value_chosen ? rows + input : fmax(rows, input);
        }
        if (value->kind == &hr_value_stored)
            rows = value->node->stream ? INFINITY : (double)value->node->count;
        cache->rows[id] = rows;
    }
}

/* Below zero if it is not known. */
static double bytes_of_column(const hr_column *column) {
    size_t bytes;
    bool is_fixed = !hr_dtype_is_span(column->dtype) && hr_shape_is_known(&column->shape);
    return is_fixed && hr_shape_bytes(&column->shape, column->dtype, &bytes) ? (double)bytes : -1;
}

static double bytes_of_value(const hr_period *period, const hr_value *value) {
    hr_value_size size = period->sizes[value->id];
    return size.count > 0 ? size.bytes / size.count : bytes_of_column(&value->column);
}

static void keep(estimate *cache, const hr_value *value, double bytes) {
    hr_period *period = cache->period;
    cache->bytes += cache->rows[value->id] * (bytes + bytes_an_entry);
    cache->look_up_seconds += period->readings.made * (seconds_a_look_up + bytes / bytes_a_second);
    if (!cache->columns) return;
    cache->columns = hr_arena_printf(&period->arena, "%s%s\"%s\"", cache->columns,
                                     cache->columns[0] ? ", " : "", value->column.name);
}

static bool is_fixed(const hr_value *value) {
    return !value->is_random && !value->is_packed && value->kind->make && value->kind != &hr_value_piece;
}

static bool run_is_random(const hr_run *run) {
    for (size_t i = 0; i < run->count; i++)
        if (run->steps[i].bound.transform->random) return true;
    return false;
}

/* Keeps what a random chain has made before its first random run, if there is such a thing. */
static bool keep_start_of_chain(estimate *cache, const hr_value *value) {
    if (value->chain.run_count == 0 || !is_fixed(value->inputs.items[0])) return false;
    size_t runs = 0;
    while (runs < value->chain.run_count && !run_is_random(&value->chain.runs[runs])) runs++;
    if (runs == 0) return false;
    const hr_run *last = &value->chain.runs[runs - 1];
    double bytes = bytes_of_column(&last->steps[last->count - 1].output);
    if (bytes < 0) return false;
    keep(cache, value, bytes);
    for (size_t i = 0; i < runs; i++)
        cache->is_free[cache->period->activities->of_value[value->id] + i] = true;
    return true;
}

/* Readers come after their inputs, so going backwards meets them first. */
static void place_cache(estimate *cache) {
    const hr_row_plan *plan = cache->period->plan;
    for (size_t i = 0; i < plan->slot_count; i++) cache->is_needed[plan->slots[i].value->id] = true;
    for (size_t id = plan->value_count; id-- > 0;) {
        const hr_value *value = plan->values[id];
        bool spares_inputs = cache->is_spared[id];
        if (cache->is_needed[id]) {
            double bytes = bytes_of_value(cache->period, value);
            cache->is_spared[id] = is_fixed(value) && bytes >= 0;
            if (cache->is_spared[id]) keep(cache, value, bytes);
            spares_inputs = cache->is_spared[id] || keep_start_of_chain(cache, value);
        }
        for (size_t i = 0; i < value->inputs.count; i++) {
            size_t input = value->inputs.items[i]->id;
            cache->is_spared[input] |= spares_inputs;
            cache->is_needed[input] |= cache->is_needed[id] && !spares_inputs;
        }
    }
}

/* An activity that makes several values is free only if none of them is still made. */
static void find_free_activities(estimate *cache) {
    const hr_row_plan *plan = cache->period->plan;
    const size_t *activities = cache->period->activities->of_value;
    for (size_t id = 0; id < plan->value_count; id++) {
        if (!cache->is_spared[id] || activities[id] == HR_NO_ACTIVITY) continue;
        for (size_t i = 0; i < HR_MAX(plan->values[id]->chain.run_count, 1); i++)
            cache->is_free[activities[id] + i] = true;
    }
    for (size_t id = 0; id < plan->value_count; id++)
        if (cache->is_needed[id] && !cache->is_spared[id] && plan->values[id]->kind == &hr_value_stored)
            cache->is_free[activities[id]] = false;
}

static void offer(hr_advice_list *list, const estimate *cache) {
    hr_period *period = list->period;
    hr_model changed = *list->model;
    for (size_t i = 0; i < period->activities->count; i++)
        if (cache->is_free[i]) hr_model_save(&changed, period, i, 1);
    hr_model_add(&changed, (hr_cost){.cpu = cache->look_up_seconds});
    const char *text =
        hr_arena_printf(&period->arena,
                        "cache %s, after the fixed transforms and before any random one; it takes "
                        "about %.0f MB, and gains from the second epoch on",
                        cache->columns, ceil(cache->bytes / 1e6));
    hr_advice_offer(list, (hr_advice){"cache", text, hr_model_gain(&changed), 0});
}

void hr_advise_cache(hr_advice_list *list) {
    hr_period *period = list->period;
    const hr_row_plan *plan = period->plan;
    if (plan->caches.size > 0) return;
    hr_arena *arena = &period->arena;
    estimate cache = {
        .period = period,
        .is_needed = hr_arena_array(arena, plan->value_count, sizeof(bool)),
        .is_spared = hr_arena_array(arena, plan->value_count, sizeof(bool)),
        .is_free = hr_arena_array(arena, period->activities->count, sizeof(bool)),
        .rows = hr_arena_array(arena, plan->value_count, sizeof(double)),
        .columns = "",
    };
    list->failed |= !cache.is_needed || !cache.is_spared || !cache.is_free || !cache.rows;
    if (list->failed) return;
    count_rows(&cache);
    place_cache(&cache);
    find_free_activities(&cache);
    list->failed |= !cache.columns;
    if (cache.columns && cache.bytes <= usable_share_of_budget * (double)plan->memory->budget.limit)
        offer(list, &cache);
}
