#include "core/gzip.h"

#include "core/file.h"

#include <stdlib.h>
#include <zlib.h>

enum { DEFLATE_BEST_RATIO = 1032, GZIP_WINDOW_BITS = 15 + 16 };

struct hr_stream {
    hr_file *file;
    uint64_t offset;
    bool is_gzip, within_member;
    z_stream zlib;
    uint8_t input[1 << 16];
};

hr_status hr_stream_open(const char *path, hr_stream **out, hr_error *err) {
    hr_stream *stream = calloc(1, sizeof *stream);
    *out = NULL;
    if (!stream) return hr_fail_memory(err);
    uint8_t magic[2];
    stream->is_gzip = hr_peek_file(path, magic, 2) == 2 && magic[0] == 0x1F && magic[1] == 0x8B;
    hr_status status = hr_file_open(path, &stream->file, err);
    if (status == HR_OK && stream->is_gzip && inflateInit2(&stream->zlib, GZIP_WINDOW_BITS) != Z_OK)
        status = hr_fail_memory(err);
    if (status == HR_OK)
        *out = stream;
    else
        hr_stream_close(stream);
    return status;
}

void hr_stream_close(hr_stream *stream) {
    if (!stream) return;
    inflateEnd(&stream->zlib);
    hr_file_close(stream->file);
    free(stream);
}

uint64_t hr_stream_bound(const hr_stream *stream) {
    return hr_file_size(stream->file) * (stream->is_gzip ? DEFLATE_BEST_RATIO : 1);
}

static hr_status read_plain(hr_stream *stream, void *into, size_t size, size_t *got, hr_error *err) {
    *got = HR_MIN(size, hr_file_size(stream->file) - stream->offset);
    HR_TRY(hr_file_read(stream->file, stream->offset, *got, into, err));
    stream->offset += *got;
    return HR_OK;
}

hr_status hr_stream_read(hr_stream *stream, void *into, size_t size, size_t *got, hr_error *err) {
    if (!stream->is_gzip) return read_plain(stream, into, size, got, err);
    const char *path = hr_file_path(stream->file);
    z_stream *zlib = &stream->zlib;
    for (*got = 0; *got < size;) {
        if (zlib->avail_in == 0) {
            size_t filled;
            HR_TRY(read_plain(stream, stream->input, sizeof stream->input, &filled, err));
            if (filled == 0 && !stream->within_member) break;
            zlib->next_in = stream->input;
            zlib->avail_in = (uInt)filled;
        }
        zlib->next_out = (uint8_t *)into + *got;
        zlib->avail_out = (uInt)HR_MIN(size - *got, (size_t)1 << 30);
        int result = inflate(zlib, Z_NO_FLUSH);
        *got = (size_t)(zlib->next_out - (uint8_t *)into);
        stream->within_member = result != Z_STREAM_END;
        if (result == Z_STREAM_END) result = inflateReset(zlib); /* another member may follow */
        if (result == Z_MEM_ERROR) return hr_fail_memory(err);
        if (result == Z_BUF_ERROR) return hr_fail(err, HR_ERR_CORRUPT, "%s: the gzip file is cut off", path);
        if (result != Z_OK)
            return hr_fail(err, HR_ERR_CORRUPT, "%s: the gzip file is damaged: %s", path,
                           zlib->msg ? zlib->msg : "");
    }
    return HR_OK;
}
