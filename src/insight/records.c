#include "insight/records.h"

#include "dataset/containers/tfrecord_frame.h"

#include <errno.h>
#include <unistd.h>

/* Reads grow, since a reader may want one record or millions. */
enum { FIRST_READ = 8 << 10, LONGEST_READ = 256 << 10, LARGEST_RECORD = INT32_MAX };

/* The `count` bytes at the reader's offset. NULL if the file has fewer, with errno 0, or after a failure. */
static const uint8_t *peek(record_reader *reader, uint64_t count) {
    hr_buffer *window = &reader->window;
    uint64_t skipped = reader->offset - reader->window_offset;
    if (reader->offset >= reader->window_offset && skipped + count <= window->size)
        return window->data + skipped;
    errno = 0;
    if (reader->offset > reader->size || count > reader->size - reader->offset) return NULL;
    size_t wanted = HR_MAX(count, HR_CLAMP(2 * window->size, FIRST_READ, LONGEST_READ));
    wanted = HR_MIN(wanted, reader->size - reader->offset);
    window->size = 0;
    reader->window_offset = reader->offset;
    if (!hr_buffer_extend(window, wanted)) {
        errno = ENOMEM;
        return NULL;
    }
    ssize_t got = pread(reader->descriptor, window->data, wanted, (off_t)reader->offset);
    window->size = (size_t)HR_MAX(got, 0);
    return window->size >= count ? window->data : NULL;
}

/* Moves on to the next byte of the window at which a record could start. */
static record_outcome pass_over_damage(record_reader *reader) {
    const hr_buffer *window = &reader->window;
    size_t at = reader->offset - reader->window_offset + 1;
    while (at + HR_TFRECORD_HEAD <= window->size && !hr_tfrecord_head_is_sound(window->data + at)) at++;
    reader->offset = reader->window_offset + at;
    return RECORD_DAMAGED;
}

record_outcome record_next(record_reader *reader, hr_span *out) {
    const uint8_t *head = peek(reader, HR_TFRECORD_HEAD);
    if (!head) return errno ? RECORD_FAILED : RECORD_NONE;
    uint64_t length = hr_load_u64le(head);
    if (!hr_tfrecord_head_is_sound(head) || length > LARGEST_RECORD) return pass_over_damage(reader);

    uint64_t framed = HR_TFRECORD_HEAD + length + HR_TFRECORD_TAIL;
    head = peek(reader, framed);
    if (!head) return errno ? RECORD_FAILED : RECORD_NONE;
    const uint8_t *data = head + HR_TFRECORD_HEAD;
    if (hr_load_u32le(data + length) != hr_tfrecord_checksum(data, length)) return pass_over_damage(reader);
    *out = (hr_span){data, length};
    reader->offset += framed;
    return RECORD_WHOLE;
}
