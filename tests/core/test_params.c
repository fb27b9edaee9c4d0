#include "core/json.h"
#include "core/params.h"
#include "support/test.h"

#include <math.h>

typedef struct {
    hr_int_list size;
    double gain;
    int mode;
    bool exact;
    const char *label;
} demo_params;

static const char *const modes[] = {"fast", "slow", NULL};

static const hr_param params[] = {
    {HR_PARAM(demo_params, size, INTS), .min = 1, .max = 100, .min_count = 1, .max_count = 2},
    {HR_PARAM(demo_params, gain, NUMBER), .fallback = "0.5"},
    {HR_PARAM(demo_params, mode, CHOICE), .fallback = "\"slow\"", .choices = modes},
    {HR_PARAM(demo_params, exact, BOOL), .fallback = "true"},
    {HR_PARAM(demo_params, label, TEXT), .fallback = "null"},
};

static const hr_descriptor demo = {.name = "demo", HR_PARAMS(demo_params, params)};

static hr_status bind_text(const char *text, demo_params *out, hr_error *err) {
    json_t *object = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(object);
    hr_status status = hr_params_bind(&demo, object, test_arena(), out, err);
    json_decref(object);
    return status;
}

TEST(defaults_fill_what_is_not_given) {
    hr_error err;
    demo_params bound;
    ASSERT_OK(bind_text("{\"size\": 7.0, \"gain\": null}", &bound, &err));
    ck_assert_uint_eq(bound.size.count, 1);
    ck_assert_int_eq(bound.size.values[0], 7);
    ck_assert_double_eq(bound.gain, 0.5);
    ck_assert_int_eq(bound.mode, 1);
    ck_assert(bound.exact);
    ck_assert_ptr_null(bound.label);
}

static const char *const refusals[][2] = {
    {"{}", "\"size\" is missing"},
    {"{\"size\": \"7\"}",
     "\"size\" must be a whole number from 1 to 100, or a list of them (at most 2), not \"7\""},
    {"{\"size\": 7.5}", "not 7.5"},
    {"{\"size\": 0}", "not 0"},
    {"{\"size\": []}", "not []"},
    {"{\"size\": [1, 2, 3]}", "not [1, 2, 3]"},
    {"{\"size\": 1, \"exact\": 1}", "\"exact\" must be true or false"},
    {"{\"size\": 1, \"mode\": \"quick\"}", "one of \"fast\", \"slow\", not \"quick\""},
    {"{\"size\": 1, \"gian\": 1}", "unknown key \"gian\"; the nearest is \"gain\""},
    {"{\"batch_size\": 1}", "the nearest is \"size\""},
    {"[]", "expected an object, not a list"},
};

LOOP_TEST(a_wrong_value_is_refused_with_the_rule, HR_COUNTOF(refusals)) {
    hr_error err;
    demo_params bound;
    ASSERT_FAILS(bind_text(refusals[_i][0], &bound, &err), HR_ERR_INVALID, refusals[_i][1]);
}

TEST(c_arguments_bind_like_json) {
    hr_error err;
    demo_params bound;
    const hr_arg *args = HR_ARGS(hr_numbers("size", (const double[]){3, 4}, 2), hr_text("label", "a \"b\""));
    ASSERT_OK(hr_params_bind_args(&demo, args, test_arena(), &bound, &err));
    ck_assert_int_eq(bound.size.values[1], 4);
    ck_assert_str_eq(bound.label, "a \"b\"");
    ASSERT_FAILS(hr_params_bind_args(&demo, HR_ARGS(hr_number("gain", NAN)), test_arena(), &bound, &err),
                 HR_ERR_INVALID, "\"gain\" holds NaN");
}

TEST(json_files_may_have_a_byte_order_mark) {
    hr_error err;
    const hr_span files[] = {{(const uint8_t *)"\xEF\xBB\xBF[7]", 6},
                             {(const uint8_t *)"\xFF\xFE[\0"
                                               "7\0]\0",
                              8}};
    for (size_t i = 0; i < HR_COUNTOF(files); i++) {
        json_t *loaded;
        test_write_file(test_path("a.json"), files[i].data, files[i].size);
        ASSERT_OK(hr_json_load_file(test_path("a.json"), &loaded, &err));
        ck_assert_int_eq(json_integer_value(json_array_get(loaded, 0)), 7);
        json_decref(loaded);
    }
}
