#include "transforms/text/strings.h"

#include "core/json.h"
#include "core/path.h"
#include "core/text_file.h"

bool hr_is_ascii(hr_span text) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++) all |= text.data[i];
    return all < 0x80;
}

size_t hr_valid_utf8_size(hr_span text) {
    if (hr_is_ascii(text)) return text.size;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        UChar32 code;
        U8_NEXT(text.data, at, text.size, code);
        if (code < 0) return start;
    }
    return text.size;
}

hr_status hr_check_text(hr_span text, hr_error *err) {
    if (text.size > HR_LONGEST_TEXT)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the text has %zu bytes, and the limit is %d", text.size,
                       HR_LONGEST_TEXT);
    size_t valid = hr_valid_utf8_size(text);
    if (valid == text.size) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the text is not UTF-8: byte %zu is 0x%02X", valid, text.data[valid]);
}

hr_status hr_infer_strings(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    if (!hr_dtype_is_span(column->dtype)) return hr_refuse_input(column, "strings", err);
    column->dtype = HR_STRING;
    return HR_OK;
}

hr_status hr_map_strings(hr_call *call, hr_string_function *function, const hr_tensor *in, hr_tensor *out,
                         hr_error *err) {
    HR_TRY(hr_call_output(call, HR_STRING, &in->shape, out, err));
    const hr_span *texts = in->data;
    hr_span *results = out->data;
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++) {
        HR_TRY(hr_check_text(texts[i], err));
        HR_TRY(function(call, texts[i], &results[i], err));
    }
    return HR_OK;
}

hr_status hr_binder_read_text(hr_binder *binder, const char *path, hr_span *out, hr_error *err) {
    const char *resolved = hr_path_join(binder->arena, binder->folder, path);
    if (!resolved) return hr_fail_memory(err);
    HR_TRY(hr_read_text_within(resolved, HR_LIMIT_LIST_BYTES, binder->arena, out, err));
    size_t valid = hr_valid_utf8_size(*out);
    if (valid < out->size)
        return hr_fail(err, HR_ERR_INVALID, "%s: line %zu is not UTF-8", path,
                       hr_count_lines(hr_span_between(*out, 0, valid + 1)));
    if (memchr(out->data, 0, out->size))
        return hr_fail(err, HR_ERR_INVALID, "%s: it has a NUL byte, so it is not UTF-8 text", path);
    hr_digest_add(&binder->contents, out->data, out->size);
    return HR_OK;
}

hr_status hr_binder_read_json(hr_binder *binder, const char *path, json_t **out, hr_error *err) {
    hr_span text;
    HR_TRY(hr_binder_read_text(binder, path, &text, err));
    hr_status status = hr_json_check_nesting((const char *)text.data, text.size, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    HR_TRY(status);
    json_error_t error;
    *out = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &error);
    if (*out) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: line %d, column %d: %s", path, error.line, error.column,
                   error.text);
}

hr_span hr_cut_field(hr_span *rest, hr_span separator) {
    const uint8_t *found = memmem(rest->data, rest->size, separator.data, separator.size);
    hr_span field = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = hr_span_between(*rest, found ? field.size + separator.size : field.size, rest->size);
    return field;
}

hr_span hr_cut_line(hr_span *rest) {
    hr_span line = hr_cut_field(rest, hr_span_of_text("\n"));
    if (line.size && line.data[line.size - 1] == '\r') line.size--;
    return line;
}

size_t hr_count_lines(hr_span text) {
    size_t count = 0;
    for (; text.size; count++) hr_cut_line(&text);
    return count;
}
