/* The instruction takes three cycles but can start every cycle, so three runs of bytes go side by side. */
#include "core/crc32c.h"

#include "core/bytes.h"

#include <immintrin.h>
#include <pthread.h>

static const size_t run_size = 1024;

static pthread_once_t is_set_up = PTHREAD_ONCE_INIT;
static uint32_t after_a_run[4][256]; /* what each byte of a state becomes after a run of zeros */

static void set_up(void) {
    for (int place = 0; place < 4; place++) {
        for (uint64_t byte = 0; byte < 256; byte++) {
            uint64_t state = byte << 8 * place;
            for (size_t i = 0; i < run_size; i += 8) state = _mm_crc32_u64(state, 0);
            after_a_run[place][byte] = (uint32_t)state;
        }
    }
}

static uint64_t skip_a_run(uint64_t state) {
    uint32_t moved = 0;
    for (int place = 0; place < 4; place++) moved ^= after_a_run[place][state >> 8 * place & 0xFF];
    return moved;
}

uint32_t hr_crc32c_avx2(uint32_t crc, const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint64_t state = (uint32_t)~crc;
    if (size >= 3 * run_size) pthread_once(&is_set_up, set_up);
    for (; size >= 3 * run_size; size -= 3 * run_size, bytes += 3 * run_size) {
        uint64_t second = 0, third = 0;
        for (size_t i = 0; i < run_size; i += 8) {
            state = _mm_crc32_u64(state, hr_load_u64le(bytes + i));
            second = _mm_crc32_u64(second, hr_load_u64le(bytes + run_size + i));
            third = _mm_crc32_u64(third, hr_load_u64le(bytes + 2 * run_size + i));
        }
        state = skip_a_run(skip_a_run(state) ^ second) ^ third;
    }
    for (; size >= 8; size -= 8, bytes += 8) state = _mm_crc32_u64(state, hr_load_u64le(bytes));
    for (size_t i = 0; i < size; i++) state = _mm_crc32_u8((uint32_t)state, bytes[i]);
    return ~(uint32_t)state;
}
