/* The blob record of a row: its bytes and arrays. Where there are several, each has a big-endian length. */
#ifndef HR_MINDRECORD_BLOB_RECORD_H
#define HR_MINDRECORD_BLOB_RECORD_H

#include "core/buffer.h"
#include "mindrecord/mapping.h"

typedef struct {
    hr_span payload;     /* in the buffer, or in the one value that is all of it */
    int64_t bytes_saved; /* by packing integers; may be negative */
} hr_blob_record;

/* Encodes `values`, which fit the mapping's columns. `buffer` is emptied first. */
HR_MUST_USE hr_status hr_blob_encode(const hr_record_mapping *mapping, const hr_tensor *values,
                                     hr_arena *scratch, hr_buffer *buffer, hr_blob_record *out,
                                     hr_error *err);

/* Decodes one field. `column` has this row's own shape if the field has one. The value points into
 * `encoding` where it can. `packed` is whether the file packs its integers. */
HR_MUST_USE hr_status hr_blob_decode_field(const hr_record_field *field, const hr_column *column, bool packed,
                                           hr_span encoding, hr_arena *arena, hr_tensor *out, hr_error *err);

#endif
