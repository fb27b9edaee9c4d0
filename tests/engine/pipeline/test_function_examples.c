/* Users' own transforms and predicates, of samples and of batches. */
#include "support/examples.h"

static const hr_column number_column = {"number", HR_I64, {0}};

static hr_status sum_and_count(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    int64_t sum = 0, count = inputs[0].shape.dims[0];
    for (int64_t i = 0; i < count; i++) sum += ((const int32_t *)inputs[0].data)[i];
    HR_TRY(hr_sample_set(outputs, 1, &(hr_tensor){HR_I64, {0}, &count}, err));
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_I64, {0}, &sum}, err);
}

LOOP_TEST(a_transform_replaces_and_adds_columns, 2) {
    test_corpus corpus = {.rows = 5};
    hr_pipeline *pipeline = test_corpus_pipeline(&corpus, "");
    const hr_column outputs[] = {{"tokens", HR_I64, {0}}, {"count", HR_I64, {0}}};
    hr_pipeline_transform(pipeline, sum_and_count, NULL, outputs, 2,
                          HR_ARGS(hr_text("name", "sum"), hr_text("columns", "tokens")));
    ck_assert_str_eq(test_transcript(pipeline, NULL, outputs[_i].name), _i ? "3 1 4 0 2" : "6 11 90 0 83");
}

static hr_status is_longer_than_its_number(void *context, const hr_tensor *inputs, bool *keep,
                                           hr_error *err) {
    (void)context;
    int64_t row = *(const int64_t *)inputs[1].data;
    if (row == 6) return hr_fail(err, HR_ERR_TYPE, "six is too many");
    *keep = inputs[0].shape.dims[0] > row;
    return HR_OK;
}

TEST(a_predicate_gets_its_columns_in_order_and_is_named_when_it_fails) {
    test_corpus corpus = {.rows = 7};
    hr_pipeline *pipeline = test_corpus_pipeline(&corpus, "");
    hr_pipeline_filter(
        pipeline, is_longer_than_its_number, NULL,
        HR_ARGS(hr_text("name", "longer"), hr_texts("columns", (const char *[]){"tokens", "row"}, 2)));
    ck_assert_str_eq(test_transcript(pipeline, NULL, "row"),
                     "0 2 ! callback: row 6: longer: six is too many");
}

typedef enum { NO_SUCH_COLUMN, WRONG_TYPE, WRONG_SHAPE, NOT_SET, DRAWS, ENDS, SILENT, INVALID } mistake;

static hr_status make_mistake(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    int64_t numbers[2] = {0};
    if (*(const int64_t *)inputs->data != 1) return hr_sample_set(outputs, 0, inputs, err);
    switch (*(const mistake *)context) {
    case NO_SUCH_COLUMN: return hr_sample_set(outputs, 1, inputs, err);
    case WRONG_TYPE: return hr_sample_set(outputs, 0, &(hr_tensor){HR_F64, {0}, numbers}, err);
    case WRONG_SHAPE: return hr_sample_set(outputs, 0, &(hr_tensor){HR_I64, {1, {2}}, numbers}, err);
    case NOT_SET: return HR_OK;
    case DRAWS: hr_sample_random(outputs); break;
    case ENDS: hr_sample_end(outputs); break;
    case SILENT: return HR_ERR_IO;
    case INVALID: return hr_fail(err, HR_ERR_INVALID, "no licence");
    }
    return hr_sample_set(outputs, 0, inputs, err);
}

static const struct {
    bool ends_the_run;
    const char *words;
} mistakes[] = {
    [NO_SUCH_COLUMN] = {true, "there is no column 1"},
    [WRONG_TYPE] = {false, "float64"},
    [WRONG_SHAPE] = {false, "[2]"},
    [NOT_SET] = {false, "column \"number\" was not set"},
    [DRAWS] = {true, "hr_sample_random() is for a transform whose \"random\" is true"},
    [ENDS] = {true, "hr_sample_end() is for a source of HR_UNKNOWN rows"},
    [SILENT] = {false, "it failed and gave no message"},
    [INVALID] = {true, "no licence"},
};

LOOP_TEST(a_mistake_in_a_transform_ends_the_run_or_makes_a_bad_row, HR_COUNTOF(mistakes)) {
    mistake made = (mistake)_i;
    hr_pipeline *pipeline = test_numbers(3);
    hr_pipeline_observe(pipeline, test_observer());
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    hr_pipeline_transform(pipeline, make_mistake, &made, &number_column, 1,
                          HR_ARGS(hr_text("name", "mine"), hr_text("columns", "row")));
    const char *got = test_transcript(pipeline, NULL, "number");
    bool ends_the_run = mistakes[_i].ends_the_run;
    if (!ends_the_run) ck_assert_str_eq(got, "0 2");
    const char *message = ends_the_run ? got : test_notices();
    ASSERT_CONTAINS(message, ends_the_run ? "0 ! arrays: row 1: mine: " : "skipped arrays: row 1: mine: ");
    ASSERT_CONTAINS(message, mistakes[_i].words);
}

static hr_status draw(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context, (void)inputs;
    int64_t number = (int64_t)(hr_sample_random(outputs) * 1e12);
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_I64, {0}, &number}, err);
}

static hr_pipeline *drawing(int64_t seed, const char *stages) {
    hr_pipeline *pipeline = test_numbers(50);
    hr_pipeline_seed(pipeline, seed);
    hr_pipeline_transform(
        pipeline, draw, NULL, &number_column, 1,
        HR_ARGS(hr_text("name", "draw"), hr_text("columns", "row"), hr_bool("random", true)));
    test_add_stages(pipeline, "%s", stages);
    return pipeline;
}

TEST(draws_follow_the_seed_and_the_epoch_but_not_the_threads) {
    hr_iter *iter = test_open(drawing(1, ""), HR_ARGS(hr_int("threads", 1)));
    const char *first = test_take(iter, "number", SIZE_MAX);
    ck_assert_str_ne(test_take(iter, "number", SIZE_MAX), first);
    hr_iter_free(iter);
    ck_assert_str_eq(test_transcript(drawing(1, ""), HR_ARGS(hr_int("threads", 7)), "number"), first);
    ck_assert_str_ne(test_transcript(drawing(2, ""), NULL, "number"), first);
}

TEST(only_the_random_column_is_refused_by_a_cache) {
    const char *message = test_refusal(drawing(1, "{'op': 'cache'}"), NULL);
    ASSERT_CONTAINS(message, "column \"number\" is random");
    hr_iter_free(test_open(drawing(1, "{'op': 'cache', 'columns': 'row'}"), NULL));
}

static hr_status reverse(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    int64_t reversed[8], count = inputs->shape.dims[0];
    for (int64_t i = 0; i < count; i++) reversed[i] = ((const int64_t *)inputs->data)[count - 1 - i];
    bool loses_a_row = context != NULL;
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_I64, {1, {count - loses_a_row}}, reversed}, err);
}

static hr_pipeline *reversing(hr_pipeline *pipeline, const char *batch, int group, void *loses_a_row) {
    test_add_stages(pipeline, "{'op': 'project', 'columns': 'row'}, {'op': 'batch', %s}", batch);
    hr_pipeline_transform(pipeline, reverse, loses_a_row, &number_column, 1,
                          HR_ARGS(hr_text("name", "reverse"), hr_text("columns", "row"),
                                  hr_int(group ? "group" : NULL, group)));
    return pipeline;
}

static const struct {
    const char *batch;
    int group, rank, world;
    const char *want;
} batch_examples[] = {
    {"'size': 4", 0, 0, 1, "[3 2 1 0] [6 5 4]"},
    {"'size': 4", 2, 0, 1, "[1 0 3 2] [5 4 6]"},
    {"'size': 4, 'pad': true", 2, 1, 2, "[3 2] [4 6]"},
    {"'size': 6, 'drop_remainder': true", 3, 0, 2, "[2 1 0]"},
    {"'size': 6", 1, 0, 2, "[2 1 0] []"},
};

LOOP_TEST(a_function_of_batches_takes_one_group_at_a_time, HR_COUNTOF(batch_examples)) {
    hr_pipeline *pipeline =
        reversing(test_numbers(7), batch_examples[_i].batch, batch_examples[_i].group, NULL);
    const hr_arg *rank =
        HR_ARGS(hr_int("rank", batch_examples[_i].rank), hr_int("world", batch_examples[_i].world));
    ck_assert_str_eq(test_transcript(pipeline, rank, "number"), batch_examples[_i].want);
}

TEST(a_skipped_row_shortens_only_its_own_group) {
    test_corpus corpus = {.rows = 6, .bad_row = 1};
    hr_pipeline *pipeline = reversing(test_corpus_pipeline(&corpus, ""), "'size': 6", 3, NULL);
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    ck_assert_str_eq(test_transcript(pipeline, NULL, "number"), "[2 0 5 4 3]");
}

TEST(a_function_of_batches_must_keep_the_rows_even_when_bad_ones_are_skipped) {
    hr_pipeline *pipeline = reversing(test_numbers(7), "'size': 4", 0, &(bool){true});
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    ck_assert_str_eq(test_transcript(pipeline, NULL, "number"),
                     "! epoch 0, batch 0: reverse: column \"number\" has 3 rows, but the input has 4");
}

static const struct {
    const char *batch;
    int group;
    const char *words;
} cut_groups[] = {
    {"'size': 4", 0, "\"reverse\" takes whole batches, which no rank has; give it a \"group\""},
    {"'size': 6, 'pad': true", 2, "2 ranks would cut the groups of 2 in a batch of 6"},
    {"'size': 4", 2, "set \"pad\" or \"drop_remainder\""},
};

LOOP_TEST(a_world_that_cuts_a_group_is_refused, HR_COUNTOF(cut_groups)) {
    hr_pipeline *pipeline = reversing(test_numbers(7), cut_groups[_i].batch, cut_groups[_i].group, NULL);
    const char *message = test_refusal(pipeline, HR_ARGS(hr_int("world", 2)));
    ASSERT_CONTAINS(message, cut_groups[_i].words);
}

TEST(a_function_needs_a_name_columns_that_exist_and_outputs) {
    const struct {
        hr_transform_fn function;
        size_t outputs;
        const hr_arg *args;
        const char *words;
    } cases[] = {
        {NULL, 1, HR_ARGS(hr_text("name", "f"), hr_text("columns", "row")), "the function is NULL"},
        {draw, 1, HR_ARGS(hr_text("columns", "row")), "\"name\""},
        {draw, 1, HR_ARGS(hr_text("name", "f"), hr_text("columns", "wor")), "\"wor\""},
        {draw, 0, HR_ARGS(hr_text("name", "f"), hr_text("columns", "row")), "column"},
        {draw, 1, HR_ARGS(hr_text("name", "f"), hr_text("columns", "row"), hr_int("group", 2)), "\"group\""},
    };
    for (size_t i = 0; i < HR_COUNTOF(cases); i++) {
        hr_pipeline *pipeline = test_numbers(3);
        hr_pipeline_transform(pipeline, cases[i].function, NULL, &number_column, cases[i].outputs,
                              cases[i].args);
        const char *message = test_refusal(pipeline, NULL);
        ASSERT_CONTAINS(message, "stages[0]: transform: ");
        ASSERT_CONTAINS(message, cases[i].words);
    }
}
