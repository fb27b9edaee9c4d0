/* Operators on each element. Their inputs broadcast, and have one type but for a condition. A chain of them
 * runs as one program, so gradients and activations are written as chains and need no kernels of their own.
 */
#ifndef HR_OPS_ELEMENTWISE_H
#define HR_OPS_ELEMENTWISE_H

#include "ops/op.h"

/* The name, the inputs, the types (see hr_signature), and the documentation. */
/* clang-format off */
#define HR_EACH_PUBLIC_FUNCTION(DO) \
    DO(add, "a b", NUMBERS, "a + b.") \
    DO(sub, "a b", NUMBERS, "a - b.") \
    DO(mul, "a b", NUMBERS, "a * b.") \
    DO(div, "a b", FLOATS, "a / b.") \
    DO(floor_div, "a b", NUMBERS, "a / b, rounded down. An integer over 0 gives 0.") \
    DO(floor_mod, "a b", NUMBERS, "The remainder of floor_div, with the sign of b. An integer over 0 gives 0.") \
    DO(pow, "a b", NUMBERS, "a to the power of b. An integer to a negative power is rounded towards 0.") \
    DO(atan2, "a b", FLOATS, "The angle of the point whose y is a and whose x is b.") \
    DO(minimum, "a b", NUMBERS, "The smaller, or NaN. Equal inputs share the gradient.") \
    DO(maximum, "a b", NUMBERS, "The larger, or NaN. Equal inputs share the gradient.") \
    DO(neg, "x", NUMBERS, "-x.") \
    DO(abs, "x", NUMBERS, "The absolute value.") \
    DO(sign, "x", NUMBERS, "-1, 0 or 1.") \
    DO(square, "x", NUMBERS, "x * x.") \
    DO(floor, "x", FLOATS, "Rounds down.") \
    DO(round, "x", FLOATS, "Rounds to the nearest whole number, and a half to the even one.") \
    DO(sqrt, "x", FLOATS, "The square root.") \
    DO(rsqrt, "x", FLOATS, "1 / sqrt(x).") \
    DO(reciprocal, "x", FLOATS, "1 / x.") \
    DO(exp, "x", FLOATS, "e to the power of x.") \
    DO(expm1, "x", FLOATS, "exp(x) - 1, which stays exact near 0.") \
    DO(log, "x", FLOATS, "The natural logarithm.") \
    DO(log1p, "x", FLOATS, "log(1 + x), which stays exact near 0.") \
    DO(sin, "x", FLOATS, "The sine.") \
    DO(cos, "x", FLOATS, "The cosine.") \
    DO(acos, "x", FLOATS, "The inverse cosine.") \
    DO(acosh, "x", FLOATS, "The inverse hyperbolic cosine.") \
    DO(erf, "x", FLOATS, "The error function.") \
    DO(erfc, "x", FLOATS, "1 - erf(x).") \
    DO(tanh, "x", FLOATS, "The hyperbolic tangent.") \
    DO(sigmoid, "x", FLOATS, "1 / (1 + exp(-x)).") \
    DO(relu, "x", NUMBERS, "max(x, 0); NaN stays NaN.") \
    DO(relu6, "x", FLOATS, "x, limited to the range from 0 to 6.") \
    DO(silu, "x", FLOATS, "x * sigmoid(x).") \
    DO(equal, "a b", COMPARISON, "a == b.") \
    DO(not_equal, "a b", COMPARISON, "a != b.") \
    DO(less, "a b", COMPARISON, "a < b.") \
    DO(less_equal, "a b", COMPARISON, "a <= b.") \
    DO(greater, "a b", COMPARISON, "a > b.") \
    DO(greater_equal, "a b", COMPARISON, "a >= b.") \
    DO(is_finite, "x", COMPARISON, "Whether x is neither NaN nor infinite.") \
    DO(logical_not, "x", LOGIC, "Not x.") \
    DO(logical_and, "a b", LOGIC, "a and b.") \
    DO(logical_or, "a b", LOGIC, "a or b.") \
    DO(select, "condition a b", CHOICE, "a where the condition holds, and b elsewhere.")

#define HR_EACH_INTERNAL_FUNCTION(DO) \
    DO(relu_grad, "y dy", FLOATS, "The gradient of relu, from what it gave.") \
    DO(exact_gelu, "x", FLOATS, "x * normal_cdf(x).") \
    DO(tanh_gelu, "x", FLOATS, "gelu's approximation by tanh.") \
    DO(normal_cdf, "x", FLOATS, "The chance that a standard normal draw is below x.")
/* clang-format on */

#define HR_EACH_FUNCTION(DO) HR_EACH_PUBLIC_FUNCTION(DO) HR_EACH_INTERNAL_FUNCTION(DO)

typedef enum {
    HR_SIGNATURE_FLOATS,     /* floats to the same */
    HR_SIGNATURE_NUMBERS,    /* floats, int32 or int64 to the same; integers wrap */
    HR_SIGNATURE_COMPARISON, /* any of those, or bool, to bool */
    HR_SIGNATURE_LOGIC,      /* bool to bool */
    HR_SIGNATURE_CHOICE,     /* bool, and two of one type, to that type */
} hr_signature;

#define HR_FUNCTION_CODE(name, ...) HR_FUNCTION_##name,
typedef enum { HR_EACH_FUNCTION(HR_FUNCTION_CODE) HR_FUNCTION_COUNT } hr_function_code;

#define HR_DECLARE_FUNCTION(name, ...) extern const hr_op hr_op_##name;
HR_EACH_FUNCTION(HR_DECLARE_FUNCTION)

/* By code. */
extern const hr_op *const hr_function_ops[HR_FUNCTION_COUNT];

/* HR_FUNCTION_COUNT for any other operator. */
hr_function_code hr_function_code_of(const hr_op *op);

hr_ref hr_function_gradient(const hr_backward *use, size_t input);

/* The approximation is x / 2 * (1 + tanh(HR_GELU_SCALE * (x + HR_GELU_CUBIC * x^3))). */
#define HR_GELU_SCALE 0.7978845608028654
#define HR_GELU_CUBIC 0.044715

typedef struct {
    int dtype; /* an hr_dtype */
} hr_cast_params;

extern const hr_op hr_op_cast; /* (x) */

enum { HR_MOST_OPERANDS = 12, HR_MOST_STEPS = 32 };

/* Registers hold the inputs, and then the result of each step. */
typedef struct {
    uint8_t function; /* an hr_function_code */
    uint8_t registers[3];
} hr_program_step;

/* A chain on floats and bools, which are all computed as float32. The result is the last register. */
typedef struct {
    hr_type result;
    size_t step_count;
    hr_program_step steps[HR_MOST_STEPS];
} hr_program;

extern const hr_op hr_op_fused; /* (inputs...), with an hr_program for its parameters */

#endif
