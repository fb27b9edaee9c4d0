/* A plan as its user should see it: the order of the rows, and how each column is made. */
#include "engine/pipeline/device/recipe.h"
#include "engine/pipeline/statistics/report.h"

#include <string.h>

typedef struct {
    hr_period *period;
    const hr_pipeline **pipelines; /* by node, of the sources */
    bool *is_used;                 /* by value */
} outline;

/* Sources are planned in the order in which this meets them. */
static void match_sources(outline *to, const hr_pipeline *pipeline, size_t *next_node) {
    for (size_t i = 0; i < pipeline->input_count; i++) match_sources(to, pipeline->inputs[i], next_node);
    if (!pipeline->source) return;
    while (!to->period->plan->nodes[*next_node]->source) ++*next_node;
    to->pipelines[(*next_node)++] = pipeline;
}

static void append_step(json_t **steps, const hr_activity *activity) {
    json_t *name = hr_json_text(activity->name);
    size_t count = json_array_size(*steps);
    if (count > 0 && json_equal(name, json_array_get(*steps, count - 1)))
        json_decref(name);
    else
        hr_append_or_drop(steps, name);
}

/* The names of the steps that a value depends on, the earliest first. */
static json_t *steps_behind(outline *to, const hr_value *last) {
    const hr_row_plan *plan = to->period->plan;
    const hr_activities *activities = to->period->activities;
    memset(to->is_used, 0, plan->value_count);
    to->is_used[last->id] = true;
    for (size_t id = last->id + 1; id-- > 0;)
        for (size_t i = 0; to->is_used[id] && i < plan->values[id]->inputs.count; i++)
            to->is_used[plan->values[id]->inputs.items[i]->id] = true;
    json_t *steps = json_array();
    for (size_t id = 0; id <= last->id; id++) {
        if (!to->is_used[id] || activities->of_value[id] == HR_NO_ACTIVITY) continue;
        for (size_t i = 0; i < HR_MAX(plan->values[id]->chain.run_count, 1); i++)
            append_step(&steps, &activities->items[activities->of_value[id] + i]);
    }
    return steps;
}

static json_t *unread_columns(const hr_row_plan *plan, const hr_node *node) {
    json_t *names = json_array();
    for (size_t i = 0; i < node->source->schema.column_count; i++) {
        const hr_value *value = plan->values[node->first_value + i];
        if (!value->is_live) hr_append_or_drop(&names, hr_json_text(value->column.name));
    }
    return names;
}

/* As the decoders found it; null if none has met a JPEG of this source. */
static json_t *seek_index_use(const hr_period *period, const hr_node *node) {
    const hr_tally *tally = &period->tallies[period->activities->of_node[node->id]];
    if (tally->sought + tally->walked == 0) return json_null();
    if (!node->source->methods->locate) return json_string("none");
    if (!period->plan->options.seek_index) return json_string("off");
    if (tally->walked == 0) return json_string("used");
    return json_string(tally->sought > 0 ? "partial" : "missing");
}

static json_t *parameters_of(const outline *to, const hr_node *node) {
    const hr_pipeline *pipeline = to->pipelines[node->id];
    json_t *object;
    if (node->source)
        object = hr_params_describe(&pipeline->source->descriptor, pipeline->source_params);
    else if (node->join)
        object = hr_params_describe(&node->join->descriptor, node->join_context.params);
    else
        object = hr_params_describe(&node->stage->descriptor, node->context.params);
    json_object_del(object, "op");
    return object;
}

static json_t *describe_count(uint64_t count) {
    if (count == HR_ENDLESS) return json_string("endless");
    return count > INT64_MAX ? json_string("unknown") : json_integer((json_int_t)count);
}

static json_t *describe_node(outline *to, const hr_node *node) {
    const hr_activities *activities = to->period->activities;
    json_t *inputs = json_array();
    for (size_t i = 0; i < node->input_count; i++)
        hr_append_or_drop(&inputs, json_integer((json_int_t)node->inputs[i]->id));
    json_t *object = json_object();
    hr_set_or_drop(&object, "op",
                   json_string(node->source && node->source->is_callback ? "callback" : node->name));
    hr_set_or_drop(&object, "parameters", parameters_of(to, node));
    hr_set_or_drop(&object, "inputs", inputs);
    hr_set_or_drop(&object, "access", json_string(node->stream ? "stream" : "indexed"));
    hr_set_or_drop(&object, "count", describe_count(node->count));
    if (activities->of_node[node->id] != HR_NO_ACTIVITY)
        hr_set_or_drop(&object, "step", hr_json_text(activities->items[activities->of_node[node->id]].name));
    if (node->measure) hr_set_or_drop(&object, "decides_by", steps_behind(to, node->measure));
    if (node->source) {
        hr_set_or_drop(&object, "unread_columns", unread_columns(to->period->plan, node));
        hr_set_or_drop(&object, "seek_index", seek_index_use(to->period, node));
    }
    return object;
}

json_t *hr_report_plan(hr_period *period) {
    const hr_row_plan *plan = period->plan;
    outline to = {period, hr_arena_array(&period->arena, plan->node_count, sizeof(hr_pipeline *)),
                  hr_arena_array(&period->arena, plan->value_count, sizeof(bool))};
    if (!to.pipelines || !to.is_used) return NULL;
    size_t next_node = 0;
    match_sources(&to, plan->pipeline, &next_node);
    json_t *order = json_array(), *columns = json_array();
    for (size_t i = 0; i < plan->node_count; i++)
        hr_append_or_drop(&order, describe_node(&to, plan->nodes[i]));
    for (size_t i = 0; i < plan->schema.column_count; i++) {
        json_t *column = json_pack("{s:o, s:o}", "name", hr_json_text(plan->schema.columns[i].name), "steps",
                                   steps_behind(&to, plan->slots[i].value));
        if (plan->options.device == HR_DEVICE_CUDA)
            hr_set_or_drop(&column, "cuda", hr_describe_route(&plan->slots[i]));
        hr_append_or_drop(&columns, column);
    }
    return json_pack("{s:o, s:o}", "order", order, "columns", columns);
}
