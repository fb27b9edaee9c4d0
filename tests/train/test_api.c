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
static hr_status train(const hr_observer *observer, hr_report_fn report, void *context, hr_error *err) {
    static const uint8_t images[] = {0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
    static const uint8_t labels[] = {0, 0, 8, 1, 0, 0, 0, 3, 0, 1, 0};
    test_write_file(test_path("data/train-images-idx3-ubyte"), images, sizeof images);
    test_write_file(test_path("data/train-labels-idx1-ubyte"), labels, sizeof labels);
    test_write_file(test_path("recipe.json"), recipe, strlen(recipe));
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

TEST(cancelling_leaves_the_last_whole_epoch) {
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
