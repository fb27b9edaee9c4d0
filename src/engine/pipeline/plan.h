/* A pipeline made ready to run: its source is open, every count and type is known, and its transforms are
 * fused. What stands at any position is a pure function of the plan, so threads share one without locks. */
#ifndef HR_ENGINE_PIPELINE_PLAN_H
#define HR_ENGINE_PIPELINE_PLAN_H

#include "engine/pipeline/chain.h"
#include "engine/pipeline/options.h"

typedef struct {
    const hr_stage_kind *kind;
    hr_stage_context context;
} hr_planned_stage;

/* Which of a pipeline's stages to plan. */
typedef enum {
    HR_PLAN_ALL,
    HR_PLAN_MAPS_ONLY, /* each row of the source once, in order */
    HR_PLAN_SOURCE_ONLY,
} hr_plan_scope;

typedef struct {
    hr_arena arena;
    hr_pipeline *pipeline;
    hr_run_options options;
    uint64_t seed;
    hr_source *source;
    hr_schema schema; /* of a sample after its transforms */
    hr_chain *chains; /* by column */
    bool *wanted;     /* by column: whether the source is to read it, rather than locate it for a decoder */
    bool locates_pictures;

    hr_planned_stage *stages;
    size_t stage_count;
    size_t sample_stages; /* those before the batch stage, which is the next; or all, if there is none */
    hr_shard_params rank_shard;

    bool batched;
    size_t largest_item;    /* the most samples that one output holds */
    uint64_t samples;       /* that reach the batch stage in one of its epochs, over all ranks */
    uint64_t epoch_samples; /* the same, times the repeats after that stage */
    uint64_t length;        /* this rank's outputs in an epoch */
    size_t prefetch;        /* 0 unless a stage fixes it */
} hr_row_plan;

/* One output: samples that are consecutive at the input of the batch stage. */
typedef struct {
    hr_position first;
    size_t samples;
} hr_item;

HR_MUST_USE hr_status hr_row_plan_create(const hr_pipeline *pipeline, const hr_run_options *options,
                                         hr_plan_scope scope, hr_row_plan **out, hr_error *err);
void hr_row_plan_free(hr_row_plan *plan); /* NULL is allowed */

hr_item hr_row_plan_item(const hr_row_plan *plan, hr_position output);

/* The source's row behind sample number `sample` of an item. Also fills `keys`, by stage, unless that is
 * NULL. */
uint64_t hr_row_plan_trace(const hr_row_plan *plan, hr_item item, size_t sample, hr_position *keys);

#endif
