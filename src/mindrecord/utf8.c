#include "mindrecord/utf8.h"

/* The length of the character that starts at `at`; 0 if it is NUL or not valid. */
static size_t character_length(hr_span text, size_t at) {
    static const uint32_t smallest_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = text.data[at];
    if (lead < 0x80) return lead == 0 ? 0 : 1;
    if (lead < 0xC0 || lead >= 0xF8) return 0;

    size_t length = 2 + (lead >= 0xE0) + (lead >= 0xF0);
    if (length > text.size - at) return 0;
    uint32_t code = lead & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[at + i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text.data[at + i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest_by_length[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

bool hr_utf8_is_clean(hr_span text) {
    for (size_t at = 0; at < text.size;) {
        size_t length = character_length(text, at);
        if (length == 0) return false;
        at += length;
    }
    return true;
}

void hr_utf8_append_cleaned(hr_buffer *out, hr_span text) {
    for (size_t at = 0; at < text.size;) {
        size_t length = character_length(text, at);
        if (length == 0)
            hr_buffer_append(out, "\xEF\xBF\xBD", 3);
        else
            hr_buffer_append(out, text.data + at, length);
        at += HR_MAX(length, 1);
    }
}
