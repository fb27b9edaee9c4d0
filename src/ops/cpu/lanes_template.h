/* Defines a loop for each function of floats, and HR_LANE_TABLE. Include it after hr_exp(), hr_sigmoid(),
 * hr_tanh() and hr_normal_cdf(). */
#include "core/portable.h"
#include "ops/cpu/lanes.h"

#include <math.h>

HR_PORTABLE float floor_remainder(float a, float b) {
    float rest = fmodf(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floorf(a / b) would be one too large where the quotient rounds up to a whole number. */
HR_PORTABLE float floor_quotient(float a, float b) {
    if (b == 0) return a / b;
    float rest = fmodf(a, b), truncated = roundf((a - rest) / b);
    return rest != 0 && (rest < 0) != (b < 0) ? truncated - 1 : truncated;
}

#define DEFINE_LANE(name, expression)                                                                        \
    HR_PORTABLE void lane_##name(void *out, const void *const in[3], size_t count) {                         \
        const float *first = (const float *)in[0], *second = (const float *)in[1],                           \
                    *third = (const float *)in[2];                                                           \
        for (size_t i = 0; i < count; i++) {                                                                 \
            float a = first[i], b = second[i], c = third[i];                                                 \
            (void)b, (void)c;                                                                                \
            ((float *)out)[i] = (expression);                                                                \
        }                                                                                                    \
    }

/* clang-format off */
DEFINE_LANE(add, a + b)
DEFINE_LANE(sub, a - b)
DEFINE_LANE(mul, a * b)
DEFINE_LANE(div, a / b)
DEFINE_LANE(floor_div, floor_quotient(a, b))
DEFINE_LANE(floor_mod, floor_remainder(a, b))
DEFINE_LANE(pow, powf(a, b))
DEFINE_LANE(atan2, atan2f(a, b))
DEFINE_LANE(minimum, (a < b) | isnan(a) ? a : b)
DEFINE_LANE(maximum, (a > b) | isnan(a) ? a : b)
DEFINE_LANE(neg, -a)
DEFINE_LANE(abs, fabsf(a))
DEFINE_LANE(sign, a > 0 ? 1 : a < 0 ? -1 : a)
DEFINE_LANE(square, a * a)
DEFINE_LANE(floor, floorf(a))
DEFINE_LANE(round, rintf(a))
DEFINE_LANE(sqrt, sqrtf(a))
DEFINE_LANE(rsqrt, 1 / sqrtf(a))
DEFINE_LANE(reciprocal, 1 / a)
DEFINE_LANE(exp, hr_exp(a))
DEFINE_LANE(expm1, expm1f(a))
DEFINE_LANE(log, logf(a))
DEFINE_LANE(log1p, log1pf(a))
DEFINE_LANE(sin, sinf(a))
DEFINE_LANE(cos, cosf(a))
DEFINE_LANE(acos, acosf(a))
DEFINE_LANE(acosh, acoshf(a))
DEFINE_LANE(erf, erff(a))
DEFINE_LANE(erfc, erfcf(a))
DEFINE_LANE(tanh, hr_tanh(a))
DEFINE_LANE(sigmoid, hr_sigmoid(a))
DEFINE_LANE(relu, a < 0 ? 0 : a)
DEFINE_LANE(relu6, a < 0 ? 0 : a > 6 ? 6 : a)
DEFINE_LANE(silu, a * hr_sigmoid(a))
DEFINE_LANE(equal, a == b ? 1.0f : 0)
DEFINE_LANE(not_equal, a != b ? 1.0f : 0)
DEFINE_LANE(less, a < b ? 1.0f : 0)
DEFINE_LANE(less_equal, a <= b ? 1.0f : 0)
DEFINE_LANE(greater, a > b ? 1.0f : 0)
DEFINE_LANE(greater_equal, a >= b ? 1.0f : 0)
DEFINE_LANE(is_finite, fabsf(a) < INFINITY ? 1.0f : 0)
DEFINE_LANE(logical_not, 1 - a)
DEFINE_LANE(logical_and, a * b)
DEFINE_LANE(logical_or, a > b ? a : b)
DEFINE_LANE(select, a != 0 ? b : c)
DEFINE_LANE(relu_grad, a <= 0 ? 0 : b)
DEFINE_LANE(exact_gelu, a * hr_normal_cdf(a))
DEFINE_LANE(tanh_gelu, a * hr_sigmoid((float)(2 * HR_GELU_SCALE) * (a + (float)HR_GELU_CUBIC * a * a * a)))
DEFINE_LANE(normal_cdf, hr_normal_cdf(a))

#define LANE_ENTRY(name, ...) lane_##name,
#define HR_LANE_TABLE {{HR_EACH_FUNCTION(LANE_ENTRY)}}
/* clang-format on */
