/* From a transform's JSON to something that can run: its parameters are checked, its files read and its
 * tables built, once for a pipeline. */
#ifndef HR_TRANSFORMS_BINDER_H
#define HR_TRANSFORMS_BINDER_H

#include "core/digest.h"
#include "transforms/transform.h"

typedef struct {
    const hr_transform *transform;
    const void *params;
    hr_digest contents; /* of the files that it read and the transforms within it; otherwise zero */
} hr_bound_transform;

typedef struct {
    const hr_bound_transform *items;
    size_t count;
} hr_transform_list;

typedef struct hr_cleanup hr_cleanup;

struct hr_binder {
    hr_arena *arena;    /* lasts as long as the pipeline */
    const char *folder; /* where relative paths start */
    hr_cleanup **cleanups;
    hr_digest contents;
    int depth;
};

/* Transforms that stand for others are replaced by those. */
HR_MUST_USE hr_status hr_bind_transforms(hr_binder *binder, json_t *list, hr_transform_list *out,
                                         hr_error *err);

/* The same for one object. */
HR_MUST_USE hr_status hr_bind_transform(hr_binder *binder, json_t *object, hr_transform_list *out,
                                        hr_error *err);

/* Reads a whole file into the binder's arena. States and caches then know the transform by these bytes. */
HR_MUST_USE hr_status hr_binder_read(hr_binder *binder, const char *path, size_t limit, hr_span *out,
                                     hr_error *err);

/* Calls `release` when the pipeline is freed; or at once, if this fails. */
HR_MUST_USE hr_status hr_binder_defer(hr_binder *binder, void (*release)(void *), void *thing, hr_error *err);

/* Call it before the arena is freed. */
void hr_run_cleanups(hr_cleanup *cleanups);

/* All that its results depend on, for states and caches. NULL when memory is short. */
json_t *hr_transform_describe(const hr_bound_transform *bound);

/* For a transform that holds others. Each that is random gets draws of its own from the call's. */
HR_MUST_USE hr_status hr_transforms_infer(hr_transform_list list, hr_column *column, hr_error *err);
HR_MUST_USE hr_status hr_transforms_apply(hr_transform_list list, hr_call *call, const hr_tensor *in,
                                          hr_tensor *out, hr_error *err);

#endif
