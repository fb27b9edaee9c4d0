/* Arithmetic is unsigned where it may overflow, so that it wraps. */
#include "ops/cpu/lanes.h"

static int64_t floor_remainder(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return 0;
    int64_t rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static uint64_t floor_quotient(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return (uint64_t)a * (uint64_t)b;
    return (uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

static uint64_t power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, factor = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, factor *= factor)
        if (bits & 1) result *= factor;
    return result;
}

/* clang-format off */
#define EACH_LANE(DO) \
    DO(add, (uint64_t)a + (uint64_t)b) \
    DO(sub, (uint64_t)a - (uint64_t)b) \
    DO(mul, (uint64_t)a * (uint64_t)b) \
    DO(floor_div, floor_quotient(a, b)) \
    DO(floor_mod, floor_remainder(a, b)) \
    DO(pow, power(a, b)) \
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

#define DEFINE_LANE(name, expression)                                                                        \
    static void lane_##name(void *out, const void *const in[3], size_t count) {                              \
        const int64_t *first = in[0], *second = in[1], *third = in[2];                                       \
        for (size_t i = 0; i < count; i++) {                                                                 \
            int64_t a = first[i], b = second[i], c = third[i];                                               \
            (void)a, (void)b, (void)c;                                                                       \
            ((int64_t *)out)[i] = (int64_t)(expression);                                                     \
        }                                                                                                    \
    }
EACH_LANE(DEFINE_LANE)

#define LANE_ENTRY(name, expression) [HR_FUNCTION_##name] = lane_##name,
const hr_lane_fn hr_integer_lanes[HR_FUNCTION_COUNT] = {EACH_LANE(LANE_ENTRY)};
