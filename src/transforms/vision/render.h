/* Drawing a view of decoded pixels onto a canvas of the view's size, in one pass. */
#ifndef HR_TRANSFORMS_VISION_RENDER_H
#define HR_TRANSFORMS_VISION_RENDER_H

#include "transforms/vision/canvas.h"
#include "transforms/vision/pixels.h"

HR_MUST_USE hr_status hr_render_bitmap(const hr_bitmap *bitmap, const hr_view *view, const hr_canvas *canvas,
                                       hr_workspace *work, hr_error *err);

/* The planes must cover hr_view_reach(). They are resampled first and their colour is converted after, so a
 * view that resizes differs slightly from one of the same picture as a bitmap. */
HR_MUST_USE hr_status hr_render_planes(const hr_planes *planes, const hr_view *view, const hr_canvas *canvas,
                                       hr_workspace *work, hr_error *err);

#endif
