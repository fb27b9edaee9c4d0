/* Vectors of four floats, which every 64-bit processor has, so kernels written in them need no dispatch. */
#ifndef HR_OPS_CPU_VECTOR_H
#define HR_OPS_CPU_VECTOR_H

#include "core/common.h"

#include <string.h>

typedef float hr_f32x4 __attribute__((vector_size(16)));
typedef int32_t hr_mask4 __attribute__((vector_size(16))); /* what comparing gives: all ones where true */

static inline hr_f32x4 hr_load4(const float *from) {
    hr_f32x4 lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

static inline void hr_store4(float *to, hr_f32x4 lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

static inline hr_f32x4 hr_select4(hr_mask4 mask, hr_f32x4 if_true, hr_f32x4 if_false) {
    return (hr_f32x4)((mask & (hr_mask4)if_true) | (~mask & (hr_mask4)if_false));
}

static inline hr_f32x4 hr_zip_low4(hr_f32x4 a, hr_f32x4 b) {
    return (hr_f32x4){a[0], b[0], a[1], b[1]};
}

static inline hr_f32x4 hr_zip_high4(hr_f32x4 a, hr_f32x4 b) {
    return (hr_f32x4){a[2], b[2], a[3], b[3]};
}

static inline hr_f32x4 hr_even4(hr_f32x4 a, hr_f32x4 b) {
    return (hr_f32x4){a[0], a[2], b[0], b[2]};
}

static inline hr_f32x4 hr_odd4(hr_f32x4 a, hr_f32x4 b) {
    return (hr_f32x4){a[1], a[3], b[1], b[3]};
}

/* out[column][row] = in[row][column]. The strides are the distances between rows, in elements. */
void hr_transpose(float *out, size_t out_stride, const float *in, size_t in_stride, size_t rows,
                  size_t columns);

#endif
