#include "transforms/gpu/format.h"

#include "core/cast.h"
#include "transforms/kernels/colour_kernels.h"

/* A smaller type fills the low bits. */
typedef union {
    uint32_t bits;
    float single;
    uint16_t half;
} element;

hr_status hr_gpu_format_init(hr_gpu_format *out, const hr_pixel_format *format, hr_size size, hr_arena *arena,
                             hr_error *err) {
    uint32_t *levels = hr_arena_array(arena, (size_t)3 * HR_LEVELS, sizeof *levels);
    if (!levels) return hr_fail_memory(err);
    *out = (hr_gpu_format){size, (int)hr_dtype_size(format->dtype), format->planar, .levels = levels};
    hr_pixel_format by_channel = *format;
    by_channel.planar = true;
    hr_pixel_format_prepare(&by_channel);
    for (int i = 0; i < 3 * HR_LEVELS; i++) {
        uint8_t level = (uint8_t)i;
        element result = {format->dtype == HR_U8 ? level : 0};
        if (format->dtype != HR_U8) hr_affine_from(&result, &level, 0, 1, &by_channel.affine[i / HR_LEVELS]);
        levels[i] = result.bits;
    }
    return HR_OK;
}

/* A number that is stored as `first`, and then cast to `last`. */
static uint32_t bits_after(double number, hr_dtype first, hr_dtype last) {
    element stored = {0}, cast = {0};
    hr_tensor before = {first, {0}, &stored}, after = {last, {0}, &cast};
    hr_store_number(&before, 0, number);
    hr_cast(&after, &before);
    return cast.bits;
}

hr_status hr_gpu_format_add_erasing(hr_gpu_format *format, hr_dtype result, const hr_erasing_params *params,
                                    hr_dtype erased, hr_arena *arena, hr_error *err) {
    for (size_t channel = 0; channel < 3; channel++) {
        double value = params->value.values[channel % params->value.count];
        format->paint[channel] = erased == HR_U8 ? format->levels[channel * HR_LEVELS + (size_t)value]
                                                 : bits_after(value, erased, result);
    }
    format->paints_noise = params->noise;
    format->noise_is_planar = !params->is_hwc;
    if (!params->noise || erased == HR_U8) return HR_OK;
    uint32_t *quantiles = hr_arena_array(arena, HR_QUANTILES, sizeof *quantiles);
    if (!quantiles) return hr_fail_memory(err);
    for (int i = 0; i < HR_QUANTILES; i++) quantiles[i] = bits_after(params->quantiles[i], erased, result);
    format->quantiles = quantiles;
    return HR_OK;
}
