/* Functions of whole batches, or of groups of their rows. */
#include "dataset/sample.h"
#include "engine/pipeline/device/device_row.h"
#include "engine/pipeline/finish.h"

#include <string.h>

const hr_value_kind hr_value_per_batch = {"transform", NULL};

typedef struct {
    hr_row *row;
    hr_evaluator *evaluator;
    const hr_value *value; /* the function's first output */
    const hr_function *function;
    hr_tensor *inputs, *outputs; /* of one call */
    bool *is_filler;             /* by row, if the batch is padded */
} batch_call;

static size_t row_bytes(const hr_tensor *batch) {
    return hr_tensor_bytes(&(hr_tensor){batch->dtype, hr_shape_drop_first(&batch->shape), NULL});
}

static hr_tensor *output_of(const batch_call *call, size_t output) {
    return &call->row->values[call->evaluator->plan->values[call->value->id + output]->slot];
}

/* The first group's result sets the shape of the batch's. */
static hr_status store(const batch_call *call, size_t output, hr_slot_range rows, hr_error *err) {
    const hr_tensor *part = &call->outputs[output];
    const char *name = call->function->outputs.columns[output].name;
    hr_tensor *whole = output_of(call, output);
    if (part->shape.dims[0] != (int64_t)rows.count)
        return hr_fail(err, HR_ERR_TYPE, "column \"%s\" has %" PRId64 " rows, but the input has %zu", name,
                       part->shape.dims[0], rows.count);
    hr_shape shape = part->shape;
    shape.dims[0] = (int64_t)call->row->samples;
    if (rows.count == call->row->samples) {
        *whole = *part;
        return HR_OK;
    }
    if (rows.first == 0) HR_TRY(hr_tensor_alloc(whole, part->dtype, &shape, &call->row->arena, err));
    if (!hr_shape_equal(&shape, &whole->shape))
        return hr_fail(err, HR_ERR_TYPE, "the shape of column \"%s\" differs between groups", name);
    memcpy((uint8_t *)whole->data + rows.first * row_bytes(whole), part->data, hr_tensor_bytes(part));
    return HR_OK;
}

/* A group's numbers are copied to the batch, so one piece of memory serves all groups and stays in the cache.
 */
static hr_arena *arena_for(const batch_call *call, hr_slot_range rows) {
    const hr_schema *outputs = &call->function->outputs;
    bool must_last = rows.count == call->row->samples;
    for (size_t i = 0; i < outputs->column_count; i++)
        must_last |= hr_dtype_is_span(outputs->columns[i].dtype);
    return must_last ? &call->row->arena : &call->evaluator->work.scratch;
}

/* `slot` is where the group begins in the global batch. */
static hr_status call_on_group(const batch_call *call, hr_slot_range rows, size_t slot, hr_error *err) {
    const hr_function *function = call->function;
    hr_row *row = call->row;
    for (size_t i = 0; i < call->value->inputs.count; i++) {
        hr_tensor *input = &call->inputs[i];
        *input = row->values[call->value->inputs.items[i]->slot];
        input->data = (uint8_t *)input->data + rows.first * row_bytes(input);
        input->shape.dims[0] = (int64_t)rows.count;
    }
    hr_sample sample;
    hr_arena_reset(&call->evaluator->work.scratch);
    hr_sample_begin(&sample, &function->outputs, arena_for(call, rows), call->outputs);
    if (call->is_filler) sample.is_filler = call->is_filler + rows.first;
    sample.work = &call->evaluator->work;
    hr_position position = {row->item.first.epoch, row->item.first.index + slot};
    hr_rng rng = hr_draws(&call->value->key, call->evaluator->plan->seed, position);
    if (function->params->random) sample.rng = &rng;
    const hr_gpu_recipe *recipe = call->evaluator->plan->slots[call->value->slot].recipe;
    hr_mixture drawn;
    sample.work->deferred_mixture = recipe ? &drawn : NULL;
    hr_status status = function->transform(function->context, call->inputs, &sample, &sample.cause);
    sample.work->deferred_mixture = NULL;
    HR_TRY(hr_sample_finish(&sample, status, err));
    if (recipe) HR_TRY(hr_device_row_mix(row, recipe, rows, &drawn, call->is_filler, err));
    for (size_t i = recipe ? 1 : 0; i < function->outputs.column_count; i++)
        HR_TRY(store(call, i, rows, err));
    return HR_OK;
}

static hr_status give_empty_outputs(const batch_call *call, hr_error *err) {
    for (size_t i = 0; i < call->function->outputs.column_count; i++) {
        hr_column column = call->function->outputs.columns[i];
        for (int axis = 0; axis < column.shape.rank; axis++)
            column.shape.dims[axis] = HR_MAX(column.shape.dims[axis], 0);
        HR_TRY(hr_tensor_alloc(output_of(call, i), column.dtype, &column.shape, &call->row->arena, err));
    }
    return HR_OK;
}

/* A group is a range of slots, so a skipped row shortens its own group and moves no other. */
static hr_status call_on_groups(const batch_call *call, hr_error *err) {
    const hr_row *row = call->row;
    if (row->samples == 0) return give_empty_outputs(call, err);
    const hr_function_params *params = call->function->params;
    size_t slots = row->item.own.count, group = (size_t)params->group;
    if (group == 0 || (group == 1 && !params->random)) group = slots;
    hr_slot_range rows = {0};
    for (size_t start = 0; start < slots; start += group) {
        rows = (hr_slot_range){rows.first + rows.count, 0};
        for (size_t i = start; i < HR_MIN(start + group, slots); i++)
            rows.count += !row->is_gap[i] || hr_keeps_gaps(call->evaluator->plan);
        if (rows.count) HR_TRY(call_on_group(call, rows, row->item.own.first + start, err));
    }
    return HR_OK;
}

static hr_status call_function(hr_row *row, hr_evaluator *evaluator, const hr_value *value, hr_error *err) {
    const hr_function *function = value->detail;
    batch_call call = {.row = row, .evaluator = evaluator, .value = value, .function = function};
    call.inputs = hr_arena_array(&row->arena, value->inputs.count, sizeof(hr_tensor));
    call.outputs = hr_arena_array(&row->arena, function->outputs.column_count, sizeof(hr_tensor));
    if (!call.inputs || !call.outputs) return hr_fail_memory(err);
    if (hr_keeps_gaps(evaluator->plan)) {
        call.is_filler = hr_arena_array(&row->arena, row->samples, sizeof(bool));
        if (!call.is_filler) return hr_fail_memory(err);
        for (size_t i = 0; i < row->samples; i++)
            call.is_filler[i] = row->is_gap[i] || row->item.own.first + i >= row->item.rows;
    }
    return call_on_groups(&call, err);
}

hr_status hr_row_call_functions(hr_row *row, hr_evaluator *evaluator, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    for (size_t i = 0; i < plan->batch_functions.count; i++) {
        const hr_value *value = plan->batch_functions.items[i];
        const hr_function *function = value->detail;
        hr_meter_enter_function(&evaluator->meter, value);
        hr_status status = call_function(row, evaluator, value, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "epoch %" PRIu64 ", batch %" PRIu64 ": %s", row->item.first.epoch,
                        row->item.first.index / plan->batch->most_members, function->params->name);
        return status;
    }
    return HR_OK;
}
