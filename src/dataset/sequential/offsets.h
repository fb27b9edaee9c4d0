/* Where the records of one file lie, in about two bytes a record. */
#ifndef HR_DATASET_SEQUENTIAL_OFFSETS_H
#define HR_DATASET_SEQUENTIAL_OFFSETS_H

#include "core/buffer.h"
#include "core/error.h"

/* Starts as {0}. */
typedef struct {
    hr_buffer coded;       /* each record's size, and the gap before it: see docs/offset-index.md */
    hr_buffer checkpoints; /* an hr_offset_place for every so many records */
    uint64_t count, end;   /* of the records so far */
} hr_offsets;

/* Between two records. {0} is before the first. */
typedef struct {
    uint64_t record; /* the next one */
    uint64_t end;    /* of the one before it */
    size_t position; /* in `coded` */
} hr_offset_place;

typedef struct {
    uint64_t offset, size;
} hr_record_range;

/* Records come in order and do not overlap. */
HR_MUST_USE hr_status hr_offsets_append(hr_offsets *offsets, hr_record_range record, hr_error *err);

/* Works out the rest from `coded` alone. False if that is malformed or passes `file_size`, or memory is
 * short. */
bool hr_offsets_restore(hr_offsets *offsets, uint64_t file_size);

/* Leaves `place` after the record, from where the following ones are found faster. */
hr_record_range hr_offsets_find(const hr_offsets *offsets, uint64_t record, hr_offset_place *place);

void hr_offsets_free(hr_offsets *offsets);

#endif
