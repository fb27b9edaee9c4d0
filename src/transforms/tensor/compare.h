/* Comparing a column's numbers with a constant. */
#ifndef HR_TRANSFORMS_TENSOR_COMPARE_H
#define HR_TRANSFORMS_TENSOR_COMPARE_H

#include "core/params.h"
#include "core/tensor.h"

enum { HR_EQUAL, HR_UNEQUAL, HR_LESS, HR_AT_MOST, HR_GREATER, HR_AT_LEAST };

extern const char *const hr_comparison_names[];

/* For a struct with the field `comparison`; "operator" cannot be one's name in C++. */
#define HR_OPERATOR_PARAM(owner)                                                                             \
    .name = "operator", .type = HR_PARAM_CHOICE, .offset = offsetof(owner, comparison),                      \
    .choices = hr_comparison_names

/* The constant is rounded as a `dtype` would hold it, so that a float32 of 0.1 equals 0.1. */
bool hr_compare(double number, hr_dtype dtype, int comparison, double constant);

#endif
