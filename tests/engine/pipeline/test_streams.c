/* Corners of streams and caches, with values worked by hand. test_against_model.py covers the rest. */
#include "headrace/function.h"
#include "support/pipelines.h"

static const hr_column number_column = {"row", HR_I64, {0}};

static hr_status set_number(hr_sample *sample, int64_t number, hr_error *err) {
    return hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {0}, &number}, err);
}

/* Row n holds n more than the context. */
static hr_status count_from(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    return set_number(sample, *(const int64_t *)context + (int64_t)row, err);
}

TEST(a_disk_cache_keeps_two_callbacks_of_one_shape_apart) {
    int64_t firsts[] = {100, 200};
    hr_pipeline *inputs[2], *pipeline = hr_pipeline_new();
    for (size_t i = 0; i < 2; i++) {
        inputs[i] = hr_pipeline_new();
        hr_pipeline_callback(inputs[i], &number_column, 1, 3, count_from, &firsts[i]);
    }
    test_add_stages(inputs[1], "{'op': 'rename', 'input_columns': 'row', 'output_columns': 'other'}");
    hr_pipeline_join(pipeline, "zip", inputs, 2, NULL);
    hr_pipeline_free(inputs[0]);
    hr_pipeline_free(inputs[1]);
    test_add_stages(pipeline, "{'op': 'cache', 'path': '%s', 'key': 'v1'}", test_path("cache"));

    for (int run = 0; run < 2; run++) { /* the second finds what the first has written */
        hr_error err;
        hr_iter *iter;
        ASSERT_OK(hr_iter_open(pipeline, NULL, &iter, &err));
        for (int64_t i = 0; i < 3; i++) {
            hr_row *row = test_next(iter);
            ck_assert_int_eq(*test_row_numbers(row), 100 + i);
            ck_assert_int_eq(*(const int64_t *)hr_row_get(row, "other")->data, 200 + i);
            hr_row_free(row);
        }
        hr_iter_free(iter);
    }
    hr_pipeline_free(pipeline);
}

/* Counts the rows of an epoch, up to `most`. */
static size_t count_rows(hr_iter *iter, size_t most) {
    size_t count = 0;
    for (hr_row *row; count < most && (row = test_next(iter)); count++) hr_row_free(row);
    return count;
}

/* Each pass draws one of two rows, and the filter drops one of them: about every other pass is empty. */
TEST(an_endless_repeat_goes_on_after_a_pass_that_is_empty_by_chance) {
    size_t endless_epochs = 0;
    hr_pipeline *pipeline = test_numbers(2);
    test_add_stages(pipeline, "{'op': 'random_sampler', 'num_samples': 1}, {'op': 'filter', 'column': 'row'},"
                              "{'op': 'repeat'}");
    hr_iter *iter = test_open(pipeline, NULL);
    for (uint64_t epoch = 0; epoch < 20; epoch++) {
        hr_iter_seek(iter, epoch, 0);
        size_t count = count_rows(iter, 100);
        ck_assert_msg(count == 0 || count == 100, "epoch %d ends after %zu rows", (int)epoch, count);
        endless_epochs += count == 100;
    }
    ck_assert_uint_gt(endless_epochs, 0);
    hr_iter_free(iter);
}

/* Gives as many rows as the context says, over all passes. */
static hr_status run_dry(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    int *rows_left = context;
    if (*rows_left == 0) {
        hr_sample_end(sample);
        return HR_OK;
    }
    --*rows_left;
    return set_number(sample, (int64_t)row, err);
}

LOOP_TEST(an_endless_repeat_ends_if_its_input_has_run_dry, 2) {
    int rows = 3 * _i, rows_left = rows;
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &number_column, 1, HR_UNKNOWN, run_dry, &rows_left);
    test_add_stages(pipeline, "{'op': 'repeat'}");
    hr_iter *iter = test_open(pipeline, NULL);
    ck_assert_uint_eq(count_rows(iter, 100), rows);
    hr_iter_free(iter);
}

static hr_status fail_on_one(void *context, const hr_tensor *inputs, bool *keep, hr_error *err) {
    (void)context;
    *keep = true;
    return *(const int64_t *)inputs->data == 1 ? hr_fail(err, HR_ERR_CORRUPT, "no good") : HR_OK;
}

static hr_iter *open_with_bad_last_row(int64_t world) {
    hr_pipeline *pipeline = test_numbers(2);
    hr_pipeline_filter(pipeline, fail_on_one, NULL,
                       HR_ARGS(hr_text("name", "check"), hr_text("columns", "row")));
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    hr_pipeline_observe(pipeline, test_observer());
    return test_open(pipeline, HR_ARGS(hr_int("world", world)));
}

/* With two ranks, the step that gives row 0 also looks for a second row, and meets the bad one. */
TEST(a_bad_row_after_the_last_good_one_is_reported_once_across_a_resume) {
    hr_error err;
    char *state;
    hr_iter *first = open_with_bad_last_row(2), *second = open_with_bad_last_row(1);
    ck_assert_uint_eq(count_rows(first, 1), 1);
    ASSERT_OK(hr_iter_state(first, &state, &err));
    ASSERT_OK(hr_iter_restore(second, state, &err));
    ck_assert_uint_eq(count_rows(second, 1), 0);
    ck_assert_str_eq(test_notices(), "skipped arrays: row 1: check: no good\n");
    hr_free(state);
    hr_iter_free(first);
    hr_iter_free(second);
}

static hr_status fail_at_two(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)context;
    if (row == 5) hr_sample_end(sample);
    return row == 2 ? hr_fail(err, HR_ERR_CORRUPT, "torn") : set_number(sample, (int64_t)row, err);
}

TEST(a_zip_never_pairs_the_wrong_rows_after_a_bad_one) {
    hr_pipeline *inputs[] = {hr_pipeline_new(), test_numbers(5)}, *pipeline = hr_pipeline_new();
    hr_pipeline_callback(inputs[0], &number_column, 1, HR_UNKNOWN, fail_at_two, NULL);
    test_add_stages(inputs[1], "{'op': 'rename', 'input_columns': 'row', 'output_columns': 'other'}");
    hr_pipeline_join(pipeline, "zip", inputs, 2, NULL);
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    hr_pipeline_free(inputs[0]);
    hr_pipeline_free(inputs[1]);
    hr_iter *iter = test_open(pipeline, NULL);
    ck_assert_uint_eq(count_rows(iter, 2), 2);
    hr_error err;
    hr_row *row;
    ASSERT_FAILS(hr_iter_next(iter, &row, &err), HR_ERR_CORRUPT, "row 2: torn; it cannot be left out");
    hr_iter_free(iter);
}
