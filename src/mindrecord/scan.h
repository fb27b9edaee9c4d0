/* Going through the records of a shard once, in order, without decoding them. */
#ifndef HR_MINDRECORD_SCAN_H
#define HR_MINDRECORD_SCAN_H

#include "core/spool.h"
#include "mindrecord/index.h"

/* An item is the two records of a row. */
HR_MUST_USE hr_status hr_scan_records(hr_file *file, const hr_record_header *header, hr_spool_visitor *visit,
                                      void *context, hr_error *err);

typedef hr_status hr_place_visitor(void *context, const hr_index_place *place, hr_span raw, hr_error *err);

/* Gives what the index holds of each row. Of a large blob record, only the length is read. */
HR_MUST_USE hr_status hr_scan_places(hr_file *file, const hr_record_header *header, hr_place_visitor *visit,
                                     void *context, hr_error *err);

#endif
