#include "core/random.h"

hr_rng hr_rng_derive(uint64_t seed, uint64_t epoch, uint64_t stream, uint64_t position) {
    const uint64_t parts[] = {seed, epoch, stream, position};
    uint64_t state = 0;
    for (size_t i = 0; i < HR_COUNTOF(parts); i++) state = hr_rng_mix((state ^ parts[i]) + HR_GOLDEN_GAMMA);
    return (hr_rng){state};
}

uint64_t hr_rng_next(hr_rng *rng) {
    rng->state += HR_GOLDEN_GAMMA;
    return hr_rng_mix(rng->state);
}

uint64_t hr_rng_below(hr_rng *rng, uint64_t bound) {
    uint64_t surplus = (0 - bound) % bound; /* 2^64 mod bound: the draws that would favour small results */
    uint64_t draw = hr_rng_next(rng);
    while (draw < surplus) draw = hr_rng_next(rng);
    return draw % bound;
}

double hr_rng_uniform(hr_rng *rng, double low, double high) {
    return low + (high - low) * ((double)(hr_rng_next(rng) >> 11) * 0x1p-53);
}

/* A Feistel network over the next power of two; a result past the end goes through it again, which keeps it a
 * permutation. Networks of very few bits mix badly, so small counts use a wider one. */
enum { FEWEST_BITS = 6, ROUND_PAIRS = 4 };

/* Round by round over all the positions, because one position alone is a chain of dependent multiplications.
 */
HR_ALWAYS_INLINE void pass_through_network(uint64_t key, uint64_t count, uint64_t *positions, size_t length) {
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

uint64_t hr_permute(uint64_t key, uint64_t count, uint64_t position) {
    assert(position < count);
    do pass_through_network(key, count, &position, 1);
    while (position >= count);
    return position;
}

void hr_permute_run(uint64_t key, uint64_t count, uint64_t first, size_t length, uint64_t *out) {
    assert(length <= HR_LONGEST_PERMUTED_RUN && first + length <= count);
    uint64_t pending[HR_LONGEST_PERMUTED_RUN];
    size_t owners[HR_LONGEST_PERMUTED_RUN];
    for (size_t i = 0; i < length; i++) {
        pending[i] = first + i;
        owners[i] = i;
    }
    while (length > 0) {
        pass_through_network(key, count, pending, length);
        size_t still_pending = 0;
        for (size_t i = 0; i < length; i++) {
            out[owners[i]] = pending[i];
            pending[still_pending] = pending[i];
            owners[still_pending] = owners[i];
            still_pending += pending[i] >= count;
        }
        length = still_pending;
    }
}
