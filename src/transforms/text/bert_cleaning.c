#include "transforms/text/bert_cleaning.h"

#include "transforms/text/strings.h"
#include "transforms/text/token_table.h"

/* NFD at most triples the bytes of a character, and two marks may stand around it. */
enum { MOST_GROWTH = 4, LONGEST_DECOMPOSITION = 16 };

static inline uint8_t lower_ascii(uint8_t byte, uint8_t case_bit) {
    return byte | ((uint8_t)(byte - 'A') < 26 ? case_bit : 0);
}

static inline bool is_ascii_control(uint8_t byte) {
    return ((byte < ' ') & (byte != '\t') & (byte != '\n') & (byte != '\r')) | (byte == 0x7F);
}

/* Most text needs no more than this, which the compiler turns into vector code. Says whether it was enough.
 */
static bool copy_plain(uint8_t *restrict out, const uint8_t *restrict in, size_t size, uint8_t case_bit) {
    uint8_t unusual = 0;
    for (size_t i = 0; i < size; i++) {
        unusual |= is_ascii_control(in[i]) | (in[i] >= 0x80) | (in[i] == '[');
        out[i] = lower_ascii(in[i], case_bit);
    }
    return !unusual;
}

/* Hugging Face's tokenizers removes format characters and accents by the tables of Unicode 8. */
static bool is_in_unicode_8(UChar32 code) {
    UVersionInfo age;
    hr_icu.u_charAge(code, age);
    return age[0] <= 8;
}

static bool is_removed(UChar32 code) {
    int category = (uint8_t)hr_icu.u_charType(code);
    if (category == U_FORMAT_CHAR) return is_in_unicode_8(code);
    return category == U_CONTROL_CHAR || category == U_PRIVATE_USE_CHAR || code == 0xFFFD;
}

static bool is_accent(UChar32 code) {
    switch (code) { /* those whose category has changed since Unicode 8 */
    case 0x1734:
    case 0x1171E: return true;
    case 0x1885:
    case 0x1886:
    case 0xA9BD:
    case 0x111C9: return false;
    default: return hr_icu.u_charType(code) == U_NON_SPACING_MARK && is_in_unicode_8(code);
    }
}

static bool is_ideograph(UChar32 code) {
    static const UChar32 ranges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < HR_COUNTOF(ranges) && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1]) return true;
    return false;
}

static uint8_t *put_character(uint8_t *out, UChar32 code) {
    bool stands_alone = code >= 0x80 && (is_ideograph(code) || U_MASK(hr_icu.u_charType(code)) & U_GC_P_MASK);
    size_t size = 0;
    if (stands_alone) out[size++] = HR_MARK_BREAK;
    U8_APPEND_UNSAFE(out, size, code);
    if (stands_alone) out[size++] = HR_MARK_BREAK;
    return out + size;
}

static uint8_t *put_lowered(const hr_bert_cleaner *cleaner, uint8_t *out, UChar32 code) {
    UChar parts[LONGEST_DECOMPOSITION];
    UErrorCode status = U_ZERO_ERROR;
    int32_t count =
        hr_icu.unorm2_getDecomposition(cleaner->decomposer, code, parts, LONGEST_DECOMPOSITION, &status);
    if (count < 0) {
        count = 0;
        U16_APPEND_UNSAFE(parts, count, code);
    }
    for (int32_t at = 0; at < count;) {
        UChar32 part;
        U16_NEXT_UNSAFE(parts, at, part);
        if (!is_accent(part)) out = put_character(out, hr_icu.u_tolower(part));
    }
    return out;
}

static uint8_t *put_cleaned(const hr_bert_cleaner *cleaner, uint8_t *out, UChar32 code) {
    if (code < 0x80) {
        *out = lower_ascii((uint8_t)code, cleaner->lower_case ? 0x20 : 0);
        return out + !is_ascii_control((uint8_t)code);
    }
    if (is_removed(code)) return out;
    if (hr_is_white_space(code)) return put_character(out, ' ');
    return cleaner->lower_case ? put_lowered(cleaner, out, code) : put_character(out, code);
}

/* The size of the token at the start of `rest` that is kept whole, or 0. */
static size_t preserved_size(const hr_bert_cleaner *cleaner, hr_span rest) {
    static const char *const special[] = {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"};
    for (size_t i = 0; cleaner->preserve_special_tokens && i < HR_COUNTOF(special); i++)
        if (hr_span_starts_with(rest, special[i])) return strlen(special[i]);
    if (!cleaner->preserve_unused_token || !hr_span_starts_with(rest, "[unused")) return 0;
    size_t digits = strlen("[unused"), end = digits;
    while (end < rest.size && rest.data[end] >= '0' && rest.data[end] <= '9') end++;
    return end > digits && end < rest.size && rest.data[end] == ']' ? end + 1 : 0;
}

static size_t clean_by_character(const hr_bert_cleaner *cleaner, hr_span text, uint8_t *bytes,
                                 const hr_clean_text *out) {
    uint8_t *next = bytes;
    for (size_t at = 0; at < text.size;) {
        size_t start = at, written = (size_t)(next - bytes);
        size_t whole =
            text.data[at] == '[' ? preserved_size(cleaner, hr_span_between(text, at, text.size)) : 0;
        if (whole) {
            *next = HR_MARK_WHOLE;
            next = mempcpy(next + 1, text.data + at, whole);
            at += whole;
        } else {
            next = put_cleaned(cleaner, next, hr_next_character(text, &at));
        }
        for (; out->starts && bytes + written < next; written++) {
            out->starts[written] = (uint32_t)start;
            out->limits[written] = (uint32_t)at;
        }
    }
    return (size_t)(next - bytes);
}

hr_status hr_bert_clean(const hr_bert_cleaner *cleaner, hr_span text, bool with_offsets, hr_arena *arena,
                        hr_clean_text *out, hr_error *err) {
    size_t room = text.size * MOST_GROWTH + HR_TOKEN_PADDING;
    uint8_t *bytes = hr_arena_alloc(arena, room);
    if (!bytes) return hr_fail_memory(err);
    *out = (hr_clean_text){.text = {bytes, text.size}};
    if (with_offsets) {
        out->starts = hr_arena_alloc(arena, 2 * room * sizeof *out->starts);
        if (!out->starts) return hr_fail_memory(err);
        out->limits = out->starts + room;
    }
    if (with_offsets || !copy_plain(bytes, text.data, text.size, cleaner->lower_case ? 0x20 : 0))
        out->text.size = clean_by_character(cleaner, text, bytes, out);
    memset(bytes + out->text.size, HR_MARK_END, HR_TOKEN_PADDING);
    return HR_OK;
}
