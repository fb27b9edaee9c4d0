#define HR_VECTOR_FLOATS 8
#include "ops/cpu/pictures/routines/all.h"

const hr_picture_routines hr_picture_routines_avx2 = HR_PICTURE_ROUTINES;
