#include "support/examples.h"

#define ONLY_ROW "{'op': 'project', 'columns': 'row'}"
#define AS_OTHER ONLY_ROW ", {'op': 'rename', 'input_columns': 'row', 'output_columns': 'other'}"
#define FROM_100 "{'op': 'skip', 'count': 100}"

/* Bit 0 of a loop's index makes the first input sequential, and bit 1 the second. */
static hr_pipeline *input(uint64_t rows, int is_sequential, const char *stages) {
    test_corpus *corpus = hr_arena_array(test_arena(), 1, sizeof *corpus);
    corpus->rows = rows;
    corpus->is_sequential = is_sequential;
    return test_corpus_pipeline(corpus, stages);
}

LOOP_TEST(concat_reads_one_input_after_another, 4) {
    hr_pipeline *inner = test_join("concat", input(0, _i & 1, ""), input(102, _i & 2, FROM_100), NULL);
    hr_pipeline *outer = test_join("concat", input(3, _i & 1, ""), inner, NULL);
    ck_assert_str_eq(test_transcript(outer, NULL, "row"), "0 1 2 100 101");
}

TEST(concat_matches_columns_by_name) {
    hr_pipeline *pipeline =
        test_join("concat", input(1, false, "{'op': 'project', 'columns': ['row', 'parity']}"),
                  input(2, false, "{'op': 'project', 'columns': ['parity', 'row']}"), NULL);
    ck_assert_str_eq(test_transcript(pipeline, NULL, "parity"), "'even' 'even' 'odd'");
}

LOOP_TEST(zip_ends_with_its_shortest_input, 4) {
    hr_pipeline *endless = input(102, _i & 2, FROM_100 ", {'op': 'repeat'}, " AS_OTHER);
    hr_pipeline *pipeline = test_join("zip", input(5, _i & 1, ""), endless, NULL);
    ck_assert_str_eq(test_transcript(pipeline, NULL, "other"), "100 101 100 101 100");
}

LOOP_TEST(mix_keeps_the_shares_and_gives_every_row_once_in_order, 4) {
    hr_pipeline *pipeline = test_join("mix", input(90, _i & 1, ""), input(190, _i & 2, FROM_100),
                                      HR_ARGS(hr_numbers("weights", (double[]){3, 1}, 2)));
    hr_iter *iter = test_open(pipeline, NULL);
    int64_t next[] = {0, 100};
    for (int position = 0; position < 180; position++) {
        hr_row *row = test_next(iter);
        int64_t number = test_row_numbers(row)[0];
        ck_assert_int_eq(number, next[number >= 100]++);
        if (position < 100) ck_assert_double_eq_tol((double)next[0], 0.75 * (position + 1), 3);
        hr_row_free(row);
    }
    ck_assert_ptr_null(test_next(iter));
    hr_iter_free(iter);
}

LOOP_TEST(an_input_of_no_weight_is_never_read, 4) {
    hr_pipeline *pipeline = test_join("mix", input(3, _i & 1, ""), input(102, _i & 2, FROM_100),
                                      HR_ARGS(hr_numbers("weights", (double[]){0, 1}, 2)));
    ck_assert_str_eq(test_transcript(pipeline, NULL, "row"), "100 101");
}

static const struct {
    const char *op, *first, *second, *words;
} refusals[] = {
    {"concat", "", ONLY_ROW, "inputs[1]: it lacks the first input's column \"parity\""},
    {"concat", ONLY_ROW, "", "inputs[1]: it has 3 columns, but the first input has 1"},
    {"concat", ONLY_ROW, AS_OTHER, "\"row\""},
    {"concat", "", "{'op': 'flat_map', 'columns': 'tokens'}",
     "column \"tokens\" is int32 [], but int32 [?] before"},
    {"concat", "{'op': 'repeat'}", "", "inputs[0] is endless, so the next would never be read"},
    {"concat", "", "{'op': 'batch', 'size': 2}", "batch them after they are joined"},
    {"zip", "", ONLY_ROW, "two columns are named \"row\""},
};

LOOP_TEST(inputs_that_do_not_fit_are_refused, HR_COUNTOF(refusals)) {
    hr_pipeline *pipeline = test_join(refusals[_i].op, input(3, false, refusals[_i].first),
                                      input(3, false, refusals[_i].second), NULL);
    const char *message = test_refusal(pipeline, NULL);
    ASSERT_CONTAINS(message, refusals[_i].words);
}

TEST(mix_needs_a_weight_for_each_input_and_one_above_0) {
    const double weights[] = {0, 0, 1};
    for (size_t count = 2; count <= 3; count++) {
        hr_pipeline *pipeline = test_join("mix", input(3, false, ""), input(3, false, ""),
                                          HR_ARGS(hr_numbers("weights", weights, count)));
        const char *message = test_refusal(pipeline, NULL);
        ASSERT_CONTAINS(message, count == 2 ? "every weight is 0" : "there are 2 inputs, but 3 \"weights\"");
    }
}
