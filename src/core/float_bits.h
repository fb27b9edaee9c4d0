/* A float as the bits that hold it. */
#ifndef HR_CORE_FLOAT_BITS_H
#define HR_CORE_FLOAT_BITS_H

#include "core/portable.h"

HR_PORTABLE uint32_t hr_bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HR_PORTABLE float hr_float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
