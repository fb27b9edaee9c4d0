#include "transforms/tensor/compare.h"

const char *const hr_comparison_names[] = {"==", "!=", "<", "<=", ">", ">=", NULL};

bool hr_compare(double number, hr_dtype dtype, int comparison, double constant) {
    if (dtype == HR_F32) constant = (float)constant;
    switch (comparison) {
    case HR_EQUAL: return number == constant;
    case HR_UNEQUAL: return number != constant;
    case HR_LESS: return number < constant;
    case HR_AT_MOST: return number <= constant;
    case HR_GREATER: return number > constant;
    default: return number >= constant;
    }
}
