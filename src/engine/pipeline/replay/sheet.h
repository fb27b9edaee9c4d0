/* A grid of pictures that grows a line at a time, and is saved as a PNG. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_SHEET_H
#define HR_ENGINE_PIPELINE_REPLAY_SHEET_H

#include "core/buffer.h"
#include "transforms/vision/pixels.h"
#include "transforms/workspace.h"

/* Set the first two, and leave the rest zero. */
typedef struct {
    int cell, cells_a_line;
    int lines;
    hr_buffer pixels; /* RGB */
} hr_sheet;

void hr_sheet_free(hr_sheet *sheet);

/* When it has this many lines. */
hr_size hr_sheet_size(const hr_sheet *sheet, int lines);

HR_MUST_USE hr_status hr_sheet_add_line(hr_sheet *sheet, hr_error *err);

/* These two fill a cell of the last line, and say which pixels they covered. */

/* Centres a grey or RGB picture: shrunk to fit, or enlarged by a whole factor. */
HR_MUST_USE hr_status hr_sheet_draw(hr_sheet *sheet, int cell, hr_bitmap picture, hr_workspace *work,
                                    hr_box *out, hr_error *err);
hr_box hr_sheet_cross_out(hr_sheet *sheet, int cell);

/* Both fill an empty buffer, which the caller frees even if they fail. */
HR_MUST_USE hr_status hr_encode_png(hr_bitmap bitmap, hr_buffer *out, hr_error *err);
HR_MUST_USE hr_status hr_sheet_encode(const hr_sheet *sheet, hr_buffer *out, hr_error *err);

HR_MUST_USE hr_status hr_sheet_save(const hr_sheet *sheet, const char *path, bool replace, hr_error *err);

#endif
