#ifndef SIMULATED_CUDA_FP16_H
#define SIMULATED_CUDA_FP16_H

#include "simulated_device.h"

struct __half {
#ifdef __aarch64__
    __fp16 value;
#else
    _Float16 value;
#endif
};

inline __half __float2half_rn(float value) {
    return {(decltype(__half::value))value};
}
inline float __half2float(__half half) {
    return half.value;
}
inline unsigned short __half_as_ushort(__half half) {
    return simulated::bits_as<unsigned short>(half);
}
inline __half __ushort_as_half(unsigned short bits) {
    return simulated::bits_as<__half>(bits);
}

#endif
