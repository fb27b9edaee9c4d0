/* What all text transforms share: checking text, stepping through it, and reading tables from files. */
#ifndef HR_TRANSFORMS_TEXT_STRINGS_H
#define HR_TRANSFORMS_TEXT_STRINGS_H

#include "transforms/binder.h"

#include <string.h>
#include <unicode/utf8.h>

/* The longest string that a transform takes, so that offsets and ICU's lengths fit in 32 bits. */
enum { HR_LONGEST_TEXT = 1 << 26 };

static inline hr_span hr_span_of_text(const char *text) {
    return (hr_span){(const uint8_t *)text, strlen(text)};
}

static inline hr_span hr_span_between(hr_span text, size_t start, size_t limit) {
    return (hr_span){text.data + start, limit - start};
}

/* For "%.*s" in a message. */
#define HR_QUOTED(span) (int)HR_MIN((span).size, 80), (const char *)(span).data

/* The character at `*at` of valid UTF-8. Steps over it. */
static inline UChar32 hr_next_character(hr_span text, size_t *at) {
    UChar32 code;
    U8_NEXT_UNSAFE(text.data, *at, code);
    return code;
}

bool hr_is_ascii(hr_span text);

/* The size of the valid UTF-8 at the start of `text`. */
size_t hr_valid_utf8_size(hr_span text);

/* Makes a bad row of text that is not UTF-8, or is too long. */
HR_MUST_USE hr_status hr_check_text(hr_span text, hr_error *err);

/* An `infer` for transforms that turn each string, or each bytes value, into another string. */
HR_MUST_USE hr_status hr_infer_strings(const void *params, hr_column *column, hr_error *err);

typedef hr_status hr_string_function(hr_call *call, hr_span text, hr_span *out, hr_error *err);

/* Their `apply`. `function` gets text that has been checked. */
HR_MUST_USE hr_status hr_map_strings(hr_call *call, hr_string_function *function, const hr_tensor *in,
                                     hr_tensor *out, hr_error *err);

/* Like hr_binder_read(), for a file of text. It gives valid UTF-8 without a byte-order mark. */
HR_MUST_USE hr_status hr_binder_read_text(hr_binder *binder, const char *path, hr_span *out, hr_error *err);

/* The same for JSON. Release the result with json_decref(). */
HR_MUST_USE hr_status hr_binder_read_json(hr_binder *binder, const char *path, json_t **out, hr_error *err);

/* Cuts what stands before `separator`, or all, from the front of `rest`. */
hr_span hr_cut_field(hr_span *rest, hr_span separator);

/* The same for a line, which ends with LF or CR LF. */
hr_span hr_cut_line(hr_span *rest);

size_t hr_count_lines(hr_span text);

#endif
