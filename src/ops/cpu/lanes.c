#include "core/cpu.h"
#include "ops/cpu/fast_math.h"
#include "ops/cpu/lanes_template.h"

static const hr_lane_table portable = HR_LANE_TABLE;

const hr_lane_table *hr_lanes_for(unsigned cpu_flags) {
#ifdef __x86_64__
    if (cpu_flags & HR_CPU_AVX2) return &hr_lanes_avx2;
#endif
    (void)cpu_flags;
    return &portable;
}
