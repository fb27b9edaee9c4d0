/* The operators on each element, as loops over short runs. Floats and bools (0 or 1) are float32 here, and
 * integers are int64. */
#ifndef HR_OPS_CPU_LANES_H
#define HR_OPS_CPU_LANES_H

#include "ops/elementwise.h"

/* `out` may be one of the inputs, but overlaps them in no other way. Inputs past the function's last are
 * valid, and unused. */
typedef void (*hr_lane_fn)(void *out, const void *const in[3], size_t count);

typedef struct {
    hr_lane_fn floats[HR_FUNCTION_COUNT];
} hr_lane_table;

/* With the C library's functions. The others differ from it only in those of ops/cpu/fast_math.h. */
extern const hr_lane_table hr_reference_lanes;
extern const hr_lane_table hr_lanes_avx2;

const hr_lane_table *hr_lanes_for(unsigned cpu_flags);

/* For those that take integers. Bools are int64 here too. */
extern const hr_lane_fn hr_integer_lanes[HR_FUNCTION_COUNT];

#endif
