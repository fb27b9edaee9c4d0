/* ICU, which gives the Unicode tables and regular expressions. It is loaded on first use. */
#ifndef HR_TRANSFORMS_TEXT_ICU_H
#define HR_TRANSFORMS_TEXT_ICU_H

#include "core/arena.h"
#include "core/library.h"
#include "headrace/tensor.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#define HR_ICU_MEMBER(function) __typeof__(function) *function /* NOLINT(bugprone-macro-parentheses) */
#define HR_ICU_PACKAGE "libicu-dev"

typedef struct {
    HR_ICU_MEMBER(u_charAge);
    HR_ICU_MEMBER(u_charType);
    HR_ICU_MEMBER(u_errorName);
    HR_ICU_MEMBER(u_isUWhiteSpace);
    HR_ICU_MEMBER(u_strFromUTF8);
    HR_ICU_MEMBER(u_strToUTF8);
    HR_ICU_MEMBER(u_tolower);
    HR_ICU_MEMBER(unorm2_getDecomposition);
    HR_ICU_MEMBER(unorm2_getInstance);
    HR_ICU_MEMBER(unorm2_normalize);
} hr_icu_functions;

/* Valid once hr_icu_load() has succeeded. */
extern hr_icu_functions hr_icu;

HR_MUST_USE hr_status hr_icu_load(hr_error *err);

/* Loads one of ICU's libraries, whose `file` lacks the version. ICU keeps its C interface from one version to
 * the next, so the system's serves even if the build had another. */
HR_MUST_USE hr_status hr_icu_load_part(hr_library *library, hr_error *err);

/* HR_OK unless `code` is a failure. */
HR_MUST_USE hr_status hr_icu_status(UErrorCode code, hr_error *err);

typedef struct {
    UChar *units;
    int32_t count;
} hr_utf16;

/* `text` has passed hr_check_text(). */
HR_MUST_USE hr_status hr_to_utf16(hr_span text, hr_arena *arena, hr_utf16 *out, hr_error *err);
HR_MUST_USE hr_status hr_from_utf16(hr_utf16 text, hr_arena *arena, hr_span *out, hr_error *err);

typedef enum { HR_FORM_NONE, HR_NFC, HR_NFKC, HR_NFD, HR_NFKD, HR_NFKC_CASEFOLD } hr_normal_form;

/* By hr_normal_form, without the last. */
extern const char *const hr_normal_form_names[];

/* Loads ICU too. For HR_FORM_NONE it gives NULL. */
HR_MUST_USE hr_status hr_normalizer_open(hr_normal_form form, const UNormalizer2 **out, hr_error *err);

/* With a NULL normalizer, `out` is `text`. */
HR_MUST_USE hr_status hr_normalize_text(const UNormalizer2 *normalizer, hr_span text, hr_arena *arena,
                                        hr_span *out, hr_error *err);

static inline bool hr_is_white_space(UChar32 code) {
    if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
    return hr_icu.u_isUWhiteSpace(code);
}

#endif
