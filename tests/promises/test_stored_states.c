#include "promises/stored_states.h"

LOOP_TEST(a_state_of_version_1_goes_on_as_a_run_that_never_stopped, STORED_STATES) {
    hr_span line = test_read_file(stored_path((size_t)_i, "txt"));
    const char *want = hr_arena_printf(test_arena(), "%.*s", (int)line.size - 1, (const char *)line.data);

    hr_iter *iter = open_stored_pipeline((size_t)_i);
    test_take(iter, "tokens", STORED_OUTPUTS);
    ck_assert_str_eq(test_take(iter, "tokens", SIZE_MAX), want);
    hr_iter_free(iter);

    hr_error err;
    iter = open_stored_pipeline((size_t)_i);
    ASSERT_OK(hr_iter_resume(iter, stored_path((size_t)_i, "json"), &err));
    ck_assert_str_eq(test_take(iter, "tokens", SIZE_MAX), want);
    hr_iter_free(iter);
}
