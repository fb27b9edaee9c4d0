/* Items that are put aside and later gone through once, in order. What outgrows memory goes to a hidden
 * file. */
#ifndef HR_CORE_SPOOL_H
#define HR_CORE_SPOOL_H

#include "core/journal.h"
#include "headrace/tensor.h"

enum { HR_SPOOL_PARTS = 2 }; /* an item is this many runs of bytes */

/* Starts with only the first two fields set. */
typedef struct {
    const char *path;    /* the file lies beside it, and messages name it; must outlive the spool */
    size_t memory_limit; /* an item takes its bytes, and 8 more for each part */

    hr_buffer memory; /* the items after those in the file */
    hr_staged_file *file;
    uint64_t file_size;
    bool failed;
} hr_spool;

/* After a failure, the spool can only be freed. */
HR_MUST_USE hr_status hr_spool_add(hr_spool *spool, const hr_span item[HR_SPOOL_PARTS], hr_error *err);

/* Saves the items so far, or loads them into an empty spool. */
HR_MUST_USE hr_status hr_spool_checkpoint(hr_spool *spool, hr_journal *journal, hr_error *err);

/* The bytes last until the visitor returns. */
typedef hr_status hr_spool_visitor(void *context, const hr_span item[HR_SPOOL_PARTS], hr_error *err);

/* Visits every item, up to the first failure, and then frees the spool. */
HR_MUST_USE hr_status hr_spool_drain(hr_spool *spool, hr_spool_visitor *visit, void *context, hr_error *err);

/* Removes the file, and leaves the spool empty. */
void hr_spool_free(hr_spool *spool);

#endif
