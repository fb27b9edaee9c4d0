#include "core/failure_watch.h"
#include "support/test.h"

#include <errno.h>
#include <jansson.h>

static hr_status outcome_of(int code, hr_error *err) {
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    errno = code;
    hr_note_file_failure("a/b");
    return hr_end_watch(&watch, HR_OK, err);
}

TEST(an_error_of_the_disk_is_not_a_missing_file) {
    hr_error err;
    ck_assert_int_eq(outcome_of(ENOENT, &err), HR_OK);
    ck_assert_int_eq(outcome_of(EIO, &err), HR_ERR_IO);
    ck_assert_str_eq(err.message, "a/b: Input/output error");
}

TEST(only_the_innermost_watch_hears) {
    hr_failure_watch outer;
    hr_begin_watch(&outer);
    ck_assert_int_eq(outcome_of(ENOMEM, NULL), HR_ERR_MEMORY);
    ck_assert_int_eq(hr_end_watch(&outer, HR_ERR_TYPE, NULL), HR_ERR_TYPE);
}

TEST(jansson_gives_up_until_the_watch_ends) {
    hr_error err;
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_note_lack_of_memory();
    ck_assert_ptr_null(json_loads("[1]", 0, NULL));
    ck_assert_int_eq(hr_end_watch(&watch, hr_fail(&err, HR_ERR_INVALID, "not JSON"), &err), HR_ERR_MEMORY);
    ck_assert_str_eq(err.message, "out of memory");

    json_t *list = json_loads("[1]", 0, NULL);
    ck_assert_uint_eq(json_array_size(list), 1);
    json_decref(list);
}
