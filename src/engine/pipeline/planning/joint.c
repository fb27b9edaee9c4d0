/* Planning a transform of several columns. It runs as a user's function does. */
#include "core/value_size.h"
#include "dataset/sample.h"
#include "engine/pipeline/planning/planner.h"

typedef struct {
    hr_function function;
    hr_function_params params;
    hr_bound_transform bound;
    size_t input_count;
} joint;

static hr_status call_joint(void *context, const hr_tensor *inputs, hr_sample *sample, hr_error *err) {
    const joint *self = context;
    hr_call call = {.transform = self->bound.transform, .params = self->bound.params, .work = sample->work};
    if (sample->rng) call.rng = *sample->rng;
    hr_joint_values values = {inputs, self->input_count, sample->values, sample->arena, sample->is_filler};
    return call.transform->apply_columns(&call, &values, err);
}

static hr_status infer_outputs(const hr_table *table, joint *self, const hr_selection *inputs,
                               hr_error *err) {
    hr_arena *arena = &table->plan->arena;
    size_t count = inputs->values.count;
    hr_column *columns = hr_arena_array(arena, count + HR_MOST_ADDED_COLUMNS, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) columns[i] = table->columns[inputs->columns[i]];
    HR_TRY(self->bound.transform->infer_columns(self->bound.params, columns, &count, err));
    for (size_t i = self->input_count; i < count; i++) {
        columns[i].name = hr_arena_printf(arena, "%s_%s", columns[0].name, columns[i].name);
        if (!columns[i].name) return hr_fail_memory(err);
        if (hr_schema_find(&table->schema, columns[i].name) >= 0)
            return hr_fail(err, HR_ERR_INVALID, "there is already a column \"%s\"", columns[i].name);
    }
    for (size_t i = 0; i < count; i++) HR_TRY(hr_check_column_size(&columns[i], err));
    self->function.outputs = (hr_schema){.columns = columns, .column_count = count};
    return HR_OK;
}

static hr_status check_place(const hr_table *table, const joint *self, const hr_selection *inputs,
                             hr_error *err) {
    if (self->bound.transform->group && !table->plan->batch)
        return hr_fail(err, HR_ERR_INVALID,
                       "it mixes the rows of a batch, so it belongs after the batch stage");
    for (size_t i = 0; !self->bound.transform->group && i < inputs->values.count; i++)
        HR_TRY(hr_plan_require_sample_value(inputs->values.items[i], err));
    return HR_OK;
}

static void remove_column(hr_table *table, const hr_value *value) {
    size_t kept = 0;
    for (size_t i = 0; i < table->schema.column_count; i++) {
        if (table->values[i] == value) continue;
        table->columns[kept] = table->columns[i];
        table->values[kept++] = table->values[i];
    }
    table->schema.column_count = kept;
}

hr_status hr_plan_joint(hr_table *table, const hr_bound_transform *bound, hr_selection *columns,
                        hr_error *err) {
    const hr_transform *transform = bound->transform;
    joint *self = hr_arena_alloc(&table->plan->arena, sizeof *self);
    if (!self) return hr_fail_memory(err);
    *self = (joint){
        .function = {.params = &self->params, .transform = call_joint, .context = self, .is_built_in = true},
        .params = {.name = transform->descriptor.name,
                   .random = transform->random,
                   .group = transform->group ? transform->group(bound->params) : 0},
        .bound = *bound,
        .input_count = columns->values.count,
    };
    for (size_t i = 0; i < columns->values.count; i++)
        columns->values.items[i] = table->values[columns->columns[i]];
    HR_TRY(check_place(table, self, columns, err));
    HR_TRY(infer_outputs(table, self, columns, err));
    hr_digest definition = {0};
    HR_TRY(hr_digest_take_json(&definition, hr_transform_describe(bound), err));
    hr_plan_revise(&definition, transform->revision);
    HR_TRY(
        hr_plan_function(table, &self->function, columns->values, transform->group != NULL, definition, err));

    const hr_schema *outputs = &self->function.outputs;
    for (size_t i = outputs->column_count; i < self->input_count; i++)
        remove_column(table, columns->values.items[i]);
    const char **names = hr_arena_array(&table->plan->arena, outputs->column_count, sizeof *names);
    if (!names) return hr_fail_memory(err);
    for (size_t i = 0; i < outputs->column_count; i++) names[i] = outputs->columns[i].name;
    return hr_table_select(table, (hr_text_list){names, outputs->column_count}, columns, err);
}
