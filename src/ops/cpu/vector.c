#include "ops/cpu/vector.h"

static inline void transpose_block(float *out, size_t out_stride, const float *in, size_t in_stride) {
    hr_f32x4 a = hr_load4(in), b = hr_load4(in + in_stride);
    hr_f32x4 c = hr_load4(in + 2 * in_stride), d = hr_load4(in + 3 * in_stride);
    hr_f32x4 ac_low = hr_zip_low4(a, c), ac_high = hr_zip_high4(a, c);
    hr_f32x4 bd_low = hr_zip_low4(b, d), bd_high = hr_zip_high4(b, d);
    hr_store4(out, hr_zip_low4(ac_low, bd_low));
    hr_store4(out + out_stride, hr_zip_high4(ac_low, bd_low));
    hr_store4(out + 2 * out_stride, hr_zip_low4(ac_high, bd_high));
    hr_store4(out + 3 * out_stride, hr_zip_high4(ac_high, bd_high));
}

void hr_transpose(float *out, size_t out_stride, const float *in, size_t in_stride, size_t rows,
                  size_t columns) {
    if (rows < 4 || columns < 4) {
        for (size_t row = 0; row < rows; row++)
            for (size_t column = 0; column < columns; column++)
                out[column * out_stride + row] = in[row * in_stride + column];
        return;
    }
    /* A block that would cross an edge steps back, and copies some elements again. */
    for (size_t j = 0; j < columns; j += 4) {
        for (size_t i = 0; i < rows; i += 4) {
            size_t row = HR_MIN(i, rows - 4), column = HR_MIN(j, columns - 4);
            transpose_block(out + column * out_stride + row, out_stride, in + row * in_stride + column,
                            in_stride);
        }
    }
}
