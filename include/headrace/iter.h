/* Running a pipeline and taking its rows or batches. */
#ifndef HEADRACE_ITER_H
#define HEADRACE_ITER_H

#include "headrace/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Threads: one caller per iterator at a time, except for hr_iter_cancel(). */
typedef struct hr_iter hr_iter;

/* One output of a pipeline: a sample, or a batch of them along a new first axis. */
typedef struct hr_row hr_row;

/* Opens the source and plans the work. The workers start at the first hr_iter_next().
 * Options:   see `headrace help run` ("threads", "rank", "world", ...).
 * Ownership: free *out with hr_iter_free(). On failure *out is NULL. */
HR_API HR_MUST_USE hr_status hr_iter_open(const hr_pipeline *pipeline, const hr_arg *options, hr_iter **out,
                                          hr_error *err);

/* Waits for the next row. At the end of an epoch, returns HR_OK with *out set to NULL; the call after that
 * begins the next epoch.
 * Ownership: free *out with hr_row_free(); it may outlive `iter`. On failure *out is NULL.
 * Errors:    HR_ERR_CANCELLED, or the first failure in output order. Later calls repeat it. During a long
 *            wait the observer is told of progress with a `total` of 0, so that it can cancel. */
HR_API HR_MUST_USE hr_status hr_iter_next(hr_iter *iter, hr_row **out, hr_error *err);

/* Drops whatever is queued, and makes the next row the first of epoch `first`. After `count` epochs nothing
 * more is read, and hr_iter_next() keeps giving NULL. A new iterator has `first` 0 and `count` HR_ENDLESS. */
HR_API void hr_iter_set_epochs(hr_iter *iter, uint64_t first, uint64_t count);

/* The epoch of the next call of hr_iter_next(). */
HR_API uint64_t hr_iter_epoch(const hr_iter *iter);

/* Drops whatever is queued, and goes on after the first `taken` batches of `epoch`; without a batch stage,
 * after that many rows over all ranks. The last epoch to be read stays as it was. */
HR_API void hr_iter_seek(hr_iter *iter, uint64_t epoch, uint64_t taken);

/* The position after the last row that hr_iter_next() gave, as text. Any rank's state serves every rank of
 * any world. Ownership: free *state with hr_free(). */
HR_API HR_MUST_USE hr_status hr_iter_state(hr_iter *iter, char **state, hr_error *err);

/* Goes on from a state, as after hr_iter_seek(). On failure the iterator is as it was.
 * Errors: HR_ERR_INVALID, with the difference, for a state of other data or another pipeline. */
HR_API HR_MUST_USE hr_status hr_iter_restore(hr_iter *iter, const char *state, hr_error *err);

/* The same two, with the state in a file. A crash leaves the old file or the whole new one. */
HR_API HR_MUST_USE hr_status hr_iter_save(hr_iter *iter, const char *path, hr_error *err);
HR_API HR_MUST_USE hr_status hr_iter_resume(hr_iter *iter, const char *path, hr_error *err);

/* Makes a waiting hr_iter_next(), and every later one, fail. Safe from any thread. */
HR_API void hr_iter_cancel(hr_iter *iter);

/* Stops the workers. NULL is allowed. */
HR_API void hr_iter_free(hr_iter *iter);

/* The samples of one epoch before batching, over all ranks; or HR_ENDLESS or HR_UNKNOWN. */
HR_API uint64_t hr_iter_samples(const hr_iter *iter);

/* The rows that hr_iter_next() gives in one epoch if none is skipped; or HR_ENDLESS or HR_UNKNOWN. */
HR_API uint64_t hr_iter_length(const hr_iter *iter);

/* Replaces HR_UNKNOWN in those two by the counts of the present epoch, which takes a pass over what the order
 * depends on. The position stays as it is. */
HR_API HR_MUST_USE hr_status hr_iter_count(hr_iter *iter, hr_error *err);

/* Whether the first axis of every value counts the samples of a batch. */
HR_API bool hr_iter_batched(const hr_iter *iter);

/* The present number of worker threads, which autotune may change unless "threads" was given. */
HR_API int hr_iter_threads(const hr_iter *iter);

/* The columns of a sample, so without the batch's axis. They live as long as `iter`. */
HR_API const hr_column *hr_iter_columns(const hr_iter *iter, size_t *count);

/* The class names by label; *count is 0 if the source has none. They live as long as `iter`. */
HR_API const char *const *hr_iter_classes(const hr_iter *iter, size_t *count);

/* The value of a column, by name (NULL if there is none) or in the order of hr_iter_columns().
 * It lives until the row is freed. */
HR_API const hr_tensor *hr_row_get(const hr_row *row, const char *column);
HR_API const hr_tensor *hr_row_at(const hr_row *row, size_t column);

/* How many samples the row holds: 1, or the length of the batch. */
HR_API size_t hr_row_samples(const hr_row *row);

/* Whether the `data` of a column is an address on the GPU. With "device" "cuda", that is so for every column
 * of numbers but "_valid". Such a value may not be complete yet: see hr_row_use_on_stream(). */
HR_API bool hr_row_is_on_device(const hr_row *row, size_t column);

/* Makes a cudaStream_t (NULL is the default stream) wait until the row's values on the GPU are complete.
 * Their memory is not reused until what is queued on that stream at hr_row_free() has finished, so the stream
 * must last until then. The caller does not wait. A row with nothing on the GPU is left as it is. */
HR_API HR_MUST_USE hr_status hr_row_use_on_stream(hr_row *row, void *cuda_stream, hr_error *err);

/* CUDA's number for the GPU that the row was made on, which was the thread's current one at hr_iter_open();
 * or -1. */
HR_API int hr_row_gpu(const hr_row *row);

/* Replaces the row's values on the GPU by copies on the host. */
HR_API HR_MUST_USE hr_status hr_row_to_host(hr_row *row, hr_error *err);

/* Hands the row's memory back for reuse. Safe from any thread. NULL is allowed. */
HR_API void hr_row_free(hr_row *row);

#ifdef __cplusplus
}
#endif
#endif
