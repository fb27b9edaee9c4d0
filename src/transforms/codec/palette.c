#include "transforms/codec/palette.h"

#include <string.h>

hr_status hr_palette_picture_init(hr_palette_picture *out, int64_t width, int64_t height, hr_arena *arena,
                                  hr_error *err) {
    HR_TRY(hr_check_picture_size(width, height, err));
    *out = (hr_palette_picture){.indices = hr_arena_array(arena, (size_t)height, (size_t)width),
                                .size = {(int)width, (int)height}};
    return out->indices ? HR_OK : hr_fail_memory(err);
}

hr_status hr_palette_to_rgb(const hr_palette_picture *picture, hr_arena *arena, hr_bitmap *out,
                            hr_error *err) {
    size_t count = (size_t)picture->size.width * picture->size.height;
    uint8_t *pixels = hr_arena_alloc(arena, count * 3);
    if (!pixels) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) memcpy(pixels + 3 * i, picture->colours[picture->indices[i]], 3);
    *out = (hr_bitmap){pixels, picture->size, 3};
    return HR_OK;
}
