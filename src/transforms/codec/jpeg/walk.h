/* One pass over a JPEG's whole scan that decodes nothing but DC values. It finds the seek points, and it is
 * what proves a file clean: every code valid, every block whole, every restart marker in place, and then the
 * end marker. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_WALK_H
#define HR_TRANSFORMS_CODEC_JPEG_WALK_H

#include "transforms/codec/jpeg/seek_entry.h"
#include "transforms/workspace.h"

/* `out` is in scratch memory, is not sealed, and is valid only if *is_clean. Fails only for lack of memory.
 */
HR_MUST_USE hr_status hr_jpeg_walk(hr_span jpeg, const hr_jpeg_header *header, int spacing,
                                   hr_workspace *work, hr_seek_entry *out, bool *is_clean, hr_error *err);

/* The entry to store for a file, in scratch memory. It is empty unless the file is a clean JPEG of the kind
 * that we decode. */
HR_MUST_USE hr_status hr_jpeg_make_entry(hr_span jpeg, hr_workspace *work, hr_span *out, hr_error *err);

#endif
