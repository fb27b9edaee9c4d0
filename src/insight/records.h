/* The records of an event file that may still be growing, or be damaged. */
#ifndef HR_INSIGHT_RECORDS_H
#define HR_INSIGHT_RECORDS_H

#include "core/buffer.h"
#include "headrace/tensor.h"

typedef enum {
    RECORD_WHOLE,
    RECORD_DAMAGED, /* some bytes were passed over in search of a sound record */
    RECORD_NONE,    /* the file ends here, or inside the next record */
    RECORD_FAILED,  /* errno says why */
} record_outcome;

/* The caller sets the first three fields, and frees `window`. */
typedef struct {
    int descriptor;
    uint64_t size, offset; /* of the file; of the next record */
    hr_buffer window;
    uint64_t window_offset;
} record_reader;

/* *out lasts until the next call. */
record_outcome record_next(record_reader *reader, hr_span *out);

#endif
