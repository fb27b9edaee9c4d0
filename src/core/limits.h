/* The limits that users may change. A limit that a format or an array's size sets is a constant of its file.
 */
#ifndef HR_CORE_LIMITS_H
#define HR_CORE_LIMITS_H

#include "core/error.h"
#include "core/params.h"
#include "headrace/tensor.h"

typedef enum {
    HR_LIMIT_PIXELS,
    HR_LIMIT_ROW_BYTES,
    HR_LIMIT_LINE_BYTES,
    HR_LIMIT_LIST_BYTES,
    HR_LIMIT_SETTINGS_BYTES,
    HR_LIMIT_COLUMNS,
    HR_LIMIT_NESTING,
    HR_LIMIT_EXPANSION,
    HR_LIMIT_WINDOW_BYTES,
    HR_LIMIT_FILES,
    HR_LIMIT_COUNT
} hr_limit;

extern const hr_descriptor hr_limits_descriptor;

/* Both are cheap enough for each row. The value is 0 while HEADRACE_LIMITS is malformed, so that whoever
 * compares with it goes on to hr_fail_limit(), which tells of that. */
uint64_t hr_limit_value(hr_limit limit);

static inline bool hr_is_past_limit(hr_limit limit, uint64_t amount) {
    return amount > hr_limit_value(limit);
}

/* The message is the formatted text, then the limit and how to raise it. Gives HR_ERR_UNSUPPORTED, or
 * HR_ERR_INVALID for a malformed HEADRACE_LIMITS. */
#define hr_fail_limit(err, limit, ...)                                                                       \
    (hr_error_set(err, __VA_ARGS__), hr_explain_limit(limit, err) ? HR_ERR_UNSUPPORTED : HR_ERR_INVALID)

bool hr_explain_limit(hr_limit limit, hr_error *err);

/* `what` begins the message: "the row". */
static inline hr_status hr_check_bytes(hr_limit limit, const char *what, uint64_t size, hr_error *err) {
    if (!hr_is_past_limit(limit, size)) return HR_OK;
    return hr_fail_limit(err, limit, "%s has %" PRIu64 " bytes", what, size);
}

/* Fails if HEADRACE_LIMITS is malformed. */
HR_MUST_USE hr_status hr_check_limits(hr_error *err);

enum { HR_FREE_EXPANSION_BYTES = 32 << 20 };

/* Whether compressed data is past HR_LIMIT_EXPANSION. */
bool hr_expands_too_far(uint64_t stored_bytes, uint64_t unpacked_bytes);

/* hr_read_whole_file(), under one of these limits. */
HR_MUST_USE hr_status hr_read_file_within(const char *path, hr_limit limit, hr_arena *arena, hr_span *out,
                                          hr_error *err);

#endif
