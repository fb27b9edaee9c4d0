#define HR_VECTOR_FLOATS 16
#include "ops/cpu/integers/routines/all.h"

const hr_integer_routines hr_integer_routines_vnni = HR_INTEGER_ROUTINES;
