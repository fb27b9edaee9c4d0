#include "transforms/vision/opencv.h"
#include "transforms/vision/place.h"

#include <string.h>

/* Each output has `taps` pixels and weights. Beyond an edge, the edge's pixel is repeated. */
typedef struct {
    int length, resized, taps;
    int *pixels;
    float *weights;
} filter;

/* Each of these weighs the pixels of output `index`, and returns the first. */
typedef int weigher(const filter *along, int index, float *weights);

static int weigh_cubic(const filter *along, int index, float *weights) {
    double centre = (index + 0.5) * along->length / along->resized - 0.5;
    int first = (int)floor(centre) - 1;
    for (int tap = 0; tap < 4; tap++) weights[tap] = hr_opencv_cubic((float)(first + tap - centre));
    return first;
}

static int weigh_area(const filter *along, int index, float *weights) {
    double scale = (double)along->length / along->resized, start = index * scale;
    int first = (int)start;
    for (int tap = 0; tap < along->taps; tap++) {
        double overlap = fmin(first + tap + 1, start + scale) - fmax(first + tap, start);
        weights[tap] = (float)(fmax(overlap, 0) / scale);
    }
    return first;
}

/* If either axis grows, OpenCV gives an area's first pixel its share and the second all the rest. */
static int weigh_area_roughly(const filter *along, int index, float *weights) {
    double growth = (double)along->resized / along->length;
    int first = (int)(index * (1 / growth));
    float rest = (float)(index + 1 - (first + 1) * growth);
    weights[1] = rest > 0 ? rest - floorf(rest) : 0;
    weights[0] = 1 - weights[1];
    return first;
}

static bool build_filter(filter *along, weigher *weigh, hr_arena *arena) {
    along->taps = weigh == weigh_cubic ? 4 : 2;
    if (weigh == weigh_area) along->taps += along->length / along->resized;
    size_t taps = (size_t)along->taps;
    along->pixels = hr_arena_array(arena, along->resized * taps, sizeof *along->pixels);
    along->weights = hr_arena_array(arena, along->resized * taps, sizeof *along->weights);
    if (!along->pixels || !along->weights) return false;
    for (int index = 0; index < along->resized; index++) {
        int first = weigh(along, index, along->weights + index * taps);
        for (int tap = 0; tap < along->taps; tap++)
            along->pixels[index * taps + tap] = HR_CLAMP(first + tap, 0, along->length - 1);
    }
    return true;
}

static weigher *weigher_for(const hr_placement *placement) {
    if (placement->interpolation == HR_OPENCV_BICUBIC) return weigh_cubic;
    hr_box crop = placement->crop;
    bool grows = placement->size.width > crop.width || placement->size.height > crop.height;
    return grows ? weigh_area_roughly : weigh_area;
}

static void add_row(float *restrict line, size_t length, const hr_tensor *in, size_t start, float weight) {
    const hr_tensor picture = *in; /* a copy, so that the test of its type leaves the loop */
    for (size_t i = 0; i < length; i++) line[i] += weight * hr_load_level(&picture, start + i);
}

static void resize_line(hr_tensor *out, size_t start, const float *line, size_t channels,
                        const filter *across) {
    const int *pixels = across->pixels;
    const float *weights = across->weights;
    for (int x = 0; x < across->resized; x++, pixels += across->taps, weights += across->taps) {
        for (size_t channel = 0; channel < channels; channel++) {
            float sum = 0;
            for (int tap = 0; tap < across->taps; tap++)
                sum += weights[tap] * line[pixels[tap] * channels + channel];
            hr_store_level(out, start++, sum);
        }
    }
}

hr_status hr_resize_as_opencv(const hr_tensor *in, const hr_placement *placement, hr_tensor *out,
                              hr_arena *arena, hr_error *err) {
    hr_box crop = placement->crop;
    size_t channels = hr_picture_channels(in), length = crop.width * channels;
    filter across = {.length = crop.width, .resized = placement->size.width};
    filter down = {.length = crop.height, .resized = placement->size.height};
    weigher *weigh = weigher_for(placement);
    float *line = hr_arena_alloc(arena, length * sizeof *line);
    if (!line || !build_filter(&across, weigh, arena) || !build_filter(&down, weigh, arena))
        return hr_fail_memory(err);
    for (size_t y = 0; y < (size_t)down.resized; y++) {
        memset(line, 0, length * sizeof *line);
        for (size_t tap = y * down.taps; tap < (y + 1) * down.taps; tap++) {
            size_t start = (size_t)((crop.y + down.pixels[tap]) * in->shape.dims[1] + crop.x) * channels;
            add_row(line, length, in, start, down.weights[tap]);
        }
        resize_line(out, y * across.resized * channels, line, channels, &across);
    }
    return HR_OK;
}
