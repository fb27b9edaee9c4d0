#include "dataset/tables/encoding.h"

#include "mindrecord/utf8.h"

#include <string.h>

const char *const hr_encoding_names[] = {"auto", "utf-8", "utf-16le", "utf-16be", "windows-1252", NULL};

/* Rows are decoded one at a time on any thread, where opening an iconv converter would cost more than the
 * row. These are Windows-1252's characters from 0x80; the others are their own code points. */
static const uint16_t windows_extras[32] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                            0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                            0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                            0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

static bool is_ascii_without_nul(hr_span bytes) {
    uint8_t high_bits = 0;
    for (size_t i = 0; i < bytes.size; i++) high_bits |= bytes.data[i] | (uint8_t)(bytes.data[i] - 1);
    return high_bits < 0x80;
}

uint8_t *hr_put_utf8(uint8_t *out, uint32_t code) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(leads[following] | code >> 6 * following);
    while (following--) *out++ = 0x80 | (code >> 6 * following & 0x3F);
    return out;
}

static hr_status refuse_nul(hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT,
                   "the text holds a NUL, so the file is not text, is damaged, or has another \"encoding\"");
}

static hr_status transcode(hr_encoding encoding, hr_span bytes, uint8_t *out, size_t *size, hr_error *err) {
    size_t unit = hr_encoding_unit(encoding);
    if (bytes.size % unit) return hr_fail(err, HR_ERR_CORRUPT, "the UTF-16 text is cut off");
    uint8_t *end = out;
    for (size_t at = 0; at < bytes.size; at += unit) {
        uint32_t code = hr_encoding_unit_at(encoding, bytes.data + at);
        if (code == 0) return refuse_nul(err);
        if (unit == 1 && code >= 0x80 && code < 0xA0) code = windows_extras[code - 0x80];
        if (code >= 0xD800 && code < 0xE000) {
            at += unit;
            uint32_t low = at < bytes.size ? hr_encoding_unit_at(encoding, bytes.data + at) : 0;
            if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000)
                return hr_fail(err, HR_ERR_CORRUPT, "the UTF-16 text is damaged");
            code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        }
        end = hr_put_utf8(end, code);
    }
    *size = (size_t)(end - out);
    return HR_OK;
}

hr_status hr_decode_text(hr_encoding encoding, hr_span bytes, hr_arena *arena, hr_span *out, hr_error *err) {
    *out = bytes;
    if (encoding == HR_ENCODING_AUTO) return HR_OK;
    if (hr_encoding_unit(encoding) == 1 && is_ascii_without_nul(bytes)) return HR_OK;
    if (encoding == HR_ENCODING_UTF8) {
        if (hr_utf8_is_clean(bytes)) return HR_OK;
        if (memchr(bytes.data, 0, bytes.size)) return refuse_nul(err);
        return hr_fail(
            err, HR_ERR_CORRUPT,
            "the text is not valid UTF-8; if none of the file is meant to be, give its \"encoding\"");
    }
    uint8_t *text = hr_arena_alloc(arena, 3 * bytes.size);
    if (!text) return hr_fail_memory(err);
    out->data = text;
    return transcode(encoding, bytes, text, &out->size, err);
}

void hr_encoding_vote(hr_encoding_votes *votes, hr_span bytes) {
    if (is_ascii_without_nul(bytes)) return;
    if (hr_utf8_is_clean(bytes))
        votes->valid++;
    else if (!memchr(bytes.data, 0, bytes.size))
        votes->invalid++;
}
