/* Planning the stages that only decide which row stands where. */
#include "engine/pipeline/planning/planner.h"

#include <stdlib.h>

extern const hr_stage_kind hr_stage_distributed_sampler;

enum { DEFAULT_SHUFFLE_BUFFER = 10000, ROWS_BETWEEN_REPORTS = 1024 };

static hr_status read_numbers(hr_evaluator *evaluator, const hr_node *node, const hr_value *value,
                              double *out, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    const bool *no_others = hr_arena_array(&evaluator->arena, plan->value_count, sizeof(bool));
    if (!no_others) return hr_fail_memory(err);
    for (uint64_t row = 0; row < node->count; row++) {
        if (row % ROWS_BETWEEN_REPORTS == 0)
            HR_TRY(hr_progress(hr_row_plan_observer(plan), "sampler", row, node->count, err));
        hr_evaluator_begin(evaluator, no_others);
        hr_evaluator_trace(evaluator, node, (hr_position){0, row});
        HR_TRY(hr_evaluate(evaluator, value, NULL, err));
        out[row] = hr_tensor_number(&evaluator->values[value->id], 0);
    }
    return hr_progress(hr_row_plan_observer(plan), "sampler", node->count, node->count, err);
}

/* The caller frees *out, even if this fails. */
static hr_status read_column(hr_table *table, const char *name, double **out, hr_error *err) {
    const hr_node *input = table->node->inputs[0];
    size_t column;
    HR_TRY(hr_table_require_samples(table, err));
    HR_TRY(hr_schema_require(&table->schema, name, &column, err));
    hr_value *value = table->values[column];
    if (hr_dtype_is_span(value->column.dtype) || value->column.shape.rank > 0 || value->is_random)
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" must hold one number, the same in every epoch",
                       name);
    if (input->count == HR_ENDLESS) return hr_fail(err, HR_ERR_INVALID, "the input is endless");
    HR_TRY(hr_plan_seal(table->plan, value, err));
    *out = calloc(HR_MAX(input->count, 1), sizeof **out);
    if (!*out) return hr_fail_memory(err);
    hr_evaluator evaluator;
    hr_status status = hr_evaluator_init(&evaluator, table->plan, err);
    if (status == HR_OK) status = read_numbers(&evaluator, input, value, *out, err);
    hr_evaluator_free(&evaluator);
    return status;
}

static hr_status prepare(hr_table *table, hr_node *node, hr_error *err) {
    const char *column = node->stage->column ? node->stage->column(node->context.params) : NULL;
    double *values = NULL;
    hr_status status = column ? read_column(table, column, &values, err) : HR_OK;
    if (status == HR_OK) status = node->stage->prepare(&node->context, values, &table->plan->arena, err);
    free(values);
    return status;
}

static uint64_t count_of_slice(hr_slice slice, uint64_t inputs) {
    if (inputs == HR_UNKNOWN) return HR_UNKNOWN;
    if (inputs == HR_ENDLESS) return slice.most;
    return inputs <= slice.first ? 0 : HR_MIN(HR_CEIL_DIV(inputs - slice.first, slice.step), slice.most);
}

static hr_status reserve_shuffle_buffer(hr_row_plan *plan, hr_node *node, hr_error *err) {
    int64_t size = ((const hr_shuffle_params *)node->context.params)->buffer_size;
    node->most_members = size ? (size_t)size : DEFAULT_SHUFFLE_BUFFER;
    size_t bytes = node->most_members * (sizeof(hr_member) + sizeof(hr_ticket));
    if (hr_budget_try(&plan->memory->budget, bytes)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "a buffer of %zu rows needs %zu MB, which \"memory\" does not leave",
                   node->most_members, HR_CEIL_DIV(bytes, 1000000));
}

static hr_status choose_stream(const hr_node *node, const hr_stream_kind **out, hr_error *err) {
    const hr_node *input = node->inputs[0];
    *out = NULL;
    if (node->stage == &hr_stage_shuffle && input->count == HR_ENDLESS) *out = &hr_stream_shuffle;
    if (!input->stream) return HR_OK;
    if (node->stage == &hr_stage_shuffle) *out = &hr_stream_shuffle;
    if (node->stage == &hr_stage_repeat) *out = &hr_stream_repeat;
    if (node->stage->slice) *out = &hr_stream_slice;
    if (*out) return HR_OK;
    while (input->input_count == 1 && input->inputs[0]->stream) input = input->inputs[0];
    return hr_fail(err, HR_ERR_INVALID,
                   "it picks rows by number, but those of \"%s\" can only be read in order", input->name);
}

static hr_status check_fixed_input(const hr_table *table, const hr_node *node, hr_error *err) {
    if (node->stage->names_rows && node->inputs[0]->is_random)
        return hr_fail(err, HR_ERR_INVALID,
                       "it picks rows by number, so it belongs before any stage that orders them at random");
    if (node->stage != &hr_stage_split) return HR_OK;
    if (table->repeats_rows)
        return hr_fail(err, HR_ERR_INVALID, "the parts would share rows; put it before \"repeat\"");
    /* A replacement is drawn from all that reaches the batch stage. */
    if (table->plan->batch && table->plan->policy.on_error == HR_ON_ERROR_REPLACE)
        return hr_fail(err, HR_ERR_INVALID,
                       "under \"replace\" the parts would share rows; put it before \"%s\"",
                       table->plan->batch->name);
    return HR_OK;
}

/* Replacements come from all rows that reach the batch stage, unless that is a stream. After a repeat, to
 * leave batches out only sets an epoch's length. */
static hr_status check_left_out_batches(const hr_table *table, const hr_node *node, hr_error *err) {
    const hr_node *batch = table->plan->batch;
    bool replaces_from_all = batch && !batch->stream && table->plan->policy.on_error == HR_ON_ERROR_REPLACE;
    bool keeps_a_part = node->count > 0 && node->count < node->inputs[0]->count;
    if (!replaces_from_all || !keeps_a_part || table->repeats_rows) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "\"replace\" would draw rows of the batches that it leaves out; put it before \"%s\"",
                   batch->name);
}

static void note_effects(hr_table *table, const hr_node *node) {
    table->repeats_rows |= node->stage == &hr_stage_repeat;
    if (table->plan->batch) return;
    if (node->stage != &hr_stage_shard && node->stage != &hr_stage_distributed_sampler) return;
    const hr_shard_params *shard = node->context.params;
    table->key.offset += (uint64_t)shard->shard_id * table->key.stride;
    table->key.stride *= (uint64_t)shard->num_shards;
}

hr_status hr_plan_order(hr_table *table, const hr_bound_stage *stage, hr_error *err) {
    const hr_stage_kind *kind = stage->kind;
    const hr_stream_kind *stream;
    hr_node *node;
    HR_TRY(hr_plan_stage_node(table, stage, &node, err));
    HR_TRY(choose_stream(node, &stream, err));
    HR_TRY(check_fixed_input(table, node, err));
    if (kind->prepare) HR_TRY(prepare(table, node, err));
    if (kind->slice) {
        node->slice = kind->slice(stage->params);
        node->count = count_of_slice(node->slice, node->context.input_count);
    } else if (stream == &hr_stream_shuffle && node->inputs[0]->stream) {
        node->count = node->context.input_count;
    } else {
        HR_TRY(kind->count(&node->context, &node->count, err));
    }
    HR_TRY(check_left_out_batches(table, node, err));
    if (stream == &hr_stream_shuffle) HR_TRY(reserve_shuffle_buffer(table->plan, node, err));
    hr_plan_settle(table, stream);
    note_effects(table, node);
    if (!table->plan->batch || kind != &hr_stage_repeat) return HR_OK;
    hr_stage_context of_samples = {.params = stage->params, .input_count = table->plan->epoch_samples};
    if (of_samples.input_count == HR_ENDLESS) return HR_OK;
    return kind->count(&of_samples, &table->plan->epoch_samples, err);
}
