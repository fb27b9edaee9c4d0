/* Recording a training loop of your own in a run folder, for `headrace insight` and TensorBoard.
 * Threads: one caller per summary at a time.
 * Errors:  HR_ERR_IO if the folder cannot be written; a later call tries again. */
#ifndef HEADRACE_SUMMARY_H
#define HEADRACE_SUMMARY_H

#include "headrace/iter.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hr_summary hr_summary;

/* Creates the folder. A recording that is there moves to a numbered folder within it, unless the option
 * "resume_after" gives the last step of it to keep.
 * Errors: HR_ERR_EXISTS if another run is writing there. */
HR_API HR_MUST_USE hr_status hr_summary_open(const char *path, const hr_arg *options, hr_summary **out,
                                             hr_error *err);

/* Writes what is left and frees the summary, even on failure. `failure` is NULL, or why the run failed. */
HR_API HR_MUST_USE hr_status hr_summary_close(hr_summary *summary, const char *failure, hr_error *err);

/* Values are written out by the first call that comes two seconds after the last writing, or by this. */
HR_API HR_MUST_USE hr_status hr_summary_flush(hr_summary *summary, hr_error *err);

/* Tags that are alike up to a slash are shown together. Steps count from 1. `value` is kept as a float32. */
HR_API HR_MUST_USE hr_status hr_summary_scalar(hr_summary *summary, const char *tag, uint64_t step,
                                               double value, hr_error *err);

/* Of the finite numbers in a tensor of any shape. */
HR_API HR_MUST_USE hr_status hr_summary_histogram(hr_summary *summary, const char *tag, uint64_t step,
                                                  const hr_tensor *values, hr_error *err);

/* `picture` is [height, width] or [height, width, 1 to 4 channels]: uint8, or floats from 0 to 1. */
HR_API HR_MUST_USE hr_status hr_summary_image(hr_summary *summary, const char *tag, uint64_t step,
                                              const hr_tensor *picture, hr_error *err);

/* A whole tensor of numbers, up to 64 MiB. */
HR_API HR_MUST_USE hr_status hr_summary_tensor(hr_summary *summary, const char *tag, uint64_t step,
                                               const hr_tensor *values, hr_error *err);

/* Both add to the run's lineage, and replace values of the same name. Hyper-parameters are numbers, bools or
 * texts; results are numbers. */
HR_API HR_MUST_USE hr_status hr_summary_hyperparameters(hr_summary *summary, const hr_arg *values,
                                                        hr_error *err);
HR_API HR_MUST_USE hr_status hr_summary_results(hr_summary *summary, const hr_arg *values, hr_error *err);

/* Call it before each hr_iter_next() of the training data, with the step that the batch is for. It records
 * the data's lineage, and now and then the pipeline's statistics (if `iter` was opened with that option) and
 * pictures of the batch. It neither moves the iterator nor keeps it. */
HR_API HR_MUST_USE hr_status hr_summary_watch(hr_summary *summary, hr_iter *iter, uint64_t step,
                                              hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
