#include "dataset/sequential/input.h"

#include "core/path.h"

#include <stdio.h>
#include <string.h>

/* Reads start small after a jump, which another may follow, and double from there. */
enum { SMALLEST_READ = 1 << 12, LARGEST_READ = 1 << 17 };

static hr_status without_path(const hr_input *input, hr_status status, hr_error *err) {
    const char *path = hr_file_path(input->file);
    size_t length = strlen(path);
    if (status != HR_OK && err && strncmp(err->message, path, length) == 0 && err->message[length] == ':')
        memmove(err->message, err->message + length + 2, strlen(err->message + length + 2) + 1);
    return status;
}

hr_status hr_input_open(hr_input *input, hr_file *file, bool is_compressed, hr_error *err) {
    *input = (hr_input){.file = file, .read_size = SMALLEST_READ};
    if (!hr_buffer_extend(&input->buffer, 0)) return hr_fail_memory(err);
    return is_compressed ? without_path(input, hr_stream_borrow(file, &input->stream, err), err) : HR_OK;
}

void hr_input_close(hr_input *input) {
    hr_stream_close(input->stream);
    hr_buffer_free(&input->buffer);
    *input = (hr_input){0};
}

static uint64_t buffer_end(const hr_input *input) {
    return input->buffer_offset + input->buffer.size;
}

static void drop_used_bytes(hr_input *input) {
    size_t used = (input->keeps ? input->mark : input->offset) - input->buffer_offset;
    if (used == 0) return;
    input->buffer.size -= used;
    input->buffer_offset += used;
    memmove(input->buffer.data, input->buffer.data + used, input->buffer.size);
}

/* Adds some bytes, or finds the end. The room grows only with bytes that exist, never by a size in the file.
 */
static hr_status read_more(hr_input *input, hr_error *err) {
    if (input->fault != HR_OK) return hr_fail(err, input->fault, "%s", input->cause.message);
    drop_used_bytes(input);
    uint64_t from = buffer_end(input);
    size_t size = input->read_size, got = 0;
    input->read_size = HR_MIN(2 * size, LARGEST_READ);
    uint8_t *into = hr_buffer_extend(&input->buffer, size);
    if (!into) return hr_fail_memory(err);
    if (input->stream) {
        input->fault = hr_stream_read(input->stream, into, size, &got, &input->cause);
    } else {
        got = HR_MIN(size, hr_file_size(input->file) - from);
        hr_file_expect_rest(input->file, from);
        input->fault = hr_file_read(input->file, from, got, into, &input->cause);
        if (input->fault != HR_OK) got = 0;
    }
    input->buffer.size -= size - got;
    input->has_ended = without_path(input, input->fault, &input->cause) == HR_OK && got < size;
    return HR_OK;
}

hr_status hr_input_peek(hr_input *input, size_t count, hr_span *out, hr_error *err) {
    while (buffer_end(input) - input->offset < count && !input->has_ended) HR_TRY(read_more(input, err));
    size_t used = input->offset - input->buffer_offset;
    *out = (hr_span){input->buffer.data + used, input->buffer.size - used};
    return HR_OK;
}

hr_status hr_input_skip(hr_input *input, uint64_t count, hr_error *err) {
    while (count > buffer_end(input) - input->offset) {
        bool is_plain = !input->stream;
        if (input->has_ended || (is_plain && count > hr_file_size(input->file) - input->offset))
            return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off");
        count -= buffer_end(input) - input->offset;
        input->offset = buffer_end(input);
        if (is_plain && !input->keeps && count > SMALLEST_READ) {
            input->buffer_offset = input->offset + count;
            input->buffer.size = 0;
            input->read_size = SMALLEST_READ;
            break;
        }
        HR_TRY(read_more(input, err));
    }
    input->offset += count;
    return HR_OK;
}

hr_status hr_input_discard(hr_input *input, uint64_t count, hr_error *err) {
    bool keeps = input->keeps;
    input->keeps = false;
    hr_status status = hr_input_skip(input, count, err);
    input->keeps = keeps;
    hr_input_mark(input);
    return status;
}

size_t hr_peek_decompressed(const char *path, void *into, size_t size) {
    hr_stream *stream;
    size_t got = 0;
    if (hr_stream_open(path, &stream, NULL) != HR_OK) return 0;
    hr_status status = hr_stream_read(stream, into, size, &got, NULL);
    hr_stream_close(stream);
    return status == HR_OK || status == HR_ERR_CORRUPT ? got : 0;
}

bool hr_path_has_format_suffix(const char *path, const char *suffix) {
    static const char *const endings[] = {"", ".gz", ".gzip", ".zst", ".zstd"};
    for (size_t i = 0; i < HR_COUNTOF(endings); i++) {
        char whole[64];
        snprintf(whole, sizeof whole, "%s%s", suffix, endings[i]);
        if (hr_path_has_suffix(path, whole)) return true;
    }
    return false;
}
