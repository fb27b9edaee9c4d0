#include "transforms/vision/orientation.h"

#include "core/bytes.h"

static const hr_turn turns[9] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {true, false, true}, [7] = {true, true, true},
    [8] = {false, true, true},
};

static uint32_t read_field(hr_cursor *cursor, int bytes, bool big_endian) {
    if (bytes == 2) return big_endian ? hr_read_u16be(cursor) : hr_read_u16le(cursor);
    return big_endian ? hr_read_u32be(cursor) : hr_read_u32le(cursor);
}

int hr_exif_orientation(hr_span tiff) {
    enum { ORIENTATION_TAG = 0x0112, LONG_TYPE = 4, ENTRY_BYTES = 12 };
    hr_cursor cursor = {.data = tiff.data, .size = tiff.size};
    bool big_endian = hr_read_u16le(&cursor) == ('M' << 8 | 'M');
    bool is_tiff = read_field(&cursor, 2, big_endian) == 42;
    uint32_t directory = read_field(&cursor, 4, big_endian);
    if (!is_tiff || cursor.failed || directory > tiff.size) return HR_UPRIGHT;
    cursor.position = directory;
    for (uint32_t left = read_field(&cursor, 2, big_endian); left > 0; left--) {
        hr_cursor entry = {.data = hr_read_bytes(&cursor, ENTRY_BYTES), .size = ENTRY_BYTES};
        if (cursor.failed) break;
        if (read_field(&entry, 2, big_endian) != ORIENTATION_TAG) continue;
        uint32_t type = read_field(&entry, 2, big_endian);
        hr_read_bytes(&entry, 4); /* the count */
        uint32_t value = read_field(&entry, type == LONG_TYPE ? 4 : 2, big_endian);
        return value >= 1 && value <= 8 ? (int)value : HR_UPRIGHT;
    }
    return HR_UPRIGHT;
}

hr_turn hr_turn_of(int orientation) {
    return turns[orientation];
}

hr_size hr_orient_size(hr_size size, int orientation) {
    return turns[orientation].transpose ? (hr_size){size.height, size.width} : size;
}

static hr_axis reversed(hr_axis axis, int length) {
    axis.source_start = length - axis.source_start - axis.source_length;
    axis.window_start = axis.resized - axis.window_start - axis.window_length;
    return axis;
}

hr_view hr_stored_view(const hr_view *view, hr_size upright, int orientation) {
    hr_axis x = turns[orientation].reverse_x ? reversed(view->x, upright.width) : view->x;
    hr_axis y = turns[orientation].reverse_y ? reversed(view->y, upright.height) : view->y;
    return turns[orientation].transpose ? (hr_view){.x = y, .y = x} : (hr_view){.x = x, .y = y};
}

void hr_turn_upright(uint8_t *out, const hr_bitmap *stored, int orientation, bool flip) {
    assert(stored->channels == 3);
    hr_size size = hr_orient_size(stored->size, orientation);
    ptrdiff_t row = 3 * (ptrdiff_t)stored->size.width;
    ptrdiff_t x_step = turns[orientation].transpose ? row : 3,
              y_step = turns[orientation].transpose ? 3 : row;
    const uint8_t *corner = stored->data;
    if (turns[orientation].reverse_x != flip) {
        corner += (size.width - 1) * x_step;
        x_step = -x_step;
    }
    if (turns[orientation].reverse_y) {
        corner += (size.height - 1) * y_step;
        y_step = -y_step;
    }
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++, out += 3) memcpy(out, corner + y * y_step + x * x_step, 3);
}
