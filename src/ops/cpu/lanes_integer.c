#include "ops/cpu/integer_math.h"
#include "ops/cpu/lanes.h"

#define DEFINE_LANE(name, expression)                                                                        \
    static void lane_##name(void *out, const void *const in[3], size_t count) {                              \
        const int64_t *first = in[0], *second = in[1], *third = in[2];                                       \
        for (size_t i = 0; i < count; i++) {                                                                 \
            int64_t a = first[i], b = second[i], c = third[i];                                               \
            (void)a, (void)b, (void)c;                                                                       \
            ((int64_t *)out)[i] = (int64_t)(expression);                                                     \
        }                                                                                                    \
    }
HR_EACH_INTEGER_LANE(DEFINE_LANE)

#define LANE_ENTRY(name, expression) [HR_FUNCTION_##name] = lane_##name,
const hr_lane_fn hr_integer_lanes[HR_FUNCTION_COUNT] = {HR_EACH_INTEGER_LANE(LANE_ENTRY)};
