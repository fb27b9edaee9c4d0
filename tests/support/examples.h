/* Worked examples of pipelines: a small source of sequences, and a run's output as text. */
#ifndef TESTS_SUPPORT_EXAMPLES_H
#define TESTS_SUPPORT_EXAMPLES_H

#include "support/pipelines.h"

#include <stdatomic.h>

/* A callback source. Row r has "row" (int64) r, "parity" (string) "even" or "odd", and "tokens" (int32),
 * which count up from 10r + 1. */
typedef struct {
    uint64_t rows;
    const char *lengths; /* of "tokens", a digit for each row, used in a cycle; NULL: "3140252" */
    bool is_sequential;  /* it does not tell how many rows it has */
    uint64_t bad_row;    /* 0: none */
    atomic_long reads;
} test_corpus;

/* `stages` as test_add_stages() takes them. */
hr_pipeline *test_corpus_pipeline(test_corpus *corpus, const char *stages);

/* Frees the two inputs. */
hr_pipeline *test_join(const char *op, hr_pipeline *first, hr_pipeline *second, const hr_arg *args);

/* One column of the next outputs, up to `most` or the end of the epoch: "[1 2] [3]". A failure ends the text
 * with "! " and its message. */
const char *test_take(hr_iter *iter, const char *column, size_t most);

/* The same for a whole first epoch. Frees `pipeline`. */
const char *test_transcript(hr_pipeline *pipeline, const hr_arg *options, const char *column);

/* The message with which a pipeline is refused as invalid. Frees `pipeline`. */
const char *test_refusal(hr_pipeline *pipeline, const hr_arg *options);

#endif
