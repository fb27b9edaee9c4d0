#include "core/crc32c.h"

#include "core/bytes.h"
#include "core/cpu.h"

#include <pthread.h>

static const uint32_t reflected_polynomial = 0x82F63B78;

static pthread_once_t is_set_up = PTHREAD_ONCE_INIT;
static uint32_t tables[8][256]; /* [k][b]: the byte b followed by k zeros */
static uint32_t (*fastest)(uint32_t crc, const void *data, size_t size);

static void set_up(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t state = byte;
        for (int zeros = 0; zeros < 8; zeros++) {
            for (int bit = 0; bit < 8; bit++) state = state >> 1 ^ (state & 1 ? reflected_polynomial : 0);
            tables[zeros][byte] = state;
        }
    }
    fastest = hr_crc32c_scalar;
#if defined(__x86_64__)
    if (hr_cpu_flags() & HR_CPU_AVX2) fastest = hr_crc32c_avx2;
#endif
}

uint32_t hr_crc32c_scalar(uint32_t crc, const void *data, size_t size) {
    pthread_once(&is_set_up, set_up);
    const uint8_t *bytes = data;
    uint32_t state = ~crc;
    for (; size >= 8; size -= 8, bytes += 8) {
        uint64_t word = hr_load_u64le(bytes) ^ state;
        state = 0;
        for (int i = 0; i < 8; i++) state ^= tables[7 - i][word >> 8 * i & 0xFF];
    }
    for (size_t i = 0; i < size; i++) state = state >> 8 ^ tables[0][(state ^ bytes[i]) & 0xFF];
    return ~state;
}

uint32_t hr_crc32c(uint32_t crc, const void *data, size_t size) {
    pthread_once(&is_set_up, set_up);
    return fastest(crc, data, size);
}
