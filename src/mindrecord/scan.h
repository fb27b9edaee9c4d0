/* Going through the records of a shard once, in order, without decoding them. */
#ifndef HR_MINDRECORD_SCAN_H
#define HR_MINDRECORD_SCAN_H

#include "core/spool.h"
#include "mindrecord/header.h"

/* An item is the two records of a row. */
HR_MUST_USE hr_status hr_scan_records(hr_file *file, const hr_record_header *header, hr_spool_visitor *visit,
                                      void *context, hr_error *err);

#endif
