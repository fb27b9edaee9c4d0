#include "transforms/codec/png.h"

#include "core/bytes.h"
#include "transforms/vision/orientation.h"

#include <png.h>
#include <stdlib.h>

bool hr_png_recognise(hr_span bytes) {
    return bytes.size >= 8 && png_sig_cmp(bytes.data, 0, 8) == 0;
}

static void on_error(png_structp png, const char *message) {
    hr_error_set(png_get_error_ptr(png), "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* Warnings concern chunks that do not change the pixels. */
static void on_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

/* libpng passes over a chunk that it has no memory for, and that may be the orientation. */
static png_voidp on_allocate(png_structp png, png_alloc_size_t size) {
    void *memory = malloc(size);
    if (!memory) *(bool *)png_get_mem_ptr(png) = true;
    return memory;
}

static void on_read(png_structp png, png_bytep out, size_t size) {
    const uint8_t *bytes = hr_read_bytes(png_get_io_ptr(png), size);
    if (!bytes) png_error(png, "the file is cut off");
    memcpy(out, bytes, size);
}

typedef enum { AS_RGB, AS_STORED } pixel_form;

/* libpng would unpack and keep up to a thousand texts and profiles of 8 MB each, which we have no use for. */
static void ignore_ancillary_chunks(png_structp png) {
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
}

static hr_status read_pixels(png_structp png, png_infop info, pixel_form form, hr_arena *arena,
                             hr_bitmap *out, int *orientation, hr_error *err) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours apply, with a better message */
    ignore_ancillary_chunks(png);
    png_read_info(png, info);
    HR_TRY(hr_check_picture_size(png_get_image_width(png, info), png_get_image_height(png, info), err));
    hr_size size = {(int)png_get_image_width(png, info), (int)png_get_image_height(png, info)};
    if (form == AS_RGB) {
        png_set_expand(png);
        png_set_strip_16(png);
        png_set_gray_to_rgb(png);
    } else {
        *out = (hr_bitmap){0};
        if (png_get_channels(png, info) >= 3) return HR_OK;
        png_set_packing(png);
    }
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    size_t stride = png_get_rowbytes(png, info);
    uint8_t *pixels = hr_arena_alloc(arena, stride * size.height);
    if (!pixels) return hr_fail_memory(err);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < size.height; y++) png_read_row(png, pixels + y * stride, NULL);
    png_read_end(png, info);

    png_bytep exif = NULL;
    png_uint_32 exif_size = 0;
    png_get_eXIf_1(png, info, &exif_size, &exif);
    *orientation = hr_exif_orientation((hr_span){exif, exif_size});
    *out = (hr_bitmap){pixels, size, (int)(stride / size.width)};
    return HR_OK;
}

static hr_status read_guarded(png_structp png, png_infop info, pixel_form form, hr_arena *arena,
                              hr_bitmap *out, int *orientation, hr_error *err) {
    if (setjmp(png_jmpbuf(png))) return HR_ERR_CORRUPT;
    return read_pixels(png, info, form, arena, out, orientation, err);
}

static hr_status decode(hr_span bytes, pixel_form form, hr_arena *arena, hr_bitmap *out, int *orientation,
                        hr_error *err) {
    hr_cursor cursor = {.data = bytes.data, .size = bytes.size};
    bool lacks_memory = false;
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, err, on_error, on_warning,
                                               &lacks_memory, on_allocate, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (info) png_set_read_fn(png, &cursor, on_read);
    hr_status status =
        info ? read_guarded(png, info, form, arena, out, orientation, err) : hr_fail_memory(err);
    png_destroy_read_struct(&png, &info, NULL);
    return lacks_memory ? hr_fail_memory(err) : status;
}

hr_status hr_png_decode(hr_span bytes, hr_arena *arena, hr_bitmap *out, int *orientation, hr_error *err) {
    return decode(bytes, AS_RGB, arena, out, orientation, err);
}

hr_status hr_png_decode_samples(hr_span bytes, hr_arena *arena, hr_bitmap *out, int *orientation,
                                hr_error *err) {
    return decode(bytes, AS_STORED, arena, out, orientation, err);
}
