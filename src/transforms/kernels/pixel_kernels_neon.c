#include "transforms/kernels/pixel_kernels.h"

#include "core/bytes.h"
#include "transforms/kernels/neon_transpose.h"
#include "transforms/kernels/pixel_vector.h"

#include <arm_neon.h>

static void split3(uint8_t *const planes[3], const uint8_t *pixels, size_t count) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        uint8x16x3_t channels = vld3q_u8(pixels + 3 * i);
        for (int channel = 0; channel < 3; channel++) vst1q_u8(planes[channel] + i, channels.val[channel]);
    }
    hr_split3_from(planes, pixels, i, count);
}

static void merge3(uint8_t *pixels, const uint8_t *const planes[3], size_t count) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        uint8x16x3_t channels = {{vld1q_u8(planes[0] + i), vld1q_u8(planes[1] + i), vld1q_u8(planes[2] + i)}};
        vst3q_u8(pixels + 3 * i, channels);
    }
    hr_merge3_from(pixels, planes, i, count);
}

/* Resampling along a row would need a gather for every output. Instead eight rows are transposed, so that
 * both passes multiply whole vectors by one weight. */

typedef struct {
    int32x4_t low, high;
} eight_sums;

/* Adds two taps. */
HR_ALWAYS_INLINE void add_weighted(eight_sums *sums, int16x8_t first, int16x8_t second,
                                   const int16_t *weights) {
    int16x4_t pair = vreinterpret_s16_u32(vdup_n_u32(hr_load_u32le(weights)));
    sums->low = vmlal_lane_s16(sums->low, vget_low_s16(first), pair, 0);
    sums->high = vmlal_high_lane_s16(sums->high, first, pair, 0);
    sums->low = vmlal_lane_s16(sums->low, vget_low_s16(second), pair, 1);
    sums->high = vmlal_high_lane_s16(sums->high, second, pair, 1);
}

HR_ALWAYS_INLINE int16x8_t widen_low(uint8x16_t bytes) {
    return vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(bytes)));
}

HR_ALWAYS_INLINE int16x8_t widen_high(uint8x16_t bytes) {
    return vreinterpretq_s16_u16(vmovl_high_u8(bytes));
}

HR_ALWAYS_INLINE void filter_down(int16_t *restrict line, const uint8_t *source, size_t stride, int width,
                                  const int16_t *restrict weights, int pairs) {
    enum { SHIFT = HR_WEIGHT_BITS - HR_FRACTION_BITS };
    const int32x4_t zero = vdupq_n_s32(0);
    for (int x = 0; x < width; x += 16) {
        eight_sums left = {zero, zero}, right = {zero, zero};
        for (int pair = 0; pair < pairs; pair++) {
            const uint8_t *from = source + 2 * pair * stride + x;
            uint8x16_t upper = vld1q_u8(from), lower = vld1q_u8(from + stride);
            add_weighted(&left, widen_low(upper), widen_low(lower), weights + 2 * pair);
            add_weighted(&right, widen_high(upper), widen_high(lower), weights + 2 * pair);
        }
        vst1q_s16(line + x, vrshrn_high_n_s32(vrshrn_n_s32(left.low, SHIFT), left.high, SHIFT));
        vst1q_s16(line + x + 8, vrshrn_high_n_s32(vrshrn_n_s32(right.low, SHIFT), right.high, SHIFT));
    }
}

/* Each eight values of `columns` are one column of the eight lines. */
static void transpose_lines(int16_t *columns, const int16_t *lines, size_t width) {
    for (size_t x = 0; x < width; x += 8) {
        int16x8_t block[8];
        for (size_t i = 0; i < 8; i++) block[i] = vld1q_s16(lines + i * width + x);
        hr_transpose_8x8(block);
        for (size_t i = 0; i < 8; i++) vst1q_s16(columns + 8 * (x + i), block[i]);
    }
}

HR_ALWAYS_INLINE int16x8_t weigh_columns(const int16_t *columns, const int16_t *weights, int pairs) {
    eight_sums sums = {vdupq_n_s32(0), vdupq_n_s32(0)};
    for (int pair = 0; pair < pairs; pair++, columns += 16)
        add_weighted(&sums, vld1q_s16(columns), vld1q_s16(columns + 8), weights + 2 * pair);
    return vrshrn_high_n_s32(vrshrn_n_s32(sums.low, HR_WEIGHT_BITS), sums.high, HR_WEIGHT_BITS);
}

HR_ALWAYS_INLINE void filter_across(int16_t *out, size_t out_stride, const int16_t *columns,
                                    const hr_filter *filter, int pairs) {
    const int32_t *first = filter->first;
    const int16_t *weights = filter->weights;
    size_t count = HR_ROUND_UP((size_t)filter->count, HR_FILTER_GROUP);
    for (size_t x = 0; x < count; x += 8) {
        int16x8_t block[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            block[i] =
                weigh_columns(columns + (size_t)8 * first[x + i], weights + (x + i) * 2 * pairs, pairs);
        hr_transpose_8x8(block);
        for (size_t i = 0; i < 8; i++) vst1q_s16(out + i * out_stride + x, block[i]);
    }
}

static void resample(const hr_strip *strip) {
    int width = HR_ROUND_UP(strip->source_width, 16);
    int16_t *lines = strip->scratch, *columns = lines + (size_t)8 * width;
    const hr_filter *filter = strip->horizontal;
    for (int row = 0; row < strip->rows; row += 8) {
        filter_rows_down(lines, width, strip, strip->first_row + row, HR_MIN(8, strip->rows - row));
        transpose_lines(columns, lines, (size_t)width);
        int16_t *out = strip->out + row * strip->out_stride;
        switch (filter->taps / 2) {
        case 2: filter_across(out, strip->out_stride, columns, filter, 2); break;
        case 3: filter_across(out, strip->out_stride, columns, filter, 3); break;
        default: filter_across(out, strip->out_stride, columns, filter, filter->taps / 2); break;
        }
    }
}

HR_ALWAYS_INLINE uint8x16_t to_bytes(int16x8_t first, int16x8_t second) {
    return vqrshrun_high_n_s16(vqrshrun_n_s16(first, HR_FRACTION_BITS), second, HR_FRACTION_BITS);
}

static void narrow(uint8_t *out, const int16_t *in, size_t count) {
    for (size_t i = 0; i < count; i += 16)
        vst1q_u8(out + i, to_bytes(vld1q_s16(in + i), vld1q_s16(in + i + 8)));
}

/* Doubled, because the rounding multiply drops 15 bits and the factors have 14. */
HR_ALWAYS_INLINE int16x8_t centred_chroma(const int16_t *from) {
    return vshlq_n_s16(vsubq_s16(vld1q_s16(from), vdupq_n_s16(128 << HR_FRACTION_BITS)), 1);
}

HR_ALWAYS_INLINE int16x8_t add_share(int16x8_t sum, int16x8_t chroma, int16_t factor) {
    return vaddq_s16(sum, vqrdmulhq_n_s16(chroma, factor));
}

static void narrow_ycc(uint8_t *const rgb[3], const int16_t *const ycc[3], size_t count) {
    const int16_t *lumas = ycc[0], *cbs = ycc[1], *crs = ycc[2];
    uint8_t *reds = rgb[0], *greens = rgb[1], *blues = rgb[2];
    for (size_t i = 0; i < count; i += 16) {
        int16x8_t red[2], green[2], blue[2];
        for (size_t half = 0; half < 2; half++) {
            size_t at = i + 8 * half;
            int16x8_t luma = vld1q_s16(lumas + at), cb = centred_chroma(cbs + at),
                      cr = centred_chroma(crs + at);
            red[half] = add_share(luma, cr, HR_CR_TO_RED);
            green[half] = add_share(add_share(luma, cb, HR_CB_TO_GREEN), cr, HR_CR_TO_GREEN);
            blue[half] = add_share(luma, cb, HR_CB_TO_BLUE);
        }
        vst1q_u8(reds + i, to_bytes(red[0], red[1]));
        vst1q_u8(greens + i, to_bytes(green[0], green[1]));
        vst1q_u8(blues + i, to_bytes(blue[0], blue[1]));
    }
}

HR_ALWAYS_INLINE uint16x4_t to_bfloat16(float32x4_t values) {
    uint32x4_t bits = vreinterpretq_u32_f32(values);
    uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
    return vaddhn_u32(vaddq_u32(bits, odd), vdupq_n_u32(0x7FFF));
}

HR_ALWAYS_INLINE uint16x8_t narrow_floats(const float32x4_t values[2], hr_dtype dtype) {
    if (dtype == HR_BF16) return vcombine_u16(to_bfloat16(values[0]), to_bfloat16(values[1]));
    return vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(values[0]), values[1]));
}

/* It is -ffp-contract=off that keeps the compiler from fusing this multiplication and addition. */
HR_ALWAYS_INLINE void affine_as(void *out, const uint8_t *in, size_t count, const hr_affine *affine,
                                hr_dtype dtype) {
    const float32x4_t scale = vdupq_n_f32(affine->scale), shift = vdupq_n_f32(affine->shift);
    size_t i = 0;
    for (size_t phase = 0; i + 8 <= count; i += 8) {
        uint16x8_t words = vmovl_u8(vld1_u8(in + i));
        uint32x4_t whole[2] = {vmovl_u16(vget_low_u16(words)), vmovl_high_u16(words)};
        float32x4_t values[2];
        for (size_t half = 0; half < 2; half++, phase += 4) {
            float32x4_t rescaled = vaddq_f32(vmulq_f32(vcvtq_f32_u32(whole[half]), scale), shift);
            values[half] = vdivq_f32(vsubq_f32(rescaled, vld1q_f32(affine->mean + phase)),
                                     vld1q_f32(affine->std + phase));
        }
        if (phase == HR_AFFINE_PERIOD) phase = 0;
        if (dtype == HR_F32) {
            vst1q_f32((float *)out + i, values[0]);
            vst1q_f32((float *)out + i + 4, values[1]);
        } else {
            vst1q_u16((uint16_t *)out + i, narrow_floats(values, dtype));
        }
    }
    if (i < count) hr_affine_from(out, in, i, count, affine);
}

/* No store here bypasses the cache, so the scalar table's empty fence stays. */
void hr_pixel_kernels_use_neon(hr_pixel_kernels *kernels) {
    kernels->split3 = split3;
    kernels->merge3 = merge3;
    kernels->resample = resample;
    kernels->narrow = narrow;
    kernels->narrow_ycc = narrow_ycc;
    kernels->affine = affine;
}
