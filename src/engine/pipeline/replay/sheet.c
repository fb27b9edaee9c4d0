#include "engine/pipeline/replay/sheet.h"

#include "core/staged_file.h"
#include "transforms/codec/picture.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

/* The ground is neither black nor white, so that padding and a picture's edge show against it. */
enum { GAP = 8, GROUND = 96, RGB = 3 };

void hr_sheet_free(hr_sheet *sheet) {
    hr_buffer_free(&sheet->pixels);
}

/* A double gap sets the first cell of a line apart. */
static int left_of_cell(const hr_sheet *sheet, int cell) {
    return GAP + cell * (sheet->cell + GAP) + (cell > 0 ? GAP : 0);
}

hr_size hr_sheet_size(const hr_sheet *sheet, int lines) {
    return (hr_size){left_of_cell(sheet, sheet->cells_a_line), GAP + lines * (sheet->cell + GAP)};
}

hr_status hr_sheet_add_line(hr_sheet *sheet, hr_error *err) {
    hr_size size = hr_sheet_size(sheet, sheet->lines + 1);
    size_t added = (size_t)size.width * size.height * RGB - sheet->pixels.size;
    uint8_t *room = hr_buffer_extend(&sheet->pixels, added);
    if (!room) return hr_fail_memory(err);
    memset(room, GROUND, added);
    sheet->lines++;
    return HR_OK;
}

static hr_box centre_in_cell(const hr_sheet *sheet, int cell, hr_size size) {
    int top = hr_sheet_size(sheet, sheet->lines - 1).height;
    return (hr_box){left_of_cell(sheet, cell) + (sheet->cell - size.width) / 2,
                    top + (sheet->cell - size.height) / 2, size.width, size.height};
}

static uint8_t *pixel_at(const hr_sheet *sheet, int x, int y) {
    return sheet->pixels.data + ((size_t)y * hr_sheet_size(sheet, sheet->lines).width + x) * RGB;
}

static int shrunk_side(int side, int longest, int cell) {
    int rounded = (int)(((int64_t)side * cell + longest / 2) / longest);
    return HR_MAX(rounded, 1);
}

static hr_status shrink(hr_bitmap *bitmap, int cell, hr_workspace *work, hr_error *err) {
    hr_size size = bitmap->size;
    int longest = HR_MAX(size.width, size.height);
    if (longest <= cell) return HR_OK;
    hr_placement placement = hr_placement_of((hr_box){0, 0, size.width, size.height});
    placement.size =
        (hr_size){shrunk_side(size.width, longest, cell), shrunk_side(size.height, longest, cell)};
    placement.antialias = true;
    hr_view view = hr_view_of_whole(size);
    hr_view_compose(&view, &placement); /* a first resize always composes */
    hr_picture picture = hr_picture_of_bitmap(*bitmap);
    return hr_picture_to_bitmap(&picture, &view, work, bitmap, err);
}

hr_status hr_sheet_draw(hr_sheet *sheet, int cell, hr_bitmap picture, hr_workspace *work, hr_box *out,
                        hr_error *err) {
    HR_TRY(shrink(&picture, sheet->cell, work, err));
    hr_size size = picture.size;
    int factor = sheet->cell / HR_MAX(size.width, size.height);
    *out = centre_in_cell(sheet, cell, (hr_size){size.width * factor, size.height * factor});
    for (int y = 0; y < out->height; y++) {
        const uint8_t *row = picture.data + (size_t)(y / factor) * size.width * picture.channels;
        uint8_t *next = pixel_at(sheet, out->x, out->y + y);
        for (int x = 0; x < out->width; x++)
            for (int channel = 0; channel < RGB; channel++)
                *next++ = row[x / factor * picture.channels + channel % picture.channels];
    }
    return HR_OK;
}

hr_box hr_sheet_cross_out(hr_sheet *sheet, int cell) {
    static const uint8_t red[RGB] = {200, 0, 0}, white[RGB] = {255, 255, 255};
    int side = sheet->cell, thickness = 1 + side / 48;
    hr_box box = centre_in_cell(sheet, cell, (hr_size){side, side});
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            bool is_on_cross = abs(x - y) < thickness || abs(x + y - (side - 1)) < thickness;
            memcpy(pixel_at(sheet, box.x + x, box.y + y), is_on_cross ? white : red, RGB);
        }
    return box;
}

hr_status hr_encode_png(hr_bitmap bitmap, hr_buffer *out, hr_error *err) {
    static const png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
    hr_size size = bitmap.size;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)size.width,
                       .height = (png_uint_32)size.height,
                       .format = formats[bitmap.channels - 1],
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    if (!hr_buffer_extend(out, bytes)) return hr_fail_memory(err);
    if (!png_image_write_to_memory(&image, out->data, &bytes, 0, bitmap.data, 0, NULL))
        return hr_fail(err, HR_ERR_MEMORY, "cannot encode the PNG: %s", image.message);
    out->size = bytes;
    return HR_OK;
}

hr_status hr_sheet_encode(const hr_sheet *sheet, hr_buffer *out, hr_error *err) {
    return hr_encode_png((hr_bitmap){sheet->pixels.data, hr_sheet_size(sheet, sheet->lines), RGB}, out, err);
}

hr_status hr_sheet_save(const hr_sheet *sheet, const char *path, bool replace, hr_error *err) {
    hr_buffer png = {0};
    hr_status status = hr_sheet_encode(sheet, &png, err);
    if (status == HR_OK) status = hr_write_whole_file(path, png.data, png.size, replace, err);
    hr_buffer_free(&png);
    return status;
}
