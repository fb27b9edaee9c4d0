/* What a summary promises a C caller. The tests of hr.Summary read the event files. */
#include "headrace/pipeline.h"
#include "headrace/summary.h"
#include "support/test.h"

#include <jansson.h>
#include <math.h>

static json_t *load(const char *name) {
    json_t *file = json_load_file(test_path(name), 0, NULL);
    ck_assert_ptr_nonnull(file);
    return file;
}

static void assert_key(const json_t *file, const char *key, const char *want) {
    char *got = json_dumps(json_object_get(file, key), JSON_ENCODE_ANY);
    ck_assert_pstr_eq(got, want);
    free(got);
}

TEST(the_lineage_takes_each_kind_of_argument) {
    hr_error err;
    hr_summary *summary;
    ASSERT_OK(hr_summary_open(test_path("out"), NULL, &summary, &err));
    const hr_arg *given = HR_ARGS(hr_int("depth", 3), hr_bool("wide", true), hr_text("name", "caf\xe9"));
    ASSERT_OK(hr_summary_hyperparameters(summary, given, &err));
    ASSERT_OK(hr_summary_results(summary, HR_ARGS(hr_number("loss", INFINITY), hr_number("f1", 0.5)), &err));
    ASSERT_OK(hr_summary_close(summary, "out of patience", &err));
    json_t *run = load("out/run.json");
    assert_key(run, "hyperparameters", "{\"depth\": 3, \"wide\": true, \"name\": \"caf\\\\xe9\"}");
    assert_key(run, "results", "{\"loss\": null, \"f1\": 0.5}");
    assert_key(run, "error", "\"out of patience\"");
    json_decref(run);
}

TEST(a_tensor_without_data_is_refused) {
    hr_error err;
    hr_summary *summary;
    ASSERT_OK(hr_summary_open(test_path("out"), NULL, &summary, &err));
    hr_tensor hollow = {HR_F32, {1, {2}}, NULL};
    ASSERT_FAILS(hr_summary_histogram(summary, "x", 1, &hollow, &err), HR_ERR_INVALID,
                 "\"x\": the tensor lacks");
    ASSERT_FAILS(hr_summary_tensor(summary, "x", 1, NULL, &err), HR_ERR_INVALID, "\"x\": the tensor lacks");
    ASSERT_OK(hr_summary_close(summary, NULL, &err));
}

TEST(watching_says_why_pages_are_absent_and_moves_nothing) {
    hr_error err;
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "range", HR_ARGS(hr_int("count", 3)));
    hr_iter *iter;
    hr_summary *summary;
    ASSERT_OK(hr_iter_open(pipeline, NULL, &iter, &err));
    ASSERT_OK(hr_summary_open(test_path("out"), NULL, &summary, &err));
    for (uint64_t step = 1; step <= 4; step++) {
        hr_row *row;
        ASSERT_OK(hr_summary_watch(summary, iter, step, &err));
        ASSERT_OK(hr_iter_next(iter, &row, &err));
        ck_assert_double_eq(row ? hr_tensor_number(hr_row_at(row, 0), 0) : 3, (double)step - 1);
        hr_row_free(row);
    }
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    ASSERT_OK(hr_summary_close(summary, NULL, &err));
    json_t *stages = load("out/pipeline.json"), *samples = load("out/samples.json");
    assert_key(stages, "absent", "\"the iterator was opened without the option \\\"statistics\\\"\"");
    ck_assert_ptr_nonnull(
        strstr(json_string_value(json_object_get(samples, "absent")), "there are no pictures"));
    json_decref(stages);
    json_decref(samples);
}
