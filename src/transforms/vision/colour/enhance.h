/* Changes of a picture by one factor. All but the hue move each pixel towards or away from a duller picture,
 * with the arithmetic of Pillow's ImageEnhance: a factor of 0 gives that picture, and 1 changes nothing. */
#ifndef HR_TRANSFORMS_VISION_COLOUR_ENHANCE_H
#define HR_TRANSFORMS_VISION_COLOUR_ENHANCE_H

#include "transforms/vision/colour/edit.h"

typedef void hr_enhancement(const hr_edit *edit, double factor);

void hr_adjust_brightness(const hr_edit *edit, double factor);
void hr_adjust_contrast(const hr_edit *edit, double factor);
void hr_adjust_saturation(const hr_edit *edit, double factor);

/* Not in place. */
void hr_adjust_sharpness(const hr_edit *edit, double factor);

/* `factor` is a share of the colour circle, from -0.5 to 0.5. */
void hr_adjust_hue(const hr_edit *edit, double factor);

/* That share as the kernel takes it. */
unsigned hr_hue_turn(double factor);

/* hr_adjust_hue() through OpenCV's 8-bit HSV, which moves levels even with no turn. */
void hr_adjust_hue_as_opencv(const hr_edit *edit, double factor);

/* With OpenCV's grey, and rounded. */
void hr_adjust_saturation_as_opencv(const hr_edit *edit, double factor);

#endif
