/* regex_replace and regex_tokenizer, on ICU's regular expressions. */
#include "transforms/text/icu.h"
#include "transforms/text/tokenizer.h"

#include <unicode/uregex.h>

/* ICU counts work in ticks of 10,000 backtracking points, not by the clock, so the same rows always fail. A
 * string may use ten million points, and a hundred more for each character. */
enum { LEAST_TICKS = 1000, CHARACTERS_PER_TICK = 100 };

static struct {
    HR_ICU_MEMBER(uregex_clone);
    HR_ICU_MEMBER(uregex_close);
    HR_ICU_MEMBER(uregex_appendReplacement);
    HR_ICU_MEMBER(uregex_end);
    HR_ICU_MEMBER(uregex_findNext);
    HR_ICU_MEMBER(uregex_matches);
    HR_ICU_MEMBER(uregex_open);
    HR_ICU_MEMBER(uregex_setText);
    HR_ICU_MEMBER(uregex_setTimeLimit);
    HR_ICU_MEMBER(uregex_start);
    HR_ICU_MEMBER(uregex_appendTail);
} icu;

typedef struct {
    hr_tokenizer tokenizer;
    const char *pattern, *replace, *delim_pattern, *keep_delim_pattern;
    bool replace_all;

    URegularExpression *sought, *kept; /* only ever cloned; `kept` may be NULL */
    hr_utf16 replacement;
} regex_params;

static hr_status load_library(hr_error *err) {
    static const hr_symbol symbols[] = {
        HR_SYMBOL(icu, uregex_appendReplacement),
        HR_SYMBOL(icu, uregex_appendTail),
        HR_SYMBOL(icu, uregex_clone),
        HR_SYMBOL(icu, uregex_close),
        HR_SYMBOL(icu, uregex_end),
        HR_SYMBOL(icu, uregex_findNext),
        HR_SYMBOL(icu, uregex_matches),
        HR_SYMBOL(icu, uregex_open),
        HR_SYMBOL(icu, uregex_setText),
        HR_SYMBOL(icu, uregex_setTimeLimit),
        HR_SYMBOL(icu, uregex_start),
    };
    static hr_library library = {.file = "libicui18n.so",
                                 .package = HR_ICU_PACKAGE,
                                 .symbols = symbols,
                                 .symbol_count = HR_COUNTOF(symbols)};
    HR_TRY(hr_icu_load(err));
    return hr_icu_load_part(&library, err);
}

static void close_regex(void *regex) {
    icu.uregex_close(regex);
}

static hr_status compile(const char *pattern, hr_binder *binder, URegularExpression **out, hr_error *err) {
    HR_TRY(load_library(err));
    if (!pattern[0]) return hr_fail(err, HR_ERR_INVALID, "the pattern is empty");
    hr_utf16 wide;
    HR_TRY(hr_to_utf16(hr_span_of_text(pattern), binder->arena, &wide, err));
    UParseError place = {0};
    UErrorCode code = U_ZERO_ERROR;
    *out = icu.uregex_open(wide.units, wide.count, 0, &place, &code);
    if (U_FAILURE(code))
        return hr_fail(err, HR_ERR_INVALID, "the pattern \"%s\" is wrong at character %d (%s)", pattern,
                       place.offset, hr_icu.u_errorName(code));
    return hr_binder_defer(binder, close_regex, *out, err);
}

static hr_status match_status(UErrorCode code, hr_error *err) {
    if (code == U_REGEX_TIME_OUT || code == U_REGEX_STACK_OVERFLOW)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the pattern backtracks too much on this text");
    if (code == U_REGEX_INVALID_CAPTURE_GROUP_NAME || code == U_INDEX_OUTOFBOUNDS_ERROR)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"replace\" names a group that the pattern lacks; write \\$ for a dollar sign");
    return hr_icu_status(code, err);
}

static void close_clone(void *state) {
    icu.uregex_close(*(URegularExpression **)state);
}

/* This thread's clone of `shared`, set to the start of `text`. */
static hr_status begin_matching(const hr_call *call, const URegularExpression *shared, hr_utf16 text,
                                URegularExpression **out, hr_error *err) {
    URegularExpression **clone = hr_workspace_state(call->work, shared, sizeof *clone, close_clone);
    if (!clone) return hr_fail_memory(err);
    UErrorCode code = U_ZERO_ERROR;
    if (!*clone) *clone = icu.uregex_clone(shared, &code);
    icu.uregex_setText(*clone, text.units, text.count, &code);
    icu.uregex_setTimeLimit(*clone, LEAST_TICKS + text.count / CHARACTERS_PER_TICK, &code);
    *out = *clone;
    return hr_icu_status(code, err);
}

/* Sets `result->count`, which comes as the room, to the length that the result needs. ICU goes on counting
 * once the room is full, as long as it is handed back its overflow. */
static UErrorCode write_replaced(const regex_params *params, URegularExpression *regex, hr_utf16 *result) {
    UChar *next = result->units;
    int32_t room = result->count;
    int64_t needed = 0;
    UErrorCode finding = U_ZERO_ERROR, writing = U_ZERO_ERROR;
    while (needed <= HR_LONGEST_TEXT && icu.uregex_findNext(regex, &finding)) {
        needed += icu.uregex_appendReplacement(regex, params->replacement.units, params->replacement.count,
                                               &next, &room, &writing);
        if (!params->replace_all) break;
    }
    if (U_FAILURE(finding)) return finding;
    needed += icu.uregex_appendTail(regex, &next, &room, &writing);
    result->count = (int32_t)HR_MIN(needed, INT32_MAX);
    return writing;
}

static hr_status replace_one(hr_call *call, hr_span text, hr_span *out, hr_error *err) {
    const regex_params *params = call->params;
    hr_arena *scratch = &call->work->scratch;
    hr_utf16 before;
    HR_TRY(hr_to_utf16(text, scratch, &before, err));
    hr_utf16 after = {NULL, 2 * before.count + params->replacement.count}; /* a first guess */
    UErrorCode code;
    do {
        URegularExpression *regex;
        HR_TRY(begin_matching(call, params->sought, before, &regex, err));
        after.units = hr_arena_alloc(scratch, (size_t)++after.count * sizeof(UChar));
        if (!after.units) return hr_fail_memory(err);
        code = write_replaced(params, regex, &after);
        if (code != U_BUFFER_OVERFLOW_ERROR) HR_TRY(match_status(code, err));
        if (after.count > HR_LONGEST_TEXT)
            return hr_fail(err, HR_ERR_UNSUPPORTED, "the result would be longer than %d bytes",
                           HR_LONGEST_TEXT);
    } while (code == U_BUFFER_OVERFLOW_ERROR);
    return hr_from_utf16(after, scratch, out, err);
}

static hr_status apply_replace(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    return hr_map_strings(call, replace_one, in, out, err);
}

static hr_status prepare_replace(void *bound, hr_binder *binder, hr_error *err) {
    regex_params *params = bound;
    HR_TRY(compile(params->pattern, binder, &params->sought, err));
    return hr_to_utf16(hr_span_of_text(params->replace), binder->arena, &params->replacement, err);
}

/* One place in a text, in both of its encodings. */
typedef struct {
    size_t byte;
    int32_t unit;
} place;

static size_t advance_to(place *at, hr_span text, int32_t unit) {
    while (at->unit < unit) at->unit += hr_next_character(text, &at->byte) > 0xFFFF ? 2 : 1;
    return at->byte;
}

static hr_status is_kept(const hr_call *call, hr_utf16 delimiter, bool *out, hr_error *err) {
    const regex_params *params = call->params;
    *out = false;
    if (!params->kept) return HR_OK;
    URegularExpression *regex;
    HR_TRY(begin_matching(call, params->kept, delimiter, &regex, err));
    UErrorCode code = U_ZERO_ERROR;
    *out = icu.uregex_matches(regex, -1, &code);
    return match_status(code, err);
}

static hr_status split(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    const regex_params *params = call->params;
    hr_span text = hr_only_text(in);
    HR_TRY(hr_tokens_reserve(call, out, text.size, err));
    hr_utf16 wide;
    HR_TRY(hr_to_utf16(text, &call->work->scratch, &wide, err));
    URegularExpression *regex;
    HR_TRY(begin_matching(call, params->sought, wide, &regex, err));
    UErrorCode code = U_ZERO_ERROR;
    place at = {0};
    while (icu.uregex_findNext(regex, &code)) {
        int32_t first = icu.uregex_start(regex, 0, &code), end = icu.uregex_end(regex, 0, &code);
        size_t token_start = at.byte, start = advance_to(&at, text, first),
               limit = advance_to(&at, text, end);
        hr_tokens_add_part(out, text, token_start, start);
        bool keep;
        HR_TRY(is_kept(call, (hr_utf16){wide.units + first, end - first}, &keep, err));
        if (keep) hr_tokens_add_part(out, text, start, limit);
    }
    hr_tokens_add_part(out, text, at.byte, text.size);
    return match_status(code, err);
}

static hr_status prepare_tokenizer(void *bound, hr_binder *binder, hr_error *err) {
    regex_params *params = bound;
    params->tokenizer.split = split;
    HR_TRY(compile(params->delim_pattern, binder, &params->sought, err));
    return params->keep_delim_pattern[0] ? compile(params->keep_delim_pattern, binder, &params->kept, err)
                                         : HR_OK;
}

static const hr_param replace_params[] = {
    {HR_PARAM(regex_params, pattern, TEXT), .doc = "What to find, in ICU's syntax."},
    {HR_PARAM(regex_params, replace, TEXT), .doc = "What to put there. $1 and ${name} stand for groups."},
    {HR_PARAM(regex_params, replace_all, BOOL), .fallback = "true",
     .doc = "Whether to replace every match, or only the first."},
};

static const hr_param tokenizer_params[] = {
    {HR_PARAM(regex_params, delim_pattern, TEXT), .doc = "What parts the tokens, in ICU's syntax."},
    {HR_PARAM(regex_params, keep_delim_pattern, TEXT), .fallback = "\"\"",
     .doc = "A delimiter that matches this too, as a whole, becomes a token."},
    HR_WITH_OFFSETS_PARAM,
};

const hr_transform hr_transform_regex_replace = {
    .descriptor = {"regex_replace", "Replaces the matches of a regular expression in each string.",
                   HR_PARAMS(regex_params, replace_params)},
    .prepare = prepare_replace,
    .infer = hr_infer_strings,
    .apply = apply_replace,
};

const hr_transform hr_transform_regex_tokenizer = {
    .descriptor = {"regex_tokenizer", "Splits a string at the matches of a regular expression.",
                   HR_PARAMS(regex_params, tokenizer_params)},
    .prepare = prepare_tokenizer,
    HR_TOKENIZER_METHODS,
};
