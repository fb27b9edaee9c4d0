/* The bytes of a picture as a decoder gets them: in memory, or still in a file, of which it may read only
 * part. */
#ifndef HR_TRANSFORMS_CODEC_ENCODED_H
#define HR_TRANSFORMS_CODEC_ENCODED_H

#include "core/file.h"

typedef struct {
    hr_span bytes; /* while `extent.file` is set, only the size is */
    hr_extent extent;
    hr_span seek_entry; /* may be empty, and is not trusted */

    /* What the decoder found, for the source to warn about. */
    bool walked;        /* a JPEG had to be read from its start */
    bool entry_refused; /* the entry was damaged, or was for other bytes */
} hr_encoded;

/* The range must lie within the picture. */
HR_MUST_USE hr_status hr_encoded_read(const hr_encoded *encoded, size_t offset, size_t size, hr_arena *arena,
                                      const uint8_t **out, hr_error *err);

/* Brings all of the picture into `bytes`. */
HR_MUST_USE hr_status hr_encoded_read_all(hr_encoded *encoded, hr_arena *arena, hr_error *err);

#endif
