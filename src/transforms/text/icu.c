#include "transforms/text/icu.h"

#include <pthread.h>

#define COMMON_LIBRARY "libicuuc.so"

enum { OLDEST_VERSION = 60, NEWEST_VERSION = U_ICU_VERSION_MAJOR_NUM + 40 };

hr_icu_functions hr_icu;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int version; /* 0 if the system has none */

static void find_version(void) {
    version =
        hr_library_find_version(COMMON_LIBRARY, U_ICU_VERSION_MAJOR_NUM, OLDEST_VERSION, NEWEST_VERSION);
}

hr_status hr_icu_load_part(hr_library *library, hr_error *err) {
    pthread_once(&once, find_version);
    if (version) return hr_library_load_version(library, version, err);
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "cannot load ICU: there is no %s.N from version %d on (on Debian, install %s)",
                   COMMON_LIBRARY, OLDEST_VERSION, HR_ICU_PACKAGE);
}

hr_status hr_icu_load(hr_error *err) {
    static const hr_symbol symbols[] = {
        HR_SYMBOL(hr_icu, u_charAge),          HR_SYMBOL(hr_icu, u_charType),
        HR_SYMBOL(hr_icu, u_errorName),        HR_SYMBOL(hr_icu, u_isUWhiteSpace),
        HR_SYMBOL(hr_icu, u_strFromUTF8),      HR_SYMBOL(hr_icu, u_strToUTF8),
        HR_SYMBOL(hr_icu, u_tolower),          HR_SYMBOL(hr_icu, unorm2_getDecomposition),
        HR_SYMBOL(hr_icu, unorm2_getInstance), HR_SYMBOL(hr_icu, unorm2_normalize),
    };
    static hr_library library = {.file = COMMON_LIBRARY,
                                 .package = HR_ICU_PACKAGE,
                                 .symbols = symbols,
                                 .symbol_count = HR_COUNTOF(symbols)};
    return hr_icu_load_part(&library, err);
}

hr_status hr_icu_status(UErrorCode code, hr_error *err) {
    if (U_SUCCESS(code)) return HR_OK;
    if (code == U_MEMORY_ALLOCATION_ERROR) return hr_fail_memory(err);
    return hr_fail(err, HR_ERR_UNSUPPORTED, "ICU failed with %s", hr_icu.u_errorName(code));
}

hr_status hr_to_utf16(hr_span text, hr_arena *arena, hr_utf16 *out, hr_error *err) {
    *out = (hr_utf16){hr_arena_alloc(arena, (text.size + 1) * sizeof(UChar)), 0};
    if (!out->units) return hr_fail_memory(err);
    UErrorCode code = U_ZERO_ERROR;
    hr_icu.u_strFromUTF8(out->units, (int32_t)text.size + 1, &out->count, (const char *)text.data,
                         (int32_t)text.size, &code);
    return hr_icu_status(code, err);
}

hr_status hr_from_utf16(hr_utf16 text, hr_arena *arena, hr_span *out, hr_error *err) {
    int32_t room = (int32_t)HR_MIN((int64_t)text.count * 3 + 1, INT32_MAX), size = 0;
    char *bytes = hr_arena_alloc(arena, (size_t)room);
    if (!bytes) return hr_fail_memory(err);
    UErrorCode code = U_ZERO_ERROR;
    hr_icu.u_strToUTF8(bytes, room, &size, text.units, text.count, &code);
    *out = (hr_span){(const uint8_t *)bytes, (size_t)size};
    return hr_icu_status(code, err);
}

const char *const hr_normal_form_names[] = {"none", "nfc", "nfkc", "nfd", "nfkd", NULL};

hr_status hr_normalizer_open(hr_normal_form form, const UNormalizer2 **out, hr_error *err) {
    static const struct {
        const char *table;
        UNormalization2Mode mode;
    } forms[] = {
        [HR_NFC] = {"nfc", UNORM2_COMPOSE},
        [HR_NFKC] = {"nfkc", UNORM2_COMPOSE},
        [HR_NFD] = {"nfc", UNORM2_DECOMPOSE},
        [HR_NFKD] = {"nfkc", UNORM2_DECOMPOSE},
        [HR_NFKC_CASEFOLD] = {"nfkc_cf", UNORM2_COMPOSE},
    };
    *out = NULL;
    HR_TRY(hr_icu_load(err));
    if (form == HR_FORM_NONE) return HR_OK;
    UErrorCode code = U_ZERO_ERROR;
    *out = hr_icu.unorm2_getInstance(NULL, forms[form].table, forms[form].mode, &code);
    return hr_icu_status(code, err);
}

hr_status hr_normalize_text(const UNormalizer2 *normalizer, hr_span text, hr_arena *arena, hr_span *out,
                            hr_error *err) {
    *out = text;
    if (!normalizer) return HR_OK;
    hr_utf16 before;
    HR_TRY(hr_to_utf16(text, arena, &before, err));
    /* If the first guess at the length is too small, ICU says what it needs. */
    hr_utf16 after = {NULL, before.count + before.count / 2 + 1};
    UErrorCode code;
    do {
        code = U_ZERO_ERROR;
        after.units = hr_arena_alloc(arena, (size_t)after.count * sizeof(UChar));
        if (!after.units) return hr_fail_memory(err);
        after.count =
            hr_icu.unorm2_normalize(normalizer, before.units, before.count, after.units, after.count, &code);
    } while (code == U_BUFFER_OVERFLOW_ERROR);
    HR_TRY(hr_icu_status(code, err));
    return hr_from_utf16(after, arena, out, err);
}
