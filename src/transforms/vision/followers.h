/* The columns that follow a picture: boxes, key points, masks, and whatever there is one of for each box. */
#ifndef HR_TRANSFORMS_VISION_FOLLOWERS_H
#define HR_TRANSFORMS_VISION_FOLLOWERS_H

#include "transforms/transform.h"

typedef enum { HR_BOX_XYWH, HR_BOX_XYXY } hr_box_format;

typedef struct {
    int box_format;
    double min_visibility;
    hr_int_list flipped_key_points;
    double mask_fill;
} hr_follow_options;

/* Makes a column's value from its value before and a guide. The call's parameters are hr_follow_options. */
typedef struct {
    const char *name;

    /* `size` is the picture's at the end; a side of -1 is unknown. */
    hr_status (*infer)(const hr_follow_options *options, hr_size size, hr_column *column, hr_error *err);
    hr_status (*apply)(const hr_call *call, const hr_tensor *in, const hr_tensor *guide, hr_tensor *out,
                       hr_error *err);
} hr_follower;

/* Guided by the picture's moves; see hr_tensor_of_moves(). */
extern const hr_follower hr_follower_boxes;      /* all of them, clipped */
extern const hr_follower hr_follower_kept_boxes; /* a bool for each box */
extern const hr_follower hr_follower_key_points;
extern const hr_follower hr_follower_mask;

/* Guided by those bools, along the first axis and along the last. */
extern const hr_follower hr_follower_per_box, hr_follower_mask_per_box;

/* Coordinates come out as float32, unless they were float64. */
static inline hr_dtype hr_coordinate_type(hr_dtype given) {
    return given == HR_F64 ? HR_F64 : HR_F32;
}

#endif
