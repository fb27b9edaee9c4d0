/* Planning the stages that batch. */
#include "core/value_size.h"
#include "engine/pipeline/planning/planner.h"

hr_status hr_plan_padding(hr_table *table, const hr_column *column, hr_number_list pad_value, size_t index,
                          size_t count, hr_padding **out, hr_error *err) {
    if (pad_value.count != 1 && pad_value.count != count)
        return hr_fail(err, HR_ERR_INVALID, "\"pad_value\" has %zu numbers, but %zu columns are padded",
                       pad_value.count, count);
    *out = hr_arena_array(&table->plan->arena, 1, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    return hr_padding_set_filler(*out, column, pad_value.values[pad_value.count > 1 ? index : 0], err);
}

static hr_status shape_padding(hr_padding *padding, const hr_column *column, const hr_batch_params *params,
                               hr_error *err) {
    if (column->shape.rank < HR_MAX((int)params->pad_shape.count, 1))
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" is %s, which has too few axes to be padded so",
                       column->name, hr_shape_format(&column->shape).text);
    padding->shape = column->shape;
    for (size_t axis = 0; axis < params->pad_shape.count; axis++)
        if (params->pad_shape.values[axis] >= 0) padding->shape.dims[axis] = params->pad_shape.values[axis];
    padding->to_boundary = params->pad_to_bucket_boundary && padding->shape.dims[0] < 0;
    padding->truncates = params->truncate;
    return HR_OK;
}

static hr_status add_length_column(hr_table *table, size_t column, hr_error *err) {
    hr_value *length;
    HR_TRY(hr_plan_length(table, (hr_value_list){&table->values[column], 1}, NULL, &length, err));
    length->column.name = hr_arena_printf(&table->plan->arena, "%s_length", table->columns[column].name);
    return length->column.name ? hr_table_put(table, length, false, err) : hr_fail_memory(err);
}

static hr_status pad_columns(hr_table *table, const hr_batch_params *params, hr_error *err) {
    hr_selection padded;
    HR_TRY(hr_table_select(table, params->columns, &padded, err));
    size_t count = 0;
    for (size_t i = 0; i < padded.values.count; i++)
        if (params->columns.values || !hr_shape_is_known(&table->columns[padded.columns[i]].shape))
            padded.columns[count++] = padded.columns[i];
    if (count == 0 && params->pad_shape.count)
        return hr_fail(err, HR_ERR_INVALID, "no column's shape varies; name those to pad in \"columns\"");
    for (size_t i = 0; i < count; i++) {
        size_t column = padded.columns[i];
        hr_padding *padding;
        HR_TRY(hr_plan_padding(table, &table->columns[column], params->pad_value, i, count, &padding, err));
        HR_TRY(shape_padding(padding, &table->columns[column], params, err));
        table->columns[column].shape = padding->shape;
        HR_TRY(hr_check_column_size(&table->columns[column], err));
        table->values[column]->padding = padding;
        if (params->lengths) HR_TRY(add_length_column(table, column, err));
    }
    return HR_OK;
}

static hr_status measure_for_buckets(hr_table *table, const hr_batch_params *params, hr_value **out,
                                     hr_error *err) {
    hr_selection measured;
    HR_TRY(hr_table_select(table, (hr_text_list){&params->column, 1}, &measured, err));
    const hr_column *column = &table->columns[measured.columns[0]];
    if (column->shape.rank == 0 && !hr_dtype_is_span(column->dtype))
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" is one number, which has no length", column->name);
    hr_int_list boundaries = params->bucket_boundaries;
    hr_length_limit limit = {boundaries.values[boundaries.count - 1] - 1,
                             "the last bucket has no boundary to pad to"};
    return hr_plan_length(table, measured.values, params->pad_to_bucket_boundary ? &limit : NULL, out, err);
}

static hr_status add_batch_node(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    const hr_batch_params *params = stage->params;
    hr_row_plan *plan = table->plan;
    hr_value *measure = NULL;
    if (params->column) HR_TRY(measure_for_buckets(table, params, &measure, err));
    hr_node *input = table->node, *node;
    HR_TRY(hr_plan_stage_node(table, stage, &node, err));
    node->measure = measure;
    for (size_t i = 0; i <= params->bucket_boundaries.count; i++)
        node->most_members = HR_MAX(node->most_members, hr_batch_size(params, i));
    if (!measure) HR_TRY(stage->kind->count(&node->context, &node->count, err));
    plan->batch = node;
    plan->epoch_samples = input->count;
    table->next_batch_size = 0;
    hr_plan_settle(table, measure ? &hr_stream_bucket : input->stream ? &hr_stream_batch : NULL);
    return HR_OK;
}

hr_status hr_plan_batch(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    const hr_batch_params *params = stage->params;
    if (table->plan->batch) return hr_fail(err, HR_ERR_INVALID, "a pipeline has at most one \"batch\"");
    HR_TRY(hr_table_require_samples(table, err));
    HR_TRY(add_batch_node(table, stage, err));
    if (stage->kind != &hr_stage_batch) HR_TRY(pad_columns(table, params, err));
    if (!params->pad) return HR_OK;
    hr_value *validity, model = {.kind = &hr_value_validity, .column = {"_valid", HR_BOOL, {0}}};
    HR_TRY(hr_plan_value(table, model, &validity, err));
    return hr_table_put(table, validity, false, err);
}

hr_status hr_plan_check_groups(const hr_row_plan *plan, const hr_function_params *function, hr_error *err) {
    size_t world = (size_t)plan->options.world, group = (size_t)function->group;
    if (world == 1 || group == 1) return HR_OK;
    if (group == 0)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"%s\" takes whole batches, which no rank has; give it a \"group\"", function->name);
    const hr_batch_params *params = plan->batch->context.params;
    for (size_t i = 0; i <= params->bucket_boundaries.count; i++)
        if (hr_batch_size(params, i) % (group * world) != 0)
            return hr_fail(err, HR_ERR_INVALID, "%zu ranks would cut the groups of %zu in a batch of %zu",
                           world, group, hr_batch_size(params, i));
    uint64_t rows = plan->batch->context.input_count;
    bool ends_evenly = rows == HR_ENDLESS || (!plan->batch->stream && rows % (group * world) == 0);
    if (params->pad || params->drop_remainder || ends_evenly) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "the ranks could cut the groups of a short batch; set \"pad\" or \"drop_remainder\"");
}
