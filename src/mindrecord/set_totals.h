/* What the header of every shard says about the whole set, and how the ranks of a team come to say the same.
 */
#ifndef HR_MINDRECORD_SET_TOTALS_H
#define HR_MINDRECORD_SET_TOTALS_H

#include "mindrecord/geometry.h"

/* Of a run of rows. Starts as {0}. */
typedef struct {
    uint64_t rows;
    uint64_t digest; /* tells sets apart that differ by accident; it is no defence against forgery */
    int64_t bytes_saved;
} hr_set_totals;

void hr_set_totals_add(hr_set_totals *totals, const hr_span records[HR_RECORD_KINDS]);

/* Turns this rank's into those of the set. */
HR_MUST_USE hr_status hr_set_totals_join(hr_set_totals *totals, const hr_record_options *options,
                                         hr_error *err);

/* The first layout, from the rows that the ranks have so far. One process would have looked at the first
 * `sample_bytes` of the set, and this is its choice wherever the same rows are at hand. */
HR_MUST_USE hr_status hr_choose_joint_layout(const hr_record_options *options, const hr_row_sizes *own,
                                             uint64_t sample_bytes, uint64_t bare_header,
                                             hr_record_layout *out, hr_error *err);

#endif
