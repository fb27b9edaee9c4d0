#include "dataset/stages/known.h"
#include "transforms/vision/followers.h"

#include <string.h>

bool hr_lists_name(hr_text_list names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.values[i], name) == 0) return true;
    return false;
}

typedef struct {
    const char *key;
    hr_text_list names;
} role;

static hr_status refuse_shared(role first, role second, hr_error *err) {
    for (size_t i = 0; i < first.names.count; i++)
        if (hr_lists_name(second.names, first.names.values[i]))
            return hr_fail(err, HR_ERR_INVALID, "\"%s\" and \"%s\" both name \"%s\"", first.key, second.key,
                           first.names.values[i]);
    return HR_OK;
}

/* A column has one role, except that masks and key points may also be per box. */
static hr_status check_roles(const hr_map_params *params, hr_error *err) {
    const role picture = {"column", {&params->column, 1}},
               boxes = {"boxes", {&params->boxes, params->boxes != NULL}};
    const role masks = {"masks", params->masks}, key_points = {"key_points", params->key_points};
    const role lists[] = {masks, key_points, {"per_box", params->per_box}};
    for (size_t i = 0; i < HR_COUNTOF(lists); i++) {
        HR_TRY(hr_refuse_repeated(lists[i].key, lists[i].names, err));
        HR_TRY(refuse_shared(picture, lists[i], err));
        HR_TRY(refuse_shared(boxes, lists[i], err));
    }
    HR_TRY(refuse_shared(picture, boxes, err));
    return refuse_shared(masks, key_points, err);
}

static hr_status check_swaps(hr_int_list order, hr_error *err) {
    for (size_t i = 0; i < order.count; i++)
        if ((size_t)order.values[i] >= order.count || (size_t)order.values[order.values[i]] != i)
            return hr_fail(err, HR_ERR_INVALID,
                           "\"flipped_key_points\" gives point %zu the partner %" PRId64
                           ", but not the reverse",
                           i, order.values[i]);
    return HR_OK;
}

static hr_status check_followers(const hr_map_params *params, hr_error *err) {
    if (!params->boxes && (params->per_box.count || params->min_visibility > 0))
        return hr_fail(err, HR_ERR_INVALID, "\"per_box\" and \"min_visibility\" need \"boxes\"");
    if (params->flipped_key_points.count && !params->key_points.count)
        return hr_fail(err, HR_ERR_INVALID, "\"flipped_key_points\" needs \"key_points\"");
    if (!hr_map_has_followers(params)) return HR_OK;
    if (!params->column)
        return hr_fail(err, HR_ERR_INVALID, "other columns follow one picture, so give \"column\"");
    HR_TRY(check_swaps(params->flipped_key_points, err));
    return check_roles(params, err);
}

static hr_status check(const void *bound, hr_error *err) {
    const hr_map_params *params = bound;
    if (!params->column == !params->columns.values)
        return hr_fail(err, HR_ERR_INVALID, "give either \"column\" or \"columns\"");
    HR_TRY(check_followers(params, err));
    return hr_refuse_repeated("columns", params->columns, err);
}

static const char *const box_formats[] = {[HR_BOX_XYWH] = "xywh", [HR_BOX_XYXY] = "xyxy", NULL};

static const hr_param params[] = {
    {HR_PARAM(hr_map_params, column, TEXT), .fallback = "null", .doc = "The column to transform."},
    {HR_PARAM(hr_map_params, columns, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "Several columns instead. Each goes through the transforms, with the same random draws, unless a "
            "transform takes them together."},
    {HR_PARAM(hr_map_params, output_columns, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "New names for the results, with any that the transforms added."},
    {HR_PARAM(hr_map_params, transforms, LIST), .doc = "The transforms, in order."},
    {HR_PARAM(hr_map_params, boxes, TEXT), .fallback = "null",
     .doc =
         "A column of boxes that follow the picture. They are clipped to it, and dropped when they leave."},
    {HR_PARAM(hr_map_params, box_format, CHOICE), .fallback = "\"xywh\"", .choices = box_formats,
     .doc = "A box is x, y, width and height; or left, top, right and bottom."},
    {HR_PARAM(hr_map_params, min_visibility, NUMBER), .fallback = "0", .max = 1,
     .doc = "Also drops a box when less than this share of its area is left."},
    {HR_PARAM(hr_map_params, per_box, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "Columns, such as labels, whose entries are dropped with their boxes."},
    {HR_PARAM(hr_map_params, masks, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "Columns of the picture's size that follow it, by the nearest pixel."},
    {HR_PARAM(hr_map_params, mask_fill, NUMBER), .fallback = "0",
     .doc = "What masks hold where there is no picture."},
    {HR_PARAM(hr_map_params, key_points, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "Columns of points that follow the picture: x, y and perhaps a visibility, which is cleared "
            "outside."},
    {HR_PARAM(hr_map_params, flipped_key_points, INTS), .fallback = "null", .max = INT32_MAX, .min_count = 1,
     .doc = "For each key point of an object, the number of the one that it becomes in a mirror."},
};

const hr_stage_kind hr_stage_map = {
    .descriptor = {"map", "Transforms a column of each sample.", HR_PARAMS(hr_map_params, params), check},
};
