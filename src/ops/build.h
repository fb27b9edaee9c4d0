/* Short forms for what gradient rules, expansions and layers build most. Each gives HR_NO_REF on failure.
 * The order in which C evaluates arguments differs between compilers, which changes nothing but the order of
 * independent nodes. Give anything that draws, or makes a variable, a statement of its own. */
#ifndef HR_OPS_BUILD_H
#define HR_OPS_BUILD_H

#include "ops/elementwise.h"

static inline hr_ref hr_result(const hr_ref *results, size_t index) {
    return results ? results[index] : HR_NO_REF;
}

/* All of the results, or NULL. */
#define HR_APPLY_ALL(builder, op, params, ...)                                                               \
    (builder)->apply(builder, op, params, (const hr_ref[]){__VA_ARGS__},                                     \
                     sizeof((const hr_ref[]){__VA_ARGS__}) / sizeof(hr_ref))

/* The first result. */
#define HR_APPLY(builder, op, params, ...) hr_result(HR_APPLY_ALL(builder, op, params, __VA_ARGS__), 0)

/* An operator without parameters, by its name: HR_OP(builder, mul, x, y). */
#define HR_OP(builder, name, ...) HR_APPLY(builder, &hr_op_##name, NULL, __VA_ARGS__)

static inline hr_type hr_type_of(const hr_builder *builder, hr_ref ref) {
    return builder->type_of(builder, ref);
}

/* Keeps a failure of HR_ERR_TYPE. */
hr_ref hr_refuse(hr_builder *builder, const char *format, ...) HR_PRINTF(2, 3);

/* Keeps the failure, if `status` is one, and returns whether it is HR_OK. For hr_expect_float() and its like.
 */
bool hr_require(hr_builder *builder, hr_status status, const hr_error *cause);

/* A constant without axes. */
hr_ref hr_scalar(hr_builder *builder, hr_dtype dtype, double value);
hr_ref hr_scalar_like(hr_builder *builder, hr_ref like, double value);

hr_ref hr_full(hr_builder *builder, const hr_type *type, double value);

/* `gradient`, or zeros of the type of `like` if it is HR_NO_REF. */
hr_ref hr_or_zeros(hr_builder *builder, hr_ref gradient, hr_ref like);

hr_ref hr_scale(hr_builder *builder, hr_ref x, double factor);
hr_ref hr_shift(hr_builder *builder, hr_ref x, double term);

/* `x` where `condition` holds, and zero elsewhere. */
hr_ref hr_keep_where(hr_builder *builder, hr_ref condition, hr_ref x);

/* These four add nothing if `x` is as it should be. */
hr_ref hr_cast_to(hr_builder *builder, hr_ref x, hr_dtype dtype);
hr_ref hr_reshape(hr_builder *builder, hr_ref x, const hr_shape *shape);
hr_ref hr_broadcast(hr_builder *builder, hr_ref x, const hr_shape *shape);
hr_ref hr_sum_to(hr_builder *builder, hr_ref x, const hr_shape *shape); /* the gradient of a broadcast */

/* `op` is hr_op_reduce_sum or one of its like. The axis stays, with a length of 1. */
hr_ref hr_reduce_axis(hr_builder *builder, const hr_op *op, hr_ref x, int64_t axis);

/* To a scalar. */
hr_ref hr_reduce_all(hr_builder *builder, const hr_op *op, hr_ref x);

#endif
