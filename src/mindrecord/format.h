/* The fixed numbers of the format, and where rows lie in a shard. docs/mindrecord.md has the overview. */
#ifndef HR_MINDRECORD_FORMAT_H
#define HR_MINDRECORD_FORMAT_H

#include "core/common.h"

enum {
    HR_RECORD_PREFIX = 8, /* the length before the header, each record, and each of several blob fields */
    HR_RECORD_MIN_HEADER = 16 << 10,
    HR_RECORD_MAX_HEADER = 128 << 20,
    HR_RECORD_MIN_PAGE = 32 << 10,
    HR_RECORD_MAX_PAGE = 256 << 20,
};

/* A row is two records, each in a page of its kind: its scalars are raw, and the rest is a blob. */
typedef enum { HR_RECORD_RAW, HR_RECORD_BLOB, HR_RECORD_KINDS } hr_record_kind;

/* Records that lie back to back in one page. */
typedef struct {
    uint64_t page;
    uint32_t offset, size;
} hr_record_run;

/* The rows of one blob page. Their raw records may share a page with those of other groups. */
typedef struct {
    uint64_t first_row, rows;
    hr_record_run runs[HR_RECORD_KINDS];
} hr_record_group;

typedef struct {
    uint64_t header_size, page_size;
} hr_record_geometry;

static inline uint64_t hr_record_page_start(const hr_record_geometry *geometry, uint64_t page) {
    return geometry->header_size + page * geometry->page_size;
}

#endif
