/* Describing a pipeline: one source, then stages. Nothing is read until an iterator opens it. */
#ifndef HEADRACE_PIPELINE_H
#define HEADRACE_PIPELINE_H

#include "headrace/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts of rows that are no number: after an endless repeat, and where only running the pipeline can tell,
 * as after a filter. */
#define HR_ENDLESS UINT64_MAX
#define HR_UNKNOWN (UINT64_MAX - 1)

/* The functions that build a pipeline return nothing: it keeps their first error, and whatever opens it
 * returns that error. They accept the NULL that hr_pipeline_new() gives when memory is short.
 * Threads: one builder at a time. A finished pipeline may be opened by several threads at once. */
typedef struct hr_pipeline hr_pipeline;

HR_API hr_pipeline *hr_pipeline_new(void);

/* `input` is a pipeline file, or the path of a data set, which becomes a source with no stages.
 * Options:   "usage", the split to read, for the path of a data set that has splits.
 * Ownership: free *out with hr_pipeline_free(). On failure *out is NULL. */
HR_API HR_MUST_USE hr_status hr_pipeline_load(const char *input, const hr_arg *options, hr_pipeline **out,
                                              hr_error *err);

/* Iterators that are open stay valid. NULL is allowed. */
HR_API void hr_pipeline_free(hr_pipeline *pipeline);

/* The first error of building so far, for a caller that wants it before opening. */
HR_API HR_MUST_USE hr_status hr_pipeline_status(const hr_pipeline *pipeline, hr_error *err);

/* Keys every shuffle and random draw. 0 by default; at most INT64_MAX. */
HR_API void hr_pipeline_seed(hr_pipeline *pipeline, int64_t seed);

/* Sets what a bad row does. Arguments: "on_error" and "max_bad_share", as in `headrace help pipeline`. */
HR_API void hr_pipeline_on_error(hr_pipeline *pipeline, const hr_arg *args);

/* Copies `observer`. Its context must outlive the pipeline's iterators. */
HR_API void hr_pipeline_observe(hr_pipeline *pipeline, const hr_observer *observer);

/* Reads files. With a NULL `op`, the kind of source is recognised from the "path" argument. */
HR_API void hr_pipeline_source(hr_pipeline *pipeline, const char *op, const hr_arg *args);

/* Reads arrays in memory, cut along their first axis, which must have the same length in all.
 * Ownership: the elements are borrowed, and must outlive the pipeline's iterators. */
HR_API void hr_pipeline_arrays(hr_pipeline *pipeline, const char *const *names, const hr_tensor *arrays,
                               size_t count);

/* Names the classes by label, for arrays or a callback that the pipeline reads already. Copies the names. */
HR_API void hr_pipeline_classes(hr_pipeline *pipeline, const char *const *names, size_t count);

/* Reads other pipelines, which must be finished: `op` is "concat", "zip" or "mix". Only their sources and
 * stages count. Ownership: they are still yours to free, at any time. */
HR_API void hr_pipeline_join(hr_pipeline *pipeline, const char *op, hr_pipeline *const *inputs, size_t count,
                             const hr_arg *args);

/* Appends a stage other than "map". */
HR_API void hr_pipeline_stage(hr_pipeline *pipeline, const char *op, const hr_arg *args);

/* Appends the transform `op` on one column. Consecutive transforms fuse as those of one "map" stage do. */
HR_API void hr_pipeline_map(hr_pipeline *pipeline, const char *column, const char *op, const hr_arg *args);

#ifdef __cplusplus
}
#endif
#endif
