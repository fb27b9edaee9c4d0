#include "ops/cpu/fast_math.h"
#include "ops/cpu/lanes_template.h"

const hr_lane_table hr_lanes_avx2 = HR_LANE_TABLE;
