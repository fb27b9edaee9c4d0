#include "support/pipelines.h"

#include "dataset/builder.h"

#include <stdarg.h>
#include <stdio.h>

void test_add_stages(hr_pipeline *pipeline, const char *format, ...) {
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';

    hr_error err;
    json_t *stages = json_loads(hr_arena_printf(test_arena(), "[%s]", text), 0, NULL);
    ck_assert_msg(stages, "not JSON: %s", text);
    for (size_t i = 0; i < json_array_size(stages); i++)
        ASSERT_OK(hr_pipeline_bind_stage(pipeline, json_array_get(stages, i), &err));
    json_decref(stages);
}

hr_pipeline *test_numbers(size_t rows) {
    int64_t *numbers = hr_arena_array(test_arena(), rows, sizeof *numbers);
    for (size_t i = 0; i < rows; i++) numbers[i] = (int64_t)i;
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, (const char *[]){"row"}, &(hr_tensor){HR_I64, {1, {(int64_t)rows}}, numbers},
                       1);
    return pipeline;
}

const int64_t *test_row_numbers(const hr_row *row) {
    return hr_row_get(row, "row")->data;
}

hr_iter *test_open(hr_pipeline *pipeline, const hr_arg *options) {
    hr_error err;
    hr_iter *iter;
    ASSERT_OK(hr_iter_open(pipeline, options, &iter, &err));
    hr_pipeline_free(pipeline);
    return iter;
}

hr_row *test_next(hr_iter *iter) {
    hr_error err;
    hr_row *row;
    /* An assertion that passes still writes to Check's log, which is too slow for every row. */
    if (hr_iter_next(iter, &row, &err) != HR_OK) ck_abort_msg("%s", err.message);
    return row;
}
