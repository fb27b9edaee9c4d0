/* What nvcc gives to device code. One thread runs at a time, so an atomic is a plain update. */
#ifndef SIMULATED_DEVICE_H
#define SIMULATED_DEVICE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep) {
    }
};

#define SIMULATED_VECTORS(name, type)                                                                        \
    struct alignas(2 * sizeof(type)) name##2 {                                                               \
        type x, y;                                                                                           \
    };                                                                                                       \
    struct alignas(4 * sizeof(type)) name##4 {                                                               \
        type x, y, z, w;                                                                                     \
    };                                                                                                       \
    inline name##2 make_##name##2(type x, type y) {                                                          \
        return {x, y};                                                                                       \
    }                                                                                                        \
    inline name##4 make_##name##4(type x, type y, type z, type w) {                                          \
        return {x, y, z, w};                                                                                 \
    }
SIMULATED_VECTORS(uchar, unsigned char)
SIMULATED_VECTORS(short, short)
SIMULATED_VECTORS(ushort, unsigned short)
SIMULATED_VECTORS(int, int)
SIMULATED_VECTORS(uint, unsigned)
SIMULATED_VECTORS(float, float)

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace simulated {

extern void *dynamic_shared;

struct exchanged {
    uint64_t value;  /* of the lane that was asked for */
    unsigned ballot; /* the lanes whose value is not zero */
};

/* Waits for the lanes of `mask`. */
exchanged exchange(unsigned mask, uint64_t value, int source_lane);
int lane();

template <typename To, typename From> To bits_as(From from) {
    To to = {};
    memcpy((void *)&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
    return to;
}

template <typename T> T shuffle(unsigned mask, T value, int source_lane, int width) {
    bool is_in_group = source_lane >= 0 && source_lane / width == lane() / width;
    return bits_as<T>(exchange(mask, bits_as<uint64_t>(value), is_in_group ? source_lane : lane()).value);
}

template <typename T> T replace(T *address, T value) {
    T old = *address;
    *address = value;
    return old;
}

} // namespace simulated

void __syncthreads();

inline void __syncwarp(unsigned mask = ~0u) {
    simulated::exchange(mask, 0, 0);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
    return simulated::exchange(mask, vote != 0, 0).ballot;
}
inline int __any_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, !vote) == 0;
}

template <typename T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return simulated::shuffle(mask, value, simulated::lane() / width * width + (source & (width - 1)), width);
}
template <typename T> T __shfl_up_sync(unsigned mask, T value, int distance, int width = 32) {
    return simulated::shuffle(mask, value, simulated::lane() - distance, width);
}
template <typename T> T __shfl_down_sync(unsigned mask, T value, int distance, int width = 32) {
    return simulated::shuffle(mask, value, simulated::lane() + distance, width);
}
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
    return simulated::shuffle(mask, value, simulated::lane() ^ flipped, width);
}

template <typename T> T min(T a, T b) {
    return b < a ? b : a;
}
template <typename T> T max(T a, T b) {
    return a < b ? b : a;
}

template <typename T, typename U> T atomicAdd(T *address, U value) {
    return simulated::replace<T>(address, *address + value);
}
template <typename T, typename U> T atomicOr(T *address, U value) {
    return simulated::replace<T>(address, *address | value);
}
template <typename T, typename U> T atomicMin(T *address, U value) {
    return simulated::replace(address, min<T>(*address, value));
}
template <typename T, typename U> T atomicMax(T *address, U value) {
    return simulated::replace(address, max<T>(*address, value));
}
template <typename T, typename U> T atomicExch(T *address, U value) {
    return simulated::replace<T>(address, value);
}
template <typename T, typename U> T atomicCAS(T *address, U expected, U value) {
    return simulated::replace<T>(address, *address == (T)expected ? (T)value : *address);
}

template <typename T> T __ldg(const T *address) {
    return *address;
}
inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}
inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}
inline int __clz(int bits) {
    return bits ? __builtin_clz(bits) : 32;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return (uint64_t)a * b >> 32;
}
inline unsigned __float_as_uint(float value) {
    return simulated::bits_as<unsigned>(value);
}
inline float __uint_as_float(unsigned bits) {
    return simulated::bits_as<float>(bits);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++) result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}

#endif
