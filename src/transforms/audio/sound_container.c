#include "transforms/audio/sound_container.h"

#include "core/bytes.h"

#include <stdlib.h>

/* A program that writes to a pipe cannot go back, and leaves all ones or about 2^31 for the size. */
static bool is_placeholder(uint64_t size) {
    return size == UINT32_MAX || size == UINT64_MAX || (size >= 0x7FFFE000 && size <= 0x80000000);
}

static hr_status require_samples(uint64_t stated, size_t present, hr_error *err) {
    if (stated <= present || is_placeholder(stated)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off: it has %zu of %" PRIu64 " bytes of samples",
                   present, stated);
}

static hr_status fail_in_header(hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off before its samples");
}

typedef struct {
    const char *mark, *samples_id;
    size_t header_bytes, id_bytes, size_bytes, alignment;
    bool is_big_endian;
    size_t counted_bytes; /* of a chunk's own header, which its size includes */
} chunk_format;

static const chunk_format chunk_formats[] = {
    {"RIFF", "data", 12, 4, 4, 2, false, 0}, {"RF64", "data", 12, 4, 4, 2, false, 0},
    {"RIFX", "data", 12, 4, 4, 2, true, 0},  {"FORM", "SSND", 12, 4, 4, 2, true, 0},
    {"caff", "data", 8, 4, 8, 1, true, 0},   {"riff", "data", 40, 16, 8, 8, false, 24},
};

static uint64_t read_size(hr_cursor *cursor, const chunk_format *format) {
    if (format->size_bytes == 4) return format->is_big_endian ? hr_read_u32be(cursor) : hr_read_u32le(cursor);
    return format->is_big_endian ? hr_read_u64be(cursor) : hr_read_u64le(cursor);
}

/* Chunks that lead nowhere are left to libsndfile, which mends some and refuses the rest. */
static hr_status check_chunks(hr_cursor cursor, const chunk_format *format, hr_error *err) {
    uint64_t long_size = UINT32_MAX; /* RF64 keeps the samples' size in a chunk of its own */
    hr_read_bytes(&cursor, format->header_bytes);
    for (;;) {
        const uint8_t *id = hr_read_bytes(&cursor, format->id_bytes);
        if (!id) return HR_OK;
        uint64_t size = read_size(&cursor, format);
        size -= HR_MIN(size, format->counted_bytes);
        if (memcmp(id, format->samples_id, 4) == 0) {
            if (cursor.failed) return fail_in_header(err);
            return require_samples(size == UINT32_MAX ? long_size : size, hr_cursor_left(&cursor), err);
        }
        const uint8_t *body = hr_read_bytes(&cursor, size);
        if (body && size >= 16 && memcmp(id, "ds64", 4) == 0) long_size = hr_load_u64le(body + 8);
        size_t padding = -size % format->alignment;
        bool lacks_padding =
            padding == 1 && hr_cursor_left(&cursor) > 0 && cursor.data[cursor.position] >= 'A';
        if (!lacks_padding) hr_read_bytes(&cursor, padding);
    }
}

static hr_status check_au(hr_cursor cursor, hr_error *err) {
    hr_read_bytes(&cursor, 4);
    size_t offset = hr_read_u32be(&cursor), size = hr_read_u32be(&cursor);
    if (cursor.failed || offset > cursor.size) return fail_in_header(err);
    return require_samples(size, cursor.size - offset, err);
}

/* 0 if the header lacks it. */
static uint64_t sphere_field(const char *header, const char *name) {
    const char *field = strstr(header, name);
    return field ? strtoull(field + strlen(name), NULL, 10) : 0;
}

/* NIST's format, which TIMIT uses under the name .WAV. */
static hr_status check_sphere(hr_cursor cursor, hr_error *err) {
    char header[1024 + 1] = {0};
    const uint8_t *start = hr_read_bytes(&cursor, sizeof header - 1);
    if (!start) return fail_in_header(err);
    memcpy(header, start, sizeof header - 1);
    if (strstr(header, "embedded-")) return HR_OK; /* compressed */
    uint64_t offset = sphere_field(header, "NIST_1A"), width = sphere_field(header, "sample_n_bytes -i");
    uint64_t samples = sphere_field(header, "sample_count -i") * sphere_field(header, "channel_count -i");
    if (offset > cursor.size) return fail_in_header(err);
    return require_samples(samples * HR_MAX(width, 1), cursor.size - offset, err);
}

static hr_status check_ogg(hr_cursor cursor, hr_error *err) {
    enum { PAGE_HEADER = 27, FLAGS_AT = 5, SEGMENTS_AT = 26, LAST_PAGE = 4 };
    for (;;) {
        const uint8_t *header = hr_read_bytes(&cursor, PAGE_HEADER);
        if (!header) break;
        if (memcmp(header, "OggS", 4) != 0) return hr_fail(err, HR_ERR_CORRUPT, "an Ogg page is damaged");
        size_t size = 0;
        for (int i = 0; i < header[SEGMENTS_AT]; i++) size += hr_read_u8(&cursor);
        if (!hr_read_bytes(&cursor, size) || !(header[FLAGS_AT] & LAST_PAGE)) continue;
        hr_span rest = {cursor.data + cursor.position, hr_cursor_left(&cursor)};
        if (!hr_span_starts_with(rest, "OggS")) return HR_OK;
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "the file holds several Ogg streams, and only one can be read");
    }
    return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off: its last Ogg page is missing");
}

hr_status hr_sound_check_whole(hr_span file, hr_error *err) {
    if (file.size == 0) return hr_fail(err, HR_ERR_CORRUPT, "the file is empty");
    hr_cursor cursor = {.data = file.data, .size = file.size};
    for (size_t i = 0; i < HR_COUNTOF(chunk_formats); i++)
        if (hr_span_starts_with(file, chunk_formats[i].mark))
            return check_chunks(cursor, &chunk_formats[i], err);
    if (hr_span_starts_with(file, ".snd")) return check_au(cursor, err);
    if (hr_span_starts_with(file, "NIST_1A")) return check_sphere(cursor, err);
    return hr_span_starts_with(file, "OggS") ? check_ogg(cursor, err) : HR_OK;
}

bool hr_mp3_states_length(hr_span file) {
    enum { ID3_BEFORE_SIZE = 6, MARK_WITHIN = 42 };
    hr_cursor cursor = {.data = file.data, .size = file.size};
    if (hr_span_starts_with(file, "ID3")) {
        hr_read_bytes(&cursor, ID3_BEFORE_SIZE);
        size_t size = 0;
        for (int i = 0; i < 4; i++) size = size << 7 | hr_read_u8(&cursor);
        hr_read_bytes(&cursor, size);
    }
    const uint8_t *frame = hr_read_bytes(&cursor, MARK_WITHIN);
    return frame && (memmem(frame, MARK_WITHIN, "Xing", 4) || memmem(frame, MARK_WITHIN, "Info", 4));
}
