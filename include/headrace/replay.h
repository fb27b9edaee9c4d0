/* Looking behind an iterator's next rows: where they come from, and what chance does to them.
 * Both calls start at the iterator's position and leave it there, so choose one with hr_iter_seek() or
 * hr_iter_resume(). They drop what is queued, and work on the calling thread. A bad row is reported, whatever
 * "on_error" says. A report is a JSON object, which docs/replay.md describes; later releases may add keys.
 * Ownership: free *report with hr_free(). On failure it is NULL. */
#ifndef HEADRACE_REPLAY_H
#define HEADRACE_REPLAY_H

#include "headrace/iter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reports the source rows and random parameters of the next batch, or without a batch stage the next row.
 * At the end of an epoch, returns HR_OK with *report set to NULL. */
HR_API HR_MUST_USE hr_status hr_replay(hr_iter *iter, char **report, hr_error *err);

/* Writes a PNG with a line for each of the next samples of the epoch: the original picture, the version that
 * the pipeline gives, and further draws. The report says what each picture is, and where it lies.
 * Options: "rows" (8), "versions" (4), "cell" (224, the side of a picture's room in pixels), "column" (the
 *          first that holds pictures) and "force" (false; replaces the file).
 * Errors:  HR_ERR_INVALID if there are no pictures; HR_ERR_EXISTS. */
HR_API HR_MUST_USE hr_status hr_preview(hr_iter *iter, const char *path, const hr_arg *options, char **report,
                                        hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
