/* A pipeline made ready to run: its sources are open, every type is known, and its transforms are fused.
 * Threads share one without locks. */
#ifndef HR_ENGINE_PIPELINE_PLAN_H
#define HR_ENGINE_PIPELINE_PLAN_H

#include "engine/pipeline/options.h"

#include "engine/pipeline/value.h"

/* Which of a pipeline's stages to plan. */
typedef enum {
    HR_PLAN_ALL,
    HR_PLAN_EACH_ROW, /* each row of the sources once, in order and unbatched; any number may be bad */
    HR_PLAN_SOURCE_ONLY,
} hr_plan_scope;

/* One array of a row. */
typedef struct {
    hr_column column; /* of one sample, after padding */
    const hr_value *value;
    const hr_padding *padding;   /* or NULL */
    const hr_gpu_recipe *recipe; /* if the GPU makes it */
    const char *obstacle;        /* why the GPU does not decode it, if it was asked to */
} hr_slot;

/* The part of a plan that changes while it runs. */
typedef struct {
    hr_budget budget;
    atomic_size_t streamed_bytes; /* held because a stream cannot give them again */
} hr_plan_memory;

typedef struct {
    hr_arena arena;
    hr_pipeline *pipeline;
    hr_run_options options;
    hr_plan_scope scope;
    uint64_t seed;
    uint64_t random_transforms; /* each has a stream of draws of its own */
    hr_bad_row_policy policy;
    hr_plan_memory *memory;
    hr_buffer node_list, value_list, caches; /* of pointers */

    hr_node **nodes; /* by id; the last is the output */
    size_t node_count;
    hr_value **values; /* by id */
    size_t value_count;
    const hr_node *batch;       /* NULL if there is none */
    const hr_node *sample_node; /* the batch's input, or the output */

    hr_schema schema; /* of an output's sample */
    hr_slot *slots;   /* the schema's columns, then what only per-batch functions read or write */
    size_t slot_count;
    hr_value_list batch_functions; /* the first output of each, in order */
    hr_gpu_recipe **recipes;
    size_t recipe_count;
    const bool *demand;    /* see hr_evaluator */
    bool locates_pictures; /* a decoder may be pointed at a file */
    bool reads_remote;     /* a source is in an object store */
    bool pads_to_longest;  /* a batch's shape depends on all of its rows, on every rank */

    size_t largest_item;    /* the most samples that one output holds */
    size_t largest_work;    /* the most that are evaluated for one */
    uint64_t epoch_samples; /* that reach the batch stage, over all ranks, times the repeats after it */
    size_t prefetch;        /* 0 unless a stage fixes it */
} hr_row_plan;

HR_MUST_USE hr_status hr_row_plan_create(const hr_pipeline *pipeline, const hr_run_options *options,
                                         hr_plan_scope scope, hr_row_plan **out, hr_error *err);
void hr_row_plan_free(hr_row_plan *plan); /* NULL is allowed */

static inline const hr_node *hr_row_plan_output(const hr_row_plan *plan) {
    return plan->nodes[plan->node_count - 1];
}

static inline const hr_observer *hr_row_plan_observer(const hr_row_plan *plan) {
    return &plan->pipeline->observer;
}

#endif
