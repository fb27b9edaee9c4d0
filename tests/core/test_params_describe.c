#include "core/json.h"
#include "core/params.h"
#include "support/test.h"

typedef struct {
    int64_t limit;
    double gain;
    hr_number_list range, values;
    hr_text_list names;
    int mode;
    bool exact;
} demo_params;

static const char *const modes[] = {"fast", "slow", NULL};

static const hr_param params[] = {
    {HR_PARAM(demo_params, limit, INT), .fallback = "null", .min = 1, .max = 100},
    {HR_PARAM(demo_params, gain, NUMBER), .fallback = "1"},
    {HR_PARAM(demo_params, range, NUMBERS), .fallback = "[0.5, 1]"},
    {HR_PARAM(demo_params, values, NUMBERS), .fallback = "null"},
    {HR_PARAM(demo_params, names, TEXTS), .fallback = "null"},
    {HR_PARAM(demo_params, mode, CHOICE), .fallback = "\"slow\"", .choices = modes},
    {HR_PARAM(demo_params, exact, BOOL), .fallback = "true"},
};

static const hr_descriptor demo = {.name = "demo", HR_PARAMS(demo_params, params)};

static const char *describe(const char *given) {
    hr_error err;
    demo_params bound;
    json_t *object = json_loads(given, 0, NULL);
    ASSERT_OK(hr_params_bind(&demo, object, test_arena(), &bound, &err));
    json_t *description = hr_params_describe(&demo, &bound);
    char *text = json_dumps(description, 0);
    const char *kept = hr_arena_printf(test_arena(), "%s", text);
    free(text);
    json_decref(description);
    json_decref(object);
    return kept;
}

static const char *const examples[][2] = {
    {"{}", ""},
    {"{\"gain\": 1.0, \"range\": [0.5, 1.0], \"mode\": \"slow\", \"exact\": true}", ""},
    {"{\"exact\": false, \"mode\": \"fast\", \"limit\": 3.0}",
     ", \"limit\": 3, \"mode\": \"fast\", \"exact\": false"},
    {"{\"gain\": 0}", ", \"gain\": 0"},
    {"{\"values\": 0}", ", \"values\": 0"},
    {"{\"values\": [2.0]}", ", \"values\": 2"},
    {"{\"range\": [0.5, 1, 1]}", ", \"range\": [0.5, 1, 1]"},
    {"{\"names\": [\"b\", \"\"]}", ", \"names\": [\"b\", \"\"]"},
};

LOOP_TEST(only_what_differs_from_the_defaults_is_described_and_in_one_form, HR_COUNTOF(examples)) {
    ck_assert_str_eq(describe(examples[_i][0]),
                     hr_arena_printf(test_arena(), "{\"op\": \"demo\"%s}", examples[_i][1]));
}

TEST(a_long_list_is_a_digest_of_all_of_it) {
    const char *first = describe("{\"values\": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]}");
    ASSERT_CONTAINS(first, "\"values\": \"17 values with the digest ");
    ck_assert_str_ne(describe("{\"values\": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18]}"),
                     first);
}
