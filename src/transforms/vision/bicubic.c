#include "transforms/vision/bicubic.h"

#include "transforms/vision/place.h"

#include <math.h>

enum { WEIGHT_BITS = 22, HALF = 1 << (WEIGHT_BITS - 1) };

/* One output of an axis. */
typedef struct {
    int first, count;
    double *weights;
    int32_t *whole_weights; /* for bytes */
} taps;

typedef struct {
    int length, resized;
    bool antialias, is_mirrored;
} axis;

static double cubic(double distance) {
    const double a = -0.5, x = fabs(distance);
    if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static void weigh(taps *output, double centre, double stretch) {
    double sum = 0, shrink = 1 / stretch;
    for (int i = 0; i < output->count; i++) {
        output->weights[i] = cubic((output->first + i - centre + 0.5) * shrink);
        sum += output->weights[i];
    }
    for (int i = 0; i < output->count; i++) {
        output->weights[i] /= sum;
        double scaled = output->weights[i] * (1 << WEIGHT_BITS);
        output->whole_weights[i] = (int32_t)(scaled + copysign(0.5, scaled));
    }
}

/* NULL when memory is short. */
static const taps *build_filter(axis along, hr_arena *arena) {
    double scale = (double)along.length / along.resized, stretch = along.antialias ? fmax(scale, 1) : 1;
    size_t room = 2 * (size_t)ceil(2 * stretch) + 1, outputs = (size_t)along.resized;
    taps *filter = hr_arena_alloc(arena, outputs * sizeof *filter);
    double *weights = hr_arena_alloc(arena, outputs * room * sizeof *weights);
    int32_t *whole_weights = hr_arena_alloc(arena, outputs * room * sizeof *whole_weights);
    if (!filter || !weights || !whole_weights) return NULL;
    for (size_t i = 0; i < outputs; i++) {
        double centre = ((double)i + 0.5) * scale;
        int first = (int)fmax(centre - 2 * stretch + 0.5, 0);
        int end = (int)fmin(centre + 2 * stretch + 0.5, along.length);
        taps *output = &filter[along.is_mirrored ? outputs - 1 - i : i];
        *output = (taps){first, end - first, weights + i * room, whole_weights + i * room};
        weigh(output, centre, stretch);
    }
    return filter;
}

static uint8_t to_byte(int32_t sum) {
    return (uint8_t)(HR_CLAMP(sum, 0, 255 << WEIGHT_BITS) >> WEIGHT_BITS);
}

/* Each of these makes `length` elements, from the items of that length in `in`. */

HR_ALWAYS_INLINE void mix_bytes(uint8_t *restrict out, const uint8_t *restrict in, size_t length,
                                const taps *output, int32_t *restrict sums) {
    in += output->first * length;
    for (size_t i = 0; i < length; i++) sums[i] = HALF;
    for (int tap = 0; tap < output->count; tap++, in += length)
        for (size_t i = 0; i < length; i++) sums[i] += in[i] * output->whole_weights[tap];
    for (size_t i = 0; i < length; i++) out[i] = to_byte(sums[i]);
}

static void mix_floats(float *out, const float *in, size_t length, const taps *output) {
    in += output->first * length;
    for (size_t i = 0; i < length; i++) {
        double sum = 0;
        for (int tap = 0; tap < output->count; tap++) sum += in[tap * length + i] * output->weights[tap];
        out[i] = (float)sum;
    }
}

/* Resizes a line whose items are `length` elements each: the pixels of a row, or the rows of a picture. */
static void resize_line(void *out, const void *in, hr_dtype dtype, size_t length, const taps *filter,
                        size_t count, int32_t *sums) {
    int32_t pixel[3];
    if (dtype == HR_F32)
        for (size_t i = 0; i < count; i++) mix_floats((float *)out + i * length, in, length, &filter[i]);
    else if (length == 3)
        for (size_t i = 0; i < count; i++) mix_bytes((uint8_t *)out + i * 3, in, 3, &filter[i], pixel);
    else
        for (size_t i = 0; i < count; i++)
            mix_bytes((uint8_t *)out + i * length, in, length, &filter[i], sums);
}

hr_status hr_resize_bicubic(const hr_tensor *in, const hr_placement *placement, hr_tensor *out,
                            hr_arena *arena, hr_error *err) {
    hr_box crop = placement->crop;
    hr_size size = placement->size;
    HR_TRY(hr_check_picture_size(size.width, crop.height, err));
    size_t channels = hr_picture_channels(in), pixel_bytes = channels * hr_dtype_size(in->dtype);
    size_t row_bytes = size.width * pixel_bytes;
    const taps *across =
        build_filter((axis){crop.width, size.width, placement->antialias, placement->flip}, arena);
    const taps *down =
        build_filter((axis){crop.height, size.height, placement->antialias, placement->upside_down}, arena);
    uint8_t *narrowed = hr_arena_alloc(arena, crop.height * row_bytes);
    int32_t *sums = hr_arena_alloc(arena, size.width * channels * sizeof *sums);
    if (!across || !down || !narrowed || !sums) return hr_fail_memory(err);
    for (int y = 0; y < crop.height; y++) {
        const uint8_t *row =
            (const uint8_t *)in->data + ((crop.y + y) * in->shape.dims[1] + crop.x) * pixel_bytes;
        resize_line(narrowed + y * row_bytes, row, in->dtype, channels, across, (size_t)size.width, sums);
    }
    resize_line(out->data, narrowed, in->dtype, size.width * channels, down, (size_t)size.height, sums);
    return HR_OK;
}
