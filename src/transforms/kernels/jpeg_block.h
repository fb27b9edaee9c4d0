/* libjpeg's arithmetic on one block and on one pixel, for the scalar kernels and the GPU's. */
#ifndef HR_TRANSFORMS_KERNELS_JPEG_BLOCK_H
#define HR_TRANSFORMS_KERNELS_JPEG_BLOCK_H

#include "core/portable.h"

/* The order that the IDCT multiplies in, as zigzag positions. Each line interleaves two rows of the block:
 * (0, 4), (2, 6), (1, 3) and (5, 7). Along it the columns run 0, 4, 1, 3, 2, 6, 5, 7. */
/* clang-format off */
HR_PORTABLE_TABLE uint8_t hr_zigzag_of_slot[64] = {
     0, 10, 14, 39,  1, 19,  6, 32,  5, 23, 27, 52, 15, 45, 28, 54,
     3, 21, 25, 50,  8, 34, 17, 47, 12, 37, 41, 59, 30, 56, 43, 61,
     2,  9, 16, 31,  4, 11, 13, 24,  7, 18, 29, 44, 26, 40, 42, 53,
    20, 35, 46, 57, 22, 36, 38, 49, 33, 48, 55, 62, 51, 58, 60, 63,
};
/* clang-format on */

/* The products of libjpeg's accurate integer IDCT, multiplied out: 8192 times the cosines. Output i of a row
 * or column is even[i] + odd[i], and output 7 - i is even[i] - odd[i]. */
HR_PORTABLE_TABLE int16_t hr_idct_even[4][4] = {/* of inputs 0, 4, 2, 6 */
                                                {8192, 8192, 10703, 4433},
                                                {8192, -8192, 4433, -10704},
                                                {8192, -8192, -4433, 10704},
                                                {8192, 8192, -10703, -4433}};
HR_PORTABLE_TABLE int16_t hr_idct_odd[4][4] = {/* of inputs 1, 3, 5, 7 */
                                               {11363, 9633, 6437, 2260},
                                               {9633, -2259, -11362, -6436},
                                               {6437, -11362, 2261, 9633},
                                               {2260, -6436, 9633, -11363}};

enum { HR_IDCT_FIRST_SHIFT = 11, HR_IDCT_SECOND_SHIFT = 18 };

/* `in` is in the order 0, 4, 2, 6, 1, 3, 5, 7. The sums are unsigned so that they may wrap. */
HR_PORTABLE void hr_idct_line(int32_t out[8], const int16_t in[8], int shift) {
    HR_UNROLL_ON_GPU
    for (int i = 0; i < 4; i++) {
        uint32_t even = 1u << (shift - 1), odd = 0;
        HR_UNROLL_ON_GPU
        for (int k = 0; k < 4; k++) {
            even += (uint32_t)(hr_idct_even[i][k] * in[k]);
            odd += (uint32_t)(hr_idct_odd[i][k] * in[4 + k]);
        }
        out[i] = (int32_t)(even + odd) >> shift;
        out[7 - i] = (int32_t)(even - odd) >> shift;
    }
}

HR_PORTABLE_TABLE int hr_idct_input_of_column[8] = {0, 1, 4, 5, 2, 3, 6, 7};

/* The coefficients are in zigzag order, `step` apart. The quantiser is by slot. */
HR_PORTABLE void hr_idct_block(uint8_t *out, size_t stride, const int16_t *coefficients, size_t step,
                               const int16_t *quantiser) {
    int16_t line[8], rows[8][8];
    int32_t result[8];
    HR_UNROLL_ON_GPU
    for (int column = 0; column < 8; column++) {
        HR_UNROLL_ON_GPU
        for (int k = 0; k < 8; k++) {
            int slot = k / 2 * 16 + column * 2 + k % 2;
            line[k] = (int16_t)(coefficients[hr_zigzag_of_slot[slot] * step] * quantiser[slot]);
        }
        hr_idct_line(result, line, HR_IDCT_FIRST_SHIFT);
        HR_UNROLL_ON_GPU
        for (int y = 0; y < 8; y++)
            rows[y][hr_idct_input_of_column[column]] = (int16_t)HR_CLAMP(result[y], INT16_MIN, INT16_MAX);
    }
    HR_UNROLL_ON_GPU
    for (int y = 0; y < 8; y++) {
        hr_idct_line(result, rows[y], HR_IDCT_SECOND_SHIFT);
        HR_UNROLL_ON_GPU
        for (int x = 0; x < 8; x++) out[y * stride + x] = (uint8_t)(HR_CLAMP(result[x], -128, 127) + 128);
    }
}

HR_PORTABLE uint8_t hr_add_chroma(int16_t luma, int32_t chroma) {
    int16_t sum = (int16_t)(luma + (int16_t)((chroma + 32768) >> 16));
    int16_t positive = HR_MAX(sum, 0);
    return (uint8_t)HR_MIN(positive, 255);
}

/* The factors are libjpeg's, times 65536, with the whole part taken out so that each fits in 16 bits. */
HR_PORTABLE uint8_t hr_jpeg_red(int16_t luma, int16_t cr) {
    return hr_add_chroma((int16_t)(luma + cr), cr * (91881 - 65536));
}

HR_PORTABLE uint8_t hr_jpeg_green(int16_t luma, int16_t cb, int16_t cr) {
    return hr_add_chroma((int16_t)(luma - cr), cb * -22554 + cr * (65536 - 46802));
}

HR_PORTABLE uint8_t hr_jpeg_blue(int16_t luma, int16_t cb) {
    return hr_add_chroma((int16_t)(luma + 2 * cb), cb * (116130 - 2 * 65536));
}

#endif
