/* What a resume costs, what it survives, and what a changed state can do. */
#include "support/examples.h"

#define NOT_EMPTY "{'op': 'filter', 'column': 'tokens', 'length': true}"

static const char *state_of(hr_iter *iter) {
    hr_error err;
    char *state;
    ASSERT_OK(hr_iter_state(iter, &state, &err));
    const char *kept = hr_arena_printf(test_arena(), "%s", state);
    hr_free(state);
    return kept;
}

static hr_iter *resume(hr_pipeline *pipeline, const char *state) {
    hr_error err;
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", 2)));
    ASSERT_OK(hr_iter_restore(iter, state, &err));
    return iter;
}

TEST(a_late_resume_of_a_billion_rows_reads_only_what_it_gives) {
    const char *stages = "{'op': 'padded_batch', 'size': 2}, {'op': 'prefetch', 'size': 1}";
    test_corpus first = {.rows = 1000000000}, second = {.rows = 1000000000};
    hr_iter *iter = test_open(test_corpus_pipeline(&first, stages), NULL);
    hr_iter_seek(iter, 3, 450000000);
    const char *state = state_of(iter);
    hr_iter_free(iter);
    iter = resume(test_corpus_pipeline(&second, stages), state);
    ck_assert_int_eq(first.reads + second.reads, 0);
    ck_assert_str_eq(test_take(iter, "row", 1), "[900000000 900000001]");
    ck_assert_uint_eq(hr_iter_epoch(iter), 3);
    hr_iter_free(iter);
    ck_assert_int_le(second.reads, 4);
}

static const struct {
    bool is_sequential;
    const char *stages;
} streams[] = {
    {true, ""},
    {true, "{'op': 'shuffle', 'buffer_size': 300}"},
    {false, "{'op': 'shuffle'}, " NOT_EMPTY},
    {false, "{'op': 'pack', 'columns': 'tokens', 'length': 9}"},
    {true, "{'op': 'flat_map', 'columns': 'tokens'}"},
    {false, "{'op': 'bucket_batch_by_length', 'column': 'tokens', 'bucket_boundaries': 3, "
            "'bucket_batch_sizes': 3}"},
};

LOOP_TEST(a_resume_of_a_stream_reads_a_bounded_window_however_late, HR_COUNTOF(streams)) {
    const char *stages = hr_arena_printf(test_arena(), "{'op': 'prefetch', 'size': 64}%s%s",
                                         streams[_i].stages[0] ? ", " : "", streams[_i].stages);
    test_corpus corpus = {.rows = 1000000000, .is_sequential = streams[_i].is_sequential};
    hr_iter *original = test_open(test_corpus_pipeline(&corpus, stages), HR_ARGS(hr_int("threads", 2)));
    for (uint64_t taken = 7; taken < 100000; taken *= 21) {
        hr_iter_seek(original, 0, taken);
        hr_row_free(test_next(original));
        test_corpus again = {.rows = 1000000000, .is_sequential = streams[_i].is_sequential};
        hr_iter *resumed = resume(test_corpus_pipeline(&again, stages), state_of(original));
        ck_assert_str_eq(test_take(resumed, "tokens", 5), test_take(original, "tokens", 5));
        hr_iter_free(resumed);
        ck_assert_int_le(again.reads, 1500);
    }
    hr_iter_free(original);
}

static hr_pipeline *on_error(const char *action, hr_pipeline *pipeline) {
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", action)));
    hr_pipeline_observe(pipeline, test_observer());
    return pipeline;
}

/* Row 3 has no tokens. Bit 0 of the index makes the source sequential, and bit 1 repairs it. */
LOOP_TEST(a_run_that_a_decision_ended_goes_on_with_skip_or_after_a_repair, 4) {
    test_corpus corpus = {.rows = 7, .is_sequential = _i & 1, .bad_row = 4};
    hr_iter *iter = test_open(test_corpus_pipeline(&corpus, NOT_EMPTY), NULL);
    ck_assert_str_eq(test_take(iter, "row", 9), "0 1 2 ! callback: row 4: a bad sector");
    const char *state = state_of(iter);
    hr_iter_free(iter);
    if (_i & 2) corpus.bad_row = 0;
    iter = resume(on_error("skip", test_corpus_pipeline(&corpus, NOT_EMPTY)), state);
    ck_assert_str_eq(test_take(iter, "row", 9), _i & 2 ? "4 5 6" : "5 6");
    ck_assert_str_eq(test_notices(), _i & 2 ? "" : "skipped callback: row 4: a bad sector\n");
    hr_iter_free(iter);
}

LOOP_TEST(a_row_that_a_decision_skipped_stays_behind_the_position, 4) {
    test_corpus corpus = {.rows = 7, .is_sequential = _i & 1, .bad_row = 1};
    hr_iter *iter = test_open(on_error("skip", test_corpus_pipeline(&corpus, NOT_EMPTY)), NULL);
    ck_assert_str_eq(test_take(iter, "row", 3), "0 2 4");
    const char *state = state_of(iter);
    hr_iter_free(iter);
    if (_i & 2) corpus.bad_row = 0;
    iter = resume(on_error("fail", test_corpus_pipeline(&corpus, NOT_EMPTY)), state);
    ck_assert_str_eq(test_take(iter, "row", 9), "5 6");
    hr_iter_free(iter);
}

TEST(a_stream_that_has_become_shorter_than_its_state_says_so) {
    const char *stages = "{'op': 'shuffle', 'buffer_size': 50}";
    test_corpus corpus = {.rows = 1000, .is_sequential = true};
    hr_iter *iter = test_open(test_corpus_pipeline(&corpus, stages), NULL);
    test_take(iter, "row", 600);
    const char *state = state_of(iter);
    hr_iter_free(iter);
    corpus.rows = 100;
    iter = resume(test_corpus_pipeline(&corpus, stages), state);
    const char *got = test_take(iter, "row", 1);
    ASSERT_CONTAINS(got, "the state needs this row, but the stream ends before it");
    hr_iter_free(iter);
}

TEST(a_refused_state_leaves_the_iterator_where_it_was) {
    test_corpus stream = {.rows = 7, .is_sequential = true}, indexed = {.rows = 7};
    hr_iter *first = test_open(test_corpus_pipeline(&stream, ""), NULL);
    hr_iter *second = test_open(test_corpus_pipeline(&indexed, ""), NULL);
    ck_assert_str_eq(test_take(second, "row", 2), "0 1");
    hr_error err;
    ASSERT_FAILS(hr_iter_restore(second, state_of(first), &err), HR_ERR_INVALID,
                 "the state is of an unknown number of rows, but the data has 7");
    ASSERT_FAILS(hr_iter_restore(first, state_of(second), &err), HR_ERR_INVALID,
                 "the state is of 7 rows, but the data has an unknown number");
    ASSERT_FAILS(hr_iter_restore(second, NULL, &err), HR_ERR_INVALID, "no state");
    ck_assert_str_eq(test_take(second, "row", 2), "2 3");
    hr_iter_free(first);
    hr_iter_free(second);
}

TEST(a_state_of_a_pipeline_file_serves_the_same_pipeline_built_in_c) {
    const char *file = "{\"seed\": 5, \"source\": {\"op\": \"range\", \"count\": 40}, \"stages\": ["
                       "{\"op\": \"shuffle\"}, {\"op\": \"filter\", \"column\": \"index\", \"value\": [3.0], "
                       "\"operator\": \">\"}, {\"op\": \"batch\", \"size\": 4, \"pad\": false}]}";
    test_write_file(test_path("p.json"), file, strlen(file));
    hr_error err;
    hr_pipeline *loaded, *built = hr_pipeline_new();
    ASSERT_OK(hr_pipeline_load(test_path("p.json"), NULL, &loaded, &err));
    hr_iter *original = test_open(loaded, NULL);
    test_take(original, "index", 3);

    hr_pipeline_seed(built, 5);
    hr_pipeline_source(built, "range", HR_ARGS(hr_int("count", 40)));
    hr_pipeline_stage(built, "shuffle", NULL);
    hr_pipeline_stage(built, "filter",
                      HR_ARGS(hr_text("operator", ">"), hr_int("value", 3), hr_text("column", "index")));
    hr_pipeline_stage(built, "batch", HR_ARGS(hr_number("size", 4)));
    hr_iter *resumed = resume(built, state_of(original));
    ck_assert_str_eq(test_take(resumed, "index", 9), test_take(original, "index", 9));
    hr_iter_free(resumed);
    hr_iter_free(original);
}
