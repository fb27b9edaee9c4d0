/* Finding the rows of a set in which one column has one of some values. */
#ifndef HR_MINDRECORD_SELECTION_H
#define HR_MINDRECORD_SELECTION_H

#include "core/buffer.h"
#include "core/params.h"
#include "mindrecord/reader.h"

typedef struct {
    const char *column;
    hr_int_list values; /* for integers or bools */
    hr_text_list texts; /* for strings */
} hr_record_query;

/* Appends their numbers to `rows`, as uint64_t in rising order. A row that cannot be read is kept unless the
 * index rules it out, so that it shows as a bad row later. */
HR_MUST_USE hr_status hr_record_select(hr_record_reader *reader, const hr_record_query *query,
                                       const hr_observer *observer, hr_buffer *rows, hr_error *err);

#endif
