#include "dataset/containers/tar_header.h"

#include "core/bytes.h"

#include <stdio.h>

typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type, link[100];
    char magic[6], version[2], owner_name[32], group_name[32], device[16], prefix[155], padding[12];
} header_block;
static_assert(sizeof(header_block) == HR_TAR_BLOCK, "a header is one block");

enum { LARGEST_EXTENSION = 16 << 20, BINARY_NUMBER = 0x80 };

static const uint64_t largest_size = (uint64_t)1 << 55;

/* Octal between spaces or NULs; or big-endian after a first byte of 128, as GNU writes large sizes. */
static bool parse_number(const char *field, size_t width, uint64_t *out) {
    *out = 0;
    if ((uint8_t)field[0] == BINARY_NUMBER) {
        for (size_t i = 1; i < width && *out < largest_size; i++) *out = *out << 8 | (uint8_t)field[i];
        return *out < largest_size;
    }
    size_t at = 0;
    while (at < width && field[at] == ' ') at++;
    for (; at < width && field[at] >= '0' && field[at] <= '7'; at++)
        *out = *out * 8 + (uint64_t)(field[at] - '0');
    return at == width || field[at] == ' ' || field[at] == '\0';
}

/* The checksum's own field counts as spaces. */
static uint32_t checksum_of(const header_block *header) {
    const uint8_t *bytes = (const uint8_t *)header;
    uint32_t sum = 0;
    for (size_t i = 0; i < HR_TAR_BLOCK; i++) sum += bytes[i];
    for (size_t i = 0; i < sizeof header->checksum; i++) sum += (uint32_t)' ' - (uint8_t)header->checksum[i];
    return sum;
}

bool hr_tar_header_is_sound(const uint8_t header[HR_TAR_BLOCK]) {
    const header_block *block = (const header_block *)header;
    uint64_t stored;
    return parse_number(block->checksum, sizeof block->checksum, &stored) && stored == checksum_of(block);
}

static uint64_t read_decimal(hr_cursor *cursor) {
    uint64_t value = 0;
    while (hr_cursor_left(cursor) && value < largest_size) {
        unsigned digit = cursor->data[cursor->position] - (unsigned)'0';
        if (digit > 9) break;
        value = value * 10 + digit;
        cursor->position++;
    }
    return value;
}

/* A record is "LENGTH KEYWORD=VALUE\n", and its length counts all of it. */
hr_span hr_pax_find(hr_span records, const char *keyword) {
    hr_span found = {0};
    hr_cursor cursor = {.data = records.data, .size = records.size};
    size_t length = strlen(keyword);
    while (hr_cursor_left(&cursor)) {
        size_t start = cursor.position, end = start + read_decimal(&cursor);
        if (hr_read_u8(&cursor) != ' ' || end <= cursor.position) break;
        size_t size = end - cursor.position;
        const uint8_t *text = hr_read_bytes(&cursor, size);
        if (!text) break;
        if (size >= length + 2 && memcmp(text, keyword, length) == 0 && text[length] == '=')
            found = (hr_span){text + length + 1, size - length - 2};
    }
    return found;
}

/* What the headers before a member's own say of it. */
typedef struct {
    hr_span name, size;
    bool is_sparse;
} extensions;

static void note_extension(char type, hr_span bytes, extensions *out) {
    if (type == 'L') out->name = bytes;
    if (type != 'x') return;
    hr_span path = hr_pax_find(bytes, "path"), sparse_name = hr_pax_find(bytes, "GNU.sparse.name");
    if (path.size) out->name = path;
    if (sparse_name.size) out->name = sparse_name;
    out->size = hr_pax_find(bytes, "size");
    out->is_sparse = sparse_name.size || hr_pax_find(bytes, "GNU.sparse.size").size;
}

static char *put_text(char *to, const void *field, size_t width) {
    return mempcpy(to, field, strnlen(field, width));
}

static hr_tar_kind kind_of(char type) {
    if (type == '0' || type == '\0' || type == '7') return HR_TAR_FILE;
    if (type == '1' || type == '2' || type == 'S') return HR_TAR_INDIRECT;
    return type == 'g' ? HR_TAR_GLOBAL : HR_TAR_OTHER;
}

static hr_status describe(const header_block *header, const extensions *extra, hr_tar_entry *out,
                          hr_error *err) {
    if (extra->name.size > HR_TAR_LONGEST_NAME)
        return hr_fail(err, HR_ERR_CORRUPT, "a member's name is longer than %d bytes", HR_TAR_LONGEST_NAME);
    char *end = out->name;
    if (extra->name.size) {
        end = put_text(end, extra->name.data, extra->name.size);
    } else {
        /* GNU's magic ends in a space, and it keeps other things where the prefix is. */
        if (header->prefix[0] && memcmp(header->magic, "ustar", sizeof header->magic) == 0) {
            end = put_text(end, header->prefix, sizeof header->prefix);
            *end++ = '/';
        }
        end = put_text(end, header->name, sizeof header->name);
    }
    *end = '\0';
    if (extra->size.size)
        out->size = read_decimal(&(hr_cursor){.data = extra->size.data, .size = extra->size.size});
    if (header->type >= '1' && header->type <= '6')
        out->size = 0; /* links, devices and folders have no bytes */
    out->kind = extra->is_sparse ? HR_TAR_INDIRECT : kind_of(header->type);
    return HR_OK;
}

hr_status hr_tar_parse_entry(hr_span bytes, hr_tar_entry *out, hr_error *err) {
    static const header_block zeros;
    extensions extra = {0};
    out->header_size = HR_TAR_BLOCK;
    if (bytes.size >= HR_TAR_BLOCK && memcmp(bytes.data, &zeros, HR_TAR_BLOCK) == 0) {
        out->kind = HR_TAR_ZEROS;
        out->size = 0;
        return HR_OK;
    }
    while (out->header_size <= bytes.size) {
        const uint8_t *after = bytes.data + out->header_size;
        const header_block *header = (const header_block *)after - 1;
        if (!hr_tar_header_is_sound(after - HR_TAR_BLOCK) ||
            !parse_number(header->size, sizeof header->size, &out->size))
            return hr_fail(err, HR_ERR_CORRUPT, "a tar header is damaged");
        if (header->type != 'x' && header->type != 'L' && header->type != 'K')
            return describe(header, &extra, out, err);
        out->header_size = hr_tar_stride(out) + HR_TAR_BLOCK;
        if (out->header_size > LARGEST_EXTENSION)
            return hr_fail(err, HR_ERR_CORRUPT, "a tar header is too long");
        if (out->header_size <= bytes.size) note_extension(header->type, (hr_span){after, out->size}, &extra);
    }
    return HR_OK;
}

size_t hr_tar_begin_member(hr_buffer *out) {
    size_t at = out->size;
    hr_buffer_extend(out, HR_TAR_BLOCK);
    return at;
}

static void put_octal(char *field, size_t digits, uint64_t value) {
    for (; digits > 0; value >>= 3) field[--digits] = (char)('0' + (value & 7));
}

/* No owner and no time, so that the same rows give the same bytes. */
static void end_entry(hr_buffer *out, size_t begun_at, const char *name, char type) {
    static const header_block blank = {.owner = "0000000",
                                       .group = "0000000",
                                       .time = "00000000000",
                                       .magic = "ustar",
                                       .version = {'0', '0'},
                                       .checksum = {[7] = ' '}};
    size_t size = out->size - begun_at - HR_TAR_BLOCK, padding = -size % HR_TAR_BLOCK;
    void *room = hr_buffer_extend(out, padding);
    if (!room) return;
    memset(room, 0, padding);
    header_block *header = (header_block *)(out->data + begun_at);
    *header = blank;
    header->type = type;
    put_octal(header->mode, sizeof header->mode - 1, type == '5' ? 0755 : 0644);
    put_text(header->name, name, sizeof header->name);
    put_octal(header->size, sizeof header->size - 1, size);
    put_octal(header->checksum, sizeof header->checksum - 2, checksum_of(header));
}

void hr_tar_end_member(hr_buffer *out, size_t begun_at, const char *name) {
    end_entry(out, begun_at, name, '0');
}

void hr_tar_put_folder(hr_buffer *out, const char *name) {
    end_entry(out, hr_tar_begin_member(out), name, '5');
}

void hr_tar_put_comment(hr_buffer *out, hr_span comment) {
    char head[40] = "";
    size_t at = hr_tar_begin_member(out), length = 0;
    while (length != strlen(head) + comment.size + 1) { /* the length counts its own digits */
        length = strlen(head) + comment.size + 1;
        snprintf(head, sizeof head, "%zu comment=", length);
    }
    hr_buffer_append(out, head, strlen(head));
    hr_buffer_append(out, comment.data, comment.size);
    hr_buffer_append(out, "\n", 1);
    end_entry(out, at, "pax_global_header", 'g');
}
