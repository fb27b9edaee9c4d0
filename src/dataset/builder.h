/* The inside of an hr_pipeline, for the loader that fills it and the planner that reads it. */
#ifndef HR_DATASET_BUILDER_H
#define HR_DATASET_BUILDER_H

#include "core/buffer.h"
#include "dataset/source.h"
#include "dataset/stage.h"
#include "transforms/transform.h"

#include <stdatomic.h>

typedef struct {
    const hr_transform *transform;
    const void *params;
} hr_bound_transform;

typedef struct {
    const hr_stage_kind *kind;
    const void *params;
    hr_text_list columns; /* these three are a map's */
    const hr_bound_transform *transforms;
    size_t transform_count;
} hr_bound_stage;

struct hr_pipeline {
    atomic_int references; /* its owner's, and one for each plan, which borrows what is in `arena` */
    hr_arena arena;
    const char *origin; /* the file that it came from, or NULL */
    int64_t seed;
    hr_observer observer;
    const hr_source_kind *source;
    const void *source_params;
    hr_buffer stages; /* of hr_bound_stage */
    hr_status status; /* the first failure of building */
    hr_error error;
};

/* Undone by hr_pipeline_free(). */
hr_pipeline *hr_pipeline_retain(const hr_pipeline *pipeline);

/* Relative paths start at `folder`. */
HR_MUST_USE hr_status hr_pipeline_bind_source(hr_pipeline *pipeline, json_t *object, const char *folder,
                                              hr_error *err);
HR_MUST_USE hr_status hr_pipeline_bind_stage(hr_pipeline *pipeline, json_t *object, hr_error *err);

#endif
