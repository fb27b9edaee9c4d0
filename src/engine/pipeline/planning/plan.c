/* A plan's life, and the last step of planning: laying out its outputs. */
#include "core/cpu.h"
#include "core/failure_watch.h"
#include "engine/pipeline/device/recipe.h"
#include "engine/pipeline/planning/planner.h"

#include <stdlib.h>

const char hr_stored_batches[] =
    "these records hold whole batches; convert the data without a \"batch\" stage";

/* A batch's column larger than this would push everything else out of a core's caches before it is read. */
static const size_t largest_cached_output = (size_t)4 << 20;

static bool has_slot(const hr_row_plan *plan, const hr_value *value) {
    return value->slot < plan->slot_count && plan->slots[value->slot].value == value;
}

static void add_slot(hr_row_plan *plan, hr_value *value, const char *name) {
    if (has_slot(plan, value)) return;
    hr_shape shape = value->padding ? value->padding->shape : value->column.shape;
    value->slot = plan->slot_count++;
    plan->slots[value->slot] =
        (hr_slot){{name, value->column.dtype, shape}, value, value->padding, NULL, NULL};
}

static hr_status list_slots(hr_row_plan *plan, const hr_table *table, hr_error *err) {
    plan->slots = hr_arena_array(&plan->arena, plan->value_count, sizeof *plan->slots);
    if (!plan->slots) return hr_fail_memory(err);
    plan->schema = table->schema;
    plan->schema.picture_column = NULL;
    for (size_t i = 0; i < table->schema.column_count; i++) {
        add_slot(plan, table->values[i], table->columns[i].name);
        if (table->values[i]->is_picture && !plan->schema.picture_column)
            plan->schema.picture_column = table->columns[i].name;
    }
    for (size_t i = 0; i < plan->slot_count; i++) {
        const hr_value *value = plan->slots[i].value;
        if (value->kind != &hr_value_per_batch) continue;
        for (size_t k = 0; k < value->inputs.count; k++)
            add_slot(plan, value->inputs.items[k], value->inputs.items[k]->column.name);
        hr_value **outputs = plan->values + (value->id - value->index);
        for (size_t k = 0; k < ((const hr_function *)value->detail)->outputs.column_count; k++)
            add_slot(plan, outputs[k], outputs[k]->column.name);
    }
    return HR_OK;
}

static hr_status list_batch_functions(hr_row_plan *plan, hr_error *err) {
    hr_value_list *list = &plan->batch_functions;
    list->items = hr_arena_array(&plan->arena, plan->slot_count, sizeof(hr_value *));
    if (!list->items) return hr_fail_memory(err);
    for (size_t id = 0; id < plan->value_count; id++) {
        hr_value *value = plan->values[id];
        if (value->kind == &hr_value_per_batch && value->index == 0 && has_slot(plan, value))
            list->items[list->count++] = value;
    }
    return HR_OK;
}

static bool takes_longest(const hr_padding *padding) {
    for (int axis = padding->to_boundary; axis < padding->shape.rank; axis++)
        if (padding->shape.dims[axis] < 0) return true;
    return false;
}

static hr_status size_outputs(hr_row_plan *plan, hr_error *err) {
    plan->largest_item = plan->largest_work = 1;
    plan->sample_node = plan->batch ? plan->batch->inputs[0] : hr_row_plan_output(plan);
    if (!plan->batch) {
        plan->epoch_samples = plan->sample_node->count;
        return HR_OK;
    }
    for (const hr_slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++) {
        if (slot->column.shape.rank == HR_MAX_RANK)
            return hr_fail(err, HR_ERR_INVALID, "batch: column \"%s\" already has %d axes", slot->column.name,
                           HR_MAX_RANK);
        plan->pads_to_longest |= slot->padding && takes_longest(slot->padding);
    }
    size_t rows = plan->batch->most_members;
    if (!((const hr_batch_params *)plan->batch->context.params)->pad)
        rows = HR_MIN(rows, plan->sample_node->count);
    plan->largest_item = HR_CEIL_DIV(rows, (size_t)plan->options.world);
    plan->largest_work = plan->pads_to_longest ? rows : plan->largest_item;
    return HR_OK;
}

static void bypass_cache(hr_value *value) {
    hr_chain_bypass_cache(&value->chain);
    for (size_t i = 0; value->kind == &hr_value_chosen && i < value->inputs.count; i++)
        bypass_cache(value->inputs.items[i]);
}

static hr_status finish(hr_row_plan *plan, const hr_table *table, hr_error *err) {
    if (table->schema.batched && plan->options.world > 1)
        return hr_fail(err, HR_ERR_INVALID, "a rank takes a slice of each batch, but %s", hr_stored_batches);
    for (size_t i = 0; i < plan->value_count; i++) HR_TRY(hr_plan_seal(plan, plan->values[i], err));
    HR_TRY(list_slots(plan, table, err));
    HR_TRY(list_batch_functions(plan, err));
    HR_TRY(size_outputs(plan, err));
    HR_TRY(hr_plan_demand(plan, err));
    if (plan->options.device == HR_DEVICE_CUDA) HR_TRY(hr_plan_gpu_recipes(plan, err));
    for (const hr_slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++) {
        size_t bytes;
        if (!slot->padding && !slot->recipe &&
            hr_shape_bytes(&slot->column.shape, slot->column.dtype, &bytes) &&
            bytes > largest_cached_output / HR_MAX(plan->largest_item, 1))
            bypass_cache(plan->values[slot->value->id]);
    }
    return HR_OK;
}

static hr_status settle_options(hr_row_plan *plan, hr_error *err) {
    hr_run_options *options = &plan->options;
    if (options->threads == 0) options->threads = hr_cpu_count();
    if (options->world == 0) options->world = 1;
    bool lists_bad_rows = options->bad_rows != NULL;
    if (lists_bad_rows) options->bad_rows = hr_arena_text(&plan->arena, options->bad_rows);
    plan->memory = hr_arena_array(&plan->arena, 1, sizeof *plan->memory);
    if (!plan->memory || (lists_bad_rows && !options->bad_rows)) return hr_fail_memory(err);
    plan->memory->budget.limit = options->memory ? (size_t)options->memory * 1000000 : hr_memory_limit() / 4;
    return HR_OK;
}

static hr_status build(hr_row_plan *plan, hr_error *err) {
    hr_table table;
    HR_TRY(settle_options(plan, err));
    HR_TRY(hr_plan_pipeline(plan, plan->pipeline, &table, err));
    hr_status status = finish(plan, &table, err);
    if (status != HR_OK && plan->pipeline->origin) hr_error_prefix(err, "%s", plan->pipeline->origin);
    return status;
}

hr_status hr_row_plan_create(const hr_pipeline *pipeline, const hr_run_options *options, hr_plan_scope scope,
                             hr_row_plan **out, hr_error *err) {
    *out = NULL;
    HR_TRY(hr_pipeline_status(pipeline, err));
    hr_row_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return hr_fail_memory(err);
    plan->pipeline = hr_pipeline_retain(pipeline);
    plan->options = *options;
    plan->scope = scope;
    plan->seed = (uint64_t)pipeline->seed;
    if (scope == HR_PLAN_ALL) plan->policy = pipeline->policy;
    if (scope == HR_PLAN_EACH_ROW) plan->policy = (hr_bad_row_policy){HR_ON_ERROR_SKIP, 1};
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = hr_end_watch(&watch, build(plan, err), err);
    if (status == HR_OK)
        *out = plan;
    else
        hr_row_plan_free(plan);
    return status;
}

void hr_row_plan_free(hr_row_plan *plan) {
    if (!plan) return;
    for (size_t i = 0; i < plan->caches.size / sizeof(hr_cache *); i++)
        hr_cache_close(((hr_cache **)plan->caches.data)[i]);
    for (size_t i = 0; i < plan->node_count; i++) hr_source_close(plan->nodes[i]->source);
    hr_buffer_free(&plan->caches);
    hr_buffer_free(&plan->node_list);
    hr_buffer_free(&plan->value_list);
    hr_pipeline_free(plan->pipeline);
    hr_arena_free(&plan->arena);
    free(plan);
}
