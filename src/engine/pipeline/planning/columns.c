/* Planning the stages that change columns and leave the rows where they are. */
#include "engine/pipeline/planning/planner.h"

#include <string.h>

static hr_draw_key next_key(const hr_table *table) {
    hr_draw_key key = table->key;
    key.stream = HR_STREAM_TRANSFORM + table->plan->random_transforms;
    return key;
}

static bool follows(const hr_value *value, const char *name) {
    for (; value->kind == &hr_value_transformed || value->kind == &hr_value_cached;
         value = value->inputs.items[0])
        for (size_t i = 0; i < value->chain.step_count; i++)
            if (strcmp(value->chain.steps[i].bound.transform->descriptor.name, name) == 0) return true;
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

static hr_status check_step(const hr_value *value, hr_step *step, hr_error *err) {
    const hr_transform *transform = step->bound.transform;
    if (!value->kind->make || value->padding)
        return hr_fail(err, HR_ERR_INVALID, "it takes one sample, so it belongs before the batch stage");
    HR_TRY(transform->infer(step->bound.params, &step->output, err));
    if (transform->place && step->input.shape.rank == 3 && follows(value, "hwc_to_chw"))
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
    HR_TRY(hr_plan_define(&value->definition, &bound.transform->descriptor, bound.params, err));
    return append_step(&value->chain, step, &table->plan->arena, err);
}

hr_status hr_plan_map(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    if (table->schema.batched) return hr_table_require_samples(table, err);
    hr_selection selection;
    HR_TRY(hr_table_select(table, stage->columns, &selection, err));
    for (size_t i = 0; i < stage->transform_count; i++) {
        for (size_t k = 0; k < stage->columns.count; k++)
            HR_TRY(add_step(table, selection.columns[k], stage->transforms[i], err));
        table->plan->random_transforms += stage->transforms[i].transform->random;
    }
    return HR_OK;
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

hr_status hr_plan_transform(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    if (table->schema.batched) return hr_table_require_samples(table, err);
    const hr_function *function = stage->function;
    bool is_per_batch = table->plan->batch != NULL;
    if (function->params->group && !is_per_batch)
        return hr_fail(err, HR_ERR_INVALID, "\"group\" is for a transform after the batch stage");
    if (is_per_batch) HR_TRY(for_batches(table, &function, err));
    hr_selection inputs;
    HR_TRY(hr_table_select(table, function->params->columns, &inputs, err));
    for (size_t i = 0; i < function->outputs.column_count; i++) {
        hr_value *value, model = {.kind = is_per_batch ? &hr_value_per_batch : &hr_value_called,
                                  .column = stage->function->outputs.columns[i],
                                  .inputs = inputs.values,
                                  .index = i,
                                  .detail = function,
                                  .key = next_key(table),
                                  .is_random = function->params->random};
        hr_digest_add_text(&model.definition, function->params->name);
        hr_digest_add_text(&model.definition, model.column.name);
        HR_TRY(hr_plan_value(table, model, &value, err));
        HR_TRY(hr_table_put(table, value, true, err));
    }
    table->plan->random_transforms += function->params->random;
    return HR_OK;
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
    for (size_t i = 0; i < renamed.values.count; i++)
        table->columns[renamed.columns[i]].name = params->output_columns.values[i];
    return hr_schema_check(&table->schema, err);
}
