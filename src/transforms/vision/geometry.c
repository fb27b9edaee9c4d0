#include "transforms/vision/geometry.h"

#include "core/limits.h"

hr_status hr_check_picture_size(int64_t width, int64_t height, hr_error *err) {
    if (width < 1 || height < 1)
        return hr_fail(err, HR_ERR_TYPE, "the picture is empty: %" PRId64 " x %" PRId64, width, height);
    if (width > HR_MAX_SIDE || height > HR_MAX_SIDE)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "the picture is %" PRId64 " x %" PRId64 "; the limit is %d on a side", width, height,
                       HR_MAX_SIDE);
    if (hr_is_past_limit(HR_LIMIT_PIXELS, (uint64_t)(width * height)))
        return hr_fail_limit(err, HR_LIMIT_PIXELS, "the picture is %" PRId64 " x %" PRId64 " pixels", width,
                             height);
    return HR_OK;
}

hr_placement hr_placement_of(hr_box crop) {
    return (hr_placement){.crop = crop, .size = {crop.width, crop.height}};
}

hr_view hr_view_of_whole(hr_size size) {
    hr_axis x = {.source_length = size.width, .resized = size.width, .window_length = size.width};
    hr_axis y = {.source_length = size.height, .resized = size.height, .window_length = size.height};
    return (hr_view){.x = x, .y = y};
}

hr_size hr_view_size(const hr_view *view) {
    return (hr_size){view->x.window_length, view->y.window_length};
}

bool hr_view_resizes(const hr_view *view) {
    return view->x.resized != view->x.source_length || view->y.resized != view->y.source_length;
}

static void crop_axis(hr_axis *axis, int start, int length) {
    axis->window_start += start;
    axis->window_length = length;
}

/* The window becomes the source, so the filter sees nothing that was cropped away. */
static void resize_axis(hr_axis *axis, int length, bool antialias) {
    *axis =
        (hr_axis){axis->source_start + axis->window_start, axis->window_length, length, 0, length, antialias};
}

bool hr_view_compose(hr_view *view, const hr_placement *placement) {
    hr_size size = hr_view_size(view);
    hr_box crop = placement->crop;
    if (crop.x < 0 || crop.y < 0 || crop.x + crop.width > size.width || crop.y + crop.height > size.height)
        return false;
    bool resizes = placement->size.width != crop.width || placement->size.height != crop.height;
    if (resizes && (hr_view_resizes(view) || placement->interpolation != HR_BILINEAR)) return false;

    crop_axis(&view->x, view->flip ? size.width - crop.x - crop.width : crop.x, crop.width);
    crop_axis(&view->y, view->upside_down ? size.height - crop.y - crop.height : crop.y, crop.height);
    if (resizes) {
        resize_axis(&view->x, placement->size.width, placement->antialias);
        resize_axis(&view->y, placement->size.height, placement->antialias);
    }
    view->flip ^= placement->flip;
    view->upside_down ^= placement->upside_down;
    return true;
}

bool hr_view_take_crop(hr_view *view, hr_placement *placement) {
    hr_placement crop = hr_placement_of(placement->crop);
    if (!hr_view_compose(view, &crop)) return false;
    placement->crop.x = placement->crop.y = 0;
    return true;
}

static void reach_of_axis(const hr_axis *axis, int *start, int *length) {
    int end, unused;
    hr_axis_support(axis, 0, start, &unused);
    hr_axis_support(axis, axis->window_length - 1, &unused, &end);
    *length = end - *start;
}

hr_box hr_view_reach(const hr_view *view) {
    hr_box reach;
    reach_of_axis(&view->x, &reach.x, &reach.width);
    reach_of_axis(&view->y, &reach.y, &reach.height);
    return reach;
}
