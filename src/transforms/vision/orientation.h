/* EXIF's eight orientations: how a stored picture is turned to stand upright. */
#ifndef HR_TRANSFORMS_VISION_ORIENTATION_H
#define HR_TRANSFORMS_VISION_ORIENTATION_H

#include "transforms/vision/pixels.h"

enum { HR_UPRIGHT = 1 };

/* The orientation in a TIFF structure, as JPEG and PNG files hold one. HR_UPRIGHT if it has no valid one. */
int hr_exif_orientation(hr_span tiff);

/* Upright axes that run backwards in the stored picture, and whether the two are exchanged there. */
typedef struct {
    bool reverse_x, reverse_y, transpose;
} hr_turn;

hr_turn hr_turn_of(int orientation);

/* Turns a stored size into the upright one, or back. */
hr_size hr_orient_size(hr_size size, int orientation);

/* The view of the stored picture that, once turned upright and flipped, is `view` of the upright one. */
hr_view hr_stored_view(const hr_view *view, hr_size upright, int orientation);

/* Writes an RGB bitmap turned upright, and then mirrored if `flip` is set. */
void hr_turn_upright(uint8_t *out, const hr_bitmap *stored, int orientation, bool flip);

#endif
