#include "transforms/codec/mask.h"

#include "core/bytes.h"
#include "core/tensor.h"
#include "transforms/codec/bmp.h"
#include "transforms/codec/gif.h"
#include "transforms/codec/png.h"
#include "transforms/vision/orientation.h"

/* One number for each pixel of a bitmap: its first byte, or its first two with the high one first. */
typedef struct {
    hr_bitmap bitmap; /* without data if the picture is in colour */
    bool is_wide;
} stored_numbers;

static size_t pixel_count(const hr_bitmap *bitmap) {
    return (size_t)bitmap->size.width * bitmap->size.height;
}

static bool is_grey(const hr_bitmap *rgb) {
    for (const uint8_t *pixel = rgb->data; pixel < rgb->data + 3 * pixel_count(rgb); pixel += 3)
        if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return false;
    return true;
}

/* The numbers are turned as the first bytes of RGB pixels. */
static hr_status turn_upright(hr_bitmap *bitmap, int orientation, hr_arena *arena, hr_error *err) {
    size_t count = pixel_count(bitmap), channels = (size_t)bitmap->channels;
    uint8_t *stored = hr_arena_array(arena, count, 3), *upright = hr_arena_alloc(arena, count * 3);
    if (!stored || !upright) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) memcpy(stored + 3 * i, bitmap->data + channels * i, channels);
    hr_turn_upright(upright, &(hr_bitmap){stored, bitmap->size, 3}, orientation, false);
    *bitmap = (hr_bitmap){upright, hr_orient_size(bitmap->size, orientation), 3};
    return HR_OK;
}

static hr_status read_png(hr_span bytes, bool apply_exif, hr_arena *arena, stored_numbers *out,
                          hr_error *err) {
    int orientation = HR_UPRIGHT;
    HR_TRY(hr_png_decode_samples(bytes, arena, &out->bitmap, &orientation, err));
    out->is_wide = out->bitmap.channels == 2;
    if (!out->bitmap.data || !apply_exif || orientation == HR_UPRIGHT) return HR_OK;
    return turn_upright(&out->bitmap, orientation, arena, err);
}

static hr_status read_numbers(hr_span bytes, const hr_decode_options *options, hr_workspace *work,
                              stored_numbers *out, hr_error *err) {
    if (hr_png_recognise(bytes)) return read_png(bytes, options->apply_exif, &work->scratch, out, err);
    if (hr_gif_recognise(bytes) || hr_bmp_recognise(bytes)) {
        hr_palette_picture picture = {0};
        HR_TRY(hr_gif_recognise(bytes) ? hr_gif_decode(bytes, &work->scratch, &picture, err)
                                       : hr_bmp_decode_indices(bytes, &work->scratch, &picture, err));
        out->bitmap = (hr_bitmap){picture.indices, picture.size, 1};
        return HR_OK;
    }
    /* WebP has no grey form, and a grey JPEG is often stored in three channels. */
    HR_TRY(hr_picture_decode(&(hr_encoded){.bytes = bytes}, options, work, &out->bitmap, err));
    if (!is_grey(&out->bitmap)) out->bitmap.data = NULL;
    return HR_OK;
}

hr_status hr_mask_decode(hr_span bytes, const hr_decode_options *options, hr_workspace *work, hr_tensor *out,
                         hr_error *err) {
    stored_numbers stored = {0};
    HR_TRY(read_numbers(bytes, options, work, &stored, err));
    const hr_bitmap *bitmap = &stored.bitmap;
    if (!bitmap->data)
        return hr_fail(err, HR_ERR_TYPE,
                       "the picture is stored in colour, so it has no class numbers; mode \"mask\" needs a "
                       "palette or grey picture");
    hr_shape shape = {2, {bitmap->size.height, bitmap->size.width}};
    HR_TRY(hr_tensor_alloc(out, HR_U16, &shape, &work->scratch, err));
    uint16_t *numbers = out->data;
    const uint8_t *pixel = bitmap->data;
    for (size_t i = 0, count = pixel_count(bitmap); i < count; i++, pixel += bitmap->channels)
        numbers[i] = stored.is_wide ? hr_load_u16be(pixel) : *pixel;
    return HR_OK;
}
