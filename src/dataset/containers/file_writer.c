#include "dataset/containers/file_writer.h"

#include "core/path.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { PIECE_SIZE = 1 << 18, GZIP_WRAPPER = 16, ZLIB_MEMORY_LEVEL = 8 };

struct hr_file_writer {
    hr_staged_file *file;
    uint64_t file_size;
    bool deflates;
    z_stream zlib;
    ZSTD_CCtx *zstd;
    size_t pending_size;
    uint8_t pending[PIECE_SIZE], compressed[PIECE_SIZE];
};

hr_status hr_file_writer_create(hr_staged_file *file, const char *path, hr_file_writer **out, hr_error *err) {
    hr_file_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer) return hr_fail_memory(err);
    writer->file = file;
    if (hr_path_has_suffix(path, ".gz") || hr_path_has_suffix(path, ".tgz")) {
        writer->deflates =
            deflateInit2(&writer->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                         ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
        if (!writer->deflates) return hr_fail_memory(err);
    } else if (hr_path_has_suffix(path, ".zst") || hr_path_has_suffix(path, ".zstd")) {
        writer->zstd = ZSTD_createCCtx();
        if (!writer->zstd) return hr_fail_memory(err);
        ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
    } else if (hr_path_has_suffix(path, ".zlib") || hr_path_has_suffix(path, ".bz2") ||
               hr_path_has_suffix(path, ".xz")) {
        return hr_fail(err, HR_ERR_INVALID, "%s: the compression can be .gz or .zst", path);
    }
    return HR_OK;
}

static hr_status put(hr_file_writer *writer, const void *data, size_t size, hr_error *err) {
    writer->file_size += size;
    return hr_staged_write(writer->file, writer->file_size - size, data, size, err);
}

static hr_status put_deflated(hr_file_writer *writer, size_t size, bool is_last, hr_error *err) {
    z_stream *stream = &writer->zlib;
    stream->next_in = writer->pending;
    stream->avail_in = (uInt)size;
    do {
        stream->next_out = writer->compressed;
        stream->avail_out = PIECE_SIZE;
        deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH); /* it has all its memory, so it cannot fail */
        HR_TRY(put(writer, writer->compressed, PIECE_SIZE - stream->avail_out, err));
    } while (stream->avail_out == 0);
    return HR_OK;
}

static hr_status put_zstd(hr_file_writer *writer, size_t size, bool is_last, hr_error *err) {
    ZSTD_inBuffer in = {writer->pending, size, 0};
    size_t left;
    do {
        ZSTD_outBuffer out = {writer->compressed, PIECE_SIZE, 0};
        left = ZSTD_compressStream2(writer->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left)) return hr_fail_memory(err);
        HR_TRY(put(writer, writer->compressed, out.pos, err));
    } while (is_last ? left > 0 : in.pos < in.size);
    return HR_OK;
}

static hr_status flush(hr_file_writer *writer, bool is_last, hr_error *err) {
    size_t size = writer->pending_size;
    writer->pending_size = 0;
    if (writer->deflates) return put_deflated(writer, size, is_last, err);
    return writer->zstd ? put_zstd(writer, size, is_last, err) : put(writer, writer->pending, size, err);
}

hr_status hr_file_writer_add(hr_file_writer *writer, const void *data, size_t size, hr_error *err) {
    for (size_t done = 0; done < size;) {
        if (writer->pending_size == PIECE_SIZE) HR_TRY(flush(writer, false, err));
        size_t part = HR_MIN(size - done, PIECE_SIZE - writer->pending_size);
        memcpy(writer->pending + writer->pending_size, (const uint8_t *)data + done, part);
        writer->pending_size += part;
        done += part;
    }
    return HR_OK;
}

bool hr_file_writer_compresses(const hr_file_writer *writer) {
    return writer->deflates || writer->zstd;
}

hr_status hr_file_writer_flush(hr_file_writer *writer, hr_error *err) {
    return flush(writer, false, err);
}

hr_status hr_file_writer_checkpoint(hr_file_writer *writer, hr_journal *journal, hr_error *err) {
    if (hr_file_writer_compresses(writer)) return hr_fail_journal(err);
    HR_TRY(HR_JOURNAL_VALUE(journal, writer->file_size, err));
    return hr_journal_is_loading(journal) ? hr_staged_reopen_at(writer->file, writer->file_size, err) : HR_OK;
}

hr_status hr_file_writer_end(hr_file_writer *writer, hr_error *err) {
    return flush(writer, true, err);
}

void hr_file_writer_free(hr_file_writer *writer) {
    if (!writer) return;
    if (writer->deflates) deflateEnd(&writer->zlib);
    ZSTD_freeCCtx(writer->zstd);
    free(writer);
}
