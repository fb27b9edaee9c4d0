/* Changes that map each level of a channel to another, as Pillow's ImageOps does. */
#ifndef HR_TRANSFORMS_VISION_COLOUR_TONES_H
#define HR_TRANSFORMS_VISION_COLOUR_TONES_H

#include "transforms/vision/colour/edit.h"

/* Inverts the levels from `low` to `high`. */
void hr_solarize(const hr_edit *edit, double low, double high);

void hr_posterize(const hr_edit *edit, int bits);

/* `cutoff` is the percentage to leave out at each end, after the levels in `ignored`. */
void hr_auto_contrast(const hr_edit *edit, double cutoff, hr_int_list ignored);

void hr_equalize(const hr_edit *edit);
void hr_equalize_as_opencv(const hr_edit *edit);

#endif
