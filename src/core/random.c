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
