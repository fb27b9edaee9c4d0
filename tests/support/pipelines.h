/* Building and running pipelines in C tests. */
#ifndef TESTS_SUPPORT_PIPELINES_H
#define TESTS_SUPPORT_PIPELINES_H

#include "headrace/headrace.h"
#include "support/test.h"

/* Appends stages as a pipeline file lists them, without the brackets, and with ' for ". */
void test_add_stages(hr_pipeline *pipeline, const char *format, ...) HR_PRINTF(2, 3);

/* A source of `rows` rows whose one column, "row" (int64), holds the row's number. */
hr_pipeline *test_numbers(size_t rows);
const int64_t *test_row_numbers(const hr_row *row);

/* Frees `pipeline`. */
hr_iter *test_open(hr_pipeline *pipeline, const hr_arg *options);
/* NULL at the end of an epoch. */
hr_row *test_next(hr_iter *iter);

#endif
