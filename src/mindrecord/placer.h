/* Getting encoded rows into a draft whose layout suits them. The first rows wait until one can be chosen, and
 * all are moved if it turns out too small or wrongly divided. */
#ifndef HR_MINDRECORD_PLACER_H
#define HR_MINDRECORD_PLACER_H

#include "mindrecord/draft.h"

/* After a failure it can only be freed. Freeing {0} is allowed. */
typedef struct {
    hr_set_plan *plan;
    hr_row_sizes sizes;
    size_t shard;     /* that of the latest row */
    hr_spool waiting; /* the rows that came while there was no draft */
    hr_draft *draft;  /* NULL until a layout can be chosen */
} hr_placer;

/* `plan` must outlive the placer. */
hr_placer hr_placer_start(hr_set_plan *plan);

/* Counted from the start of the set. */
uint64_t hr_placer_next_row(const hr_placer *placer);

/* Each record must be within the plan's limit. */
HR_MUST_USE hr_status hr_placer_add(hr_placer *placer, const hr_span records[HR_RECORD_KINDS], hr_error *err);

/* Saves the rows so far, or loads them into a placer that has none. */
HR_MUST_USE hr_status hr_placer_checkpoint(hr_placer *placer, hr_journal *journal, hr_error *err);

/* Settles which shard holds each row. It may set the plan's number of rows to the true one. */
HR_MUST_USE hr_status hr_placer_end_rows(hr_placer *placer, hr_error *err);
uint64_t hr_placer_rows_in_shard(const hr_placer *placer, size_t shard);

/* Leaves a draft whose files are whole, with the headers that the plan now has. */
HR_MUST_USE hr_status hr_placer_seal(hr_placer *placer, hr_error *err);

void hr_placer_free(hr_placer *placer);

#endif
