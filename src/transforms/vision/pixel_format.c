#include "transforms/vision/pixel_format.h"

void hr_pixel_format_init(hr_pixel_format *format, int channels) {
    assert(channels >= 1 && channels <= HR_MAX_CHANNELS);
    *format = (hr_pixel_format){.channels = channels, .dtype = HR_U8, .scale = 1, .std = {1, 1, 1, 1}};
}

void hr_pixel_format_prepare(hr_pixel_format *format) {
    for (int plane = 0; plane < format->channels; plane++) {
        hr_affine *affine = &format->affine[plane];
        affine->scale = format->scale;
        affine->shift = format->shift;
        affine->dtype = format->dtype;
        affine->bypass_cache = format->bypass_cache;
        for (int i = 0; i < HR_AFFINE_PERIOD; i++) {
            int channel = format->planar ? plane : i % format->channels;
            affine->mean[i] = format->mean[channel];
            affine->std[i] = format->std[channel];
        }
    }
}
