#include "core/library.h"
#include "support/test.h"

#include <unicode/uchar.h>

enum { INSTALLED = U_ICU_VERSION_MAJOR_NUM };

TEST(another_version_serves_if_the_preferred_one_is_absent) {
    ck_assert_int_eq(hr_library_find_version("libicuuc.so", 1, 2, INSTALLED), INSTALLED);
    ck_assert_int_eq(hr_library_find_version("libicuuc.so", INSTALLED, 2, 3), INSTALLED);
    ck_assert_int_eq(hr_library_find_version("libicuuc.so", 1, 2, 9), 0);
}

TEST(the_version_goes_after_the_file_and_the_symbols) {
    struct {
        UChar32 (*u_tolower)(UChar32);
    } icu;
    hr_symbol symbols[] = {HR_SYMBOL(icu, u_tolower)};
    hr_library library = {"libicuuc.so", "libicu", symbols, 1, false};
    hr_error err;
    ASSERT_FAILS(hr_library_load_version(&library, 1, &err), HR_ERR_UNSUPPORTED,
                 "cannot load libicuuc.so.1 (");
    ASSERT_OK(hr_library_load_version(&library, INSTALLED, &err));
    ck_assert_int_eq(icu.u_tolower(0xC9), 0xE9);
}

TEST(a_missing_symbol_is_named) {
    void *function;
    hr_symbol symbols[] = {{"no_such_function", &function}};
    hr_library library = {"libz.so.1", "zlib1g", symbols, 1, false};
    hr_error err;
    ASSERT_FAILS(hr_library_load(&library, &err), HR_ERR_UNSUPPORTED, "no_such_function");
}
