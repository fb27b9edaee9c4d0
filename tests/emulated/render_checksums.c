/* Decodes and renders each JPEG in several views and formats, and prints a checksum of every result. */
#include "core/cpu.h"
#include "transforms/codec/jpeg/jpeg.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/jpeg/walk.h"
#include "transforms/vision/render.h"

#include <stdio.h>
#include <stdlib.h>

/* Stands in for libjpeg's. Every picture here holds its own codes. */
hr_span hr_turbo_standard_code(bool is_dc, int number) {
    (void)is_dc, (void)number;
    return (hr_span){0};
}

/* FNV-1a, which owes nothing to the kernels under test. */
static uint64_t checksum_of(const uint8_t *bytes, size_t size) {
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * 0x100000001B3;
    return hash;
}

static hr_pixel_format format_of(hr_dtype dtype, bool planar) {
    hr_pixel_format format;
    hr_pixel_format_init(&format, 3);
    format.dtype = dtype;
    format.planar = planar;
    if (dtype == HR_U8) return format;
    format.scale = 1.0f / 255;
    format.shift = 0.01f;
    format.bypass_cache = true;
    for (int channel = 0; channel < 3; channel++) {
        format.mean[channel] = 0.485f - 0.04f * (float)channel;
        format.std[channel] = 0.229f - 0.002f * (float)channel;
    }
    hr_pixel_format_prepare(&format);
    return format;
}

static hr_status print_renderings(const hr_planes *planes, const hr_view *view, hr_workspace *work,
                                  hr_error *err) {
    const hr_pixel_format formats[] = {format_of(HR_U8, false), format_of(HR_F32, true),
                                       format_of(HR_F16, false), format_of(HR_BF16, true)};
    hr_size size = hr_view_size(view);
    for (size_t i = 0; i < HR_COUNTOF(formats); i++) {
        size_t bytes = (size_t)size.width * size.height * 3 * hr_dtype_size(formats[i].dtype);
        uint8_t *pixels = hr_arena_alloc(&work->scratch, bytes);
        if (!pixels) return hr_fail_memory(err);
        hr_canvas canvas;
        HR_TRY(hr_canvas_init(&canvas, pixels, size, &formats[i], work, err));
        HR_TRY(hr_render_planes(planes, view, &canvas, work, err));
        work->dsp.pixel.fence();
        printf(" %016" PRIx64, checksum_of(pixels, bytes));
    }
    printf("\n");
    return HR_OK;
}

static hr_status print_view(hr_jpeg *jpeg, const hr_placement *placement, hr_workspace *work, hr_error *err) {
    hr_view view = hr_view_of_whole(jpeg->header.size);
    if (!hr_view_compose(&view, placement))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the view is not one step");
    int coarsest = HR_MIN(view.x.source_length / view.x.resized, view.y.source_length / view.y.resized);
    hr_planes planes;
    bool is_ours;
    HR_TRY(hr_jpeg_decode(jpeg, hr_view_reach(&view), coarsest, work, &planes, &is_ours, err));
    if (!is_ours) return hr_fail(err, HR_ERR_CORRUPT, "decoding left the seek points");
    return print_renderings(&planes, &view, work, err);
}

static hr_status print_file(const char *path, hr_workspace *work, hr_error *err) {
    hr_encoded encoded = {0};
    HR_TRY(hr_read_whole_file(path, SIZE_MAX, &work->scratch, &encoded.bytes, err));
    HR_TRY(hr_jpeg_make_entry(encoded.bytes, work, &encoded.seek_entry, err));
    printf("%s, seek entry: %016" PRIx64 "\n", path,
           checksum_of(encoded.seek_entry.data, encoded.seek_entry.size));
    hr_jpeg jpeg;
    bool is_ours;
    HR_TRY(hr_jpeg_open(&jpeg, &encoded, work, &is_ours, err));
    if (!is_ours || !jpeg.entry_is_stored) return hr_fail(err, HR_ERR_CORRUPT, "its seek entry was refused");

    hr_size size = jpeg.header.size;
    hr_box whole = {0, 0, size.width, size.height};
    hr_box part = {size.width / 3, size.height / 4, size.width / 2, size.height / 2};
    const hr_placement placements[] = {
        hr_placement_of(whole),
        {.crop = part, .size = {part.width, part.height}, .flip = true},
        {.crop = whole, .size = {224, 100}, .antialias = true},
        {.crop = part, .size = {201, 131}, .flip = true},
        {.crop = whole, .size = {33, 17}, .antialias = true},
    };
    for (size_t i = 0; i < HR_COUNTOF(placements); i++) {
        printf("%s, view %zu:", path, i);
        HR_TRY(print_view(&jpeg, &placements[i], work, err));
    }
    return HR_OK;
}

int main(int argc, char **argv) {
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    hr_status status = HR_OK;
    for (int i = 1; i < argc && status == HR_OK; i++) {
        hr_error err;
        status = print_file(argv[i], &work, &err);
        if (status != HR_OK) fprintf(stderr, "%s: %s\n", argv[i], err.message);
        hr_arena_reset(&work.scratch);
    }
    hr_workspace_free(&work);
    return status == HR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
