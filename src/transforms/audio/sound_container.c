#include "transforms/audio/sound_container.h"

#include "core/bytes.h"
#include "transforms/audio/ogg.h"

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

static const chunk_format *chunk_format_of(hr_span file) {
    for (size_t i = 0; i < HR_COUNTOF(chunk_formats); i++)
        if (hr_span_starts_with(file, chunk_formats[i].mark)) return &chunk_formats[i];
    return NULL;
}

/* Moves the cursor to the chunk's body, and gives its stated size. False if there is no such chunk. */
static bool find_chunk(hr_cursor *cursor, const chunk_format *format, const char *wanted, uint64_t *stated) {
    uint64_t long_size = UINT32_MAX; /* RF64 keeps the samples' size in a chunk of its own */
    hr_read_bytes(cursor, format->header_bytes);
    for (;;) {
        const uint8_t *id = hr_read_bytes(cursor, format->id_bytes);
        if (!id) return false;
        uint64_t size = read_size(cursor, format);
        size -= HR_MIN(size, format->counted_bytes);
        if (memcmp(id, wanted, 4) == 0) {
            *stated = size == UINT32_MAX ? long_size : size;
            return true;
        }
        const uint8_t *body = hr_read_bytes(cursor, size);
        if (body && size >= 16 && memcmp(id, "ds64", 4) == 0) long_size = hr_load_u64le(body + 8);
        size_t padding = -size % format->alignment;
        bool lacks_padding =
            padding == 1 && hr_cursor_left(cursor) > 0 && cursor->data[cursor->position] >= 'A';
        if (!lacks_padding) hr_read_bytes(cursor, padding);
    }
}

static bool find_samples(hr_cursor *cursor, const chunk_format *format, uint64_t *stated) {
    return find_chunk(cursor, format, format->samples_id, stated);
}

/* Chunks that lead nowhere are left to libsndfile, which mends some and refuses the rest. */
static hr_status check_chunks(hr_cursor cursor, const chunk_format *format, hr_error *err) {
    uint64_t stated;
    if (!find_samples(&cursor, format, &stated)) return HR_OK;
    return cursor.failed ? fail_in_header(err) : require_samples(stated, hr_cursor_left(&cursor), err);
}

static hr_status check_au(hr_cursor cursor, uint32_t (*read_field)(hr_cursor *), hr_error *err) {
    hr_read_bytes(&cursor, 4);
    size_t offset = read_field(&cursor), size = read_field(&cursor);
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

size_t hr_id3_size(hr_span file) {
    enum { BEFORE_FLAGS = 5, HAS_FOOTER = 0x10, FOOTER_BYTES = 10 };
    if (!hr_span_starts_with(file, "ID3")) return 0;
    hr_cursor cursor = {.data = file.data, .size = file.size};
    hr_read_bytes(&cursor, BEFORE_FLAGS);
    size_t footer = hr_read_u8(&cursor) & HAS_FOOTER ? FOOTER_BYTES : 0, size = 0;
    for (int i = 0; i < 4; i++) size = size << 7 | hr_read_u8(&cursor);
    return hr_read_bytes(&cursor, size + footer) ? cursor.position : 0;
}

hr_span hr_without_id3(hr_span file) {
    for (size_t size = hr_id3_size(file); size > 0; size = hr_id3_size(file))
        file = (hr_span){file.data + size, file.size - size};
    return file;
}

hr_status hr_sound_check_whole(hr_span file, hr_error *err) {
    if (file.size == 0) return hr_fail(err, HR_ERR_CORRUPT, "the file is empty");
    file = hr_without_id3(file);
    hr_cursor cursor = {.data = file.data, .size = file.size};
    const chunk_format *format = chunk_format_of(file);
    if (format) return check_chunks(cursor, format, err);
    if (hr_span_starts_with(file, ".snd")) return check_au(cursor, hr_read_u32be, err);
    if (hr_span_starts_with(file, "dns.")) return check_au(cursor, hr_read_u32le, err);
    if (hr_span_starts_with(file, "NIST_1A")) return check_sphere(cursor, err);
    return hr_span_starts_with(file, "OggS") ? hr_ogg_check_pages(file, err) : HR_OK;
}

hr_span hr_wave64_without_trailer(hr_span file) {
    hr_cursor cursor = {.data = file.data, .size = file.size};
    uint64_t size;
    if (!hr_span_starts_with(file, "riff") || !find_samples(&cursor, chunk_format_of(file), &size))
        return file;
    return size > 0 && hr_read_bytes(&cursor, size) ? (hr_span){file.data, cursor.position} : file;
}

hr_span hr_mp3_out_of_wav(hr_span file) {
    enum { MPEG_LAYER_3 = 0x55 };
    if (!hr_span_starts_with(file, "RIFF")) return file;
    const chunk_format *format = chunk_format_of(file);
    hr_cursor codec = {.data = file.data, .size = file.size}, samples = codec;
    uint64_t size;
    if (!find_chunk(&codec, format, "fmt ", &size) || hr_read_u16le(&codec) != MPEG_LAYER_3) return file;
    if (!find_samples(&samples, format, &size)) return file;
    return hr_without_id3((hr_span){file.data + samples.position, HR_MIN(size, hr_cursor_left(&samples))});
}

static bool is_wav(hr_span file) {
    return hr_span_starts_with(file, "RIFF") || hr_span_starts_with(file, "RIFX") ||
           hr_span_starts_with(file, "RF64");
}

hr_status hr_wav_mend_list(hr_span *file, hr_arena *arena, hr_error *err) {
    enum { SIZE_BYTES = 4, CHUNK_HEADER_BYTES = 8, LIST_TYPE_BYTES = 4 };
    if (!is_wav(*file)) return HR_OK;
    chunk_format format = *chunk_format_of(*file);
    hr_cursor samples = {.data = file->data, .size = file->size}, list = samples;
    uint64_t size;
    if (find_samples(&samples, &format, &size) || !find_chunk(&list, &format, "LIST", &size)) return HR_OK;

    samples = list; /* the tags are chunks too, so the samples follow the last of them */
    format.header_bytes = LIST_TYPE_BYTES;
    if (!find_samples(&samples, &format, &size) || samples.failed) return HR_OK;
    uint32_t list_size = (uint32_t)(samples.position - CHUNK_HEADER_BYTES - list.position);
    uint8_t *copy = hr_arena_copy(arena, file->data, file->size);
    if (!copy) return hr_fail_memory(err);
    uint8_t *stated = copy + list.position - SIZE_BYTES;
    if (format.is_big_endian)
        hr_store_u32be(stated, list_size);
    else
        hr_store_u32le(stated, list_size);
    file->data = copy;
    return hr_sound_check_whole(*file, err);
}

hr_wav_tags hr_wav_tags_of(hr_span file) {
    if (!is_wav(file)) return (hr_wav_tags){0};
    hr_cursor cursor = {.data = file.data, .size = file.size};
    uint64_t size;
    if (!find_samples(&cursor, chunk_format_of(file), &size)) return (hr_wav_tags){.file = file};
    return (hr_wav_tags){file, cursor.position, cursor.position + HR_MIN(size, hr_cursor_left(&cursor))};
}

/* Wherever the names stand, since in a damaged file libsndfile finds chunks that we do not. */
void hr_wav_tags_hide(const hr_wav_tags *tags, size_t offset, uint8_t *copy, size_t count) {
    for (size_t at = offset; at < HR_MIN(offset + count, tags->file.size); at++) {
        if (at >= tags->first_sample && at < tags->samples_end) continue;
        hr_span rest = {tags->file.data + at, tags->file.size - at};
        if (hr_span_starts_with(rest, "LIST") || hr_span_starts_with(rest, "INFO")) copy[at - offset] = '_';
    }
}
