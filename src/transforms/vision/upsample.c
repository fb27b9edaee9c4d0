#include "transforms/vision/upsample.h"

#include "core/bytes.h"

typedef struct {
    uint8_t *pixels;
    uint16_t *scratch;
} line_buffers;

static const uint8_t *sample_row(const hr_plane *plane, int sample) {
    return plane->data + (size_t)(sample - plane->y.first) * plane->stride;
}

static void blend_rows(uint8_t *restrict out, const uint8_t *near, const uint8_t *far, int count, int bias) {
    for (int x = 0; x < count; x++) out[x] = (uint8_t)((3 * near[x] + far[x] + bias) >> 2);
}

/* The plane's pixels [box.x, box.x + box.width) of the picture's row `y`. */
static const uint8_t *full_row(const hr_plane *plane, hr_box box, int y, line_buffers line,
                               const hr_jpeg_kernels *kernels) {
    const uint8_t *near = sample_row(plane, y / plane->y.factor);
    const uint8_t *far = plane->y.smooth ? sample_row(plane, hr_sampling_neighbour(&plane->y, y)) : near;
    if (plane->x.smooth) {
        bool both = plane->y.smooth;
        kernels->upsample(line.pixels, &(hr_upsample_row){near, far, plane->x.count, both ? 8 : 4,
                                                          both ? 7 : 8, line.scratch});
        return line.pixels + (box.x - 2 * plane->x.first);
    }
    if (plane->y.smooth) {
        blend_rows(line.pixels, near, far, box.width, 1 + y % 2);
        return line.pixels;
    }
    if (plane->x.factor == 1) return near;
    for (int x = 0; x < box.width; x++) line.pixels[x] = near[(box.x + x) / plane->x.factor - plane->x.first];
    return line.pixels;
}

static void reverse(uint8_t *restrict out, const uint8_t *restrict in, size_t count) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8) hr_store_u64le(out + i, hr_load_u64be(in + count - 8 - i));
    for (; i < count; i++) out[i] = in[count - 1 - i];
}

hr_status hr_upsample_planes(const hr_planes *planes, hr_box box, bool flip, const hr_canvas *canvas,
                             hr_workspace *work, hr_error *err) {
    enum { MARGIN = 8 }; /* upsampling gives a few pixels on each side of the box */
    size_t width = (size_t)box.width, room = width + MARGIN;
    uint8_t *memory = hr_arena_alloc(&work->scratch, 9 * room);
    uint16_t *scratch = hr_arena_alloc(&work->scratch, room * sizeof *scratch);
    if (!memory || !scratch) return hr_fail_memory(err);
    uint8_t *const rgb[3] = {memory + 6 * room, memory + 7 * room, memory + 8 * room};
    for (int y = 0; y < box.height; y++) {
        const uint8_t *lines[3] = {0};
        for (int i = 0; i < planes->count; i++) {
            line_buffers line = {memory + i * room, scratch};
            lines[i] = full_row(&planes->planes[i], box, box.y + y, line, &work->dsp.jpeg);
            if (!flip) continue;
            reverse(memory + (3 + i) * room, lines[i], width);
            lines[i] = memory + (3 + i) * room;
        }
        if (planes->colour == HR_COLOUR_GREY) lines[1] = lines[2] = lines[0];
        if (planes->colour == HR_COLOUR_YCC) work->dsp.jpeg.ycc_to_rgb(rgb, lines, width);
        hr_canvas_put_planes(canvas, y, 1,
                             planes->colour == HR_COLOUR_YCC ? (const uint8_t *const *)rgb : lines, 0);
    }
    return HR_OK;
}
