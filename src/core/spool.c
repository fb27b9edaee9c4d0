#include "core/spool.h"

#include "core/file.h"

#include <string.h>

enum { READ_SIZE = 1 << 20 };

/* What precedes the bytes of an item. */
typedef struct {
    uint64_t sizes[HR_SPOOL_PARTS];
} item_head;

static hr_status write_to_file(hr_spool *spool, const void *data, size_t size, hr_error *err) {
    if (!spool->file) HR_TRY(hr_staged_create(spool->path, &spool->file, err));
    HR_TRY(hr_staged_write(spool->file, spool->file_size, data, size, err));
    spool->file_size += size;
    return HR_OK;
}

static hr_status flush(hr_spool *spool, hr_error *err) {
    HR_TRY(write_to_file(spool, spool->memory.data, spool->memory.size, err));
    spool->memory.size = 0;
    return HR_OK;
}

static hr_status append(hr_spool *spool, const void *data, size_t size, hr_error *err) {
    if (size > spool->memory_limit - spool->memory.size) HR_TRY(flush(spool, err));
    if (size > spool->memory_limit) return write_to_file(spool, data, size, err);
    hr_buffer_append(&spool->memory, data, size);
    return spool->memory.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status check_usable(const hr_spool *spool, hr_error *err) {
    if (!spool->failed) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: an earlier write has failed", spool->path);
}

hr_status hr_spool_add(hr_spool *spool, const hr_span item[HR_SPOOL_PARTS], hr_error *err) {
    HR_TRY(check_usable(spool, err));
    item_head head;
    for (int part = 0; part < HR_SPOOL_PARTS; part++) head.sizes[part] = item[part].size;
    hr_status status = append(spool, &head, sizeof head, err);
    for (int part = 0; part < HR_SPOOL_PARTS && status == HR_OK; part++)
        status = append(spool, item[part].data, item[part].size, err);
    spool->failed = status != HR_OK;
    return status;
}

hr_status hr_spool_checkpoint(hr_spool *spool, hr_journal *journal, hr_error *err) {
    HR_TRY(check_usable(spool, err));
    if (spool->memory.size > 0) HR_TRY(flush(spool, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, spool->file_size, err));
    HR_TRY(hr_journal_file(journal, &spool->file, spool->path, err));
    if (!hr_journal_is_loading(journal) || !spool->file) return HR_OK;
    return hr_staged_reopen_at(spool->file, spool->file_size, err);
}

/* The bytes still to be visited: those of `window` from `position` on, and then `unread`. */
typedef struct {
    hr_buffer *window;
    size_t position;
    hr_extent unread;
} spool_reader;

static size_t bytes_at_hand(const spool_reader *reader) {
    return reader->window->size - reader->position;
}

static hr_status refill(spool_reader *reader, size_t wanted, hr_error *err) {
    hr_buffer *window = reader->window;
    size_t kept = bytes_at_hand(reader);
    if (kept) memmove(window->data, window->data + reader->position, kept);
    window->size = kept;
    reader->position = 0;

    size_t size = HR_MIN(HR_MAX(wanted - kept, READ_SIZE), reader->unread.size);
    if (kept + size < wanted)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: changed while in use", hr_file_path(reader->unread.file));
    void *room = hr_buffer_extend(window, size);
    if (!room) return hr_fail_memory(err);
    HR_TRY(hr_file_read(reader->unread.file, reader->unread.offset, size, room, err));
    reader->unread.offset += size;
    reader->unread.size -= size;
    return HR_OK;
}

/* The bytes last until the next call. */
static hr_status take(spool_reader *reader, size_t size, const uint8_t **out, hr_error *err) {
    if (bytes_at_hand(reader) < size) HR_TRY(refill(reader, size, err));
    *out = reader->window->data + reader->position;
    reader->position += size;
    return HR_OK;
}

static hr_status read_item(spool_reader *reader, hr_span item[HR_SPOOL_PARTS], hr_error *err) {
    item_head head;
    const uint8_t *bytes;
    HR_TRY(take(reader, sizeof head, &bytes, err));
    memcpy(&head, bytes, sizeof head);

    size_t total = 0;
    for (int part = 0; part < HR_SPOOL_PARTS; part++) total += HR_MIN(head.sizes[part], SIZE_MAX / 4);
    HR_TRY(take(reader, total, &bytes, err));
    for (int part = 0; part < HR_SPOOL_PARTS; part++) {
        item[part] = (hr_span){bytes, head.sizes[part]};
        bytes += head.sizes[part];
    }
    return HR_OK;
}

static hr_status start_reading(hr_spool *spool, spool_reader *out, hr_error *err) {
    *out = (spool_reader){.window = &spool->memory};
    HR_TRY(check_usable(spool, err));
    if (!spool->file) return HR_OK;
    HR_TRY(flush(spool, err));
    out->unread.size = spool->file_size;
    return hr_file_open(hr_staged_hidden_path(spool->file), &out->unread.file, err);
}

hr_status hr_spool_drain(hr_spool *spool, hr_spool_visitor *visit, void *context, hr_error *err) {
    spool_reader reader;
    hr_status status = start_reading(spool, &reader, err);
    while (status == HR_OK && bytes_at_hand(&reader) + reader.unread.size > 0) {
        hr_span item[HR_SPOOL_PARTS];
        status = read_item(&reader, item, err);
        if (status == HR_OK) status = visit(context, item, err);
    }
    hr_file_close(reader.unread.file);
    hr_spool_free(spool);
    return status;
}

void hr_spool_free(hr_spool *spool) {
    hr_buffer_free(&spool->memory);
    hr_staged_free(spool->file);
    *spool = (hr_spool){.path = spool->path, .memory_limit = spool->memory_limit};
}
