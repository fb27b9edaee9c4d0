/* Unpacking a gzipped tar member, without holding one that turns out to be past a limit. */
#include "core/bytes.h"
#include "core/gzip.h"
#include "core/limits.h"
#include "dataset/containers/tar_members.h"

#include <limits.h>
#include <zlib.h>

enum {
    GZIP_WRAPPER = 16,
    SIZE_FIELD = 4,
    STEP = 1 << 15,
    FREE_EXPANSION_BYTES = 256 << 20, /* more than a stream gets: a real mask may be nearly all zeros */
};

/* One pass through the data. What does not fit the room is only counted. */
typedef struct {
    hr_span packed;
    uint8_t *room;
    size_t room_size, size, most_bytes;
    bool is_first; /* it gives its room up when the data expands too far */
} inflation;

static hr_status check_size(const inflation *pass, hr_error *err) {
    if (pass->size <= pass->most_bytes) return HR_OK;
    return hr_fail_limit(err, HR_LIMIT_ROW_BYTES, "the sample unpacks to too many bytes");
}

static hr_status check_progress(inflation *pass, size_t used, hr_error *err) {
    HR_TRY(check_size(pass, err));
    if (!pass->is_first || !hr_expands_too_far(used, pass->size)) return HR_OK;
    pass->room_size = 0;
    if (pass->size <= FREE_EXPANSION_BYTES) return HR_OK;
    return hr_fail_limit(err, HR_LIMIT_EXPANSION, "its first %zu bytes unpack to %.1f times their size", used,
                         (double)pass->size / (double)used);
}

static hr_status inflate_all(z_stream *stream, inflation *pass, hr_error *err) {
    uint8_t surplus[STEP];
    const uint8_t *end = pass->packed.data + pass->packed.size;
    stream->next_in = (uint8_t *)pass->packed.data;
    for (pass->size = 0;;) {
        size_t room_left = pass->room_size - HR_MIN(pass->size, pass->room_size);
        uint8_t *into = room_left ? pass->room + pass->size : surplus;
        stream->next_out = into;
        stream->avail_out = room_left ? (uInt)HR_MIN(room_left, STEP) : STEP;
        stream->avail_in = (uInt)HR_MIN((size_t)(end - stream->next_in), UINT_MAX);
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR) return hr_fail_memory(err);
        pass->size += (size_t)(stream->next_out - into);
        HR_TRY(check_progress(pass, (size_t)(stream->next_in - pass->packed.data), err));
        if (result == Z_STREAM_END && stream->next_in == end) return HR_OK;
        if (result == Z_STREAM_END) result = inflateReset(stream);
        if (result != Z_OK) return hr_fail(err, HR_ERR_CORRUPT, "its gzip data is damaged or cut off");
    }
}

/* Makes room for `pass->size` bytes, and then sets that to the true size. */
static hr_status run_pass(inflation *pass, hr_arena *arena, hr_error *err) {
    HR_TRY(check_size(pass, err));
    pass->room_size = pass->size;
    pass->room = hr_arena_alloc(arena, pass->room_size);
    z_stream stream = {0};
    if (!pass->room || inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) return hr_fail_memory(err);
    hr_status status = inflate_all(&stream, pass, err);
    inflateEnd(&stream);
    return status;
}

/* It is right unless there are several members, or 4 GiB. */
static size_t stated_size(hr_span packed) {
    size_t size = packed.size < SIZE_FIELD ? 0 : hr_load_u32le(packed.data + packed.size - SIZE_FIELD);
    return size / HR_DEFLATE_BEST_RATIO <= packed.size ? size : 0;
}

hr_status hr_member_inflate(hr_span *bytes, size_t *unpacked_in_row, hr_arena *arena, hr_error *err) {
    size_t limit = hr_limit_value(HR_LIMIT_ROW_BYTES);
    inflation pass = {.packed = *bytes,
                      .size = stated_size(*bytes),
                      .most_bytes = limit - HR_MIN(*unpacked_in_row, limit),
                      .is_first = true};
    HR_TRY(run_pass(&pass, arena, err));
    pass.is_first = false;
    if (pass.size > pass.room_size) HR_TRY(run_pass(&pass, arena, err));
    *bytes = (hr_span){pass.room, pass.size};
    *unpacked_in_row += pass.size;
    return HR_OK;
}
