#include "core/feistel.h"

void hr_feistel_pass_avx2(uint64_t key, uint64_t count, uint64_t *positions, size_t length) {
    hr_feistel_pass(key, count, positions, length);
}
