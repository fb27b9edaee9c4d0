/* The network behind hr_permute(). */
#ifndef HR_CORE_FEISTEL_H
#define HR_CORE_FEISTEL_H

#include "core/random.h"

/* A Feistel network over the next power of two; a result past the end goes through it again, which keeps it a
 * permutation. Networks of very few bits mix badly, so small counts use a wider one.
 * It goes round by round over all the positions, because one position alone is a chain of dependent
 * multiplications. */
HR_ALWAYS_INLINE void hr_feistel_pass(uint64_t key, uint64_t count, uint64_t *positions, size_t length) {
    enum { FEWEST_BITS = 6, ROUND_PAIRS = 4 };
    int bits = count > 1u << FEWEST_BITS ? 64 - __builtin_clzll(count - 1) : FEWEST_BITS;
    int low_bits = bits / 2, high_bits = bits - low_bits;
    uint64_t low_mask = ((uint64_t)1 << low_bits) - 1, high_mask = ((uint64_t)1 << high_bits) - 1;
    uint64_t low[HR_LONGEST_PERMUTED_RUN], high[HR_LONGEST_PERMUTED_RUN];
    for (size_t i = 0; i < length; i++) {
        low[i] = positions[i] & low_mask;
        high[i] = positions[i] >> low_bits;
    }
    for (int pair = 0; pair < ROUND_PAIRS; pair++) {
        key += HR_GOLDEN_GAMMA;
        for (size_t i = 0; i < length; i++) high[i] = (high[i] + hr_rng_mix(key ^ low[i])) & high_mask;
        key += HR_GOLDEN_GAMMA;
        for (size_t i = 0; i < length; i++) low[i] = (low[i] + hr_rng_mix(key ^ high[i])) & low_mask;
    }
    for (size_t i = 0; i < length; i++) positions[i] = high[i] << low_bits | low[i];
}

/* The same code, for the compiler to vectorise. On x86-64 only. */
void hr_feistel_pass_avx2(uint64_t key, uint64_t count, uint64_t *positions, size_t length);

#endif
