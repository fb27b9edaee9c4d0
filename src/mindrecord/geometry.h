/* Choosing the sizes of header and page before most rows have been seen. */
#ifndef HR_MINDRECORD_GEOMETRY_H
#define HR_MINDRECORD_GEOMETRY_H

#include "mindrecord/format.h"
#include "mindrecord/writer.h"

/* The sizes of the rows so far, each record with its length. Starts as {0}. */
typedef struct {
    uint64_t rows, largest_record;
    uint64_t total[HR_RECORD_KINDS];
    uint64_t this_shard[HR_RECORD_KINDS], fullest_shard[HR_RECORD_KINDS];
} hr_row_sizes;

void hr_row_sizes_add(hr_row_sizes *sizes, const hr_span records[HR_RECORD_KINDS], bool starts_shard);

typedef struct {
    hr_record_geometry geometry;
    hr_record_kind first_page; /* the kind that takes the earlier slot when both need a new page */
} hr_record_layout;

/* Honours the sizes in `options`. The others are at least those in `least`; a page holds the largest record,
 * and the header holds `bare_header` bytes and the pages that are expected. */
hr_record_layout hr_choose_layout(const hr_record_options *options, const hr_row_sizes *sizes,
                                  uint64_t bare_header, hr_record_geometry least);

#endif
