/* Whole-data-set jobs: writing and indexing record files, and checking data. Each reports progress and
 * notices to the pipeline's observer, which can cancel it. */
#ifndef HEADRACE_RECORDS_H
#define HEADRACE_RECORDS_H

#include "headrace/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes one epoch of the pipeline, in order, as a MindRecord set with a seek index, or as the TFRecord, tar
 * or LMDB that the ending of `path` names. After a failure the old data stands, and nothing is left behind
 * but the last checkpoint of a long conversion, from which the same call continues. It waits for any other
 * writer of `path`. Options: see `headrace help
 * convert_options` ("shards", "force", "threads", ...). `rows`, unless NULL, receives the number written.
 * The call involves no other rank of mpirun unless all make it with "all_ranks": they then write one set
 * together, and get the same result. */
HR_API HR_MUST_USE hr_status hr_convert(const hr_pipeline *pipeline, const char *path, const hr_arg *options,
                                        uint64_t *rows, hr_error *err);

/* Writes the JPEG seek index of the record files that the pipeline reads, replacing any older one. The stages
 * play no part, and the record files are not changed. Options: those of hr_iter_open(). `entries`, unless
 * NULL, receives the number of JPEGs that got one. */
HR_API HR_MUST_USE hr_status hr_index(const hr_pipeline *pipeline, const hr_arg *options, uint64_t *entries,
                                      hr_error *err);

/* `message` names the file, the row and the cause. */
typedef void (*hr_bad_row_fn)(void *context, const char *message);

/* Takes every row of the sources once, through the transforms and filters but no stage that orders or
 * batches, and decodes the pictures that come out encoded. Options: those of hr_iter_open(). `on_bad_row`,
 * unless NULL, is called in order, on the caller's thread. Errors:  HR_ERR_CORRUPT if any row is bad. `rows`,
 * unless NULL, receives the number read. */
HR_API HR_MUST_USE hr_status hr_verify(const hr_pipeline *pipeline, const hr_arg *options,
                                       hr_bad_row_fn on_bad_row, void *context, uint64_t *rows,
                                       hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
