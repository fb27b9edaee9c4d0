/* The kernels that sample a picture along a slanted line. The scalar ones in warp_kernels.c are the
 * definition; every other gives the same bits. */
#ifndef HR_TRANSFORMS_KERNELS_WARP_KERNELS_H
#define HR_TRANSFORMS_KERNELS_WARP_KERNELS_H

#include "core/common.h"

enum {
    HR_WARP_BITS = 16,       /* of fraction in a position */
    HR_WARP_REACH = 1 << 14, /* no side, and no position on a line, is further from zero */
};

/* Pixel i of `out` is the picture at (x + i * step_x, y + i * step_y), or `fill` if that lies outside it.
 * The first pixel's centre is at (0.5, 0.5). */
typedef struct {
    const uint8_t *pixels; /* interleaved, and 4 bytes at least */
    int width, height;
    int channels; /* 1 to 4 */
    uint8_t fill[4];
    int32_t x, y, step_x, step_y;
    uint8_t *out;
    int count;
    const int32_t *xs, *ys; /* if set, the positions instead, for a line whose steps are uneven */
} hr_warp_line;

typedef struct {
    void (*nearest)(const hr_warp_line *line);
    void (*bilinear)(const hr_warp_line *line);
} hr_warp_kernels;

void hr_warp_kernels_init(hr_warp_kernels *kernels, unsigned cpu_flags);
void hr_warp_kernels_use_avx2(hr_warp_kernels *kernels);

/* The scalar kernels from pixel `first` on, for what is left after the last whole vector. */
void hr_warp_nearest_from(const hr_warp_line *line, int first);
void hr_warp_bilinear_from(const hr_warp_line *line, int first);

#endif
