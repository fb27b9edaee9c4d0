/* Planning the stages that change columns and leave the rows where they are. */
#include "core/value_size.h"
#include "engine/pipeline/planning/planner.h"

#include <string.h>

static hr_draw_key next_key(const hr_table *table) {
    hr_draw_key key = table->key;
    key.stream = HR_STREAM_TRANSFORM + table->plan->random_transforms;
    return key;
}

/* A user's function may lay its results out in any way, so nothing is known behind one. */
static bool keeps_layout(const hr_value *value) {
    if (value->kind == &hr_value_called) return ((const hr_function *)value->detail)->is_built_in;
    return value->kind == &hr_value_transformed || value->kind == &hr_value_cached;
}

static bool has_channels_first(const hr_value *value) {
    for (; keeps_layout(value); value = value->inputs.items[0])
        for (size_t i = 0; i < value->chain.step_count; i++)
            if (hr_step_moves_channels_first(&value->chain.steps[i])) return true;
    for (size_t i = 0; value->kind == &hr_value_chosen && i < value->inputs.count; i++)
        if (has_channels_first(value->inputs.items[i])) return true;
    return false;
}

/* Transforms join one chain, and so can fuse, for as long as nothing else reads the column. */
static hr_status open_chain(hr_table *table, size_t column, hr_error *err) {
    hr_value *value = table->values[column];
    if (value->kind == &hr_value_transformed && !value->is_read) return HR_OK;
    hr_value model = {.kind = &hr_value_transformed, .column = table->columns[column], .inputs = {&value, 1}};
    return hr_plan_value(table, model, &table->values[column], err);
}

static hr_status append_step(hr_chain *chain, hr_step step, hr_arena *arena, hr_error *err) {
    size_t count = chain->step_count;
    if ((count & (count - 1)) == 0) { /* the room doubles at each power of two */
        hr_step *steps = hr_arena_array(arena, HR_MAX(2 * count, 1), sizeof *steps);
        if (!steps) return hr_fail_memory(err);
        if (count) memcpy(steps, chain->steps, count * sizeof *steps);
        chain->steps = steps;
    }
    chain->steps[chain->step_count++] = step;
    return HR_OK;
}

hr_status hr_plan_require_sample_value(const hr_value *value, hr_error *err) {
    if (value->kind->make && !value->padding) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "it takes one sample, so it belongs before the batch stage");
}

static hr_status check_step(const hr_value *value, hr_step *step, hr_error *err) {
    const hr_transform *transform = step->bound.transform;
    HR_TRY(hr_plan_require_sample_value(value, err));
    HR_TRY(transform->infer(step->bound.params, &step->output, err));
    HR_TRY(hr_check_value_size(step->output.dtype, &step->output.shape, err));
    if ((transform->place || transform->warps) && step->input.shape.rank == 3 && has_channels_first(value))
        return hr_fail(err, HR_ERR_INVALID,
                       "it takes the channels last, so it belongs before \"hwc_to_chw\"");
    return HR_OK;
}

static hr_status add_step(hr_table *table, size_t column, hr_bound_transform bound, hr_error *err) {
    hr_step step = {bound, next_key(table), table->columns[column], table->columns[column]};
    if (check_step(table->values[column], &step, err) != HR_OK) {
        hr_error_prefix(err, "column \"%s\": %s", step.input.name, bound.transform->descriptor.name);
        return HR_ERR_INVALID;
    }
    HR_TRY(open_chain(table, column, err));
    hr_value *value = table->values[column];
    value->column = table->columns[column] = step.output;
    value->is_random |= bound.transform->random;
    HR_TRY(hr_digest_take_json(&value->definition, hr_transform_describe(&bound), err));
    hr_plan_revise(&value->definition, bound.transform->revision);
    return append_step(&value->chain, step, &table->plan->arena, err);
}

static hr_status add_transform(hr_table *table, const hr_bound_transform *bound, hr_selection *selection,
                               hr_error *err) {
    if (hr_transform_is_joint(bound->transform, bound->params)) {
        hr_status status = hr_plan_joint(table, bound, selection, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", bound->transform->descriptor.name);
        return status;
    }
    for (size_t i = 0; i < selection->values.count; i++)
        HR_TRY(add_step(table, selection->columns[i], *bound, err));
    table->plan->random_transforms += bound->transform->random;
    return HR_OK;
}

static hr_status rename_selection(hr_table *table, const hr_selection *selection, hr_text_list names,
                                  hr_error *err) {
    if (names.count != selection->values.count)
        return hr_fail(err, HR_ERR_INVALID, "there are %zu \"output_columns\", but %zu results", names.count,
                       selection->values.count);
    for (size_t i = 0; i < names.count; i++) table->columns[selection->columns[i]].name = names.values[i];
    return hr_schema_check(&table->schema, err);
}

static hr_status check_followed(const hr_bound_stage *stage, const hr_value *picture, hr_error *err) {
    if (stage->transform_count == 0)
        return hr_fail(err, HR_ERR_INVALID, "there are no transforms for other columns to follow");
    if (has_channels_first(picture))
        return hr_fail(err, HR_ERR_INVALID,
                       "other columns can follow a picture only from before \"hwc_to_chw\"");
    for (const hr_bound_transform *step = stage->transforms;
         step < stage->transforms + stage->transform_count; step++)
        if (hr_transform_is_joint(step->transform, step->params))
            return hr_fail(err, HR_ERR_INVALID,
                           "%s: other columns cannot follow it, so it belongs in a later map stage",
                           step->transform->descriptor.name);
    return HR_OK;
}

hr_status hr_plan_map(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    if (table->schema.batched) return hr_table_require_samples(table, err);
    hr_selection selection;
    HR_TRY(hr_table_select(table, stage->columns, &selection, err));
    bool is_followed = hr_map_has_followers(stage->params);
    if (is_followed) HR_TRY(check_followed(stage, selection.values.items[0], err));
    for (size_t i = 0; i < stage->transform_count; i++)
        HR_TRY(add_transform(table, &stage->transforms[i], &selection, err));
    if (is_followed) HR_TRY(hr_plan_followers(table, stage, table->values[selection.columns[0]], err));
    hr_text_list names = ((const hr_map_params *)stage->params)->output_columns;
    return names.values ? rename_selection(table, &selection, names, err) : HR_OK;
}

/* The function, with outputs that have a batch's axis. */
static hr_status for_batches(hr_table *table, const hr_function **function, hr_error *err) {
    HR_TRY(hr_plan_check_groups(table->plan, (*function)->params, err));
    size_t count = (*function)->outputs.column_count;
    hr_function *copy = hr_arena_copy(&table->plan->arena, *function, sizeof *copy);
    hr_column *columns =
        hr_arena_copy(&table->plan->arena, (*function)->outputs.columns, count * sizeof *columns);
    if (!copy || !columns) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (columns[i].shape.rank == HR_MAX_RANK)
            return hr_fail(err, HR_ERR_INVALID, "column \"%s\" already has %d axes", columns[i].name,
                           HR_MAX_RANK);
        columns[i].shape = hr_shape_prepend(&columns[i].shape, -1);
    }
    copy->outputs.columns = columns;
    *function = copy;
    return HR_OK;
}

hr_status hr_plan_function(hr_table *table, const hr_function *function, hr_value_list inputs,
                           bool is_per_batch, hr_digest definition, hr_error *err) {
    const hr_schema *outputs = &function->outputs;
    if (is_per_batch) HR_TRY(for_batches(table, &function, err));
    for (size_t i = 0; i < outputs->column_count; i++) {
        hr_value *value, model = {.kind = is_per_batch ? &hr_value_per_batch : &hr_value_called,
                                  .column = outputs->columns[i],
                                  .inputs = inputs,
                                  .index = i,
                                  .detail = function,
                                  .key = next_key(table),
                                  .definition = definition,
                                  .is_random = function->params->random};
        hr_digest_add_text(&model.definition, model.column.name);
        if (i > 0) hr_digest_add_number(&model.definition, i); /* the same names may come in another order */
        HR_TRY(hr_plan_value(table, model, &value, err));
        HR_TRY(hr_table_put(table, value, true, err));
    }
    table->plan->random_transforms += function->params->random;
    return HR_OK;
}

hr_status hr_plan_transform(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    if (table->schema.batched) return hr_table_require_samples(table, err);
    const hr_function_params *params = stage->function->params;
    bool is_per_batch = table->plan->batch != NULL;
    if (params->group && !is_per_batch)
        return hr_fail(err, HR_ERR_INVALID, "\"group\" is for a transform after the batch stage");
    hr_selection inputs;
    HR_TRY(hr_table_select(table, params->columns, &inputs, err));
    hr_digest definition = {0};
    hr_digest_add_text(&definition, params->name);
    return hr_plan_function(table, stage->function, inputs.values, is_per_batch, definition, err);
}

hr_status hr_plan_project(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    hr_selection kept;
    HR_TRY(hr_table_select(table, ((const hr_project_params *)stage->params)->columns, &kept, err));
    hr_column *columns = hr_arena_array(&table->plan->arena, kept.values.count, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    for (size_t i = 0; i < kept.values.count; i++) columns[i] = table->columns[kept.columns[i]];
    table->schema.columns = table->columns = columns;
    table->schema.column_count = kept.values.count;
    table->values = kept.values.items;
    return HR_OK;
}

hr_status hr_plan_rename(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    const hr_rename_params *params = stage->params;
    hr_selection renamed;
    HR_TRY(hr_table_select(table, params->input_columns, &renamed, err));
    return rename_selection(table, &renamed, params->output_columns, err);
}
