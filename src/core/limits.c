/* Reading a limit allocates nothing, so that a lack of memory is never taken for input past it. */
#include "core/limits.h"

#include "core/file.h"
#include "core/nearest.h"
#include "core/quantity.h"
#include "headrace/limits.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int64_t values[HR_LIMIT_COUNT];
} limit_values;

#define LIMIT(which, key, usual, largest, text)                                                              \
    [which] = {.name = (key),                                                                                \
               .type = HR_PARAM_INT,                                                                         \
               .offset = (which) * sizeof(int64_t),                                                          \
               .fallback = #usual,                                                                           \
               .min = 1,                                                                                     \
               .max = (largest),                                                                             \
               .doc = (text)}

static const hr_param params[HR_LIMIT_COUNT] = {
    LIMIT(HR_LIMIT_PIXELS, "pixels", 268435456, INT32_MAX, "The pixels of a picture, as stored or as made."),
    LIMIT(HR_LIMIT_ROW_BYTES, "row_bytes", 2147483648, 0x1p40,
          "The bytes of a record, of a file that is one row, or of one value."),
    LIMIT(HR_LIMIT_LINE_BYTES, "line_bytes", 67108864, 0x1p40,
          "The bytes of a row of text, CSV or JSON Lines, whose length shows only at its end."),
    LIMIT(HR_LIMIT_LIST_BYTES, "list_bytes", 8589934592, 0x1p40,
          "The bytes of a file of annotations, labels or tokens, or of a saved state."),
    LIMIT(HR_LIMIT_SETTINGS_BYTES, "settings_bytes", 67108864, 0x1p40,
          "The bytes of a pipeline file, a recipe, or the header of a data file."),
    LIMIT(HR_LIMIT_COLUMNS, "columns", 65536, 0x1p24, "The columns of a source."),
    LIMIT(HR_LIMIT_NESTING, "nesting", 64, 512, "The depth of JSON, of XML and of folders."),
    LIMIT(HR_LIMIT_EXPANSION, "expansion", 1000, 0x1p40,
          "How many times larger than stored, compressed data may become. Its first 32 MiB are free."),
    LIMIT(HR_LIMIT_WINDOW_BYTES, "window_bytes", 2147483648, 0x1p31,
          "The bytes of earlier data that a zstd file may ask its reader to keep."),
    LIMIT(HR_LIMIT_FILES, "files", 100000000, 0x1p40, "The files of a source."),
};

const hr_descriptor hr_limits_descriptor = {
    .name = "limits",
    .doc =
        "Input past one of these is refused. Set them with HEADRACE_LIMITS, as in pixels=1G,columns=50000, "
        "or with hr_set_limits().",
    HR_PARAMS(limit_values, params),
};

static const char variable[] = "HEADRACE_LIMITS";

static _Atomic uint64_t present[HR_LIMIT_COUNT]; /* all 0 until they have been set without a failure */
static pthread_mutex_t setting = PTHREAD_MUTEX_INITIALIZER;

static hr_status find(const char *name, size_t *out, hr_error *err) {
    hr_nearest nearest = {.wanted = name};
    for (*out = 0; *out < HR_LIMIT_COUNT; ++*out) {
        if (strcmp(params[*out].name, name) == 0) return HR_OK;
        hr_nearest_offer(&nearest, params[*out].name);
    }
    return hr_fail_unknown(err, "limit", &nearest);
}

static hr_status assign(char *assignment, limit_values *limits, hr_error *err) {
    char *equals = strchr(assignment, '=');
    double amount;
    if (!equals || !hr_parse_quantity(equals + 1, &amount))
        return hr_fail(err, HR_ERR_INVALID, "expected a name and an amount, such as pixels=1G, not \"%s\"",
                       assignment);
    *equals = '\0';
    size_t which;
    HR_TRY(find(assignment, &which, err));
    bool is_fraction = strchr(equals + 1, '.') && !strpbrk(equals + 1, "kKmMgGtTeE"); /* or 50.000 */
    if (is_fraction || amount < params[which].min || amount > params[which].max)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" must be %s, not %s", assignment,
                       hr_param_expectation(&params[which]).text, equals + 1);
    limits->values[which] = (int64_t)amount;
    return HR_OK;
}

static hr_status read_variable(limit_values *out, hr_error *err) {
    static const char separators[] = ", \t\r\n";
    for (size_t i = 0; i < HR_LIMIT_COUNT; i++) out->values[i] = strtoll(params[i].fallback, NULL, 10);
    const char *given = secure_getenv(variable);
    char text[1024], *rest;
    if (snprintf(text, sizeof text, "%s", given ? given : "") >= (int)sizeof text)
        return hr_fail(err, HR_ERR_INVALID, "%s: it is longer than %zu bytes", variable, sizeof text - 1);
    hr_status status = HR_OK;
    for (char *assignment = strtok_r(text, separators, &rest); assignment && status == HR_OK;
         assignment = strtok_r(NULL, separators, &rest))
        status = assign(assignment, out, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", variable);
    return status;
}

static void put_in_force(const limit_values *limits, bool only_if_unset) {
    pthread_mutex_lock(&setting);
    if (!only_if_unset || present[0] == 0)
        for (size_t i = 0; i < HR_LIMIT_COUNT; i++) present[i] = (uint64_t)limits->values[i];
    pthread_mutex_unlock(&setting);
}

static hr_status set_from_variable(hr_error *err) {
    limit_values limits;
    HR_TRY(read_variable(&limits, err));
    put_in_force(&limits, true);
    return HR_OK;
}

hr_status hr_set_limits(const hr_arg *args, hr_error *err) {
    limit_values limits, named;
    HR_TRY(read_variable(&limits, err));
    hr_arena arena = {0};
    hr_status status = hr_params_bind_args(&hr_limits_descriptor, args, &arena, &named, err);
    hr_arena_free(&arena);
    HR_TRY(status);
    for (const hr_arg *arg = args; arg && arg->name; arg++) {
        size_t which;
        HR_TRY(find(arg->name, &which, err));
        limits.values[which] = named.values[which];
    }
    put_in_force(&limits, false);
    return HR_OK;
}

uint64_t hr_limit_value(hr_limit limit) {
    uint64_t value = atomic_load_explicit(&present[limit], memory_order_relaxed);
    if (HR_UNLIKELY(value == 0) && set_from_variable(NULL) == HR_OK) value = present[limit];
    return value;
}

hr_status hr_check_limits(hr_error *err) {
    return present[HR_LIMIT_COUNT - 1] ? HR_OK : set_from_variable(err); /* the last to be put in force */
}

bool hr_explain_limit(hr_limit limit, hr_error *err) {
    if (hr_check_limits(err) != HR_OK) return false;
    uint64_t value = present[limit];
    hr_error_append(err, "; the limit is %" PRIu64, value);
    if (value < (uint64_t)params[limit].max)
        hr_error_append(err, " (to raise it, set %s=%s=N)", variable, params[limit].name);
    return true;
}

bool hr_expands_too_far(uint64_t stored_bytes, uint64_t unpacked_bytes) {
    return unpacked_bytes > HR_FREE_EXPANSION_BYTES &&
           hr_is_past_limit(HR_LIMIT_EXPANSION, (unpacked_bytes - 1) / HR_MAX(stored_bytes, 1) + 1);
}

hr_status hr_read_file_within(const char *path, hr_limit limit, hr_arena *arena, hr_span *out,
                              hr_error *err) {
    *out = (hr_span){0};
    hr_status status = hr_read_whole_file(path, hr_limit_value(limit), arena, out, err);
    if (status != HR_ERR_UNSUPPORTED || !hr_is_past_limit(limit, out->size)) return status;
    return hr_fail_limit(err, limit, "%s: the file has %zu bytes", path, out->size);
}
