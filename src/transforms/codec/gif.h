/* GIF, through giflib. */
#ifndef HR_TRANSFORMS_CODEC_GIF_H
#define HR_TRANSFORMS_CODEC_GIF_H

#include "transforms/codec/palette.h"

bool hr_gif_recognise(hr_span bytes);

/* Gives the first frame, in its place on the file's screen. Later frames are not looked at. */
HR_MUST_USE hr_status hr_gif_decode(hr_span bytes, hr_arena *arena, hr_palette_picture *out, hr_error *err);

#endif
