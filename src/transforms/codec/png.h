/* PNG, through libpng. */
#ifndef HR_TRANSFORMS_CODEC_PNG_H
#define HR_TRANSFORMS_CODEC_PNG_H

#include "transforms/vision/pixels.h"

bool hr_png_recognise(hr_span bytes);

/* Gives RGB: alpha is dropped, a 16-bit sample keeps its high byte, and no gamma or profile is applied. */
HR_MUST_USE hr_status hr_png_decode(hr_span bytes, hr_arena *arena, hr_bitmap *out, int *orientation,
                                    hr_error *err);

/* Gives the palette indices or grey levels as they are stored: a byte each, or two "channels" for 16 bits,
 * the high one first. A colour picture gives a bitmap without data. */
HR_MUST_USE hr_status hr_png_decode_samples(hr_span bytes, hr_arena *arena, hr_bitmap *out, int *orientation,
                                            hr_error *err);

#endif
