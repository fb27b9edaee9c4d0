#include "core/gzip.h"

#include "core/bytes.h"
#include "core/limits.h"
#include "core/pages.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    ZSTD_BEST_RATIO = 32768,
    GZIP_WINDOW_BITS = 15 + 32, /* with either wrapper: gzip's or zlib's */
    SMALLEST_ZSTD_WINDOW = 1 << 10,
    LARGEST_STEP = 1 << 20, /* between two looks at the expansion */
};

typedef enum { PLAIN, GZIP, ZSTD } compression;

struct hr_stream {
    hr_file *file;
    uint64_t offset, unpacked_bytes;
    compression kind;
    bool owns_file, within_member;
    z_stream zlib;
    ZSTD_DCtx *zstd;
    hr_cursor unread; /* of `input` */
    uint8_t input[1 << 16];
};

static compression compression_of(hr_span start) {
    if (hr_span_starts_with(start, "\x1F\x8B")) return GZIP;
    /* zlib, as TensorFlow writes it. Levels 2 to 5 begin with "x^", which may be text. */
    bool may_be_zlib = start.size >= 2 && start.data[0] == 0x78;
    if (may_be_zlib && (start.data[1] == 0x01 || start.data[1] == 0x9C || start.data[1] == 0xDA)) return GZIP;
    uint32_t magic = start.size >= 4 ? hr_load_u32le(start.data) : 0;
    bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    return magic == ZSTD_MAGICNUMBER || is_skippable ? ZSTD : PLAIN;
}

bool hr_is_compressed(hr_span start) {
    return compression_of(start) != PLAIN;
}

static hr_status start_decoder(hr_stream *stream, hr_error *err) {
    hr_span start = {stream->input, HR_MIN(4, hr_file_size(stream->file))};
    HR_TRY(hr_file_read(stream->file, 0, start.size, stream->input, err));
    stream->kind = compression_of(start);
    if (stream->kind == GZIP && inflateInit2(&stream->zlib, GZIP_WINDOW_BITS) != Z_OK)
        return hr_fail_memory(err);
    if (stream->kind != ZSTD) return HR_OK;
    stream->zstd = ZSTD_createDCtx();
    if (!stream->zstd) return hr_fail_memory(err);
    uint64_t window = HR_MAX(hr_limit_value(HR_LIMIT_WINDOW_BYTES), SMALLEST_ZSTD_WINDOW);
    ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax, 63 - __builtin_clzll(window));
    return HR_OK;
}

hr_status hr_stream_borrow(hr_file *file, hr_stream **out, hr_error *err) {
    hr_stream *stream = calloc(1, sizeof *stream);
    *out = NULL;
    if (!stream) return hr_fail_memory(err);
    stream->file = file;
    hr_status status = start_decoder(stream, err);
    if (status == HR_OK)
        *out = stream;
    else
        hr_stream_close(stream);
    return status;
}

hr_status hr_stream_open(const char *path, hr_stream **out, hr_error *err) {
    hr_file *file;
    *out = NULL;
    HR_TRY(hr_file_open(path, &file, err));
    hr_status status = hr_stream_borrow(file, out, err);
    if (status == HR_OK)
        (*out)->owns_file = true;
    else
        hr_file_close(file);
    return status;
}

void hr_stream_close(hr_stream *stream) {
    if (!stream) return;
    inflateEnd(&stream->zlib);
    ZSTD_freeDCtx(stream->zstd);
    if (stream->owns_file) hr_file_close(stream->file);
    free(stream);
}

uint64_t hr_stream_bound(const hr_stream *stream) {
    static const uint64_t ratios[] = {[PLAIN] = 1, [GZIP] = HR_DEFLATE_BEST_RATIO, [ZSTD] = ZSTD_BEST_RATIO};
    return hr_file_size(stream->file) * ratios[stream->kind];
}

static hr_status read_plain(hr_stream *stream, void *into, size_t size, size_t *got, hr_error *err) {
    size = HR_MIN(size, hr_file_size(stream->file) - stream->offset);
    *got = 0;
    hr_file_expect_rest(stream->file, stream->offset);
    HR_TRY(hr_file_read(stream->file, stream->offset, size, into, err));
    stream->offset += size;
    *got = size;
    return HR_OK;
}

static hr_status step_gzip(hr_stream *stream, uint8_t *into, size_t size, size_t *got, hr_error *err) {
    const char *path = hr_file_path(stream->file);
    z_stream *zlib = &stream->zlib;
    zlib->next_in = stream->input + stream->unread.position;
    zlib->avail_in = (uInt)hr_cursor_left(&stream->unread);
    if (!stream->within_member && *zlib->next_in == 0) { /* tape archivers pad the file with zeros */
        stream->unread.position++;
        return HR_OK;
    }
    zlib->next_out = into + *got;
    zlib->avail_out = (uInt)(size - *got);
    int result = inflate(zlib, Z_NO_FLUSH);
    *got = (size_t)(zlib->next_out - into);
    stream->unread.position = (size_t)(zlib->next_in - stream->input);
    stream->within_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END) result = inflateReset(zlib); /* another member may follow */
    if (result == Z_OK) return HR_OK;
    if (result == Z_MEM_ERROR) return hr_fail_memory(err);
    if (result == Z_BUF_ERROR) return hr_fail(err, HR_ERR_CORRUPT, "%s: the gzip file is cut off", path);
    return hr_fail(err, HR_ERR_CORRUPT, "%s: the gzip file is damaged: %s", path, zlib->msg ? zlib->msg : "");
}

static hr_status step_zstd(hr_stream *stream, uint8_t *into, size_t size, size_t *got, hr_error *err) {
    const char *path = hr_file_path(stream->file);
    ZSTD_inBuffer in = {stream->input, stream->unread.size, stream->unread.position};
    ZSTD_outBuffer out = {into, size, *got};
    size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return hr_fail_memory(err);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return hr_fail_limit(err, HR_LIMIT_WINDOW_BYTES, "%s: the zstd file needs too large a window", path);
    if (ZSTD_isError(result))
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the zstd file is damaged: %s", path,
                       ZSTD_getErrorName(result));
    stream->within_member = result != 0;
    if (stream->within_member && in.size == 0 && out.pos == *got)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the zstd file is cut off", path);
    stream->unread.position = in.pos;
    *got = out.pos;
    return HR_OK;
}

static uint64_t used_bytes(const hr_stream *stream) {
    return stream->offset - hr_cursor_left(&stream->unread);
}

uint64_t hr_stream_expansion(const hr_stream *stream) {
    return stream->unpacked_bytes / HR_MAX(used_bytes(stream), 1);
}

static hr_status step(hr_stream *stream, uint8_t *into, size_t size, size_t *got, hr_error *err) {
    size_t before = *got, end = before + HR_MIN(size - before, LARGEST_STEP);
    HR_TRY((stream->kind == GZIP ? step_gzip : step_zstd)(stream, into, end, got, err));
    stream->unpacked_bytes += *got - before;
    uint64_t used = used_bytes(stream);
    if (!hr_expands_too_far(used, stream->unpacked_bytes)) return HR_OK;
    return hr_fail_limit(err, HR_LIMIT_EXPANSION,
                         "%s: the first %" PRIu64 " bytes unpack to %.1f times their size",
                         hr_file_path(stream->file), used, (double)stream->unpacked_bytes / (double)used);
}

hr_status hr_stream_read(hr_stream *stream, void *into, size_t size, size_t *got, hr_error *err) {
    if (stream->kind == PLAIN) return read_plain(stream, into, size, got, err);
    for (*got = 0; *got < size;) {
        if (hr_cursor_left(&stream->unread) == 0) {
            stream->unread = (hr_cursor){.data = stream->input};
            HR_TRY(read_plain(stream, stream->input, sizeof stream->input, &stream->unread.size, err));
            if (stream->unread.size == 0 && !stream->within_member) break;
        }
        HR_TRY(step(stream, into, size, got, err));
    }
    return HR_OK;
}

static bool unpack_member(hr_span packed, uint8_t *into, size_t size) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t used = 0;
    bool is_whole =
        decompressor && libdeflate_gzip_decompress_ex(decompressor, packed.data, packed.size, into, size,
                                                      &used, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_whole && used == packed.size;
}

bool hr_stream_unpack_whole(hr_stream *stream, hr_arena *arena, hr_span *out) {
    enum { TRAILER = 4, LARGEST_FILE = 1 << 28 }; /* both forms are in memory at once */
    size_t packed_size = hr_file_size(stream->file);
    if (stream->kind != GZIP || packed_size < TRAILER || packed_size > LARGEST_FILE) return false;
    uint8_t *packed = malloc(packed_size), *plain = NULL;
    if (packed)
        hr_ask_for_huge_pages(packed, packed_size); /* or faults would take half as long as the unpacking */
    if (packed && hr_file_read(stream->file, 0, packed_size, packed, NULL) == HR_OK) {
        out->size = hr_load_u32le(packed + packed_size - TRAILER);
        bool is_allowed = out->size <= hr_stream_bound(stream) && !hr_expands_too_far(packed_size, out->size);
        if (is_allowed) plain = hr_arena_alloc(arena, out->size);
    }
    if (plain)
        hr_ask_for_huge_pages(plain, out->size); /* or faults would take half as long as the unpacking */
    bool is_unpacked = plain && unpack_member((hr_span){packed, packed_size}, plain, out->size);
    free(packed);
    out->data = plain;
    return is_unpacked;
}
