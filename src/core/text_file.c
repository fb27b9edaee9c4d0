#include "core/text_file.h"

#include "core/bytes.h"

#include <iconv.h>

static hr_status from_utf16(const char *path, hr_span *text, hr_arena *arena, hr_error *err) {
    size_t in_left = text->size, out_left = text->size * 2;
    char *in = (char *)text->data, *start = hr_arena_alloc(arena, out_left), *out = start;
    if (!start) return hr_fail_memory(err);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) return hr_fail_errno(err, "%s: cannot convert UTF-16", path);
    size_t converted = iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    if (converted == (size_t)-1) return hr_fail(err, HR_ERR_INVALID, "%s: the UTF-16 text is damaged", path);
    *text = (hr_span){(const uint8_t *)start, (size_t)(out - start)};
    return HR_OK;
}

hr_status hr_read_text_within(const char *path, hr_limit limit, hr_arena *arena, hr_span *out,
                              hr_error *err) {
    HR_TRY(hr_read_file_within(path, limit, arena, out, err));
    if (hr_span_starts_with(*out, "\xFF\xFE") || hr_span_starts_with(*out, "\xFE\xFF"))
        HR_TRY(from_utf16(path, out, arena, err));
    if (hr_span_starts_with(*out, "\xEF\xBB\xBF")) *out = (hr_span){out->data + 3, out->size - 3};
    return HR_OK;
}
