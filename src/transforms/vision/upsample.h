/* Drawing planes without resizing: libjpeg-turbo's upsampling and colour conversion, bit for bit. */
#ifndef HR_TRANSFORMS_VISION_UPSAMPLE_H
#define HR_TRANSFORMS_VISION_UPSAMPLE_H

#include "transforms/vision/canvas.h"
#include "transforms/vision/pixels.h"

/* `box` has the canvas's size, and the planes cover it. */
HR_MUST_USE hr_status hr_upsample_planes(const hr_planes *planes, hr_box box, bool flip,
                                         const hr_canvas *canvas, hr_workspace *work, hr_error *err);

#endif
