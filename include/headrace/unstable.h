/* What the `headrace` command needs beyond the public interface. Any release may change or remove these, so
 * headrace.h leaves them out. */
#ifndef HEADRACE_UNSTABLE_H
#define HEADRACE_UNSTABLE_H

#include "headrace/iter.h"
#include "headrace/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A data set without splits gives all of its rows for either. */
typedef enum {
    HR_TEST_SPLIT,    /* the rows and labels that evaluation takes; of data without labels, every row */
    HR_PICTURE_FILES, /* one, or a folder of them */
    HR_TRAIN_SPLIT,
    HR_EVERY_ROW, /* of the test split if there is one: in order, without labels, and failing at a bad row */
} hr_net_rows;

/* The net's own preprocessing, over those `rows` at `path`. Its batches have a column named as each input.
 * Ownership: free *out with hr_pipeline_free(), also on failure. */
HR_API HR_MUST_USE hr_status hr_net_pipeline(const hr_net *net, const char *path, hr_net_rows rows,
                                             hr_pipeline **out, hr_error *err);

/* Fails if the batches are padded and lack the column "_valid", so that padding would pass for rows. */
HR_API HR_MUST_USE hr_status hr_iter_require_marked_padding(const hr_iter *iter, hr_error *err);

/* The column "_valid" of a padded batch, if it has a mark for each of `count` rows; otherwise NULL. A mark is
 * false for padding and for a skipped row. */
HR_API const bool *hr_row_validity(const hr_row *batch, size_t count);

/* Saves an array of numbers as a NumPy file that replaces any at `path`; bfloat16 becomes float32. Unless it
 * `is_synced`, a power cut may take the file. */
HR_API HR_MUST_USE hr_status hr_save_npy(const char *path, const hr_tensor *array, bool is_synced,
                                         hr_error *err);

/* Saves each value of floats that the net makes of `inputs`, as a safetensors file that replaces any at
 * `path`. Options: see `headrace help device`. */
HR_API HR_MUST_USE hr_status hr_net_dump(const hr_net *net, const hr_tensor *inputs, size_t count,
                                         const char *path, const hr_arg *options, hr_error *err);

/* What `headrace model compare --json` prints. A layer diverges if its largest error exceeds `tolerance`
 * times its largest value. Free *out with hr_free(). */
HR_API HR_MUST_USE hr_status hr_compare_dumps(const char *one, const char *other, double tolerance,
                                              char **out, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
