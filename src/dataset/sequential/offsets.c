#include "dataset/sequential/offsets.h"

#include "core/bytes.h"

enum { RECORDS_PER_CHECKPOINT = 64, LONGEST_NUMBER = 10 };

static void append_number(hr_buffer *coded, uint64_t number) {
    uint8_t bytes[LONGEST_NUMBER];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7) bytes[length++] = (uint8_t)(number | 0x80);
    bytes[length++] = (uint8_t)number;
    hr_buffer_append(coded, bytes, length);
}

HR_ALWAYS_INLINE uint64_t read_number(hr_cursor *cursor) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = hr_read_u8(cursor);
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return number;
    }
    cursor->failed = true;
    return 0;
}

HR_ALWAYS_INLINE hr_record_range read_record(hr_cursor *cursor, uint64_t previous_end) {
    uint64_t size_and_flag = read_number(cursor);
    uint64_t gap = size_and_flag & 1 ? read_number(cursor) : 0;
    return (hr_record_range){previous_end + gap, size_and_flag >> 1};
}

static void count_record(hr_offsets *offsets, hr_record_range record, size_t position) {
    if (offsets->count % RECORDS_PER_CHECKPOINT == 0) {
        hr_offset_place place = {offsets->count, offsets->end, position};
        hr_buffer_append(&offsets->checkpoints, &place, sizeof place);
    }
    offsets->count++;
    offsets->end = record.offset + record.size;
}

hr_status hr_offsets_append(hr_offsets *offsets, hr_record_range record, hr_error *err) {
    assert(record.offset >= offsets->end);
    uint64_t gap = record.offset - offsets->end;
    count_record(offsets, record, offsets->coded.size);
    append_number(&offsets->coded, record.size << 1 | (gap != 0));
    if (gap) append_number(&offsets->coded, gap);
    return offsets->coded.failed || offsets->checkpoints.failed ? hr_fail_memory(err) : HR_OK;
}

bool hr_offsets_restore(hr_offsets *offsets, uint64_t file_size) {
    hr_cursor cursor = {.data = offsets->coded.data, .size = offsets->coded.size};
    while (hr_cursor_left(&cursor)) {
        size_t position = cursor.position;
        hr_record_range record = read_record(&cursor, offsets->end);
        if (cursor.failed || record.offset < offsets->end || record.offset > file_size) return false;
        if (record.size > file_size - record.offset) return false;
        count_record(offsets, record, position);
    }
    return !offsets->checkpoints.failed;
}

hr_record_range hr_offsets_find(const hr_offsets *offsets, uint64_t record, hr_offset_place *place) {
    assert(record < offsets->count);
    if (place->record > record || record - place->record > record % RECORDS_PER_CHECKPOINT)
        *place = ((const hr_offset_place *)offsets->checkpoints.data)[record / RECORDS_PER_CHECKPOINT];
    hr_cursor cursor = {offsets->coded.data, offsets->coded.size, place->position, false};
    hr_record_range found = {place->end, 0};
    for (uint64_t next = place->record; next <= record; next++)
        found = read_record(&cursor, found.offset + found.size);
    *place = (hr_offset_place){record + 1, found.offset + found.size, cursor.position};
    return found;
}

void hr_offsets_free(hr_offsets *offsets) {
    hr_buffer_free(&offsets->coded);
    hr_buffer_free(&offsets->checkpoints);
    *offsets = (hr_offsets){0};
}
