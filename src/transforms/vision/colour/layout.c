#include "transforms/vision/colour/layout.h"

#include "transforms/vision/pixel_format.h"

hr_status hr_check_layout(const hr_shape *shape, bool is_hwc, hr_error *err) {
    if (shape->rank == 2) return HR_OK;
    int64_t channels = shape->dims[is_hwc ? 2 : 0], other_end = shape->dims[is_hwc ? 0 : 2];
    if (channels == 0)
        return hr_fail(err, HR_ERR_TYPE, "the picture is %s, with no channels", hr_shape_format(shape).text);
    /* Many channels are believed, unless the other end looks like grey or RGB. */
    bool looks_turned = channels > HR_MAX_CHANNELS && (other_end == 1 || other_end == 3);
    if (!looks_turned) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the picture is %s, but its channels are expected on the %s axis",
                   hr_shape_format(shape).text, is_hwc ? "last" : "first");
}

hr_status hr_layout_of(const hr_shape *shape, bool is_hwc, hr_layout *out, hr_error *err) {
    HR_TRY(hr_check_layout(shape, is_hwc, err));
    bool is_planar = shape->rank == 3 && !is_hwc;
    const int64_t *sides = shape->dims + is_planar;
    HR_TRY(hr_check_picture_size(sides[1], sides[0], err));
    *out = (hr_layout){.planes = is_planar ? (size_t)shape->dims[0] : 1,
                       .size = {(int)sides[1], (int)sides[0]},
                       .depth = shape->rank == 3 && is_hwc ? (size_t)shape->dims[2] : 1};
    return HR_OK;
}

hr_box hr_clip_to_picture(hr_box box, hr_size size) {
    int right = HR_MIN(box.x + box.width, size.width), bottom = HR_MIN(box.y + box.height, size.height);
    int left = HR_MAX(box.x, 0), top = HR_MAX(box.y, 0);
    return (hr_box){left, top, right - left, bottom - top};
}
