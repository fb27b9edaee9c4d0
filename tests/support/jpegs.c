#include "support/jpegs.h"

#include "support/test.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/jpeg/walk.h"

static const int samplings[][3][2] = {
    {{1, 1}, {1, 1}, {1, 1}},
    {{2, 1}, {1, 1}, {1, 1}},
    {{2, 2}, {1, 1}, {1, 1}},
    {{1, 2}, {1, 1}, {1, 1}},
    {{4, 1}, {1, 1}, {1, 1}},
    {{4, 2}, {1, 1}, {1, 1}},
    {{3, 1}, {1, 1}, {1, 1}},
    {{1, 4}, {1, 1}, {1, 2}},
    {{2, 2}, {2, 1}, {1, 2}},
    {{1, 1}, {2, 2}, {1, 1}},
    {{2, 1}, {2, 1}, {2, 1}},
    {{1, 1}},
    {{2, 2}},
};

int test_draw(hr_rng *rng, int bound) {
    return (int)hr_rng_below(rng, (uint64_t)bound);
}

static void stay_quiet(j_common_ptr codec, int level) {
    (void)codec, (void)level;
}

hr_span test_encode_jpeg(const test_jpeg_recipe *wanted, hr_rng *rng) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    errors.emit_message = stay_quiet;
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &bytes, &size);
    codec.image_width = (JDIMENSION)wanted->size.width;
    codec.image_height = (JDIMENSION)wanted->size.height;
    codec.input_components = 3;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_colorspace(&codec, !wanted->factors[1][0] ? JCS_GRAYSCALE
                                : wanted->as_rgb       ? JCS_RGB
                                                       : JCS_YCbCr);
    jpeg_set_quality(&codec, wanted->quality, FALSE); /* low qualities then have 16-bit tables */
    for (int i = 0; i < codec.num_components; i++) {
        codec.comp_info[i].h_samp_factor = wanted->factors[i][0];
        codec.comp_info[i].v_samp_factor = wanted->factors[i][1];
    }
    codec.restart_interval = (unsigned)wanted->restart_interval;
    codec.optimize_coding = wanted->optimise && !wanted->without_codes;
    for (int i = 0; i < 2; i++)
        codec.dc_huff_tbl_ptrs[i]->sent_table = codec.ac_huff_tbl_ptrs[i]->sent_table = wanted->without_codes;
    jpeg_start_compress(&codec, FALSE);
    JSAMPROW row = hr_arena_alloc(test_arena(), (size_t)wanted->size.width * 3);
    for (int y = 0; y < wanted->size.height; y++) {
        for (int i = 0; i < wanted->size.width * 3; i++)
            row[i] = (uint8_t)(i / 3 * (1 + i % 3) + 3 * y + test_draw(rng, wanted->noise + 1));
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    hr_span jpeg = {hr_arena_copy(test_arena(), bytes, size), size};
    free(bytes);
    return jpeg;
}

test_jpeg_recipe test_draw_jpeg_recipe(hr_rng *rng, int number) {
    static const int noises[] = {0, 8, 255};
    int longest = number % 3 == 0 ? 6 : 200;
    test_jpeg_recipe made = {.size = {1, 1}};
    if (number > 0) made.size.width += test_draw(rng, longest);
    if (number > 0) made.size.height += test_draw(rng, longest);
    memcpy(made.factors, samplings[number % HR_COUNTOF(samplings)], sizeof made.factors);
    made.quality = test_draw(rng, 4) == 0 ? 100 : 1 + test_draw(rng, 100);
    made.restart_interval = test_draw(rng, 2) ? 0 : 1 + test_draw(rng, 30);
    made.optimise = test_draw(rng, 2);
    made.as_rgb = test_draw(rng, 8) == 0;
    made.without_codes = test_draw(rng, 6) == 0;
    made.noise = noises[test_draw(rng, HR_COUNTOF(noises))];
    return made;
}

hr_placement test_draw_crop(hr_rng *rng, hr_size size) {
    hr_box crop = {.width = 1 + test_draw(rng, size.width)};
    crop.height = 1 + test_draw(rng, size.height);
    crop.x = test_draw(rng, size.width - crop.width + 1);
    crop.y = test_draw(rng, size.height - crop.height + 1);
    hr_placement placement = hr_placement_of(crop);
    placement.flip = test_draw(rng, 2);
    placement.antialias = true;
    return placement;
}

hr_span test_make_seek_entry(hr_span jpeg, int spacing, hr_workspace *work) {
    hr_error err;
    hr_jpeg_header header;
    hr_seek_entry entry;
    bool is_clean;
    ck_assert(hr_jpeg_parse_header(jpeg, &header));
    ASSERT_OK(hr_jpeg_walk(jpeg, &header, spacing, work, &entry, &is_clean, &err));
    ck_assert(is_clean);
    hr_seek_entry_seal(&entry, jpeg.data, &work->dsp.jpeg);
    return (hr_span){hr_arena_copy(test_arena(), entry.bytes, entry.size), entry.size};
}
