/* Decoding a whole JPEG through libjpeg-turbo: for the kinds that our own decoder leaves alone, and for
 * damaged files, where it decides what the damage is. */
#ifndef HR_TRANSFORMS_CODEC_JPEG_TURBO_H
#define HR_TRANSFORMS_CODEC_JPEG_TURBO_H

#include "transforms/vision/pixels.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

/* Makes libjpeg's errors, and those of its warnings that mean wrong pixels, jump to `escape` with a message.
 */
typedef struct {
    struct jpeg_error_mgr manager;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    bool accept_damaged;
    hr_status status;
    hr_error *err;
} hr_turbo_guard;

struct jpeg_error_mgr *hr_turbo_guard_init(hr_turbo_guard *guard, bool accept_damaged, hr_error *err);

/* For a codec whose errors go to a guard: reads the header, and holds the picture to our limits. */
HR_MUST_USE hr_status hr_turbo_read_header(j_decompress_ptr codec, hr_span bytes);

/* One of the four Huffman codes that the standard suggests, as a file would store it. Empty if memory is
 * short. */
hr_span hr_turbo_standard_code(bool is_dc, int number);

/* Gives RGB. With `accept_damaged`, what is cut off or unreadable comes out as libjpeg fills it in. */
HR_MUST_USE hr_status hr_turbo_decode(hr_span bytes, bool accept_damaged, hr_arena *arena, hr_bitmap *out,
                                      int *orientation, hr_error *err);

#endif
