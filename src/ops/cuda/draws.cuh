/* The CPU's random draws. Their key is a tensor, so a replayed step draws anew. */
#ifndef HR_OPS_CUDA_DRAWS_CUH
#define HR_OPS_CUDA_DRAWS_CUH

#include "ops/cuda/gpu.cuh"

extern "C" {
#include "core/random.h"
#include "ops/cpu/sequences/dropout_hash.h"
#include "ops/sequences/dropout.h"
}

namespace hr_cuda {

/* hr_rng_derive() */
inline __device__ hr_rng derive_rng(uint64_t seed, uint64_t epoch, uint64_t stream, uint64_t position) {
    const uint64_t parts[] = {seed, epoch, stream, position};
    hr_rng rng = {0};
    for (uint64_t part : parts) rng.state = hr_rng_peek({rng.state ^ part}, 0);
    return rng;
}

struct dropping {
    view key;
    int64_t stream;
    uint32_t threshold;
    float scale;
    bool is_placed; /* the key says which rows of a larger batch these are */

    dropping(const hr_tensor *key_tensor, double rate, int64_t number)
        : key(key_tensor), stream(number), threshold((uint32_t)fmin(rate * 0x1p32, (double)UINT32_MAX)),
          scale((float)hr_dropout_scale(rate)), is_placed(key_tensor && key_tensor->shape.rank > 0) {
    }

    __device__ uint64_t keys() const {
        return derive_rng(key.integer(0), 0, stream, 0).state;
    }

    /* hr_dropout_origin() */
    __device__ size_t origin(size_t count) const {
        int64_t rows = is_placed ? key.integer(HR_KEY_ROWS) : 0;
        return rows > 0 ? (size_t)key.integer(HR_KEY_FIRST_ROW) * count / (size_t)rows : 0;
    }

    __device__ float drop(uint64_t bits, size_t position, float x) const {
        uint32_t hash =
            hr_dropout_hash((uint32_t)position, (uint32_t)bits, (uint32_t)((bits >> 32) + (position >> 32)));
        return hash >= threshold ? x * scale : 0;
    }
};

} // namespace hr_cuda

#endif
