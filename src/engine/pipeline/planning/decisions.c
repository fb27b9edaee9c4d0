/* Planning the stages whose rows depend on what the input's rows hold: filter, flat_map and pack. */
#include "core/value_size.h"
#include "engine/pipeline/planning/planner.h"

static hr_status add_stream(hr_table *table, const hr_bound_stage *stage, const hr_stream_kind *stream,
                            hr_value *measure, hr_error *err) {
    hr_node *node;
    HR_TRY(hr_plan_stage_node(table, stage, &node, err));
    node->measure = measure;
    hr_plan_settle(table, stream);
    return HR_OK;
}

/* 1: the constant is rounded as a 16-bit float holds it. */
static unsigned revision_of_filter(const hr_column *tested) {
    return tested->dtype == HR_F16 || tested->dtype == HR_BF16 ? 1 : 0;
}

hr_status hr_plan_filter(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    HR_TRY(hr_table_require_samples(table, err));
    const hr_function *function = stage->function;
    const hr_filter_params *params = stage->params;
    hr_selection inputs;
    HR_TRY(hr_table_select(table, function ? function->params->columns : (hr_text_list){&params->column, 1},
                           &inputs, err));
    if (!function) HR_TRY(hr_filter_check_column(params, &table->columns[inputs.columns[0]], err));
    hr_value *measure, model = {.kind = function ? &hr_value_approved : &hr_value_tested,
                                .column = {"keep", HR_BOOL, {0}},
                                .inputs = inputs.values,
                                .detail = function ? (const void *)function : params};
    HR_TRY(hr_digest_take_json(&model.definition, hr_params_describe(&stage->kind->descriptor, stage->params),
                               err));
    if (!function) hr_plan_revise(&model.definition, revision_of_filter(&table->columns[inputs.columns[0]]));
    HR_TRY(hr_plan_value(table, model, &measure, err));
    return add_stream(table, stage, &hr_stream_filter, measure, err);
}

hr_status hr_plan_length(hr_table *table, hr_value_list values, const hr_length_limit *limit, hr_value **out,
                         hr_error *err) {
    hr_value model = {.kind = &hr_value_length, .column = {"length", HR_I64, {0}}, .inputs = values};
    if (limit) {
        model.detail = hr_arena_copy(&table->plan->arena, limit, sizeof *limit);
        if (!model.detail) return hr_fail_memory(err);
        hr_digest_add_number(&model.definition, (uint64_t)limit->longest);
    }
    return hr_plan_value(table, model, out, err);
}

static hr_status select_arrays(const hr_table *table, hr_text_list names, hr_selection *out, hr_error *err) {
    HR_TRY(hr_table_require_samples(table, err));
    HR_TRY(hr_table_select(table, names, out, err));
    for (size_t i = 0; i < out->values.count; i++)
        if (table->columns[out->columns[i]].shape.rank == 0)
            return hr_fail(err, HR_ERR_INVALID,
                           "column \"%s\" is not an array; name the arrays in \"columns\"",
                           table->columns[out->columns[i]].name);
    return HR_OK;
}

static hr_shape shape_of_piece(const hr_flat_map_params *params, hr_shape whole) {
    if (!params->size) return hr_shape_drop_first(&whole);
    bool is_even = params->drop_remainder || (whole.dims[0] >= 0 && whole.dims[0] % params->size == 0);
    whole.dims[0] = is_even ? params->size : -1;
    return whole;
}

hr_status hr_plan_flat_map(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    const hr_flat_map_params *params = stage->params;
    hr_selection cut;
    hr_value *length;
    HR_TRY(select_arrays(table, params->columns, &cut, err));
    HR_TRY(hr_plan_length(table, cut.values, NULL, &length, err));
    HR_TRY(add_stream(table, stage, &hr_stream_flat_map, length, err));
    for (size_t i = 0; i < cut.values.count; i++) {
        hr_column *column = &table->columns[cut.columns[i]];
        column->shape = shape_of_piece(params, column->shape);
        hr_value model = {.kind = &hr_value_piece,
                          .column = *column,
                          .inputs = {&cut.values.items[i], 1},
                          .node = table->node};
        hr_digest_add_number(&model.definition, (uint64_t)params->size);
        HR_TRY(hr_plan_value(table, model, &table->values[cut.columns[i]], err));
    }
    return HR_OK;
}

static hr_status add_packed(hr_table *table, const hr_pack_params *params, hr_column column,
                            const hr_selection *sequences, size_t index, hr_error *err) {
    column.shape.dims[0] = params->length;
    if (!hr_shape_is_known(&column.shape))
        return hr_fail(err, HR_ERR_INVALID, "only the first axis of column \"%s\" may vary", column.name);
    HR_TRY(hr_check_column_size(&column, err));
    hr_padding *padding;
    HR_TRY(hr_plan_padding(table, &column, params->pad_value, index, sequences->values.count, &padding, err));
    hr_value *value, model = {.kind = &hr_value_packed,
                              .column = column,
                              .inputs = {&sequences->values.items[index], 1},
                              .node = table->node,
                              .index = table->first_value,
                              .detail = padding,
                              .is_packed = true};
    HR_TRY(hr_plan_value(table, model, &value, err));
    return hr_table_put(table, value, false, err);
}

hr_status hr_plan_pack(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    static const char *const added[] = {"segment_ids", "positions"};
    const hr_pack_params *params = stage->params;
    hr_length_limit limit = {params->length, "set \"split\" in \"pack\" to cut it"};
    hr_selection sequences;
    hr_value *length;
    HR_TRY(select_arrays(table, params->columns, &sequences, err));
    HR_TRY(hr_plan_length(table, sequences.values, params->split ? NULL : &limit, &length, err));
    HR_TRY(add_stream(table, stage, &hr_stream_pack, length, err));
    table->node->most_members = (size_t)params->length;

    const hr_column *before = table->columns;
    table->schema.column_count = 0;
    for (size_t i = 0; i < sequences.values.count; i++)
        HR_TRY(add_packed(table, params, before[sequences.columns[i]], &sequences, i, err));
    for (size_t i = 0; i < HR_COUNTOF(added); i++) {
        hr_value *value, model = {.kind = &hr_value_segments,
                                  .column = {added[i], HR_I32, {1, {params->length}}},
                                  .node = table->node,
                                  .index = i,
                                  .is_packed = true};
        HR_TRY(hr_plan_value(table, model, &value, err));
        HR_TRY(hr_table_put(table, value, false, err));
    }
    return HR_OK;
}
