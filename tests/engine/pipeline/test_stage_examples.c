/* Each stage on seven rows, whose tokens are [1 2 3] [11] [21 22 23 24] [] [41 42] [51 52 53 54 55] [61 62].
 */
#include "support/examples.h"

#include <unistd.h>

#define PACK "{'op': 'pack', 'columns': 'tokens', "
#define PADDED "{'op': 'padded_batch', 'size': 3"
#define BUCKETS "{'op': 'bucket_batch_by_length', 'column': 'tokens', "
#define FILTER_ROW "{'op': 'filter', 'column': 'row'"
#define TWO_ROWS "{'op': 'take', 'count': 2}, "

static const struct {
    const char *stages, *column, *want;
} examples[] = {
    {FILTER_ROW "}", "row", "1 2 3 4 5 6"},
    {FILTER_ROW ", 'value': 0}", "row", "0"},
    {FILTER_ROW ", 'value': [5, 2, 9]}", "row", "2 5"},
    {FILTER_ROW ", 'operator': '!=', 'value': [5, 2]}", "row", "0 1 3 4 6"},
    {FILTER_ROW ", 'operator': '<', 'value': 2}", "row", "0 1"},
    {FILTER_ROW ", 'operator': '<=', 'value': 2}", "row", "0 1 2"},
    {FILTER_ROW ", 'operator': '>', 'value': 4.5}", "row", "5 6"},
    {FILTER_ROW ", 'operator': '>=', 'value': 7}", "row", ""},
    {"{'op': 'filter', 'column': 'parity', 'text': 'odd'}", "row", "1 3 5"},
    {"{'op': 'filter', 'column': 'parity', 'operator': '!=', 'text': ['od', 'even']}", "row", "1 3 5"},
    {"{'op': 'filter', 'column': 'parity', 'length': true, 'value': 4}", "row", "0 2 4 6"},
    {"{'op': 'filter', 'column': 'tokens', 'length': true}", "row", "0 1 2 4 5 6"},
    {FILTER_ROW "}, {'op': 'skip', 'count': 1}, {'op': 'take', 'count': 2}, {'op': 'repeat', 'count': 2}",
     "row", "2 3 2 3"},
    {FILTER_ROW ", 'value': 9}, {'op': 'repeat'}", "row", ""},

    {TWO_ROWS "{'op': 'flat_map', 'columns': 'tokens'}", "tokens", "1 2 3 11"},
    {"{'op': 'flat_map', 'columns': 'tokens', 'size': 3}", "tokens",
     "[1 2 3] [11] [21 22 23] [24] [41 42] [51 52 53] [54 55] [61 62]"},
    {"{'op': 'flat_map', 'columns': 'tokens', 'size': 2, 'drop_remainder': true}", "row", "0 2 2 4 5 5 6"},

    /* 3 + 1 stay open; 4 opens a second row; 2 fills the first; 5 opens a third; the last 2 fill the second.
     */
    {PACK "'length': 6}", "tokens", "[1 2 3 11 41 42] [21 22 23 24 61 62] [51 52 53 54 55 0]"},
    {PACK "'length': 6}", "segment_ids", "[1 1 1 2 3 3] [1 1 1 1 2 2] [1 1 1 1 1 0]"},
    {PACK "'length': 6}", "positions", "[0 1 2 0 0 1] [0 1 2 3 0 1] [0 1 2 3 4 0]"},
    {PACK "'length': 6, 'bins': 1, 'pad_value': -1}", "tokens",
     "[1 2 3 11 -1 -1] [21 22 23 24 41 42] [51 52 53 54 55 -1] [61 62 -1 -1 -1 -1]"},
    {PACK "'length': 6, 'split': true}", "tokens", "[1 2 3 11 21 22] [23 24 41 42 51 52] [53 54 55 61 62 0]"},
    {PACK "'length': 6, 'split': true, 'drop_remainder': true}", "segment_ids",
     "[1 1 1 2 3 3] [1 1 2 2 3 3]"},
    {PACK "'length': 4}", "tokens",
     "[1 2 3 11] [21 22 23 24] ! callback: row 5: column \"tokens\": its length is 5, but at most 4 fits; "
     "set "
     "\"split\" in \"pack\" to cut it"},

    {"{'op': 'batch', 'size': 5, 'pad': true}, {'op': 'project', 'columns': ['row']}", "row",
     "[0 1 2 3 4] [5 6 5 6 5]"},
    {PADDED ", 'pad': true}", "_valid", "[1 1 1] [1 1 1] [1 0 0]"},
    {PADDED ", 'pad_value': 9}", "tokens",
     "[[1 2 3 9] [11 9 9 9] [21 22 23 24]] [[9 9 9 9 9] [41 42 9 9 9] [51 52 53 54 55]] [[61 62]]"},
    {PADDED ", 'pad_shape': 2, 'truncate': true, 'drop_remainder': true}", "tokens",
     "[[1 2] [11 0] [21 22]] [[0 0] [41 42] [51 52]]"},
    {PADDED ", 'pad_shape': 2, 'truncate': true, 'lengths': true}", "tokens_length", "[3 1 4] [0 2 5] [2]"},
    {PADDED ", 'pad_shape': 4}", "row",
     "[0 1 2] ! callback: row 5: column \"tokens\": it is [5], but is padded to [4]; set \"truncate\" to cut "
     "it"},
    {"{'op': 'batch', 'size': 2}", "row",
     "! callback: row 1: batch: column \"tokens\" is [1] here, but [3] in the batch's first row; give the "
     "rows one shape, or use \"padded_batch\""},

    {BUCKETS "'bucket_boundaries': [2, 4], 'bucket_batch_sizes': 2}", "row", "[1 3] [0 4] [2 5] [6]"},
    {BUCKETS "'bucket_boundaries': [2, 4], 'bucket_batch_sizes': [3, 4, 1]}", "row", "[2] [5] [1 3] [0 4 6]"},
    {BUCKETS "'bucket_boundaries': 3, 'bucket_batch_sizes': 4, 'drop_remainder': true}", "row", "[1 3 4 6]"},
    {TWO_ROWS BUCKETS "'bucket_boundaries': [3, 6], 'bucket_batch_sizes': 2, 'pad_to_bucket_boundary': true}",
     "tokens", "[[11 0]] [[1 2 3 0 0]]"},

    {TWO_ROWS "{'op': 'rename', 'input_columns': ['row', 'parity'], 'output_columns': ['parity', 'row']}",
     "row", "'even' 'odd'"},
    {TWO_ROWS "{'op': 'cache'}, {'op': 'repeat', 'count': 2}", "tokens", "[1 2 3] [11] [1 2 3] [11]"},
    {"{'op': 'flat_map', 'columns': 'tokens'}, {'op': 'cache'}, {'op': 'take', 'count': 5}, "
     "{'op': 'repeat', 'count': 2}",
     "tokens", "1 2 3 11 21 1 2 3 11 21"},
};

LOOP_TEST(a_stage_gives_what_was_worked_out, HR_COUNTOF(examples)) {
    for (int is_sequential = 0; is_sequential < 2; is_sequential++) {
        test_corpus corpus = {.rows = 7, .is_sequential = is_sequential};
        const char *got = test_transcript(test_corpus_pipeline(&corpus, examples[_i].stages),
                                          HR_ARGS(hr_int("threads", 3)), examples[_i].column);
        ck_assert_str_eq(got, examples[_i].want);
    }
}

static const struct {
    const char *stages, *words;
} refusals[] = {
    {"{'op': 'filter', 'column': 'rows'}", "\"row\""},
    {"{'op': 'filter', 'column': 'tokens'}", "column \"tokens\" is int32 [?], expected one number"},
    {"{'op': 'filter', 'column': 'parity', 'value': 1}", "or give \"text\" or \"length\""},
    {FILTER_ROW ", 'text': 'a'}", "expected a string to compare with \"text\""},
    {FILTER_ROW ", 'length': true}", "expected an array, a string or bytes"},
    {"{'op': 'flat_map', 'columns': 'row'}", "column \"row\" is not an array"},
    {"{'op': 'pack', 'length': 4}", "name the arrays in \"columns\""},
    {PACK "'length': 4, 'pad_value': 0.5}", "is int32, which cannot hold the \"pad_value\" 0.5"},
    {PACK "'length': 4}, {'op': 'cache'}", "stages[1]: cache: it belongs before \"pack\""},
    {PADDED ", 'pad_value': 3000000000}", "cannot hold the \"pad_value\" 3000000000"},
    {PADDED ", 'pad_value': [1, 2]}", "\"pad_value\" has 2 numbers, but 1 column"},
    {PADDED ", 'pad_shape': [4, 4]}", "too few axes"},
    {PADDED ", 'columns': 'row'}", "too few axes"},
    {PADDED "}, " FILTER_ROW "}", "it takes samples, so it belongs before \"padded_batch\""},
    {PADDED "}, {'op': 'batch', 'size': 2}", "at most one \"batch\""},
    {"{'op': 'bucket_batch_by_length', 'column': 'row', 'bucket_boundaries': 2, 'bucket_batch_sizes': 2}",
     "is one number, which has no length"},
    {"{'op': 'rename', 'input_columns': 'row', 'output_columns': 'tokens'}", "\"tokens\""},
    {"{'op': 'rename', 'input_columns': 'row', 'output_columns': '_valid'}, " PADDED ", 'pad': true}",
     "there is already a column \"_valid\""},
    {"{'op': 'project', 'columns': 'row'}, {'op': 'filter', 'column': 'parity', 'text': 'odd'}",
     "\"parity\""},
    {FILTER_ROW "}, {'op': 'split', 'sizes': [0.5, 0.5], 'part': 0}", "can only be read in order"},
    {"{'op': 'repeat', 'count': 2}, {'op': 'split', 'sizes': [0.5, 0.5], 'part': 0}", "would share rows"},
    {"{'op': 'split', 'sizes': [3, 3], 'part': 0}", "add up to 6, but there are 7 rows"},
    {"{'op': 'cache', 'path': 'cache'}", "it needs a \"key\""},
};

LOOP_TEST(a_stage_that_does_not_fit_its_input_is_refused, HR_COUNTOF(refusals)) {
    test_corpus corpus = {.rows = 7};
    ck_assert_int_eq(chdir(test_path(".")), 0);
    const char *message = test_refusal(test_corpus_pipeline(&corpus, refusals[_i].stages), NULL);
    ASSERT_CONTAINS(message, refusals[_i].words);
}

TEST(the_pack_of_the_manual) {
    test_corpus corpus = {.rows = 3, .lengths = "563"};
    const char *got =
        test_transcript(test_corpus_pipeline(&corpus, PACK "'length': 8}"), NULL, "segment_ids");
    ck_assert_str_eq(got, "[1 1 1 1 1 2 2 2] [1 1 1 1 1 1 0 0]");
}

TEST(a_rank_pads_to_the_longest_of_the_global_batch) {
    test_corpus corpus = {.rows = 7};
    const char *got = test_transcript(test_corpus_pipeline(&corpus, PADDED "}"),
                                      HR_ARGS(hr_int("rank", 0), hr_int("world", 3)), "tokens");
    ck_assert_str_eq(got, "[[1 2 3 0]] [[0 0 0 0 0]] []");
}

TEST(a_skipped_row_does_not_stretch_its_batch) {
    test_corpus corpus = {.rows = 3, .bad_row = 2};
    hr_pipeline *pipeline = test_corpus_pipeline(&corpus, PADDED ", 'pad': true, 'pad_value': 9}");
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    ck_assert_str_eq(test_transcript(pipeline, NULL, "tokens"), "[[1 2 3] [11 9 9] [9 9 9]]");
}

TEST(columns_that_are_cut_together_must_be_equally_long) {
    test_corpus first = {.rows = 3, .lengths = "222"}, second = {.rows = 3, .lengths = "232"};
    const char *as_targets = "{'op': 'project', 'columns': 'tokens'}, "
                             "{'op': 'rename', 'input_columns': 'tokens', 'output_columns': 'targets'}";
    hr_pipeline *pipeline =
        test_join("zip", test_corpus_pipeline(&first, ""), test_corpus_pipeline(&second, as_targets), NULL);
    test_add_stages(pipeline, "{'op': 'flat_map', 'columns': ['tokens', 'targets']}");
    const char *got = test_transcript(pipeline, NULL, "targets");
    ASSERT_CONTAINS(got, "1 2 ! callback: row 1: column \"tokens\": its length is 2, but that of ");
}
