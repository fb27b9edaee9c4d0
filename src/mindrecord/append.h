/* Appending: a set is written anew, from the records of the old one and then the new rows. */
#ifndef HR_MINDRECORD_APPEND_H
#define HR_MINDRECORD_APPEND_H

#include "core/spool.h"
#include "mindrecord/set_plan.h"

/* Refuses a set that rows of `schema` cannot join. Otherwise turns the options for the new rows into those
 * for the whole set. */
HR_MUST_USE hr_status hr_append_prepare(const char *path, const hr_schema *schema, hr_record_options *options,
                                        hr_arena *arena, hr_error *err);

/* Visits the records of every old row, after comparing its checksum. Gives the set's `bytes_saved` too. */
HR_MUST_USE hr_status hr_append_old_rows(hr_record_reader *old, hr_spool_visitor *visit, void *context,
                                         int64_t *bytes_saved, hr_error *err);

/* Fails unless the old set is still the one that was read. */
HR_MUST_USE hr_status hr_append_check_unchanged(const hr_set_plan *plan, hr_error *err);

#endif
