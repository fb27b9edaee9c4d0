#include "transforms/codec/jpeg/reduced_idct.h"

#include <string.h>

/* The mean of the first cosine over half a block, relative to the DC term's weight, times 256. */
enum { HALF_BLOCK_MEAN = 232 };

static int32_t dequantised(const hr_block_run *run, const int16_t *block, int row, int column) {
    int slot = 32 * row + 4 * column; /* for rows and columns 0 and 1 */
    return (int16_t)(block[hr_zigzag_of_slot[slot]] * run->quantiser[slot]);
}

/* `value` is 256 times a sum of coefficients, each of which is 8 times what it adds to a pixel. */
static uint8_t to_sample(int32_t value) {
    int32_t level = ((value + 1024) >> 11) + 128;
    return (uint8_t)HR_CLAMP(level, 0, 255);
}

void hr_idct_2x2(const hr_block_run *run) {
    for (int i = 0; i < run->count; i++) {
        int16_t *block = run->coefficients + i * run->block_step;
        int32_t mean = dequantised(run, block, 0, 0) * 256;
        int32_t across = dequantised(run, block, 0, 1) * HALF_BLOCK_MEAN;
        int32_t down = dequantised(run, block, 1, 0) * HALF_BLOCK_MEAN;
        int32_t diagonal = dequantised(run, block, 1, 1) * (HALF_BLOCK_MEAN * HALF_BLOCK_MEAN / 256);
        memset(block, 0, 64 * sizeof *block);
        uint8_t *upper = run->out + i * run->out_step, *lower = upper + run->stride;
        upper[0] = to_sample(mean + down + (across + diagonal));
        upper[1] = to_sample(mean + down - (across + diagonal));
        lower[0] = to_sample(mean - down + (across - diagonal));
        lower[1] = to_sample(mean - down - (across - diagonal));
    }
}

void hr_idct_1x1(const hr_block_run *run) {
    for (int i = 0; i < run->count; i++) {
        int16_t *block = run->coefficients + i * run->block_step;
        run->out[i * run->out_step] = to_sample(dequantised(run, block, 0, 0) * 256);
        memset(block, 0, 64 * sizeof *block);
    }
}
