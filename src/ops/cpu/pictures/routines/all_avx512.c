#define HR_VECTOR_FLOATS 16
#include "ops/cpu/pictures/routines/all.h"

const hr_picture_routines hr_picture_routines_avx512 = HR_PICTURE_ROUTINES;
