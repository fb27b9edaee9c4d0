#include "dataset/tables/csv_syntax.h"

#include "dataset/tables/cell.h"

#include <string.h>

/* An open quote is followed no further than this past its line, so that a stray one makes one bad row
 * before the limit on lines refuses the file. */
enum { LONGEST_QUOTED = 32 << 20 };

typedef enum { FIELD_START, BARE, QUOTED, AFTER_QUOTE, CLOSED } scan_state;

HR_ALWAYS_INLINE size_t measure_quoted(const hr_csv_dialect *dialect, hr_encoding encoding, hr_span bytes,
                                       bool is_last) {
    size_t unit = hr_encoding_unit(encoding), first_line_end = 0; /* within the present quotes */
    unsigned newline = (unsigned)dialect->form.newline, delimiter = (unsigned)dialect->delimiter;
    scan_state state = FIELD_START;
    for (size_t at = 0; at + unit <= bytes.size; at += unit) {
        unsigned code = hr_encoding_unit_at(encoding, bytes.data + at);
        if (state == QUOTED) {
            if (code == '"') state = AFTER_QUOTE;
            if (code == newline && !first_line_end) first_line_end = at + unit;
            if (first_line_end && at > first_line_end + LONGEST_QUOTED) return first_line_end;
        } else if (code == newline) {
            return at + unit;
        } else if (code == delimiter) {
            state = FIELD_START;
            first_line_end = 0;
        } else if (code == '"' && (state == FIELD_START || state == AFTER_QUOTE)) {
            state = QUOTED;
        } else if (code == ' ' || code == '\r' || code == '\n') {
            if (state == AFTER_QUOTE) state = CLOSED;
        } else if (first_line_end) {
            return first_line_end;
        } else {
            state = BARE;
        }
    }
    if (!is_last) return 0;
    return state == QUOTED && first_line_end ? first_line_end : bytes.size;
}

/* Whether each line has as many delimiters as the whole has outside its quotes, as rows of their own would.
 */
static bool is_several_rows(const hr_csv_dialect *dialect, hr_span record) {
    size_t unit = hr_encoding_unit(dialect->form.encoding), outside = 0, in_line = 0, in_first = SIZE_MAX;
    bool is_quoted = false;
    for (size_t at = 0; at + unit <= record.size; at += unit) {
        unsigned code = hr_encoding_unit_at(dialect->form.encoding, record.data + at);
        is_quoted ^= code == '"';
        in_line += code == (unsigned)dialect->delimiter;
        outside += code == (unsigned)dialect->delimiter && !is_quoted;
        if (code != (unsigned)dialect->form.newline && at + unit < record.size) continue;
        if (in_first == SIZE_MAX) in_first = in_line;
        if (in_line != in_first) return false;
        in_line = 0;
    }
    return outside > 0 && outside == in_first;
}

size_t hr_csv_measure(const hr_text_form *form, hr_span bytes, bool is_last) {
    const hr_csv_dialect *dialect = (const hr_csv_dialect *)form;
    size_t line = hr_measure_line(form, bytes, is_last);
    if (!dialect->has_quotes || !memchr(bytes.data, '"', line)) return line;
    size_t size = hr_encoding_unit(form->encoding) == 2
                      ? measure_quoted(dialect, form->encoding, bytes, is_last)
                      : measure_quoted(dialect, HR_ENCODING_UTF8, bytes, is_last);
    bool is_stray =
        dialect->doubts_quotes && size > line && is_several_rows(dialect, (hr_span){bytes.data, size});
    return is_stray ? line : size;
}

static const uint8_t *skip_spaces(const hr_csv_dialect *dialect, const uint8_t *at, const uint8_t *end) {
    while (at < end && *at == ' ' && dialect->delimiter != ' ') at++;
    return at;
}

static hr_status undouble_quotes(hr_span *text, hr_arena *arena, hr_error *err) {
    uint8_t *copy = hr_arena_alloc(arena, text->size);
    if (!copy) return hr_fail_memory(err);
    size_t size = 0;
    for (size_t i = 0; i < text->size; i += 1 + (text->data[i] == '"')) copy[size++] = text->data[i];
    *text = (hr_span){copy, size};
    return HR_OK;
}

static hr_status refuse_quote(const char *fault, hr_span rest, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT,
                   "the quote before '%s' %s; if quotes are plain text here, give \"quotes\": \"text\"",
                   hr_cell_quote(rest).text, fault);
}

/* `*at` goes from after the opening quote to the end of the field. */
static hr_status take_quoted(const hr_csv_dialect *dialect, const uint8_t **at, const uint8_t *end,
                             hr_arena *arena, hr_span *out, hr_error *err) {
    const uint8_t *start = *at, *quote;
    hr_span rest = {start, (size_t)(end - start)};
    for (;; *at = quote + 2) {
        quote = memchr(*at, '"', (size_t)(end - *at));
        if (!quote) return refuse_quote("is not closed", rest, err);
        if (quote + 1 == end || quote[1] != '"') break;
    }
    bool has_doubled = *at != start;
    *out = (hr_span){start, (size_t)(quote - start)};
    *at = skip_spaces(dialect, quote + 1, end);
    if (*at < end && **at != (uint8_t)dialect->delimiter)
        return refuse_quote("closes before its field ends", rest, err);
    return has_doubled ? undouble_quotes(out, arena, err) : HR_OK;
}

hr_status hr_csv_split(const hr_csv_dialect *dialect, hr_span record, hr_arena *arena, hr_csv_field *fields,
                       size_t capacity, size_t *count, hr_error *err) {
    hr_span line;
    HR_TRY(hr_decode_record(&dialect->form, record, arena, &line, err));
    const uint8_t *at = line.data, *end = at + line.size;
    for (size_t index = 0;; index++, at++) {
        const uint8_t *start = at;
        at = skip_spaces(dialect, at, end);
        hr_csv_field field = {.is_quoted = dialect->has_quotes && at < end && *at == '"'};
        if (field.is_quoted) {
            at++;
            HR_TRY(take_quoted(dialect, &at, end, arena, &field.text, err));
        } else {
            at = memchr(at, dialect->delimiter, (size_t)(end - at));
            if (!at) at = end;
            field.text = (hr_span){start, (size_t)(at - start)};
            if (dialect->is_spaced) field.text = hr_cell_trim(field.text);
        }
        if (index < capacity) fields[index] = field;
        if (index < capacity || field.text.size) *count = index + 1;
        if (at == end) return HR_OK;
    }
}
