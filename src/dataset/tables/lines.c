#include "dataset/tables/lines.h"

#include "core/bytes.h"
#include "core/limits.h"

enum { SMALLEST_SAMPLE = 1 << 17, LARGEST_SAMPLE = 1 << 25, LINES_TO_SAMPLE = 32 };

static hr_status detect_encoding(hr_span start, hr_text_form *form, hr_error *err) {
    static const struct {
        const char *mark;
        hr_encoding encoding;
    } marks[] = {{"\xEF\xBB\xBF", HR_ENCODING_UTF8},
                 {"\xFF\xFE", HR_ENCODING_UTF16LE},
                 {"\xFE\xFF", HR_ENCODING_UTF16BE}};
    if (hr_span_starts_with(start, "PK\x03\x04") || hr_span_starts_with(start, "\xD0\xCF\x11\xE0"))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "this is a workbook or an archive, not text; save it as CSV");
    for (size_t i = 0; i < HR_COUNTOF(marks); i++) {
        if (!hr_span_starts_with(start, marks[i].mark)) continue;
        if (form->encoding == HR_ENCODING_AUTO) form->encoding = marks[i].encoding;
        form->start = strlen(marks[i].mark);
    }
    if (form->encoding != HR_ENCODING_AUTO || start.size < 4) return HR_OK;
    const uint8_t *bytes = start.data;
    if (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]) form->encoding = HR_ENCODING_UTF16LE;
    if (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]) form->encoding = HR_ENCODING_UTF16BE;
    return HR_OK;
}

/* Returns how many lines there are. Old Macintosh programs end theirs with a lone CR. */
static size_t detect_newline(hr_span bytes, hr_text_form *form) {
    size_t unit = hr_encoding_unit(form->encoding), feeds = 0, lone_returns = 0;
    unsigned previous = 0;
    for (size_t at = 0; at + unit <= bytes.size && feeds < LINES_TO_SAMPLE; at += unit) {
        unsigned code = hr_encoding_unit_at(form->encoding, bytes.data + at);
        feeds += code == '\n';
        lone_returns += code == '\r' && previous != '\r';
        lone_returns -= code == '\n' && previous == '\r';
        previous = code;
    }
    bool ends_with_feed = previous == '\n' && feeds < LINES_TO_SAMPLE;
    form->newline = lone_returns > 2 * feeds && !ends_with_feed ? '\r' : '\n';
    return form->newline == '\r' ? lone_returns : feeds;
}

static hr_status refuse_line(uint64_t offset, hr_error *err) {
    return hr_fail_limit(err, HR_LIMIT_LINE_BYTES, "the row at byte %" PRIu64 " is too long", offset);
}

/* No more than it takes to see that a line is too long. */
static size_t next_size_to_peek(size_t size, size_t grown) {
    size_t past_limit = hr_limit_value(HR_LIMIT_LINE_BYTES) + 1;
    return size < past_limit ? HR_MIN(grown, past_limit) : grown;
}

hr_status hr_text_form_detect(hr_input *input, hr_encoding asked, hr_text_form *form, hr_text_sample *sample,
                              hr_error *err) {
    for (size_t wanted = SMALLEST_SAMPLE;; wanted = next_size_to_peek(wanted, 4 * wanted)) {
        hr_status status = hr_input_peek(input, wanted, &sample->bytes, err);
        if (status != HR_OK && status != HR_ERR_CORRUPT) return status;
        HR_TRY(hr_input_peek(input, 0, &sample->bytes, err));
        if (status != HR_OK && sample->bytes.size == 0) return status;
        sample->is_whole = status == HR_OK && sample->bytes.size < wanted;
        *form = (hr_text_form){.encoding = asked};
        HR_TRY(detect_encoding(sample->bytes, form, err));
        size_t lines = detect_newline(sample->bytes, form);
        if (lines == 0 && hr_is_past_limit(HR_LIMIT_LINE_BYTES, sample->bytes.size))
            return refuse_line(0, err);
        bool has_enough = lines >= LINES_TO_SAMPLE || (lines > 0 && wanted >= LARGEST_SAMPLE);
        if (has_enough || sample->bytes.size < wanted) return HR_OK;
    }
}

bool hr_text_form_settle(hr_text_form *form, hr_encoding_votes votes, const char *path,
                         const hr_observer *observer) {
    if (form->encoding != HR_ENCODING_AUTO) return false;
    form->encoding = hr_encoding_elected(votes);
    if (form->encoding == HR_ENCODING_UTF8) return false;
    hr_notice(observer, "%s is not UTF-8, so it is read as Windows-1252; \"encoding\" settles it", path);
    return true;
}

size_t hr_measure_line(const hr_text_form *form, hr_span bytes, bool is_last) {
    if (hr_encoding_unit(form->encoding) == 1) {
        const uint8_t *end = memchr(bytes.data, form->newline, bytes.size);
        if (end) return (size_t)(end - bytes.data) + 1;
    } else {
        for (size_t at = 0; at + 2 <= bytes.size; at += 2)
            if (hr_encoding_unit_at(form->encoding, bytes.data + at) == (unsigned)form->newline)
                return at + 2;
    }
    return is_last ? bytes.size : 0;
}

bool hr_record_is_blank(const hr_text_form *form, hr_span record, const char *blanks) {
    size_t unit = hr_encoding_unit(form->encoding);
    for (size_t at = 0; at + unit <= record.size; at += unit) {
        unsigned code = hr_encoding_unit_at(form->encoding, record.data + at);
        if (code == '\n' || code == '\r') continue;
        if (code == 0 || code >= 0x80 || !strchr(blanks, (int)code)) return false;
    }
    return record.size % unit == 0;
}

static hr_status peek_record(const hr_text_form *form, hr_measure_fn measure, hr_input *input, hr_span *out,
                             hr_error *err) {
    for (size_t wanted = 1;;) {
        hr_span bytes;
        hr_status status = hr_input_peek(input, wanted, &bytes, err);
        if (status != HR_OK) HR_TRY(hr_input_peek(input, 0, &bytes, err)); /* the record may end before it */
        bool is_last = status == HR_OK && bytes.size < wanted;
        *out = (hr_span){bytes.data, measure(form, bytes, is_last)};
        if (hr_is_past_limit(HR_LIMIT_LINE_BYTES, out->size ? out->size : bytes.size))
            return refuse_line(input->offset, err);
        if (out->size || is_last) return HR_OK;
        if (status != HR_OK) return status;
        wanted = next_size_to_peek(bytes.size, bytes.size + bytes.size / 2 + 1);
    }
}

hr_status hr_find_text_record(const hr_text_form *form, hr_measure_fn measure, const char *blanks,
                              hr_input *input, bool *found, hr_error *err) {
    if (input->offset < form->start) HR_TRY(hr_input_discard(input, form->start - input->offset, err));
    while (!*found) {
        hr_span record;
        hr_input_mark(input);
        HR_TRY(peek_record(form, measure, input, &record, err));
        if (record.size == 0) break;
        *found = !blanks || !hr_record_is_blank(form, record, blanks);
        HR_TRY(hr_input_skip(input, record.size, err));
    }
    return HR_OK;
}

hr_status hr_decode_record(const hr_text_form *form, hr_span record, hr_arena *arena, hr_span *out,
                           hr_error *err) {
    HR_TRY(hr_decode_text(form->encoding, record, arena, out, err));
    if (out->size && out->data[out->size - 1] == '\n') out->size--;
    while (out->size && out->data[out->size - 1] == '\r') out->size--;
    return HR_OK;
}
