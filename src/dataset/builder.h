/* The inside of an hr_pipeline, for the loader that fills it and the planner that reads it. */
#ifndef HR_DATASET_BUILDER_H
#define HR_DATASET_BUILDER_H

#include "core/buffer.h"
#include "dataset/join.h"
#include "dataset/source.h"
#include "dataset/stages/known.h"
#include "headrace/function.h"
#include "transforms/binder.h"

#include <stdatomic.h>

typedef struct {
    const hr_function_params *params;
    hr_transform_fn transform; /* one of these two */
    hr_predicate_fn predicate;
    void *context;
    hr_schema outputs;
    bool is_built_in; /* a joint transform, which tells its own draws */
} hr_function;

typedef struct {
    const hr_stage_kind *kind;
    const void *params;
    hr_text_list columns; /* these three are a map's */
    const hr_bound_transform *transforms;
    size_t transform_count;
    const hr_function *function; /* of a user's transform or predicate */
} hr_bound_stage;

enum { HR_ON_ERROR_FAIL, HR_ON_ERROR_SKIP, HR_ON_ERROR_REPLACE };

typedef struct {
    int on_error;
    double max_bad_share;
} hr_bad_row_policy;

struct hr_pipeline {
    atomic_int references; /* its owner's, and one for each plan or join, which borrow what is in `arena` */
    hr_arena arena;
    hr_cleanup *cleanups;
    const char *origin; /* the file that it came from, or NULL */
    const char *folder; /* where relative paths start */
    int64_t seed;
    hr_bad_row_policy policy;
    hr_observer observer;

    const hr_source_kind *source; /* at most one of these two */
    const hr_join_kind *join;
    const void *source_params;
    hr_pipeline **inputs;      /* a join's */
    size_t input_count, depth; /* `depth` counts the joins within joins */

    hr_buffer stages; /* of hr_bound_stage */
    hr_status status; /* the first failure of building */
    hr_error error;
};

/* Undone by hr_pipeline_free(). */
hr_pipeline *hr_pipeline_retain(const hr_pipeline *pipeline);

static inline bool hr_pipeline_is_building(const hr_pipeline *pipeline) {
    return pipeline && pipeline->status == HR_OK;
}

const hr_bound_stage *hr_pipeline_stages(const hr_pipeline *pipeline, size_t *count);

HR_MUST_USE hr_status hr_pipeline_require_no_source(const hr_pipeline *pipeline, hr_error *err);
HR_MUST_USE hr_status hr_pipeline_add_stage(hr_pipeline *pipeline, const hr_bound_stage *stage,
                                            hr_error *err);

HR_MUST_USE hr_status hr_pipeline_bind_source(hr_pipeline *pipeline, json_t *object, hr_error *err);
HR_MUST_USE hr_status hr_pipeline_bind_stage(hr_pipeline *pipeline, json_t *object, hr_error *err);

/* Calls one of those two with named arguments. The pipeline keeps any failure. */
typedef hr_status hr_pipeline_binder(hr_pipeline *pipeline, json_t *object, hr_error *err);
void hr_pipeline_bind_args(hr_pipeline *pipeline, hr_pipeline_binder *bind, const char *op,
                           const hr_arg *args);

/* Either may be NULL. */
HR_MUST_USE hr_status hr_pipeline_bind_parts(hr_pipeline *pipeline, json_t *source, json_t *stages,
                                             hr_error *err);

#endif
