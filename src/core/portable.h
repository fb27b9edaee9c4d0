/* Marks for code that is compiled as C for the host, and as CUDA C++ for the GPU. */
#ifndef HR_CORE_PORTABLE_H
#define HR_CORE_PORTABLE_H

#include "core/common.h"

#ifdef __CUDACC__
#define HR_PORTABLE static __device__ __forceinline__
#define HR_PORTABLE_TABLE static __device__ constexpr
/* So that arrays stay in registers, and tables become constants. */
#define HR_UNROLL_ON_GPU _Pragma("unroll")
#else
#define HR_PORTABLE HR_ALWAYS_INLINE
#define HR_PORTABLE_TABLE static const
#define HR_UNROLL_ON_GPU
#endif

#endif
