/* Where the pixels of a result come from: crops, resizes and flips, alone and composed. */
#ifndef HR_TRANSFORMS_VISION_GEOMETRY_H
#define HR_TRANSFORMS_VISION_GEOMETRY_H

#include "core/params.h"
#include "transforms/vision/axis.h"

enum { HR_MAX_SIDE = 1 << 20 };

/* The first three are Pillow's. */
typedef enum {
    HR_BILINEAR,
    HR_NEAREST,
    HR_BICUBIC,
    HR_OPENCV_BILINEAR,
    HR_OPENCV_NEAREST,
    HR_OPENCV_BICUBIC,
    HR_OPENCV_AREA,
} hr_interpolation;

typedef enum { HR_PAD_CONSTANT, HR_PAD_EDGE, HR_PAD_REFLECT, HR_PAD_SYMMETRIC } hr_padding_mode;

/* What one transform does: cut out `crop`, resize that to `size`, then mirror it if asked. */
typedef struct {
    hr_box crop; /* may reach outside the picture, which is then padded */
    hr_size size;
    bool flip; /* from left to right */
    bool upside_down;
    bool antialias;
    hr_interpolation interpolation;
    hr_padding_mode padding_mode;
    hr_number_list fill; /* empty for 0, one number for all channels, or one for each */
} hr_placement;

/* Several placements in one, with bilinear resizing at most once. */
typedef struct {
    hr_axis x, y;
    bool flip;
    bool upside_down; /* left to the canvas */
} hr_view;

static inline bool hr_is_opencv(int interpolation) {
    return interpolation >= HR_OPENCV_BILINEAR;
}

static inline bool hr_size_equal(hr_size a, hr_size b) {
    return a.width == b.width && a.height == b.height;
}

/* Refuses a picture that is empty or past the limits. */
HR_MUST_USE hr_status hr_check_picture_size(int64_t width, int64_t height, hr_error *err);

/* The placement that only cuts out `crop`. */
hr_placement hr_placement_of(hr_box crop);

hr_view hr_view_of_whole(hr_size size);
hr_size hr_view_size(const hr_view *view);
bool hr_view_resizes(const hr_view *view);

/* Adds a placement after the view. Returns false, leaving the view alone, if one view cannot say both. */
bool hr_view_compose(hr_view *view, const hr_placement *placement);

/* For a placement that it cannot add whole: moves the crop into the view, if that lies inside it.
 * Returns whether it did. */
bool hr_view_take_crop(hr_view *view, hr_placement *placement);

/* The source pixels that the view depends on. */
hr_box hr_view_reach(const hr_view *view);

#endif
