#include "core/limits.h"
#include "headrace/headrace.h"
#include "support/test.h"

TEST(an_argument_beats_the_variable_which_beats_the_default) {
    hr_error err;
    setenv("HEADRACE_LIMITS", "columns=5,files=6", 1);
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_COLUMNS), 5);
    ASSERT_OK(hr_set_limits(HR_ARGS(hr_int("columns", 7), hr_int("nesting", 8)), &err));
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_COLUMNS), 7);
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_FILES), 6);
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_EXPANSION), 1000);
    ck_assert(!hr_is_past_limit(HR_LIMIT_NESTING, 8) && hr_is_past_limit(HR_LIMIT_NESTING, 9));
    ASSERT_OK(hr_set_limits(NULL, &err));
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_COLUMNS), 5);
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_NESTING), 64);
}

TEST(a_refused_call_changes_nothing) {
    hr_error err;
    ASSERT_OK(hr_set_limits(HR_ARGS(hr_int("columns", 7)), &err));
    ASSERT_FAILS(hr_set_limits(HR_ARGS(hr_int("columns", 9), hr_int("nesting", 513)), &err), HR_ERR_INVALID,
                 "nesting");
    ASSERT_FAILS(hr_set_limits(HR_ARGS(hr_int("columns", 0)), &err), HR_ERR_INVALID, "columns");
    ASSERT_FAILS(hr_set_limits(HR_ARGS(hr_int("pixel", 1)), &err), HR_ERR_INVALID,
                 "the nearest is \"pixels\"");
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_COLUMNS), 7);
}

static const struct {
    const char *text;
    uint64_t row_bytes;
} spellings[] = {
    {"", 2147483648},
    {"row_bytes=1.5k", 1536},
    {"row_bytes=1T", 1099511627776},
    {"row_bytes=2e3", 2000},
    {"row_bytes=010", 10},
    {" files=1,\trow_bytes=3M,\r\n", 3145728},
    {"row_bytes=1 row_bytes=2", 2},
};

LOOP_TEST(the_variable_takes_amounts_as_people_write_them, HR_COUNTOF(spellings)) {
    setenv("HEADRACE_LIMITS", spellings[_i].text, 1);
    ck_assert_uint_eq(hr_limit_value(HR_LIMIT_ROW_BYTES), spellings[_i].row_bytes);
}

static const struct {
    const char *text, *words;
} mistakes[] = {
    {"columns", "expected a name and an amount, such as pixels=1G, not \"columns\""},
    {"columns=", "not \"columns=\""},
    {"columns = 5", "not \"columns\""},
    {"columns=50,000", "not \"000\""},
    {"columns=50.000", "\"columns\" must be"},
    {"columns=5;files=6", "not \"columns=5;files=6\""},
    {"row_bytes=1GB", "not \"row_bytes=1GB\""},
    {"row_bytes=-1", "not \"row_bytes=-1\""},
    {"row_bytes=nan", "not \"row_bytes=nan\""},
    {"row_bytes=0", "\"row_bytes\" must be"},
    {"nesting=1k", "\"nesting\" must be"},
    {"Columns=5", "the nearest is \"columns\""},
};

LOOP_TEST(a_malformed_variable_is_told_by_whatever_meets_it, HR_COUNTOF(mistakes)) {
    hr_error err;
    setenv("HEADRACE_LIMITS", mistakes[_i].text, 1);
    ASSERT_FAILS(hr_set_limits(NULL, &err), HR_ERR_INVALID, mistakes[_i].words);
    ck_assert(hr_is_past_limit(HR_LIMIT_PIXELS, 1));
    ASSERT_FAILS(hr_fail_limit(&err, HR_LIMIT_PIXELS, "too large"), HR_ERR_INVALID, mistakes[_i].words);
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "range", HR_ARGS(hr_int("count", 1)));
    hr_iter *iter;
    ASSERT_FAILS(hr_iter_open(pipeline, NULL, &iter, &err), HR_ERR_INVALID, "HEADRACE_LIMITS: ");
    hr_pipeline_free(pipeline);
}

TEST(expansion_is_free_at_first) {
    ck_assert(!hr_expands_too_far(0, 32 << 20));
    ck_assert(hr_expands_too_far(0, (32 << 20) + 1));
    ck_assert(!hr_expands_too_far(40000, 40000000));
    ck_assert(hr_expands_too_far(40000, 40000001));
}
