/* The kernel tables, filled for one processor. */
#ifndef HR_TRANSFORMS_KERNELS_DSP_H
#define HR_TRANSFORMS_KERNELS_DSP_H

#include "transforms/kernels/audio_kernels.h"
#include "transforms/kernels/colour_kernels.h"
#include "transforms/kernels/jpeg_kernels.h"
#include "transforms/kernels/pixel_kernels.h"
#include "transforms/kernels/warp_kernels.h"

typedef struct {
    hr_colour_kernels colour;
    hr_pixel_kernels pixel;
    hr_warp_kernels warp;
    hr_jpeg_kernels jpeg;
    hr_audio_kernels audio;
} hr_dsp;

static inline void hr_dsp_init(hr_dsp *dsp, unsigned cpu_flags) {
    hr_colour_kernels_init(&dsp->colour, cpu_flags);
    hr_pixel_kernels_init(&dsp->pixel, cpu_flags);
    hr_warp_kernels_init(&dsp->warp, cpu_flags);
    hr_jpeg_kernels_init(&dsp->jpeg, cpu_flags);
    hr_audio_kernels_init(&dsp->audio, cpu_flags);
}

#endif
