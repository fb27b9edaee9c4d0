#include "support/pipelines.h"

/* Frees `pipeline`. */
static hr_status try_open(hr_pipeline *pipeline, hr_error *err) {
    hr_iter *iter;
    hr_status status = hr_iter_open(pipeline, NULL, &iter, err);
    ck_assert((status == HR_OK) == (iter != NULL));
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    return status;
}

TEST(the_first_mistake_is_the_one_reported) {
    hr_error err;
    hr_pipeline *pipeline = test_numbers(3);
    hr_pipeline_stage(pipeline, "shuffle", NULL);
    hr_pipeline_stage(pipeline, "bach", HR_ARGS(hr_int("size", 2)));
    hr_pipeline_map(pipeline, "row", "nonsense", NULL);
    hr_pipeline_seed(pipeline, -1);
    hr_pipeline_stage(pipeline, "batch", HR_ARGS(hr_int("size", 2)));
    ASSERT_FAILS(hr_convert(pipeline, test_path("a.mindrecord"), NULL, NULL, &err), HR_ERR_INVALID, "bach");
    ASSERT_FAILS(hr_verify(pipeline, NULL, NULL, NULL, NULL, &err), HR_ERR_INVALID, "bach");
    ASSERT_FAILS(try_open(pipeline, &err), HR_ERR_INVALID,
                 "stages[1]: unknown stage \"bach\"; the nearest is \"batch\"");
}

TEST(a_pipeline_has_exactly_one_source) {
    hr_error err;
    ASSERT_FAILS(try_open(hr_pipeline_new(), &err), HR_ERR_INVALID, "no \"source\"");
    hr_pipeline *pipeline = test_numbers(3);
    hr_pipeline_source(pipeline, "mnist", HR_ARGS(hr_text("path", "digits")));
    ASSERT_FAILS(try_open(pipeline, &err), HR_ERR_INVALID, "already has a source");
}

TEST(a_pipeline_that_could_not_be_allocated_fails_when_opened) {
    hr_error err;
    hr_pipeline_seed(NULL, 1);
    hr_pipeline_source(NULL, "mnist", NULL);
    hr_pipeline_arrays(NULL, NULL, NULL, 0);
    hr_pipeline_map(NULL, "image", "decode", NULL);
    hr_pipeline_stage(NULL, "shuffle", NULL);
    ASSERT_FAILS(try_open(NULL, &err), HR_ERR_MEMORY, "out of memory");
}

static const char *const impossible[][2] = {
    {"{'op': 'batch', 'size': 2}, {'op': 'batch', 'size': 2}",
     "stages[1]: batch: a pipeline has at most one"},
    {"{'op': 'repeat'}, {'op': 'shuffle'}", "stages[1]: shuffle: the input is endless"},
    {"{'op': 'repeat', 'count': 1e12}, {'op': 'repeat', 'count': 1e12}", "more than 2^63 rows"},
    {"{'op': 'map', 'column': 'rows', 'transforms': [{'op': 'rescale'}]}", "the nearest is \"row\""},
    {"{'op': 'map', 'column': 'row', 'transforms': [{'op': 'decode'}]}",
     "column \"row\": decode: the input is int64 []"},
    {"{'op': 'batch', 'size': 2}, {'op': 'filter', 'column': 'row'}", "it belongs before \"batch\""},
};

LOOP_TEST(stages_that_cannot_run_are_refused_on_opening, HR_COUNTOF(impossible)) {
    hr_error err;
    hr_pipeline *pipeline = test_numbers(3);
    test_add_stages(pipeline, "%s", impossible[_i][0]);
    ASSERT_FAILS(try_open(pipeline, &err), HR_ERR_INVALID, impossible[_i][1]);
}
