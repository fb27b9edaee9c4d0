/* Our own JPEG decoder: it enters the scan at seek points, which come from a stored entry or, failing that,
 * from a walk over the file. Either way the samples are libjpeg-turbo's. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_JPEG_H
#define HR_TRANSFORMS_CODEC_JPEG_JPEG_H

#include "transforms/codec/encoded.h"
#include "transforms/codec/jpeg/seek_entry.h"
#include "transforms/workspace.h"

typedef struct {
    hr_encoded *encoded;
    hr_jpeg_header header;
    hr_seek_entry entry;
    bool entry_is_stored; /* so the bytes that it points at must be checked */
} hr_jpeg;

/* In both, a cleared *is_ours means that the file is for another decoder; its bytes have then been read. */

/* With a stored entry that fits, reads only the header. */
HR_MUST_USE hr_status hr_jpeg_open(hr_jpeg *out, hr_encoded *encoded, hr_workspace *work, bool *is_ours,
                                   hr_error *err);

/* Reads and decodes what `reach` needs. For `coarsest`, see hr_jpeg_plan_region(). */
HR_MUST_USE hr_status hr_jpeg_decode(hr_jpeg *jpeg, hr_box reach, int coarsest, hr_workspace *work,
                                     hr_planes *out, bool *is_ours, hr_error *err);

/* Reads what hr_seek_entry_rows() gives for the rows of `mcus`. *is_sound is cleared if those are not the
 * bytes that were indexed. */
HR_MUST_USE hr_status hr_jpeg_read_rows(const hr_jpeg *jpeg, hr_box mcus, hr_workspace *work,
                                        const uint8_t **rows, bool *is_sound, hr_error *err);

/* Asks for the bytes that opening a file with this entry, and decoding `reach` of it, will read. */
void hr_jpeg_prefetch(const hr_extent *file, const hr_seek_entry *entry, hr_box reach);

#endif
