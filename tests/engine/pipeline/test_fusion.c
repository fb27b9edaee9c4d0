/* The fused pass against the same transforms run one at a time. */
#include "core/random.h"
#include "support/pipelines.h"

#include <math.h>
#include <png.h>

static const char *const placements[] = {
    "{'op': 'center_crop', 'size': [%d, %d]}",
    "{'op': 'random_crop', 'size': [%d, %d], 'pad_if_needed': true, 'fill_value': 9}",
    "{'op': 'random_crop', 'size': [%d, %d], 'pad_if_needed': true, 'padding': 2, 'padding_mode': 'reflect'}",
    "{'op': 'random_horizontal_flip'}",
    "{'op': 'resize', 'size': [%d, %d]}",
    "{'op': 'resize', 'size': [%d, %d], 'antialias': false}",
    "{'op': 'resize', 'size': [%d, %d], 'interpolation': 'nearest'}",
    "{'op': 'random_resized_crop', 'size': [%d, %d]}",
};
enum { FLIP = 3, FIRST_RESIZE = 4 };

static const char *const conversions[] = {
    "{'op': 'hwc_to_chw'}",
    "{'op': 'rescale', 'scale': 0.017, 'shift': -1}",
    "{'op': 'normalize', 'mean': 0.4, 'std': 0.3}",
    "{'op': 'type_cast', 'dtype': 'float32'}",
    "{'op': 'type_cast', 'dtype': 'float16'}",
    "{'op': 'type_cast', 'dtype': 'bfloat16'}",
    "{'op': 'type_cast', 'dtype': 'uint8'}",
    "{'op': 'type_cast', 'dtype': 'int32'}",
    NULL, /* normalize, with values for each channel */
};

typedef struct {
    const char *text;
    int tolerance; /* a mirrored filter's weights round differently: a level for each resize after a flip */
} chain;

static void append(chain *to, const char *step) {
    to->text = to->text ? hr_arena_printf(test_arena(), "%s, %s", to->text, step) : step;
}

static chain draw_chain(hr_rng *rng, int channels, bool decodes) {
    chain drawn = {decodes ? "{'op': 'decode'}" : NULL, 0};
    bool flipped = false, planar = false;
    for (uint64_t left = hr_rng_below(rng, 5); left > 0; left--) {
        uint64_t kind = hr_rng_below(rng, HR_COUNTOF(placements));
        int height = 1 + (int)hr_rng_below(rng, 50), width = 1 + (int)hr_rng_below(rng, 70);
        append(&drawn, hr_arena_printf(test_arena(), placements[kind], height, width));
        flipped |= kind == FLIP;
        drawn.tolerance += flipped && kind >= FIRST_RESIZE;
    }
    for (uint64_t left = drawn.tolerance ? 0 : 1 + hr_rng_below(rng, 4); left > 0; left--) {
        const char *step = conversions[hr_rng_below(rng, HR_COUNTOF(conversions))];
        if (step == conversions[0] && planar) continue;
        planar |= step == conversions[0];
        if (!step)
            step = hr_arena_printf(test_arena(),
                                   "{'op': 'normalize', 'mean': [%.*s], 'std': [%.*s], 'is_hwc': %s}",
                                   3 * channels - 1, "11,22,33,44,55", 3 * channels - 1, "50,60,70,80,90",
                                   planar ? "false" : "true");
        append(&drawn, step);
    }
    return drawn;
}

static bool agree(const hr_tensor *a, const hr_tensor *b, int tolerance) {
    if (a->dtype != b->dtype || a->shape.rank != b->shape.rank) return false;
    if (memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof(int64_t)) != 0) return false;
    size_t count = hr_shape_count(&a->shape);
    if (tolerance == 0) return memcmp(a->data, b->data, count * hr_dtype_size(a->dtype)) == 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(hr_tensor_number(a, i) - hr_tensor_number(b, i)) > tolerance) return false;
    return true;
}

static hr_iter *open_chain(const hr_tensor *pictures, const char *steps, int seed, bool fuse) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_arrays(pipeline, (const char *[]){"image"}, pictures, 1);
    hr_pipeline_seed(pipeline, seed);
    test_add_stages(pipeline, "{'op': 'map', 'column': 'image', 'transforms': [%s]}", steps);
    if (seed % 2) test_add_stages(pipeline, "{'op': 'batch', 'size': 3}");
    return test_open(pipeline, HR_ARGS(hr_bool("fuse", fuse), hr_int("threads", fuse ? 2 : 1)));
}

static void assert_fusion_agrees(const hr_tensor *pictures, chain steps, int seed) {
    hr_iter *fused = open_chain(pictures, steps.text, seed, true),
            *apart = open_chain(pictures, steps.text, seed, false);
    for (hr_row *want; (want = test_next(apart)); hr_row_free(want)) {
        hr_row *got = test_next(fused);
        ck_assert_msg(agree(hr_row_at(got, 0), hr_row_at(want, 0), steps.tolerance), "seed %d: %s", seed,
                      steps.text);
        hr_row_free(got);
    }
    hr_iter_free(fused);
    hr_iter_free(apart);
}

LOOP_TEST(arrays_of_any_channel_count_fuse_exactly, 5) {
    for (int seed = 0; seed < 150; seed++) {
        hr_rng rng = hr_rng_derive(seed, _i, 0, 0);
        int64_t height = 1 + (int64_t)hr_rng_below(&rng, 60), width = 1 + (int64_t)hr_rng_below(&rng, 90);
        hr_tensor pictures = {HR_U8, {4, {4, height, width, _i + 1}}, NULL};
        pictures.data = test_random_bytes(hr_shape_count(&pictures.shape), seed);
        assert_fusion_agrees(&pictures, draw_chain(&rng, _i + 1, false), seed);
    }
}

static hr_span random_png(hr_rng *rng) {
    png_image image = {.version = PNG_IMAGE_VERSION, .format = PNG_FORMAT_RGB};
    image.width = 1 + (unsigned)hr_rng_below(rng, 90);
    image.height = 1 + (unsigned)hr_rng_below(rng, 60);
    const uint8_t *pixels = test_random_bytes((size_t)3 * image.width * image.height, hr_rng_next(rng));
    size_t size = 1 << 15;
    uint8_t *file = hr_arena_alloc(test_arena(), size);
    ck_assert(png_image_write_to_memory(&image, file, &size, 0, pixels, 0, NULL));
    return (hr_span){file, size};
}

TEST(png_files_fuse_exactly) {
    for (int seed = 0; seed < 100; seed++) {
        hr_rng rng = hr_rng_derive(seed, 0, 1, 0);
        hr_span file = random_png(&rng);
        assert_fusion_agrees(&(hr_tensor){HR_BYTES, {1, {4}}, (hr_span[]){file, file, file, file}},
                             draw_chain(&rng, 3, true), seed);
    }
}

/* Batches this large are written past the cache, by other instructions. The odd size misaligns each sample.
 */
LOOP_TEST(large_batches_fuse_exactly, 4) {
    hr_tensor pictures = {HR_U8, {4, {3, 491, 487, 3}}, NULL};
    pictures.data = test_random_bytes(hr_shape_count(&pictures.shape), 1);
    chain steps = {
        "{'op': 'random_horizontal_flip'}, {'op': 'normalize', 'mean': [1, 2, 3], 'std': [4, 5, 6]}", 0};
    if (_i & 1) append(&steps, "{'op': 'hwc_to_chw'}");
    if (_i & 2) append(&steps, "{'op': 'type_cast', 'dtype': 'float16'}");
    assert_fusion_agrees(&pictures, steps, 1);
}

static hr_iter *open_photos(const char *steps, bool fuse) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "image_folder", HR_ARGS(hr_text("path", test_data_path("photos"))));
    test_add_stages(pipeline,
                    "{'op': 'shard', 'num_shards': 8, 'shard_id': 0},"
                    "{'op': 'map', 'column': 'image', 'transforms': [{'op': 'decode'}, %s]}",
                    steps);
    return test_open(pipeline, HR_ARGS(hr_bool("fuse", fuse)));
}

static double mean_difference(const hr_tensor *a, const hr_tensor *b) {
    size_t count = hr_shape_count(&a->shape), total = 0;
    for (size_t i = 0; i < count; i++) total += abs(((uint8_t *)a->data)[i] - ((uint8_t *)b->data)[i]);
    return (double)total / (double)count;
}

/* A fused JPEG is resampled before its colour is converted, so only the mean error is bounded. */
DATA_TEST(photos_stay_close_in_both_recipes, "photos") {
    const char *const recipes[] = {
        "{'op': 'random_resized_crop', 'size': 224}, {'op': 'random_horizontal_flip'}",
        "{'op': 'resize', 'size': 256}, {'op': 'center_crop', 'size': 224}"};
    for (size_t i = 0; i < HR_COUNTOF(recipes); i++) {
        hr_iter *fused = open_photos(recipes[i], true), *apart = open_photos(recipes[i], false);
        double total = 0;
        for (hr_row *want; (want = test_next(apart)); hr_row_free(want)) {
            hr_row *got = test_next(fused);
            double error = mean_difference(hr_row_get(got, "image"), hr_row_get(want, "image"));
            ck_assert_double_le(error, 2);
            total += error;
            hr_row_free(got);
        }
        ck_assert_double_le(total / (double)hr_iter_length(apart), 0.5);
        hr_iter_free(fused);
        hr_iter_free(apart);
    }
}
