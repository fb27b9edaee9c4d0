/* The transforms that suit any array, and those that hold others. */
#include "core/tensor.h"
#include "support/pipelines.h"

/* One row: "grid" is 0 to 23 as [2, 3, 4]; "line" is 0 to 4; "pair" is 7 and 8; "half" is float32. */
static hr_pipeline *one_row(void) {
    static int32_t counting[24], pair[] = {7, 8};
    static float halves[] = {0.1f, 0.5f};
    for (int32_t i = 0; i < 24; i++) counting[i] = i;
    const hr_tensor arrays[] = {{HR_I32, {4, {1, 2, 3, 4}}, counting},
                                {HR_I32, {2, {1, 5}}, counting},
                                {HR_I32, {2, {1, 2}}, pair},
                                {HR_F32, {2, {1, 2}}, halves}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, (const char *[]){"grid", "line", "pair", "half"}, arrays, 4);
    return pipeline;
}

static const char *spelt(const hr_tensor *value) {
    const char *text = hr_arena_printf(test_arena(), "%s %s", hr_dtype_name(value->dtype),
                                       hr_shape_format(&value->shape).text);
    for (size_t i = 0; i < hr_shape_count(&value->shape); i++)
        text = hr_arena_printf(test_arena(), "%s %g", text, hr_tensor_number(value, i));
    return text;
}

static const char *const examples[][3] = {
    {"line", "{'op': 'slice', 'slices': '1:-1'}", "int32 [3] 1 2 3"},
    {"line", "{'op': 'slice', 'slices': '::-2'}", "int32 [3] 4 2 0"},
    {"line", "{'op': 'slice', 'slices': '3:0:-1'}", "int32 [3] 3 2 1"},
    {"line", "{'op': 'slice', 'slices': '-9:9'}", "int32 [5] 0 1 2 3 4"},
    {"line", "{'op': 'slice', 'slices': '4:2'}", "int32 [0]"},
    {"line", "{'op': 'slice', 'slices': '-1'}", "int32 [] 4"},
    {"grid", "{'op': 'slice', 'slices': '1, ..., [3, -4]'}", "int32 [3, 2] 15 12 19 16 23 20"},
    {"grid", "{'op': 'slice', 'slices': ':, 2'}", "int32 [2, 4] 8 9 10 11 20 21 22 23"},
    {"pair", "{'op': 'pad_end', 'pad_shape': 4, 'pad_value': -100}", "int32 [4] 7 8 -100 -100"},
    {"grid", "{'op': 'pad_end', 'pad_shape': [1, 2, 5]}", "int32 [1, 2, 5] 0 1 2 3 0 4 5 6 7 0"},
    {"grid", "{'op': 'pad_end', 'pad_shape': [-1, 1, 1]}", "int32 [2, 1, 1] 0 12"},
    {"line", "{'op': 'mask', 'operator': '>=', 'constant': 3}", "bool [5] 0 0 0 1 1"},
    {"half", "{'op': 'mask', 'operator': '==', 'constant': 0.1, 'dtype': 'int64'}", "int64 [2] 1 0"},
    {"pair", "{'op': 'concatenate', 'prepend': 101, 'append': [102, 0]}", "int32 [5] 101 7 8 102 0"},
    {"pair",
     "{'op': 'compose', 'transforms': [{'op': 'rescale', 'scale': 2}, {'op': 'rescale', 'scale': 1, 'shift': "
     "1}]}",
     "float32 [2] 15 17"},
    {"line",
     "{'op': 'random_apply', 'prob': 1, 'transforms': [{'op': 'slice', 'slices': '1:'}, {'op': 'slice', "
     "'slices': ':2'}]}",
     "int32 [2] 1 2"},
    {"pair", "{'op': 'random_apply', 'prob': 0, 'transforms': [{'op': 'slice', 'slices': '::-1'}]}",
     "int32 [2] 7 8"},
};

LOOP_TEST(examples_give_their_values, HR_COUNTOF(examples)) {
    hr_pipeline *pipeline = one_row();
    test_add_stages(pipeline, "{'op': 'map', 'column': '%s', 'transforms': [%s]}", examples[_i][0],
                    examples[_i][1]);
    hr_iter *iter = test_open(pipeline, NULL);
    hr_row *row = test_next(iter);
    ck_assert_str_eq(spelt(hr_row_get(row, examples[_i][0])), examples[_i][2]);
    hr_row_free(row);
    hr_iter_free(iter);
}

TEST(joint_transforms_add_and_drop_columns) {
    hr_pipeline *pipeline = one_row();
    test_add_stages(
        pipeline,
        "{'op': 'map', 'column': 'pair', 'transforms': [{'op': 'duplicate'}], 'output_columns': ['a', 'b']},"
        "{'op': 'map', 'columns': ['a', 'line'], 'transforms': [{'op': 'concatenate'}, {'op': 'slice', "
        "'slices': '1:4'}]}");
    hr_iter *iter = test_open(pipeline, NULL);
    hr_row *row = test_next(iter);
    ck_assert_str_eq(spelt(hr_row_get(row, "a")), "int32 [3] 8 0 1");
    ck_assert_str_eq(spelt(hr_row_get(row, "b")), "int32 [2] 7 8");
    ck_assert_ptr_null(hr_row_get(row, "line"));
    ck_assert_ptr_null(hr_row_get(row, "pair"));
    hr_row_free(row);
    hr_iter_free(iter);
}

TEST(chances_are_as_stated) {
    enum { ROWS = 4000 };
    hr_pipeline *pipeline = test_numbers(ROWS);
    /* Gives 0, 1 or 2 with equal chances, and then adds 3 to a quarter. */
    hr_pipeline_map(
        pipeline, "row", "random_choice",
        HR_ARGS(
            hr_json("transforms",
                    "[{\"op\": \"rescale\", \"scale\": 0}, {\"op\": \"rescale\", \"scale\": 0, \"shift\": 1},"
                    " {\"op\": \"rescale\", \"scale\": 0, \"shift\": 2}]")));
    hr_pipeline_map(pipeline, "row", "random_apply",
                    HR_ARGS(hr_number("prob", 0.25),
                            hr_json("transforms", "[{\"op\": \"rescale\", \"scale\": 1, \"shift\": 3}]")));
    test_add_stages(pipeline, "{'op': 'batch', 'size': %d}", ROWS);
    hr_iter *iter = test_open(pipeline, NULL);
    hr_row *row = test_next(iter);
    int counts[6] = {0};
    for (size_t i = 0; i < ROWS; i++) counts[(int)hr_tensor_number(hr_row_at(row, 0), i)]++;
    /* Within four standard deviations, which are 27 and 17. */
    for (int i = 0; i < 3; i++) ck_assert_int_lt(abs(counts[i] - ROWS / 4), 110);
    for (int i = 3; i < 6; i++) ck_assert_int_lt(abs(counts[i] - ROWS / 12), 70);
    hr_row_free(row);
    hr_iter_free(iter);
}

static const char *const refusals[][4] = {
    {"slice", "slices", "\"1:2:0\"", "must be like"},
    {"slice", "slices", "\"..., ...\"", "must be like"},
    {"slice", "slices", "\"[1\"", "must be like"},
    {"slice", "slices", "\"\"", "must be like"},
    {"slice", "slices", "\"5\"", "the length 5, and so no index 5"},
    {"slice", "slices", "\"0, 0\"", "at least the axes"},
    {"concatenate", "append", "0.5", "\"append\" has 0.5, which int32 cannot hold"},
    {"random_apply", "transforms", "[{\"op\": \"rescale\"}]", "float32 [5] or int32 [5], by chance"},
    {"random_apply", "transforms", "[{\"op\": \"duplicate\"}]", "cannot be nested"},
    {"random_choice", "transforms", "[]", "is empty"},
    {"compose", "transforms", "[{\"op\": \"rescal\"}]", "compose: transforms[0]: unknown transform"},
    {"compose", "transforms", "[{", "\"transforms\" is not valid JSON"},
};

LOOP_TEST(mistakes_are_refused, HR_COUNTOF(refusals)) {
    hr_error err;
    hr_iter *iter;
    hr_pipeline *pipeline = one_row();
    hr_pipeline_map(pipeline, "line", refusals[_i][0], HR_ARGS(hr_json(refusals[_i][1], refusals[_i][2])));
    ASSERT_FAILS(hr_iter_open(pipeline, NULL, &iter, &err), HR_ERR_INVALID, refusals[_i][3]);
    hr_pipeline_free(pipeline);
}

static hr_iter *open_with_inner_scale(double scale) {
    hr_pipeline *pipeline = one_row();
    test_add_stages(pipeline,
                    "{'op': 'map', 'column': 'half', 'transforms': [{'op': 'random_apply', 'transforms': "
                    "[{'op': 'rescale', 'scale': %g}]}]}",
                    scale);
    return test_open(pipeline, NULL);
}

TEST(a_state_knows_the_transforms_within_another) {
    hr_error err;
    char *state;
    hr_iter *first = open_with_inner_scale(2), *same = open_with_inner_scale(2),
            *other = open_with_inner_scale(3);
    ASSERT_OK(hr_iter_state(first, &state, &err));
    ASSERT_OK(hr_iter_restore(same, state, &err));
    ASSERT_FAILS(hr_iter_restore(other, state, &err), HR_ERR_INVALID, "another pipeline");
    hr_free(state);
    hr_iter_free(first);
    hr_iter_free(same);
    hr_iter_free(other);
}
