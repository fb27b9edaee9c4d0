/* The kernels that move, resample and convert pixels. The scalar ones in pixel_kernels.c are the definition;
 * every other gives the same bits. */
#ifndef HR_TRANSFORMS_KERNELS_PIXEL_KERNELS_H
#define HR_TRANSFORMS_KERNELS_PIXEL_KERNELS_H

#include "core/common.h"
#include "headrace/tensor.h"

enum {
    HR_WEIGHT_BITS = 14,   /* a filter's weights sum to 1 << 14 */
    HR_FRACTION_BITS = 6,  /* resampled values are 64 times the 8-bit ones */
    HR_STRIP_ROWS = 16,    /* the most rows that one call resamples */
    HR_FILTER_GROUP = 32,  /* a filter is padded to a multiple of this many outputs */
    HR_PLANE_SLACK = 64,   /* bytes past the end of a plane's row that a kernel may read */
    HR_AFFINE_PERIOD = 48, /* a multiple of every channel count and every vector length */
};

/* Output i is the sum of weights[i * taps + t] * input[first[i] + t]. The padding outputs weigh nothing. */
typedef struct {
    int count;
    int taps;             /* even, so that they can be taken in pairs */
    const int32_t *first; /* even too, in a horizontal filter */
    const int16_t *weights;
} hr_filter;

/* Rows [first_row, first_row + rows) of a resampled plane: down the columns first, then along the rows. */
typedef struct {
    const uint8_t *source; /* the row after the last must be readable too */
    size_t source_stride;
    int source_width;
    const hr_filter *horizontal, *vertical;
    int first_row, rows;
    int16_t *out; /* HR_STRIP_ROWS rows, each padded to HR_FILTER_GROUP; all of it may be written */
    size_t out_stride;
    int16_t *scratch; /* hr_strip_scratch_bytes(), aligned to 64 */
} hr_strip;

static inline size_t hr_strip_scratch_bytes(int source_width) {
    return sizeof(int16_t) * 2 * HR_STRIP_ROWS * HR_ROUND_UP((size_t)source_width, HR_PLANE_SLACK);
}

/* Element i becomes (x * scale + shift - mean[i % 48]) / std[i % 48], each step rounded to float32.
 * Every result must be finite or infinite, never NaN. */
typedef struct {
    float mean[HR_AFFINE_PERIOD], std[HR_AFFINE_PERIOD];
    float scale, shift;
    hr_dtype dtype;    /* float32, float16 or bfloat16 */
    bool bypass_cache; /* a hint for large outputs; call `fence` before another thread reads them */
} hr_affine;

/* JFIF's factors from Cb and Cr to red, green and blue, times 1 << 14. */
enum { HR_CR_TO_RED = 22970, HR_CB_TO_GREEN = -5638, HR_CR_TO_GREEN = -11700, HR_CB_TO_BLUE = 29032 };

typedef struct {
    void (*split3)(uint8_t *const planes[3], const uint8_t *pixels, size_t count);
    void (*merge3)(uint8_t *pixels, const uint8_t *const planes[3], size_t count);
    void (*resample)(const hr_strip *strip);

    /* From resampled values to 8 bits. `count` is a multiple of HR_FILTER_GROUP. */
    void (*narrow)(uint8_t *out, const int16_t *in, size_t count);
    void (*narrow_ycc)(uint8_t *const rgb[3], const int16_t *const ycc[3], size_t count);

    void (*affine)(void *out, const uint8_t *in, size_t count, const hr_affine *affine);
    void (*fence)(void);
} hr_pixel_kernels;

void hr_pixel_kernels_init(hr_pixel_kernels *kernels, unsigned cpu_flags);
void hr_pixel_kernels_use_avx2(hr_pixel_kernels *kernels);
void hr_pixel_kernels_use_avx512(hr_pixel_kernels *kernels);
void hr_pixel_kernels_use_neon(hr_pixel_kernels *kernels);

/* The scalar kernels from element `first` on, for what is left after the last whole vector. */
void hr_split3_from(uint8_t *const planes[3], const uint8_t *pixels, size_t first, size_t count);
void hr_merge3_from(uint8_t *pixels, const uint8_t *const planes[3], size_t first, size_t count);
void hr_affine_from(void *out, const uint8_t *in, size_t first, size_t count, const hr_affine *affine);

#endif
