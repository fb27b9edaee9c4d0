/* Windows' and OS/2's bitmaps: palettes, run lengths, and 16, 24 or 32 bits a pixel. */
#ifndef HR_TRANSFORMS_CODEC_BMP_H
#define HR_TRANSFORMS_CODEC_BMP_H

#include "transforms/codec/palette.h"

bool hr_bmp_recognise(hr_span bytes);

/* Gives RGB: alpha is dropped, and no profile is applied. */
HR_MUST_USE hr_status hr_bmp_decode(hr_span bytes, hr_arena *arena, hr_bitmap *out, hr_error *err);

/* Leaves `out->indices` NULL if the file has no palette. */
HR_MUST_USE hr_status hr_bmp_decode_indices(hr_span bytes, hr_arena *arena, hr_palette_picture *out,
                                            hr_error *err);

#endif
