#include "core/path.h"
#include "support/jpegs.h"
#include "support/pipelines.h"

static hr_pipeline *load(const char *name) {
    hr_error err;
    hr_pipeline *pipeline;
    ASSERT_OK(hr_pipeline_load(test_path(name), NULL, &pipeline, &err));
    return pipeline;
}

static void convert_photos(void) {
    hr_error err;
    hr_pipeline *photos = load("photos");
    const hr_arg *options =
        HR_ARGS(hr_int("shards", 2), hr_bool("force", true), hr_bool("seek_index", false));
    ASSERT_OK(hr_convert(photos, test_path("x.mindrecord"), options, NULL, &err));
    hr_pipeline_free(photos);
}

static void write_photos(int seed) {
    hr_error err;
    hr_rng rng = hr_rng_derive((uint64_t)seed, 0, 0, 0);
    ASSERT_OK(hr_make_folders(test_path("photos/a"), &err));
    for (int i = 0; i < 2; i++) {
        test_jpeg_recipe recipe = test_draw_jpeg_recipe(&rng, i);
        hr_span jpeg = test_encode_jpeg(&recipe, &rng);
        test_write_file(test_path(i ? "photos/a/1.jpg" : "photos/a/0.jpg"), jpeg.data, jpeg.size);
    }
}

static bool replace_the_set(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context, (void)total;
    if (strcmp(task, "index") == 0 && done == 1) {
        write_photos(2);
        convert_photos();
    }
    return true;
}

TEST(an_index_is_not_put_beside_rows_that_came_meanwhile) {
    hr_error err;
    write_photos(1);
    convert_photos();
    hr_pipeline *records = load("x.mindrecord");
    hr_pipeline_observe(records, &(hr_observer){.progress = replace_the_set});
    ASSERT_FAILS(hr_index(records, NULL, NULL, &err), HR_ERR_IO, "another writer changed the set");
    ck_assert_int_eq(hr_path_kind_of(test_path("x.mindrecord0.seek")), HR_PATH_MISSING);

    hr_pipeline_observe(records, &(hr_observer){0});
    ASSERT_OK(hr_index(records, NULL, NULL, &err));
    ck_assert_int_eq(hr_path_kind_of(test_path("x.mindrecord0.seek")), HR_PATH_FILE);
    hr_pipeline_free(records);
}
