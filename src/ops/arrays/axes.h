/* What the array operators share to reason about shapes. */
#ifndef HR_OPS_ARRAYS_AXES_H
#define HR_OPS_ARRAYS_AXES_H

#include "ops/build.h"

typedef struct {
    int64_t axis;
} hr_axis_params;

/* Starts an hr_param for the length of an axis. */
#define HR_LENGTH_PARAM(owner, field, least) HR_PARAM(owner, field, INT), .min = (least), .max = 0x1p48

/* A whole hr_param, for a field named `dtype`. */
#define HR_RESULT_TYPE_PARAM(owner)                                                                          \
    {                                                                                                        \
        HR_PARAM(owner, dtype, CHOICE), .choices = hr_number_type_names, .fallback = "\"float32\"",          \
                                        .doc = "The result's type."                                          \
    }

/* A shape as [outer, length, inner] around one axis. */
typedef struct {
    size_t outer, length, inner;
} hr_around;

/* `axis` has been checked, and may count from the end. */
hr_around hr_around_axis(const hr_shape *shape, int64_t axis);

/* `shape` with the axes of `inserted` in place of those from `first` up to `end`. */
HR_MUST_USE hr_status hr_splice_axes(const hr_shape *shape, int first, int end, const hr_shape *inserted,
                                     hr_shape *out, hr_error *err);

/* Floats, int32 or int64. */
HR_MUST_USE hr_status hr_expect_number(const char *role, const hr_type *type, hr_error *err);

/* These three keep their failure in the builder, and then give false. */
bool hr_find_axis(hr_builder *builder, int64_t axis, int rank, int *out);
bool hr_require_floats(const hr_use *use, size_t input, const char *role, int rank);
bool hr_require_like_first(const hr_use *use, size_t input, const char *role);

/* Reshapes as hr_splice_axes() says. */
hr_ref hr_replace_axes(hr_builder *builder, hr_ref x, int first, int end, const hr_shape *inserted);

/* A constant with one axis, whose elements are what `element` gives for their positions. */
typedef double (*hr_element_fn)(const void *context, int64_t position);
hr_ref hr_tabulate(hr_builder *builder, hr_dtype dtype, int64_t length, hr_element_fn element,
                   const void *context);

/* 0, step, 2 * step and so on, as int64. */
hr_ref hr_multiples(hr_builder *builder, int64_t length, int64_t step);

#endif
