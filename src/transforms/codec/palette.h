/* A picture whose pixels are positions in a table of colours. */
#ifndef HR_TRANSFORMS_CODEC_PALETTE_H
#define HR_TRANSFORMS_CODEC_PALETTE_H

#include "transforms/vision/pixels.h"

enum { HR_PALETTE_COLOURS = 256 };

typedef struct {
    uint8_t *indices; /* row by row, from the top */
    hr_size size;
    uint8_t colours[HR_PALETTE_COLOURS][3]; /* black, past those that the file has */
} hr_palette_picture;

/* Checks the size against the limits. Every index and every colour starts as 0. */
HR_MUST_USE hr_status hr_palette_picture_init(hr_palette_picture *out, int64_t width, int64_t height,
                                              hr_arena *arena, hr_error *err);

HR_MUST_USE hr_status hr_palette_to_rgb(const hr_palette_picture *picture, hr_arena *arena, hr_bitmap *out,
                                        hr_error *err);

#endif
