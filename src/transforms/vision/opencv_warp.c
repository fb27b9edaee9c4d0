#include "transforms/vision/opencv.h"
#include "transforms/vision/place.h"

#include <string.h>

/* OpenCV follows an affine map in 1024ths of a pixel, and blends at the nearest 32nd. */
enum { AFFINE_BITS = 10, BLEND_BITS = 5, MOST_TAPS = 4 };

typedef struct {
    const hr_tensor *picture, *fill;
    hr_size size;
    size_t channels;
} source;

/* NaN, from the horizon, comes out far away too. */
static int64_t to_whole(double value) {
    const double far = 1e12;
    return (int64_t)rint(value > -far ? HR_MIN(value, far) : -far);
}

/* Where a pixel comes from along one axis, with `bits` of fraction. Its roundings decide between two pixels,
 * so they are OpenCV's. */
static int64_t position_of(const hr_matrix *matrix, int axis, int x, int y, int bits) {
    const double *row = matrix->at[axis];
    if (!hr_matrix_is_affine(matrix)) {
        double depth = hr_matrix_depth(matrix, (hr_point){x, y});
        return to_whole((row[0] * x + row[1] * y + row[2]) * ((1 << bits) / depth));
    }
    int64_t fine =
        to_whole(row[0] * x * (1 << AFFINE_BITS)) + to_whole((row[1] * y + row[2]) * (1 << AFFINE_BITS));
    return (fine + (1 << (AFFINE_BITS - bits - 1))) >> (AFFINE_BITS - bits);
}

static bool is_inside(const source *from, int64_t x, int64_t y) {
    return x >= 0 && y >= 0 && x < from->size.width && y < from->size.height;
}

static void pick(const source *from, int64_t x, int64_t y, hr_tensor *out, size_t pixel) {
    size_t bytes = from->channels * hr_dtype_size(out->dtype);
    const uint8_t *pixels = from->picture->data;
    memcpy((uint8_t *)out->data + pixel * bytes,
           is_inside(from, x, y) ? pixels + (y * from->size.width + x) * bytes : from->fill->data, bytes);
}

/* Returns the first of the pixels. */
static int64_t weigh(int64_t position, int taps, float weights[MOST_TAPS]) {
    float fraction = (float)(position & ((1 << BLEND_BITS) - 1)) / (1 << BLEND_BITS);
    int before = taps / 2 - 1;
    for (int tap = 0; tap < taps; tap++) {
        float distance = (float)(tap - before) - fraction;
        weights[tap] = taps == MOST_TAPS ? hr_opencv_cubic(distance) : 1 - fabsf(distance);
    }
    return (position >> BLEND_BITS) - before;
}

static float level_at(const source *from, int64_t x, int64_t y, size_t channel) {
    if (!is_inside(from, x, y)) return hr_load_level(from->fill, channel);
    return hr_load_level(from->picture, (size_t)(y * from->size.width + x) * from->channels + channel);
}

static void blend(const source *from, int64_t x, int64_t y, int taps, hr_tensor *out, size_t pixel) {
    float across[MOST_TAPS], down[MOST_TAPS];
    int64_t left = weigh(x, taps, across), top = weigh(y, taps, down);
    for (size_t channel = 0; channel < from->channels; channel++) {
        float sum = 0;
        for (int row = 0; row < taps; row++)
            for (int column = 0; column < taps; column++)
                sum += down[row] * across[column] * level_at(from, left + column, top + row, channel);
        hr_store_level(out, pixel * from->channels + channel, sum);
    }
}

void hr_warp_as_opencv(const hr_tensor *in, hr_size size, const hr_warp *warp, const hr_tensor *fill,
                       hr_tensor *out) {
    /* It counts from the first pixel's centre. */
    hr_matrix to_corner = hr_matrix_of_translation(-0.5, -0.5),
              to_centre = hr_matrix_of_translation(0.5, 0.5);
    hr_matrix matrix = hr_matrix_product(&warp->to_source, &to_corner);
    matrix = hr_matrix_product(&to_centre, &matrix);
    const source from = {in, fill, size, hr_picture_channels(in)};
    int bits = warp->interpolation == HR_OPENCV_NEAREST ? 0 : BLEND_BITS;
    int taps = warp->interpolation == HR_OPENCV_BICUBIC ? MOST_TAPS : 2;
    size_t pixel = 0;
    for (int y = 0; y < warp->size.height; y++) {
        for (int x = 0; x < warp->size.width; x++, pixel++) {
            int64_t across = position_of(&matrix, 0, x, y, bits), down = position_of(&matrix, 1, x, y, bits);
            if (bits == 0)
                pick(&from, across, down, out, pixel);
            else
                blend(&from, across, down, taps, out, pixel);
        }
    }
}
