/* Planning a source: files or memory, or a join of other pipelines. */
#include "core/column_finder.h"
#include "core/limits.h"
#include "core/value_size.h"
#include "dataset/steady_source.h"
#include "engine/pipeline/planning/planner.h"

#include <string.h>

static hr_status make_columns(hr_table *table, size_t count, hr_error *err) {
    table->schema.columns = table->columns = hr_arena_array(&table->plan->arena, count, sizeof(hr_column));
    table->values = hr_arena_array(&table->plan->arena, count, sizeof(hr_value *));
    table->schema.column_count = count;
    return table->columns && table->values ? HR_OK : hr_fail_memory(err);
}

static hr_status check_limits(const hr_schema *schema, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_COLUMNS, schema->column_count))
        return hr_fail_limit(err, HR_LIMIT_COLUMNS, "there are %zu columns", schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++) HR_TRY(hr_check_column_size(&schema->columns[i], err));
    return HR_OK;
}

static hr_status open_source(hr_table *table, const hr_pipeline *pipeline, hr_error *err) {
    hr_node *node;
    HR_TRY(hr_plan_node(table, pipeline->source->descriptor.name, NULL, 0, &node, err));
    HR_TRY(hr_source_open_steady(pipeline->source, pipeline->source_params, hr_row_plan_observer(table->plan),
                                 &node->source, err));
    const hr_schema *schema = &node->source->schema;
    hr_status status = check_limits(schema, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", node->name);
    HR_TRY(status);
    node->count = node->source->rows;
    node->first_value = table->plan->value_count;
    hr_plan_settle(table, node->count == HR_UNKNOWN ? &hr_stream_source : NULL);
    table->schema = *schema;
    HR_TRY(make_columns(table, schema->column_count, err));
    hr_digest reading = {0}; /* the same files give other values under other parameters */
    HR_TRY(hr_digest_take_json(
        &reading, hr_params_describe(&pipeline->source->descriptor, pipeline->source_params), err));
    for (size_t i = 0; i < schema->column_count; i++) {
        hr_value model = {.kind = &hr_value_stored,
                          .column = schema->columns[i],
                          .node = node,
                          .index = i,
                          .definition = reading};
        model.is_picture = schema->picture_column && strcmp(schema->picture_column, model.column.name) == 0;
        hr_digest_add_text(&model.definition, model.column.name);
        if (pipeline->source->revision)
            hr_plan_revise(&model.definition, pipeline->source->revision(&model.column));
        table->columns[i] = model.column;
        HR_TRY(hr_plan_value(table, model, &table->values[i], err));
    }
    return HR_OK;
}

static hr_status place_side_by_side(hr_table *table, const hr_table *inputs, size_t count, hr_error *err) {
    size_t columns = 0;
    for (size_t i = 0; i < count; i++) columns += inputs[i].schema.column_count;
    HR_TRY(make_columns(table, columns, err));
    size_t next = 0;
    for (const hr_table *input = inputs; input < inputs + count; input++) {
        memcpy(table->columns + next, input->columns, input->schema.column_count * sizeof(hr_column));
        memcpy(table->values + next, input->values, input->schema.column_count * sizeof(hr_value *));
        next += input->schema.column_count;
    }
    hr_status status = hr_schema_check(&table->schema, err);
    if (status != HR_OK) hr_error_append(err, "; use \"rename\" or \"project\" in an input");
    return status;
}

/* Widens `column` to take the input's column of that name too. */
static hr_status match_column(hr_column *column, const hr_table *input, hr_column_finder *finder,
                              hr_value **out, hr_error *err) {
    int found = hr_find_column(finder, column->name);
    if (found < 0)
        return hr_fail(err, HR_ERR_INVALID, "it lacks the first input's column \"%s\"", column->name);
    const hr_column *other = &input->columns[found];
    if (!hr_column_widen(column, other))
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" is %s %s, but %s %s before", column->name,
                       hr_dtype_name(other->dtype), hr_shape_format(&other->shape).text,
                       hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);

    *out = input->values[found];
    return HR_OK;
}

static hr_status merge_column(hr_table *table, const hr_table *inputs, hr_column_finder *finders,
                              size_t count, size_t column, hr_error *err) {
    hr_value *choices[HR_MOST_INPUTS];
    hr_value model = {.kind = &hr_value_chosen,
                      .column = inputs->columns[column],
                      .inputs = {choices, count},
                      .node = table->node,
                      .is_picture = true};
    for (size_t i = 0; i < count; i++) {
        hr_status status = match_column(&model.column, &inputs[i], &finders[i], &choices[i], err);
        if (status == HR_OK && inputs[i].schema.column_count > inputs->schema.column_count)
            status = hr_fail(err, HR_ERR_INVALID, "it has %zu columns, but the first input has %zu",
                             inputs[i].schema.column_count, inputs->schema.column_count);
        if (status != HR_OK) {
            hr_error_prefix(err, "inputs[%zu]", i);
            return status;
        }
        model.is_picture &= choices[i]->is_picture;
    }
    table->columns[column] = model.column;
    return hr_plan_value(table, model, &table->values[column], err);
}

static hr_status merge_columns(hr_table *table, const hr_table *inputs, size_t count, hr_error *err) {
    hr_arena *arena = &table->plan->arena;
    hr_column_finder *finders = hr_arena_array(arena, count, sizeof *finders);
    if (!finders) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        finders[i] = (hr_column_finder){.schema = &inputs[i].schema, .arena = arena};
    HR_TRY(make_columns(table, inputs->schema.column_count, err));
    for (size_t i = 0; i < table->schema.column_count; i++)
        HR_TRY(merge_column(table, inputs, finders, count, i, err));
    return HR_OK;
}

static bool have_same_classes(const hr_schema *a, const hr_schema *b) {
    bool same = a->class_count == b->class_count;
    for (size_t i = 0; same && i < a->class_count; i++) same = strcmp(a->classes[i], b->classes[i]) == 0;
    return same;
}

static void choose_classes(hr_table *table, const hr_table *inputs, size_t count) {
    const hr_schema *named = NULL;
    for (const hr_table *input = inputs; input < inputs + count; input++) {
        if (!named && input->schema.class_count) named = &input->schema;
        if (!input->schema.class_count || have_same_classes(named, &input->schema)) continue;
        if (table->node->join->pick)
            hr_notice(hr_row_plan_observer(table->plan),
                      "%s: the inputs have different classes, so one label may stand for several",
                      table->node->name);
        return;
    }
    table->schema.classes = named ? named->classes : NULL;
    table->schema.class_count = named ? named->class_count : 0;
}

static const hr_stream_kind *stream_of(const hr_join_kind *join) {
    if (join == &hr_join_concat) return &hr_stream_concat;
    return join == &hr_join_zip ? &hr_stream_zip : &hr_stream_mix;
}

static hr_status add_join_node(hr_table *table, const hr_join_kind *join, const hr_join_params *params,
                               const hr_table *inputs, size_t count, hr_error *err) {
    hr_row_plan *plan = table->plan;
    hr_node **nodes = hr_arena_array(&plan->arena, count, sizeof(hr_node *)), *node;
    uint64_t *counts = hr_arena_array(&plan->arena, count, sizeof *counts);
    if (!nodes || !counts) return hr_fail_memory(err);
    hr_join_context context = {.params = params, .counts = counts, .input_count = count, .seed = plan->seed};
    for (size_t i = 0; i < plan->node_count; i++) context.ordinal += plan->nodes[i]->join == join;
    bool is_stream = false;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].schema.batched != inputs->schema.batched)
            return hr_fail(err, HR_ERR_INVALID, "some inputs hold whole batches, and some do not");
        nodes[i] = inputs[i].node;
        counts[i] = nodes[i]->count;
        is_stream |= nodes[i]->stream != NULL;
        table->repeats_rows |= inputs[i].repeats_rows;
    }
    HR_TRY(hr_plan_node(table, join->descriptor.name, nodes, count, &node, err));
    node->join = join;
    node->join_context = context;
    node->is_random |= join == &hr_join_mix;
    table->key = inputs->key;
    table->schema.batched = inputs->schema.batched;
    hr_plan_settle(table, is_stream ? stream_of(join) : NULL);
    return join->prepare(&node->join_context, &plan->arena, &node->count, err);
}

/* To reach every row, a zip goes on until its longest input ends. */
static hr_status repeat_shorter_inputs(hr_table *inputs, size_t count, hr_error *err) {
    static const hr_count_params endless = {-1};
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++) longest = HR_MAX(longest, inputs[i].node->count);
    for (size_t i = 0; i < count; i++)
        if (inputs[i].node->count < longest)
            HR_TRY(hr_plan_order(&inputs[i], &(hr_bound_stage){.kind = &hr_stage_repeat, .params = &endless},
                                 err));
    return HR_OK;
}

static hr_status join_inputs(hr_table *table, const hr_pipeline *pipeline, hr_error *err) {
    hr_row_plan *plan = table->plan;
    size_t count = pipeline->input_count;
    hr_table *inputs = hr_arena_array(&plan->arena, count, sizeof *inputs);
    if (!inputs) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        hr_status status = hr_plan_pipeline(plan, pipeline->inputs[i], &inputs[i], err);
        if (status != HR_OK) hr_error_prefix(err, "inputs[%zu]", i);
        HR_TRY(status);
    }
    const hr_join_kind *join = pipeline->join;
    if (plan->scope != HR_PLAN_ALL && join == &hr_join_mix) join = &hr_join_concat;
    if (plan->scope != HR_PLAN_ALL && join == &hr_join_zip) HR_TRY(repeat_shorter_inputs(inputs, count, err));
    HR_TRY(add_join_node(table, join, pipeline->source_params, inputs, count, err));
    choose_classes(table, inputs, count);
    for (size_t id = table->first_node; !join->pick && id < table->node->id; id++)
        plan->nodes[id]->is_zipped = plan->scope == HR_PLAN_ALL;
    if (!join->pick) return place_side_by_side(table, inputs, count, err);
    return merge_columns(table, inputs, count, err);
}

hr_status hr_plan_source(hr_table *table, const hr_pipeline *pipeline, hr_error *err) {
    if (pipeline->source) return open_source(table, pipeline, err);
    hr_status status = pipeline->join ? join_inputs(table, pipeline, err)
                                      : hr_fail(err, HR_ERR_INVALID, "the pipeline has no \"source\"");
    if (status != HR_OK && pipeline->join)
        hr_error_prefix(err, "source: %s", pipeline->join->descriptor.name);
    if (status != HR_OK && pipeline->origin) hr_error_prefix(err, "%s", pipeline->origin);
    return status;
}
