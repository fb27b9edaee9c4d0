/* Replay and preview as C programs meet them: with their own functions, and in the middle of a run. */
#include "core/random.h"
#include "support/pipelines.h"
#include "transforms/codec/png.h"

#include <jansson.h>
#include <math.h>

static json_t *parse(char *report) {
    json_t *parsed = json_loads(report, 0, NULL);
    ck_assert_ptr_nonnull(parsed);
    hr_free(report);
    return parsed;
}

static json_t *first_of(const json_t *object, const char *list) {
    return json_array_get(json_object_get(object, list), 0);
}

static json_int_t first_row(const json_t *report) {
    return json_integer_value(json_object_get(first_of(first_of(report, "slots"), "sources"), "row"));
}

/* Gives its first two draws of `*context`. */
static hr_status draw_numbers(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)inputs;
    double first = hr_sample_random(outputs), second = hr_sample_random(outputs);
    for (int i = 2; i < *(const int *)context; i++) hr_sample_random(outputs);
    HR_TRY(hr_sample_set(outputs, 0, &(hr_tensor){.dtype = HR_F64, .data = &first}, err));
    return hr_sample_set(outputs, 1, &(hr_tensor){.dtype = HR_F64, .data = &second}, err);
}

static const int draw_counts[] = {2, 1000};

LOOP_TEST(a_functions_numbers_are_reported_once_even_if_only_a_filter_reads_them, HR_COUNTOF(draw_counts)) {
    const hr_column outputs[] = {{"first", HR_F64, {0}}, {"second", HR_F64, {0}}};
    int count = draw_counts[_i];
    hr_pipeline *pipeline = test_numbers(10);
    hr_pipeline_transform(
        pipeline, draw_numbers, &count, outputs, 2,
        HR_ARGS(hr_text("name", "dice"), hr_text("columns", "row"), hr_bool("random", true)));
    test_add_stages(pipeline, "{'op': 'filter', 'column': 'second'}, {'op': 'project', 'columns': 'row'}");
    hr_iter *iter = test_open(pipeline, NULL);
    hr_iter_seek(iter, 2, 5);
    hr_error err;
    char *text;
    ASSERT_OK(hr_replay(iter, &text, &err));
    json_t *report = parse(text), *draws = json_object_get(first_of(report, "slots"), "draws"), *numbers;
    const char *name;
    int reported;
    ck_assert_int_eq(json_unpack(draws, "[{s:s, s:{s:i, s:o}}!]", "op", &name, "parameters", "count",
                                 &reported, "numbers", &numbers),
                     0);
    ck_assert_str_eq(name, "dice");
    ck_assert_int_eq(reported, count);
    ck_assert_uint_eq(json_array_size(numbers), HR_MIN(count, 64));
    hr_rng rng = hr_rng_derive(0, 2, HR_STREAM_TRANSFORM, 5);
    for (size_t i = 0; i < json_array_size(numbers); i++)
        ck_assert_double_eq(json_real_value(json_array_get(numbers, i)), hr_rng_uniform(&rng, 0, 1));
    json_decref(report);
    hr_iter_free(iter);
}

static hr_status read_six(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)context;
    if (row < 6) return hr_sample_set(sample, 0, &(hr_tensor){.dtype = HR_I64, .data = &row}, err);
    hr_sample_end(sample);
    return HR_OK;
}

static hr_status pass_on(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    return hr_sample_set(outputs, 0, inputs, err);
}

TEST(replaying_in_the_middle_of_a_stream_moves_nothing) {
    const hr_column column = {"row", HR_I64, {0}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &column, 1, HR_UNKNOWN, read_six, NULL);
    test_add_stages(pipeline, "{'op': 'batch', 'size': 2}");
    hr_pipeline_transform(
        pipeline, pass_on, NULL, &column, 1,
        HR_ARGS(hr_text("name", "mixup"), hr_text("columns", "row"), hr_bool("random", true)));
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", 2)));
    hr_error err;
    char *text;
    for (int64_t first = 0; first < 6; first += 2) {
        ASSERT_OK(hr_replay(iter, &text, &err));
        json_t *report = parse(text);
        ck_assert_int_eq(first_row(report), first);
        ck_assert_str_eq(json_string_value(first_of(report, "random_batch_functions")), "mixup");
        json_decref(report);
        hr_row *row = test_next(iter);
        ck_assert_int_eq(test_row_numbers(row)[0], first);
        hr_row_free(row);
    }
    ASSERT_OK(hr_replay(iter, &text, &err));
    ck_assert_ptr_null(text);
    hr_iter_free(iter);
}

static hr_status fail_at_three(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    if (*(const int64_t *)inputs->data == 3) return hr_fail(err, HR_ERR_CORRUPT, "unlucky");
    return pass_on(context, inputs, outputs, err);
}

TEST(after_a_failure_the_report_is_of_the_batch_that_failed) {
    hr_pipeline *pipeline = test_numbers(10);
    hr_pipeline_transform(pipeline, fail_at_three, NULL, &(hr_column){"row", HR_I64, {0}}, 1,
                          HR_ARGS(hr_text("name", "picky"), hr_text("columns", "row")));
    test_add_stages(pipeline, "{'op': 'batch', 'size': 3}");
    hr_iter *iter = test_open(pipeline, NULL);
    hr_row_free(test_next(iter));
    hr_error err;
    hr_row *row;
    char *text;
    ASSERT_FAILS(hr_iter_next(iter, &row, &err), HR_ERR_CORRUPT, "unlucky");
    ASSERT_OK(hr_replay(iter, &text, &err));
    json_t *report = parse(text);
    ck_assert_str_eq(json_string_value(json_object_get(first_of(report, "slots"), "bad")),
                     "arrays: row 3: picky: unlucky");
    ASSERT_FAILS(hr_iter_next(iter, &row, &err), HR_ERR_CORRUPT, "unlucky");
    json_decref(report);
    hr_iter_free(iter);
}

typedef struct {
    float numbers[4];
    uint8_t levels[4];
} range_case;

static const range_case range_cases[] = {
    {{-2, -1, 3, NAN}, {0, 51, 255, 0}},
    {{0.2f, 0.4f, 0.6f, INFINITY}, {51, 102, 153, 255}},
    {{70, 70, 70, 70}, {70, 70, 70, 70}},
};

static hr_status give_numbers(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_F32, inputs->shape, context}, err);
}

LOOP_TEST(what_a_function_gives_is_stretched, HR_COUNTOF(range_cases)) {
    range_case given = range_cases[_i];
    uint8_t stored[] = {10, 20, 30, 40};
    const hr_column column = {"image", HR_F32, {3, {1, 4, 1}}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, &column.name, &(hr_tensor){HR_U8, {4, {1, 1, 4, 1}}, stored}, 1);
    hr_pipeline_transform(pipeline, give_numbers, given.numbers, &column, 1,
                          HR_ARGS(hr_text("name", "mine"), hr_text("columns", "image")));
    hr_pipeline_map(pipeline, "image", "rescale", HR_ARGS(hr_number("scale", 2)));
    test_add_stages(pipeline, "{'op': 'batch', 'size': 1}");
    hr_pipeline_transform(pipeline, pass_on, NULL, &column, 1,
                          HR_ARGS(hr_text("name", "mixup"), hr_text("columns", "image")));
    hr_pipeline_observe(pipeline, test_observer());
    hr_iter *iter = test_open(pipeline, NULL);
    hr_error err;
    char *text;
    ASSERT_OK(hr_preview(iter, test_path("sheet.png"), HR_ARGS(hr_int("cell", 8)), &text, &err));
    ASSERT_CONTAINS(test_notices(), "leaves out \"mixup\"");

    hr_bitmap sheet;
    int orientation;
    ASSERT_OK(
        hr_png_decode(test_read_file(test_path("sheet.png")), test_arena(), &sheet, &orientation, &err));
    /* Each picture is doubled to 8 x 2; they begin at (8, 11) and (32, 11). */
    const uint8_t *line = sheet.data + (size_t)11 * sheet.size.width * 3;
    for (size_t x = 0; x < 4; x++) {
        ck_assert_uint_eq(line[(8 + 2 * x) * 3], stored[x]);
        ck_assert_uint_eq(line[(32 + 2 * x) * 3], given.levels[x]);
    }
    hr_free(text);
    hr_iter_free(iter);
}
