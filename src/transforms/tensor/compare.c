#include "transforms/tensor/compare.h"

#include "core/cast.h"

const char *const hr_comparison_names[] = {"==", "!=", "<", "<=", ">", ">=", NULL};

static double round_to_half(double number, hr_dtype dtype) {
    uint16_t bits;
    hr_tensor half = {.dtype = dtype, .data = &bits};
    hr_store_number(&half, 0, number);
    return hr_tensor_number(&half, 0);
}

bool hr_compare(double number, hr_dtype dtype, int comparison, double constant) {
    if (dtype == HR_F32) constant = (float)constant;
    if (dtype == HR_F16 || dtype == HR_BF16) constant = round_to_half(constant, dtype);
    switch (comparison) {
    case HR_EQUAL: return number == constant;
    case HR_UNEQUAL: return number != constant;
    case HR_LESS: return number < constant;
    case HR_AT_MOST: return number <= constant;
    case HR_GREATER: return number > constant;
    default: return number >= constant;
    }
}
