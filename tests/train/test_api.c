/* What hr_train() promises a C caller. The command's tests cover the rest. */
#include "core/path.h"
#include "headrace/train.h"
#include "support/test.h"

#include <math.h>

static const char recipe[] =
    "{\"pipeline\": {\"stages\": [{\"op\": \"map\", \"column\": \"image\", \"transforms\":"
    "                              [{\"op\": \"type_cast\", \"dtype\": \"float32\"}]},"
    "                             {\"op\": \"batch\", \"size\": 2}]},"
    " \"layers\": [{\"op\": \"flatten\"}, {\"op\": \"dense\", \"units\": 2}],"
    " \"loss\": {\"op\": \"softmax_cross_entropy\"}, \"optimizer\": {\"op\": \"momentum\"},"
    " \"learning_rate\": 0, \"epochs\": 3}";

/* Three black pixels, and no test split. With a bias of zero both classes are as likely. */
static void write_files(void) {
    static const uint8_t images[] = {0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
    static const uint8_t labels[] = {0, 0, 8, 1, 0, 0, 0, 3, 0, 1, 0};
    test_write_file(test_path("data/train-images-idx3-ubyte"), images, sizeof images);
    test_write_file(test_path("data/train-labels-idx1-ubyte"), labels, sizeof labels);
    test_write_file(test_path("recipe.json"), recipe, strlen(recipe));
}

static hr_status train(const hr_observer *observer, hr_report_fn report, void *context, hr_error *err) {
    write_files();
    const hr_arg *options = HR_ARGS(hr_text("data", test_path("data")), hr_text("out", test_path("out")));
    return hr_train(test_path("recipe.json"), options, observer, report, context, err);
}

static void check_report(void *context, const hr_epoch_report *report) {
    uint64_t *reports = context;
    *reports += 1;
    ck_assert_uint_eq(report->epoch, *reports);
    ck_assert_uint_eq(report->epochs, 3);
    ck_assert_double_eq_tol(report->loss, log(2), 1e-6);
    ck_assert_double_nan(report->accuracy);
    ck_assert_int_eq(hr_path_kind_of(test_path("out/checkpoint.safetensors")), HR_PATH_FILE);
}

TEST(each_epoch_is_reported_after_it_is_saved) {
    hr_error err;
    uint64_t reports = 0;
    ASSERT_OK(train(NULL, check_report, &reports, &err));
    ck_assert_uint_eq(reports, 3);
}

static bool until_the_second_epoch(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context;
    return strcmp(task, "epoch 2/3") != 0 || done != 2 || total != 3;
}

TEST(cancelling_leaves_a_checkpoint) {
    hr_error err;
    ASSERT_FAILS(train(&(hr_observer){.progress = until_the_second_epoch}, NULL, NULL, &err),
                 HR_ERR_CANCELLED, "epoch 2/3: cancelled");
    hr_span file = test_read_file(test_path("out/checkpoint.safetensors"));
    ck_assert_ptr_nonnull(memmem(file.data, file.size, "\"epoch\":\"1\"", strlen("\"epoch\":\"1\"")));
}

TEST(an_unknown_option_is_refused) {
    hr_error err;
    ASSERT_FAILS(hr_train("recipe.json", HR_ARGS(hr_int("epoch", 1)), NULL, NULL, NULL, &err), HR_ERR_INVALID,
                 "the nearest is \"epochs\"");
}

typedef struct {
    uint64_t last_step, steps, epochs;
} counts;

static bool until_the_last_step(void *context, const hr_step_report *report) {
    counts *seen = context;
    seen->steps++;
    ck_assert_uint_eq(report->epoch, (report->step + 1) / 2);
    ck_assert_uint_eq(report->steps, 6);
    ck_assert_double_eq_tol(report->loss, log(2), 1e-6);
    return report->step != seen->last_step;
}

static bool count_epoch(void *context, const hr_epoch_report *report) {
    counts *seen = context;
    seen->epochs++;
    return report->epoch != 2;
}

TEST(a_callback_stops_the_run_so_that_it_can_resume) {
    hr_error err;
    write_files();
    const hr_arg *options = HR_ARGS(hr_text("data", test_path("data")), hr_text("out", test_path("out")),
                                    hr_bool("resume", true));
    counts seen = {.last_step = 3};
    const hr_callbacks callbacks = {until_the_last_step, count_epoch, &seen};
    ASSERT_OK(hr_train_with(test_path("recipe.json"), options, NULL, &callbacks, &err));
    ck_assert(seen.steps == 3 && seen.epochs == 1);
    ASSERT_OK(hr_train_with(test_path("recipe.json"), options, NULL, &callbacks, &err));
    ck_assert(seen.steps == 4 && seen.epochs == 2);
}

static hr_status build_line(void *context, hr_network_call *call, hr_error *err) {
    (void)context, (void)err;
    call->prediction =
        hr_trace_layer(call->trace, "line", "dense", call->inputs[0], HR_ARGS(hr_int("units", 1)));
    return HR_OK;
}

TEST(a_network_that_is_built_in_code) {
    hr_error err;
    float xs[] = {-1, 0, 1, 2}, ys[] = {-1, 1, 3, 5};
    hr_pipeline *points = hr_pipeline_new();
    hr_pipeline_arrays(points, (const char *[]){"x", "label"},
                       (hr_tensor[]){{HR_F32, {2, {4, 1}}, xs}, {HR_F32, {1, {4}}, ys}}, 2);
    hr_pipeline_stage(points, "batch", HR_ARGS(hr_int("size", 3)));
    hr_training training = {build_line, .variables = hr_variables_new(0)};
    ASSERT_OK(hr_iter_open(points, NULL, &training.training, &err));
    ASSERT_OK(hr_optimizer_open("sgd", NULL,
                                HR_ARGS(hr_number("learning_rate", 0.3), hr_int("accumulate", 2)),
                                &training.optimizer, &err));
    const hr_arg *keys =
        HR_ARGS(hr_text("input_column", "x"), hr_json("loss", "{\"op\": \"mse_loss\"}"), hr_int("steps", 40));
    ASSERT_FAILS(hr_train_network(&training, keys, HR_ARGS(hr_text("data", "x")), NULL, NULL, &err),
                 HR_ERR_INVALID, "only a recipe file takes the option \"data\"");
    ASSERT_OK(hr_train_network(&training, keys, HR_ARGS(hr_text("out", test_path("out"))), NULL, NULL, &err));

    hr_tensor weight, bias;
    ck_assert_str_eq(hr_variables_get(training.variables, 0, &weight), "line.weight");
    ck_assert_str_eq(hr_variables_get(training.variables, 1, &bias), "line.bias");
    ck_assert_float_eq_tol(*(float *)bias.data, 1, 1e-4);
    *(float *)weight.data = 0;
    ASSERT_OK(hr_variables_load(training.variables, test_path("out/checkpoint.safetensors"), &err));
    ck_assert_float_eq_tol(*(float *)weight.data, 2, 1e-4);
    hr_optimizer_free(training.optimizer);
    hr_variables_free(training.variables);
    hr_iter_free(training.training);
    hr_pipeline_free(points);
}
