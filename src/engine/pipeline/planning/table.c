
#include "core/column_finder.h"
#include "engine/pipeline/planning/planner.h"

#include <string.h>

hr_status hr_plan_node(hr_table *table, const char *name, hr_node *const *inputs, size_t count, hr_node **out,
                       hr_error *err) {
    hr_row_plan *plan = table->plan;
    hr_node *node = *out = hr_arena_alloc(&plan->arena, sizeof *node);
    hr_node **copies = hr_arena_copy(&plan->arena, inputs, count * sizeof(hr_node *));
    if (!node || !copies) return hr_fail_memory(err);
    *node = (hr_node){plan->node_count, name, copies, count, .count = HR_UNKNOWN, .most_members = count};
    for (size_t i = 0; i < count; i++) node->is_random |= inputs[i]->is_random;
    hr_buffer_append(&plan->node_list, out, sizeof(hr_node *));
    if (plan->node_list.failed) return hr_fail_memory(err);
    plan->nodes = (hr_node **)plan->node_list.data;
    plan->node_count++;
    table->node = node;
    return HR_OK;
}

void hr_plan_settle(hr_table *table, const hr_stream_kind *stream) {
    hr_node *node = table->node;
    node->stream = stream;
    node->issuer = !stream || stream->issues ? node : node->inputs[0]->issuer;
    if (!table->plan->batch) table->key.node = node->issuer->id;
}

hr_status hr_plan_stage_node(hr_table *table, const hr_bound_stage *stage, hr_node **out, hr_error *err) {
    const hr_row_plan *plan = table->plan;
    hr_stage_context context = {.params = stage->params,
                                .input_count = table->node->count,
                                .seed = plan->seed,
                                .batch_size = table->next_batch_size};
    for (size_t i = 0; i < plan->node_count; i++) context.ordinal += plan->nodes[i]->stage == stage->kind;
    HR_TRY(hr_plan_node(table, stage->kind->descriptor.name, &table->node, 1, out, err));
    (*out)->stage = stage->kind;
    (*out)->context = context;
    (*out)->is_random |= stage->kind->random;
    if (context.input_count == HR_ENDLESS) (*out)->count = HR_ENDLESS;
    return HR_OK;
}

void hr_plan_revise(hr_digest *definition, unsigned revision) {
    if (revision == 0) return;
    hr_digest_add_text(definition, "revision");
    hr_digest_add_number(definition, revision);
}

hr_status hr_plan_seal(hr_row_plan *plan, hr_value *value, hr_error *err) {
    if (value->is_read) return HR_OK;
    value->is_read = true;
    if (value->kind != &hr_value_transformed) return HR_OK;
    hr_digest_add_number(&value->definition, plan->options.fuse);
    return hr_chain_cut(&value->chain, plan->options.fuse, &plan->arena, err);
}

hr_status hr_plan_value(hr_table *table, hr_value model, hr_value **out, hr_error *err) {
    hr_row_plan *plan = table->plan;
    model.id = plan->value_count;
    model.inputs.items =
        hr_arena_copy(&plan->arena, model.inputs.items, model.inputs.count * sizeof(hr_value *));
    if (!model.inputs.items) return hr_fail_memory(err);
    for (size_t i = 0; i < model.inputs.count; i++) {
        hr_value *input = model.inputs.items[i];
        HR_TRY(hr_plan_seal(plan, input, err));
        model.is_random |= input->is_random;
        model.is_packed |= input->is_packed;
    }
    hr_digest_add_text(&model.definition, model.kind->name);
    *out = hr_arena_copy(&plan->arena, &model, sizeof model);
    hr_buffer_append(&plan->value_list, out, sizeof(hr_value *));
    if (!*out || plan->value_list.failed) return hr_fail_memory(err);
    plan->values = (hr_value **)plan->value_list.data;
    plan->value_count++;
    return HR_OK;
}

static hr_status add_column(hr_table *table, hr_error *err) {
    size_t count = table->schema.column_count;
    hr_column *columns = hr_arena_array(&table->plan->arena, count + 1, sizeof *columns);
    hr_value **values = hr_arena_array(&table->plan->arena, count + 1, sizeof(hr_value *));
    if (!columns || !values) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        columns[i] = table->columns[i];
        values[i] = table->values[i];
    }
    table->schema.columns = table->columns = columns;
    table->values = values;
    table->schema.column_count++;
    return HR_OK;
}

hr_status hr_table_put(hr_table *table, hr_value *value, bool replace, hr_error *err) {
    int found = hr_schema_find(&table->schema, value->column.name);
    if (found >= 0 && !replace)
        return hr_fail(err, HR_ERR_INVALID, "there is already a column \"%s\"", value->column.name);
    if (found < 0) HR_TRY(add_column(table, err));
    size_t column = found < 0 ? table->schema.column_count - 1 : (size_t)found;
    table->columns[column] = value->column;
    table->values[column] = value;
    return HR_OK;
}

hr_status hr_table_select(const hr_table *table, hr_text_list names, hr_selection *out, hr_error *err) {
    size_t count = names.values ? names.count : table->schema.column_count;
    out->columns = hr_arena_array(&table->plan->arena, count, sizeof *out->columns);
    out->values = (hr_value_list){hr_arena_array(&table->plan->arena, count, sizeof(hr_value *)), count};
    if (!out->columns || !out->values.items) return hr_fail_memory(err);
    hr_column_finder finder = {.schema = &table->schema, .arena = &table->plan->arena};
    for (size_t i = 0; i < count; i++) {
        out->columns[i] = i;
        if (names.values) HR_TRY(hr_require_column(&finder, names.values[i], &out->columns[i], err));
        out->values.items[i] = table->values[out->columns[i]];
    }
    return HR_OK;
}

hr_status hr_table_require_samples(const hr_table *table, hr_error *err) {
    if (table->schema.batched)
        return hr_fail(err, HR_ERR_INVALID, "it takes samples, but %s", hr_stored_batches);
    if (table->plan->batch)
        return hr_fail(err, HR_ERR_INVALID, "it takes samples, so it belongs before \"%s\"",
                       table->plan->batch->name);
    return HR_OK;
}
