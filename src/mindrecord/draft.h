/* The hidden files of a set in one layout, filled shard by shard. Only one shard is open at a time. */
#ifndef HR_MINDRECORD_DRAFT_H
#define HR_MINDRECORD_DRAFT_H

#include "core/spool.h"
#include "mindrecord/set_plan.h"
#include "mindrecord/shard_writer.h"

typedef struct {
    const hr_set_plan *plan;
    hr_record_layout layout;
    uint64_t rows;            /* these three count from the start of the set */
    size_t started, finished; /* shards */
    hr_shard_writer shards[];
} hr_draft;

/* NULL when memory is short. `plan` must outlive the draft. */
hr_draft *hr_draft_new(const hr_set_plan *plan, hr_record_layout layout);

HR_MUST_USE hr_status hr_draft_add(hr_draft *draft, const hr_span records[HR_RECORD_KINDS], hr_error *err);

/* Saves the draft, or loads it into a new one. Not for a team. */
HR_MUST_USE hr_status hr_draft_checkpoint(hr_draft *draft, hr_journal *journal, hr_error *err);

/* Visits the records of every row, and removes each shard once it is read. After that, the draft can only be
 * freed. The plan's number of rows is not used, so it may have changed. */
HR_MUST_USE hr_status hr_draft_drain(hr_draft *draft, hr_spool_visitor *visit, void *context, hr_error *err);

/* Finishes every shard, once all rows are there. */
HR_MUST_USE hr_status hr_draft_finish(hr_draft *draft, hr_error *err);

/* Writes the headers of a finished draft, from the plan as it is now. Stops at one that is too long for the
 * layout, and gives its size in `needed`; otherwise that is 0. */
HR_MUST_USE hr_status hr_draft_seal(hr_draft *draft, uint64_t *needed, hr_error *err);

void hr_draft_free(hr_draft *draft); /* NULL is allowed */

#endif
