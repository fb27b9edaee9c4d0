/* Bringing arrays to one shape. */
#ifndef HR_TRANSFORMS_TENSOR_PADDING_H
#define HR_TRANSFORMS_TENSOR_PADDING_H

#include "core/tensor.h"

typedef struct {
    hr_shape shape;   /* -1: as long as the batch's longest */
    bool to_boundary; /* the first axis takes the longest length of the batch's bucket */
    bool truncates;
    uint8_t filler[sizeof(hr_span)]; /* one element */
} hr_padding;

/* Refuses a number that the column's type cannot hold. */
HR_MUST_USE hr_status hr_padding_set_filler(hr_padding *padding, const hr_column *column, double number,
                                            hr_error *err);

/* Fills every element of `out` from `first` on. */
void hr_padding_fill(const hr_padding *padding, hr_tensor *out, size_t first);

/* Copies as much of `in` as fits to the start of each axis of `out`. */
void hr_copy_corner(hr_tensor *out, const hr_tensor *in);

#endif
