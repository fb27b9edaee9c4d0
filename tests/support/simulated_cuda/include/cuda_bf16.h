#ifndef SIMULATED_CUDA_BF16_H
#define SIMULATED_CUDA_BF16_H

#include "simulated_device.h"

struct __nv_bfloat16 {
    unsigned short bits;
};

inline __nv_bfloat16 __float2bfloat16_rn(float value) {
    if (value != value) return {0x7FFF};
    unsigned bits = __float_as_uint(value);
    return {(unsigned short)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)};
}

inline float __bfloat162float(__nv_bfloat16 half) {
    return __uint_as_float((unsigned)half.bits << 16);
}
inline unsigned short __bfloat16_as_ushort(__nv_bfloat16 half) {
    return half.bits;
}
inline __nv_bfloat16 __ushort_as_bfloat16(unsigned short bits) {
    return {bits};
}

#endif
