/* What the cropping, resizing and flipping transforms share. Each says where its result lies, in its `place`
 * function; the code here carries that out on a tensor of shape [height, width] or [height, width, channels].
 */
#ifndef HR_TRANSFORMS_VISION_PLACE_H
#define HR_TRANSFORMS_VISION_PLACE_H

#include "transforms/transform.h"

/* A required "size": one number, or height and width. */
#define HR_SIZE_PARAM(owner)                                                                                 \
    HR_PARAM(owner, size, INTS), .min = 1, .max = HR_MAX_SIDE, .min_count = 1, .max_count = 2

extern const char *const hr_interpolation_names[], *const hr_padding_mode_names[];

/* clang-format off */
#define HR_RESAMPLING_PARAMS(owner) \
    {HR_PARAM(owner, interpolation, CHOICE), .fallback = "\"bilinear\"", .choices = hr_interpolation_names, \
     .doc = "Nearest takes any numbers; the others take uint8 and float32."}, \
    {HR_PARAM(owner, antialias, BOOL), .fallback = "true", \
     .doc = "Widens the filter when shrinking, as Pillow does. OpenCV's interpolations never do."}

#define HR_FILL_PARAM(owner) \
    {HR_PARAM(owner, fill_value, NUMBERS), .fallback = "0", .min_count = 1, \
     .doc = "What stands where there is no picture: one number, or one for each channel."}

#define HR_PADDING_MODE_PARAM(owner) \
    {HR_PARAM(owner, padding_mode, CHOICE), .fallback = "\"constant\"", .choices = hr_padding_mode_names, \
     .doc = "What the padding holds, as in NumPy's pad."}
/* clang-format on */

/* For HR_TELL_DRAWS(). */
#define HR_BOX_DRAWS(box)                                                                                    \
    hr_int("x", (box).x), hr_int("y", (box).y), hr_int("width", (box).width), hr_int("height", (box).height)

/* Passes on what HR_RESAMPLING_PARAMS() took. */
void hr_set_resampling(hr_placement *placement, int interpolation, bool antialias);

/* One number is a square. */
hr_size hr_size_from_list(hr_int_list size);

/* A "padding" is left, top, right and bottom; a shorter list repeats. `axis` is 0 for x and 1 for y. */
HR_MUST_USE hr_status hr_check_padding(hr_int_list padding, hr_error *err);

static inline int hr_padding_before(hr_int_list padding, size_t axis) {
    return (int)padding.values[axis % padding.count];
}

static inline int hr_padding_after(hr_int_list padding, size_t axis) {
    return hr_padding_before(padding, axis + 2);
}

/* For infer functions: refuses what is not a picture, then sets its size. A side of -1 is unknown. */
HR_MUST_USE hr_status hr_infer_picture(hr_column *column, hr_size size, hr_error *err);
HR_MUST_USE hr_status hr_require_picture(const hr_column *column, hr_error *err);
HR_MUST_USE hr_status hr_require_resizable(const hr_column *column, int interpolation, hr_error *err);
HR_MUST_USE hr_status hr_require_fill(const hr_column *column, hr_number_list fill, hr_error *err);

HR_MUST_USE hr_status hr_tensor_picture_size(const hr_tensor *picture, hr_size *out, hr_error *err);

static inline size_t hr_picture_channels(const hr_tensor *picture) {
    return picture->shape.rank == 3 ? (size_t)picture->shape.dims[2] : 1;
}

/* One pixel for this picture, from no numbers (0), one for all channels, or one for each. */
HR_MUST_USE hr_status hr_fill_pixel(const hr_tensor *picture, hr_number_list fill, hr_arena *arena,
                                    hr_tensor *out, hr_error *err);

/* Calls the transform's `place` and checks that the result is within the limits. */
HR_MUST_USE hr_status hr_call_place(hr_call *call, hr_size size, hr_placement *out, hr_error *err);

/* The columns that follow the picture move with it. */
HR_MUST_USE hr_status hr_place_tensor(const hr_call *call, const hr_tensor *in, const hr_placement *placement,
                                      hr_tensor *out, hr_error *err);

/* The `apply` of every transform that has a `place`. */
HR_MUST_USE hr_status hr_apply_placement(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err);

#endif
