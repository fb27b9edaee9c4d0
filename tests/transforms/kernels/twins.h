/* The scalar kernels and a set of fast ones, with outputs between guard bytes, off the vector alignment. */
#ifndef TESTS_TRANSFORMS_KERNELS_TWINS_H
#define TESTS_TRANSFORMS_KERNELS_TWINS_H

#include "core/cpu.h"
#include "support/test.h"
#include "transforms/kernels/dsp.h"

enum { GUARD = 68, FILLER = 0xA5 };

typedef struct {
    hr_dsp dsp[2]; /* scalar, then fast */
    const char *name;
    uint8_t *out[2];
    size_t size;
} twins;

static inline twins twins_of(int index) {
    twins pair = {.name = hr_cpu_name(test_cpu_flags(index))};
    hr_dsp_init(&pair.dsp[0], 0);
    hr_dsp_init(&pair.dsp[1], test_cpu_flags(index));
    return pair;
}

static inline void new_outputs(twins *pair, size_t size) {
    pair->size = size + (size_t)2 * GUARD;
    for (int i = 0; i < 2; i++)
        pair->out[i] =
            (uint8_t *)memset(hr_arena_alloc(test_arena(), pair->size), FILLER, pair->size) + GUARD;
}

static inline void assert_alike(const twins *pair, const char *kernel, size_t which) {
    if (memcmp(pair->out[0] - GUARD, pair->out[1] - GUARD, pair->size) != 0)
        ck_abort_msg("%s in %s differs in case %zu", kernel, pair->name, which);
}

#endif
