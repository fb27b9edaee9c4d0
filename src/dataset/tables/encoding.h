/* The encodings that people save text in, and turning them into UTF-8. */
#ifndef HR_DATASET_TABLES_ENCODING_H
#define HR_DATASET_TABLES_ENCODING_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/tensor.h"

typedef enum {
    HR_ENCODING_AUTO, /* of a file: UTF-8 or Windows-1252, until all of it has been seen */
    HR_ENCODING_UTF8,
    HR_ENCODING_UTF16LE,
    HR_ENCODING_UTF16BE,
    HR_ENCODING_WINDOWS_1252,
} hr_encoding;

extern const char *const hr_encoding_names[];

#define HR_ENCODING_PARAM(owner)                                                                             \
    HR_PARAM(owner, encoding, CHOICE), .fallback = "\"auto\"", .choices = hr_encoding_names,                 \
                                       .doc = "By default a byte-order mark tells, or else the whole file."

/* The bytes of a code unit. */
static inline size_t hr_encoding_unit(hr_encoding encoding) {
    return encoding == HR_ENCODING_UTF16LE || encoding == HR_ENCODING_UTF16BE ? 2 : 1;
}

static inline unsigned hr_encoding_unit_at(hr_encoding encoding, const uint8_t *bytes) {
    if (encoding == HR_ENCODING_UTF16LE) return bytes[0] | (unsigned)bytes[1] << 8;
    return encoding == HR_ENCODING_UTF16BE ? bytes[1] | (unsigned)bytes[0] << 8 : bytes[0];
}

/* Gives UTF-8 without a NUL, which may be `bytes` itself; or HR_ERR_CORRUPT. HR_ENCODING_AUTO checks nothing.
 */
HR_MUST_USE hr_status hr_decode_text(hr_encoding encoding, hr_span bytes, hr_arena *arena, hr_span *out,
                                     hr_error *err);

/* Writes up to four bytes, and returns their end. */
uint8_t *hr_put_utf8(uint8_t *out, uint32_t code);

/* How many pieces of a file, of those that are not ASCII, are valid UTF-8 and how many are not. */
typedef struct {
    uint64_t valid, invalid;
} hr_encoding_votes;

void hr_encoding_vote(hr_encoding_votes *votes, hr_span bytes);

/* Windows-1252 only if nothing speaks for UTF-8: in a mixed file, a bad row is better than a garbled one. */
static inline hr_encoding hr_encoding_elected(hr_encoding_votes votes) {
    return votes.invalid && !votes.valid ? HR_ENCODING_WINDOWS_1252 : HR_ENCODING_UTF8;
}

#endif
