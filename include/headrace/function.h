/* Your own C functions as sources, transforms and predicates.
 * Threads:   unless it says otherwise, each is called from several at once, for rows in any order, and
 *            perhaps more than once for a row. The same input must always give the same result.
 * Ownership: `context` must outlive the pipeline's iterators. Inputs are read-only, and live during the call.
 * Errors:    `err` is never NULL. HR_ERR_INVALID, HR_ERR_MEMORY and HR_ERR_CANCELLED end the run; any other
 *            failure makes a bad row. */
#ifndef HEADRACE_FUNCTION_H
#define HEADRACE_FUNCTION_H

#include "headrace/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where a function puts its results. */
typedef struct hr_sample hr_sample;

/* Copies `value`, which must fit that column's type and shape. */
HR_API HR_MUST_USE hr_status hr_sample_set(hr_sample *sample, size_t column, const hr_tensor *value,
                                           hr_error *err);

/* The next of this sample's repeatable draws, uniform in [0, 1). For a transform whose "random" is true. */
HR_API double hr_sample_random(hr_sample *sample);

/* Says that the row asked for is past the end. For a source of HR_UNKNOWN rows. */
HR_API void hr_sample_end(hr_sample *sample);

/* Sets every column of row number `row`. */
typedef hr_status (*hr_read_fn)(void *context, uint64_t row, hr_sample *sample, hr_error *err);

/* Reads `rows` rows from a function.
 * With HR_UNKNOWN it is a stream: an iterator makes one call at a time, for one row after another, from 0 in
 * each pass. Only after a failure, a resume or a seek may the number repeat, go back or leap ahead. */
HR_API void hr_pipeline_callback(hr_pipeline *pipeline, const hr_column *columns, size_t count, uint64_t rows,
                                 hr_read_fn read, void *context);

/* Sets every output from `inputs`, which are the "columns" in order. */
typedef hr_status (*hr_transform_fn)(void *context, const hr_tensor *inputs, hr_sample *outputs,
                                     hr_error *err);

/* Appends a transform. An output replaces the column of its name, or is added. After a batch stage, inputs
 * and outputs have a first axis of rows, which `outputs` leaves out, and any failure ends the run. Arguments:
 * see `headrace help transform` ("name", "columns", "random", "group"). */
HR_API void hr_pipeline_transform(hr_pipeline *pipeline, hr_transform_fn transform, void *context,
                                  const hr_column *outputs, size_t count, const hr_arg *args);

typedef hr_status (*hr_predicate_fn)(void *context, const hr_tensor *inputs, bool *keep, hr_error *err);

/* Appends a filter. Arguments: "name" and "columns", as for a transform. */
HR_API void hr_pipeline_filter(hr_pipeline *pipeline, hr_predicate_fn predicate, void *context,
                               const hr_arg *args);

#ifdef __cplusplus
}
#endif
#endif
