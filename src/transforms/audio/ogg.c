#include "transforms/audio/ogg.h"

#include "core/bytes.h"

#include <pthread.h>

enum { FLAGS_AT = 5, STREAM_AT = 14, CHECKSUM_AT = 22, SEGMENTS_AT = 26, PAGE_HEADER = 27 };
enum { LAST_PAGE = 4 };

/* Ogg's CRC has zlib's polynomial, but takes the high bit first. */
static uint32_t crc_of_byte[256];

static void fill_crc_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;
        for (int bit = 0; bit < 8; bit++) crc = crc << 1 ^ (crc >> 31 ? 0x04C11DB7 : 0);
        crc_of_byte[byte] = crc;
    }
}

static uint32_t extend_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) crc = crc << 8 ^ crc_of_byte[crc >> 24 ^ bytes[i]];
    return crc;
}

static bool matches_checksum(hr_span page) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const uint8_t blank_checksum[4] = {0};
    pthread_once(&once, fill_crc_table);
    uint32_t crc = extend_crc(0, page.data, CHECKSUM_AT);
    crc = extend_crc(crc, blank_checksum, sizeof blank_checksum);
    crc = extend_crc(crc, page.data + SEGMENTS_AT, page.size - SEGMENTS_AT);
    return crc == hr_load_u32le(page.data + CHECKSUM_AT);
}

static hr_status read_page(hr_cursor *cursor, hr_span *out, hr_error *err) {
    size_t start = cursor->position, size = 0;
    const uint8_t *header = hr_read_bytes(cursor, PAGE_HEADER);
    bool has_mark = header && memcmp(header, "OggS", 4) == 0;
    for (int i = 0; has_mark && i < header[SEGMENTS_AT]; i++) size += hr_read_u8(cursor);
    if (!hr_read_bytes(cursor, size))
        return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off: its last Ogg page is missing");
    *out = (hr_span){header, cursor->position - start};
    if (has_mark && matches_checksum(*out)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the Ogg page at byte %zu is damaged", start);
}

static hr_status refuse_streams(hr_error *err) {
    return hr_fail(err, HR_ERR_UNSUPPORTED, "the file holds several Ogg streams, and only one can be read");
}

hr_status hr_ogg_check_pages(hr_span file, hr_error *err) {
    hr_cursor cursor = {.data = file.data, .size = file.size};
    hr_span page;
    HR_TRY(read_page(&cursor, &page, err));
    uint32_t stream = hr_load_u32le(page.data + STREAM_AT);
    while (!(page.data[FLAGS_AT] & LAST_PAGE)) {
        HR_TRY(read_page(&cursor, &page, err));
        if (hr_load_u32le(page.data + STREAM_AT) != stream) return refuse_streams(err);
    }
    hr_span rest = {file.data + cursor.position, hr_cursor_left(&cursor)};
    return hr_span_starts_with(rest, "OggS") ? refuse_streams(err) : HR_OK;
}
