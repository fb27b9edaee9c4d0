#include "ops/cpu/update_template.h"

const hr_update_loops hr_update_loops_avx2 = HR_UPDATE_LOOPS;
