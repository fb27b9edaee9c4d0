#include "engine/pipeline/plan.h"

#include "core/cpu.h"

#include <stdlib.h>
#include <string.h>

/* A batch's column larger than this would push everything else out of a core's caches before it is read. */
static const size_t largest_cached_output = (size_t)4 << 20;

static const char stored_batches[] =
    "these records hold whole batches; convert the data without a \"batch\" stage";

/* What planning carries from one stage to the next. */
typedef struct {
    hr_row_plan *plan;
    hr_column *columns;
    uint64_t count;
    uint64_t random_transforms;
} planner;

static bool follows(const hr_chain *chain, const char *name) {
    for (size_t i = 0; i < chain->step_count; i++)
        if (strcmp(chain->steps[i].bound.transform->descriptor.name, name) == 0) return true;
    return false;
}

static hr_status add_step(planner *state, size_t column, hr_bound_transform bound, hr_error *err) {
    hr_row_plan *plan = state->plan;
    hr_chain *chain = &plan->chains[column];
    hr_step step = {bound, plan->stage_count, HR_STREAM_TRANSFORM + state->random_transforms,
                    .input = state->columns[column]};
    hr_status status = bound.transform->infer(bound.params, &state->columns[column], err);
    if (status == HR_OK && bound.transform->place && follows(chain, "hwc_to_chw") &&
        step.input.shape.rank == 3)
        status =
            hr_fail(err, HR_ERR_INVALID, "it takes the channels last, so it belongs before \"hwc_to_chw\"");
    if (status != HR_OK) {
        hr_error_prefix(err, "column \"%s\": %s", step.input.name, bound.transform->descriptor.name);
        return HR_ERR_INVALID;
    }
    step.output = state->columns[column];
    chain->steps[chain->step_count++] = step;
    if (plan->schema.picture_column && strcmp(plan->schema.picture_column, step.input.name) == 0)
        plan->schema.picture_column = NULL;
    return HR_OK;
}

static hr_status add_transforms(planner *state, const hr_bound_stage *stage, hr_error *err) {
    if (state->plan->batched)
        return hr_fail(err, HR_ERR_INVALID, "transforms take one sample; put \"map\" before \"batch\"");
    for (size_t i = 0; i < stage->transform_count; i++) {
        for (size_t k = 0; k < stage->columns.count; k++) {
            size_t column;
            HR_TRY(hr_schema_require(&state->plan->schema, stage->columns.values[k], &column, err));
            HR_TRY(add_step(state, column, stage->transforms[i], err));
        }
        state->random_transforms += stage->transforms[i].transform->random;
    }
    return HR_OK;
}

static hr_status start_batching(planner *state, const hr_batch_params *params, hr_error *err) {
    hr_row_plan *plan = state->plan;
    if (plan->batched) return hr_fail(err, HR_ERR_INVALID, "a pipeline has at most one \"batch\"");
    for (size_t i = 0; i < plan->schema.column_count; i++)
        if (state->columns[i].shape.rank == HR_MAX_RANK)
            return hr_fail(err, HR_ERR_INVALID, "column \"%s\" already has %d axes", state->columns[i].name,
                           HR_MAX_RANK);
    plan->batched = true;
    plan->sample_stages = plan->stage_count;
    plan->samples = plan->epoch_samples = state->count;
    plan->largest_item =
        HR_CEIL_DIV(HR_MIN((uint64_t)params->size, state->count), (uint64_t)plan->options.world);
    return HR_OK;
}

static hr_status add_stage(planner *state, const hr_bound_stage *stage, hr_error *err) {
    hr_row_plan *plan = state->plan;
    const hr_stage_kind *kind = stage->kind;
    if (plan->schema.batched && (kind == &hr_stage_map || kind == &hr_stage_batch))
        return hr_fail(err, HR_ERR_INVALID, "it takes samples, but %s", stored_batches);
    if (kind == &hr_stage_map) HR_TRY(add_transforms(state, stage, err));
    if (kind == &hr_stage_batch) HR_TRY(start_batching(state, stage->params, err));
    if (kind == &hr_stage_prefetch)
        plan->prefetch = (size_t)((const hr_prefetch_params *)stage->params)->size;
    hr_stage_context context = {.params = stage->params, .input_count = state->count, .seed = plan->seed};
    for (size_t i = 0; i < plan->stage_count; i++) context.ordinal += plan->stages[i].kind == kind;
    plan->stages[plan->stage_count++] = (hr_planned_stage){kind, context};
    if (!kind->count) return HR_OK;
    HR_TRY(kind->count(&context, &state->count, err));
    context.input_count = plan->epoch_samples;
    return plan->batched && kind == &hr_stage_repeat ? kind->count(&context, &plan->epoch_samples, err)
                                                     : HR_OK;
}

static hr_status allocate(planner *state, const hr_bound_stage *stages, size_t stage_count, hr_error *err) {
    hr_row_plan *plan = state->plan;
    hr_arena *arena = &plan->arena;
    size_t columns = plan->schema.column_count;
    plan->schema.columns = state->columns =
        hr_arena_copy(arena, plan->schema.columns, columns * sizeof(hr_column));
    plan->stages = hr_arena_array(arena, stage_count + 1, sizeof *plan->stages);
    plan->chains = hr_arena_array(arena, columns, sizeof *plan->chains);
    plan->wanted = hr_arena_array(arena, columns, sizeof *plan->wanted);
    if (!state->columns || !plan->stages || !plan->chains || !plan->wanted) return hr_fail_memory(err);
    for (size_t column = 0; column < columns; column++) {
        size_t steps = 0;
        for (size_t i = 0; i < stage_count; i++)
            for (size_t k = 0; k < stages[i].columns.count; k++)
                if (strcmp(stages[i].columns.values[k], state->columns[column].name) == 0)
                    steps += stages[i].transform_count;

        plan->chains[column].steps = hr_arena_array(arena, steps, sizeof(hr_step));
        if (!plan->chains[column].steps) return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status plan_stages(hr_row_plan *plan, hr_plan_scope scope, hr_error *err) {
    const hr_bound_stage *stages = (const hr_bound_stage *)plan->pipeline->stages.data;
    size_t stage_count = plan->pipeline->stages.size / sizeof *stages;
    planner state = {.plan = plan, .count = plan->source->rows};
    HR_TRY(allocate(&state, stages, stage_count, err));
    for (size_t i = 0; i < stage_count; i++) {
        if (scope == HR_PLAN_SOURCE_ONLY || (scope == HR_PLAN_MAPS_ONLY && stages[i].kind != &hr_stage_map))
            continue;
        hr_status status = add_stage(&state, &stages[i], err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "stages[%zu]: %s", i, stages[i].kind->descriptor.name);
        return status;
    }
    if (plan->schema.batched && plan->options.world > 1)
        return hr_fail(err, HR_ERR_INVALID, "a rank takes a slice of each batch, but %s", stored_batches);
    if (!plan->batched) {
        plan->samples = plan->epoch_samples = state.count;
        plan->largest_item = 1;
        plan->rank_shard = (hr_shard_params){plan->options.world, plan->options.rank};
        if (plan->options.world > 1)
            HR_TRY(add_stage(&state, &(hr_bound_stage){.kind = &hr_stage_shard, .params = &plan->rank_shard},
                             err));
        plan->sample_stages = plan->stage_count;
    }
    plan->length = state.count;
    return HR_OK;
}

static hr_status fuse_chains(hr_row_plan *plan, hr_error *err) {
    for (size_t i = 0; i < plan->schema.column_count; i++) {
        const hr_column *column = &plan->schema.columns[i];
        HR_TRY(hr_chain_cut(&plan->chains[i], plan->options.fuse, &plan->arena, err));
        bool decodes_first = plan->chains[i].run_count > 0 && plan->chains[i].runs[0].decodes;
        bool is_located = decodes_first && plan->source->methods->locate &&
                          hr_column_is_seekable(&plan->source->schema.columns[i]);
        plan->wanted[i] = !is_located;
        plan->locates_pictures |= is_located;
        size_t bytes;
        if (hr_shape_bytes(&column->shape, column->dtype, &bytes) &&
            bytes > largest_cached_output / HR_MAX(plan->largest_item, 1))
            hr_chain_bypass_cache(&plan->chains[i]);
    }
    return HR_OK;
}

static hr_status build(hr_row_plan *plan, hr_plan_scope scope, hr_error *err) {
    const hr_pipeline *pipeline = plan->pipeline;
    if (plan->options.device != HR_DEVICE_CPU)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "the device \"cuda\" is not available: this build has no CUDA plug-in");
    if (plan->options.threads == 0) plan->options.threads = hr_cpu_count();
    if (plan->options.world == 0) plan->options.world = 1;
    hr_status status =
        pipeline->source ? HR_OK : hr_fail(err, HR_ERR_INVALID, "the pipeline has no \"source\"");
    if (status == HR_OK) {
        HR_TRY(hr_source_open(pipeline->source, pipeline->source_params, &pipeline->observer, &plan->source,
                              err));
        plan->schema = plan->source->schema;
        status = plan_stages(plan, scope, err);
    }
    if (status != HR_OK && pipeline->origin) hr_error_prefix(err, "%s", pipeline->origin);
    return status == HR_OK ? fuse_chains(plan, err) : status;
}

hr_status hr_row_plan_create(const hr_pipeline *pipeline, const hr_run_options *options, hr_plan_scope scope,
                             hr_row_plan **out, hr_error *err) {
    *out = NULL;
    if (!pipeline) return hr_fail_memory(err);
    if (pipeline->status != HR_OK) return hr_fail(err, pipeline->status, "%s", pipeline->error.message);
    hr_row_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return hr_fail_memory(err);
    plan->pipeline = hr_pipeline_retain(pipeline);
    plan->options = *options;
    plan->seed = (uint64_t)pipeline->seed;
    hr_status status = build(plan, scope, err);
    if (status == HR_OK)
        *out = plan;
    else
        hr_row_plan_free(plan);
    return status;
}

void hr_row_plan_free(hr_row_plan *plan) {
    if (!plan) return;
    hr_source_close(plan->source);
    hr_pipeline_free(plan->pipeline);
    hr_arena_free(&plan->arena);
    free(plan);
}

static hr_position step_back(const hr_planned_stage *stage, hr_position position) {
    return stage->kind->trace ? stage->kind->trace(&stage->context, position) : position;
}

hr_item hr_row_plan_item(const hr_row_plan *plan, hr_position output) {
    if (!plan->batched) return (hr_item){output, 1};
    for (size_t i = plan->stage_count; i-- > plan->sample_stages;)
        output = step_back(&plan->stages[i], output);
    const hr_batch_params *batch = plan->stages[plan->sample_stages].context.params;
    uint64_t rows = HR_MIN((uint64_t)batch->size, plan->samples - output.index);
    uint64_t rank = (uint64_t)plan->options.rank, world = (uint64_t)plan->options.world;
    uint64_t start = rank * rows / world, end = (rank + 1) * rows / world;
    return (hr_item){{output.epoch, output.index + start}, end - start};
}

/* A sample's position with the shards before it undone. Without that, every shard would make the same draws.
 */
static hr_position global_position(const hr_row_plan *plan, size_t stage, hr_position position) {
    while (stage-- > 0)
        if (plan->stages[stage].kind == &hr_stage_shard) position = step_back(&plan->stages[stage], position);
    return position;
}

uint64_t hr_row_plan_trace(const hr_row_plan *plan, hr_item item, size_t sample, hr_position *keys) {
    hr_position position = {item.first.epoch, item.first.index + sample};
    for (size_t i = plan->sample_stages; i-- > 0;) {
        if (keys && plan->stages[i].kind == &hr_stage_map) keys[i] = global_position(plan, i, position);
        position = step_back(&plan->stages[i], position);
    }
    return position.index;
}
