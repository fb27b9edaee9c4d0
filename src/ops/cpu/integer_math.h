/* The functions of integers, for the CPU and the GPU. Arithmetic is unsigned where it may overflow, so that
 * it wraps. */
#ifndef HR_OPS_CPU_INTEGER_MATH_H
#define HR_OPS_CPU_INTEGER_MATH_H

#include "core/portable.h"

#include <math.h>

HR_PORTABLE int64_t integer_remainder(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return 0;
    int64_t rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

HR_PORTABLE uint64_t integer_quotient(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return (uint64_t)a * (uint64_t)b;
    return (uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

HR_PORTABLE uint64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, factor = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, factor *= factor)
        if (bits & 1) result *= factor;
    return result;
}

/* clang-format off */
#define HR_EACH_INTEGER_LANE(DO) \
    DO(add, (uint64_t)a + (uint64_t)b) \
    DO(sub, (uint64_t)a - (uint64_t)b) \
    DO(mul, (uint64_t)a * (uint64_t)b) \
    DO(floor_div, integer_quotient(a, b)) \
    DO(floor_mod, integer_remainder(a, b)) \
    DO(pow, integer_power(a, b)) \
    DO(minimum, HR_MIN(a, b)) \
    DO(maximum, HR_MAX(a, b)) \
    DO(neg, 0 - (uint64_t)a) \
    DO(abs, a < 0 ? 0 - (uint64_t)a : (uint64_t)a) \
    DO(sign, (a > 0) - (a < 0)) \
    DO(square, (uint64_t)a * (uint64_t)a) \
    DO(relu, HR_MAX(a, 0)) \
    DO(equal, a == b) \
    DO(not_equal, a != b) \
    DO(less, a < b) \
    DO(less_equal, a <= b) \
    DO(greater, a > b) \
    DO(greater_equal, a >= b) \
    DO(is_finite, true) \
    DO(select, a ? b : c)
/* clang-format on */

#endif
