#include "core/cpu.h"
#include "core/feistel.h"

#include <pthread.h>

static void pass_scalar(uint64_t key, uint64_t count, uint64_t *positions, size_t length) {
    hr_feistel_pass(key, count, positions, length);
}

static pthread_once_t is_chosen = PTHREAD_ONCE_INIT;
static __typeof__(pass_scalar) *fastest_pass = pass_scalar;

static void choose_pass(void) {
#if defined(__x86_64__)
    if (hr_cpu_flags() & HR_CPU_AVX2) fastest_pass = hr_feistel_pass_avx2;
#endif
}

uint64_t hr_permute(uint64_t key, uint64_t count, uint64_t position) {
    assert(position < count);
    do hr_feistel_pass(key, count, &position, 1);
    while (position >= count);
    return position;
}

void hr_permute_run(uint64_t key, uint64_t count, uint64_t first, size_t length, uint64_t *out) {
    assert(length <= HR_LONGEST_PERMUTED_RUN && first + length <= count);
    pthread_once(&is_chosen, choose_pass);
    uint64_t pending[HR_LONGEST_PERMUTED_RUN];
    size_t owners[HR_LONGEST_PERMUTED_RUN];
    for (size_t i = 0; i < length; i++) {
        pending[i] = first + i;
        owners[i] = i;
    }
    while (length > 0) {
        fastest_pass(key, count, pending, length);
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
