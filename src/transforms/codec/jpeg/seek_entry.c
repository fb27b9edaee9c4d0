#include "transforms/codec/jpeg/seek_entry.h"

#include "core/bytes.h"

enum {
    HEAD_BYTES = 32,
    ROW_HEAD_BYTES = 8, /* the row's first byte, and its checksum */
    POINT_BYTES = 8,
    POSITION_BITS = 28,
    DC_BITS = 12,
    ROW_OVERLAP = 2, /* a row's last byte may be the next one's first, and may have a stuffed byte after it */
    FINEST_PIXELS = 32,
};

static size_t row_bytes(int points) {
    return ROW_HEAD_BYTES + (size_t)points * POINT_BYTES;
}

static uint8_t *row_of(const hr_seek_entry *entry, int row) {
    return entry->bytes + HEAD_BYTES + row * row_bytes(entry->points_a_row);
}

static uint32_t row_start(const hr_seek_entry *entry, int row) {
    return row == entry->mcus.height ? entry->scan_end : hr_load_u32le(row_of(entry, row));
}

int hr_seek_finest_spacing(const hr_jpeg_header *header) {
    return HR_MAX(FINEST_PIXELS / header->mcu_size.width, 1);
}

int hr_seek_spacing_within(const hr_jpeg_header *header, size_t budget) {
    size_t a_row = budget < HEAD_BYTES ? 0 : (budget - HEAD_BYTES) / (size_t)header->mcus.height;
    if (a_row < row_bytes(1)) return header->mcus.width;
    size_t points = (a_row - ROW_HEAD_BYTES) / POINT_BYTES;
    return HR_MAX((int)HR_CEIL_DIV((size_t)header->mcus.width, points), hr_seek_finest_spacing(header));
}

static void derive_layout(hr_seek_entry *entry) {
    entry->mcus = (hr_size){HR_CEIL_DIV(entry->picture.width, entry->mcu_size.width),
                            HR_CEIL_DIV(entry->picture.height, entry->mcu_size.height)};
    entry->points_a_row = HR_CEIL_DIV(entry->mcus.width, entry->spacing);
    entry->size = HEAD_BYTES + entry->mcus.height * row_bytes(entry->points_a_row);
}

hr_status hr_seek_entry_start(hr_seek_entry *out, const hr_jpeg_header *header, size_t jpeg_size, int spacing,
                              hr_arena *arena, hr_error *err) {
    *out = (hr_seek_entry){
        .jpeg_size = (uint32_t)jpeg_size,
        .scan_offset = (uint32_t)header->scan_offset,
        .picture = header->size,
        .mcu_size = header->mcu_size,
        .orientation = header->orientation,
        .spacing = spacing,
    };
    derive_layout(out);
    out->bytes = hr_arena_alloc(arena, out->size);
    return out->bytes ? HR_OK : hr_fail_memory(err);
}

bool hr_seek_entry_set(hr_seek_entry *entry, int row, int index, const hr_seek_point *point) {
    uint8_t *stored = row_of(entry, row);
    if (index == 0) hr_store_u32le(stored, point->byte);
    uint64_t packed = (uint64_t)(point->byte - hr_load_u32le(stored)) * 8 + point->bit;
    bool fits = packed >> POSITION_BITS == 0;
    for (int i = 0; i < 3; i++)
        packed |= (uint64_t)(point->dc[i] + HR_DC_LIMIT) << (POSITION_BITS + i * DC_BITS);
    hr_store_u64le(stored + row_bytes(index), packed);
    return fits;
}

void hr_seek_entry_points(const hr_seek_entry *entry, int row, int first, int count, hr_seek_point *out) {
    const uint8_t *stored = row_of(entry, row);
    uint32_t start = hr_load_u32le(stored);
    for (int index = 0; index < count; index++) {
        uint64_t packed = hr_load_u64le(stored + row_bytes(first + index));
        uint32_t position = (uint32_t)packed & ((1u << POSITION_BITS) - 1);
        out[index].byte = start + position / 8;
        out[index].bit = position % 8;
        for (int i = 0; i < 3; i++)
            out[index].dc[i] =
                (int)(packed >> (POSITION_BITS + i * DC_BITS) & ((1u << DC_BITS) - 1)) - HR_DC_LIMIT;
    }
}

hr_seek_point hr_seek_entry_point(const hr_seek_entry *entry, int row, int index) {
    if (index >= entry->points_a_row) return (hr_seek_point){.byte = row_start(entry, row + 1)};
    hr_seek_point point;
    hr_seek_entry_points(entry, row, index, 1, &point);
    return point;
}

hr_byte_range hr_seek_entry_rows(const hr_seek_entry *entry, int first_row, int end_row) {
    return (hr_byte_range){row_start(entry, first_row), (size_t)row_start(entry, end_row) + ROW_OVERLAP};
}

void hr_seek_entry_seal(hr_seek_entry *entry, const uint8_t *jpeg, const hr_jpeg_kernels *kernels) {
    for (int row = 0; row < entry->mcus.height; row++) {
        hr_byte_range range = hr_seek_entry_rows(entry, row, row + 1);
        hr_store_u32le(row_of(entry, row) + 4,
                       kernels->checksum(jpeg + range.start, range.end - range.start));
    }
    entry->header_checksum = kernels->checksum(jpeg, entry->scan_offset);
    const uint32_t words[] = {entry->jpeg_size, entry->scan_offset, entry->header_checksum, entry->scan_end};
    const int halves[] = {entry->picture.width,   entry->picture.height, entry->mcu_size.width,
                          entry->mcu_size.height, entry->spacing,        entry->orientation};
    uint8_t *next = entry->bytes + 4;
    for (size_t i = 0; i < HR_COUNTOF(words); i++, next += 4) hr_store_u32le(next, words[i]);
    for (size_t i = 0; i < HR_COUNTOF(halves); i++, next += 2) hr_store_u16le(next, (uint16_t)halves[i]);
    hr_store_u32le(entry->bytes, kernels->checksum(entry->bytes + 4, entry->size - 4));
}

static bool rows_are_in_order(const hr_seek_entry *entry) {
    uint32_t previous = entry->scan_offset;
    for (int row = 0; row <= entry->mcus.height; row++) {
        if (row_start(entry, row) < previous) return false;
        previous = row_start(entry, row);
    }
    return (uint64_t)previous + ROW_OVERLAP <= entry->jpeg_size;
}

bool hr_seek_entry_open(hr_seek_entry *out, hr_span stored, uint64_t jpeg_size,
                        const hr_jpeg_kernels *kernels) {
    hr_cursor cursor = {.data = stored.data, .size = stored.size};
    uint32_t checksum = hr_read_u32le(&cursor);
    *out = (hr_seek_entry){.bytes = (uint8_t *)stored.data};
    uint32_t *const words[] = {&out->jpeg_size, &out->scan_offset, &out->header_checksum, &out->scan_end};
    int *const halves[] = {&out->picture.width,   &out->picture.height, &out->mcu_size.width,
                           &out->mcu_size.height, &out->spacing,        &out->orientation};
    for (size_t i = 0; i < HR_COUNTOF(words); i++) *words[i] = hr_read_u32le(&cursor);
    for (size_t i = 0; i < HR_COUNTOF(halves); i++) {
        *halves[i] = hr_read_u16le(&cursor);
        if (*halves[i] == 0) return false;
    }
    if (out->jpeg_size != jpeg_size || out->orientation > 8) return false;
    derive_layout(out);
    return out->size == stored.size && checksum == kernels->checksum(stored.data + 4, stored.size - 4) &&
           rows_are_in_order(out);
}

static bool same_size(hr_size a, hr_size b) {
    return a.width == b.width && a.height == b.height;
}

bool hr_seek_entry_describes(const hr_seek_entry *entry, const hr_jpeg_header *header) {
    return entry->scan_offset == header->scan_offset && same_size(entry->picture, header->size) &&
           same_size(entry->mcu_size, header->mcu_size);
}

bool hr_seek_entry_rows_match(const hr_seek_entry *entry, int first_row, int end_row, const uint8_t *bytes,
                              const hr_jpeg_kernels *kernels) {
    size_t base = row_start(entry, first_row);
    for (int row = first_row; row < end_row; row++) {
        hr_byte_range range = hr_seek_entry_rows(entry, row, row + 1);
        uint32_t checksum = kernels->checksum(bytes + (range.start - base), range.end - range.start);
        if (checksum != hr_load_u32le(row_of(entry, row) + 4)) return false;
    }
    return true;
}
