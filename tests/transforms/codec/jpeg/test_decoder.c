/* Our decoder against libjpeg-turbo, which also makes the files. */
#include "core/bytes.h"
#include "core/cpu.h"
#include "core/random.h"
#include "support/test.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/jpeg/walk.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_size size;
    int factors[3][2]; /* blocks across and down, by component; grey if the second has none */
    int quality, restart_interval;
    bool optimise, as_rgb, without_codes;
    int noise; /* 0 to 255 */
} recipe;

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

static int draw(hr_rng *rng, int bound) {
    return (int)hr_rng_below(rng, (uint64_t)bound);
}

static void stay_quiet(j_common_ptr codec, int level) {
    (void)codec, (void)level;
}

static hr_span encode(const recipe *wanted, hr_rng *rng) {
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
            row[i] = (uint8_t)(i / 3 * (1 + i % 3) + 3 * y + draw(rng, wanted->noise + 1));
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    hr_span jpeg = {hr_arena_copy(test_arena(), bytes, size), size};
    free(bytes);
    return jpeg;
}

static recipe draw_recipe(hr_rng *rng, int number) {
    static const int noises[] = {0, 8, 255};
    int longest = number % 3 == 0 ? 6 : 200;
    recipe made = {.size = {1, 1}};
    if (number > 0) made.size.width += draw(rng, longest);
    if (number > 0) made.size.height += draw(rng, longest);
    memcpy(made.factors, samplings[number % HR_COUNTOF(samplings)], sizeof made.factors);
    made.quality = draw(rng, 4) == 0 ? 100 : 1 + draw(rng, 100);
    made.restart_interval = draw(rng, 2) ? 0 : 1 + draw(rng, 30);
    made.optimise = draw(rng, 2);
    made.as_rgb = draw(rng, 8) == 0;
    made.without_codes = draw(rng, 6) == 0;
    made.noise = noises[draw(rng, HR_COUNTOF(noises))];
    return made;
}

static hr_placement draw_crop(hr_rng *rng, hr_size size) {
    hr_box crop = {.width = 1 + draw(rng, size.width)};
    crop.height = 1 + draw(rng, size.height);
    crop.x = draw(rng, size.width - crop.width + 1);
    crop.y = draw(rng, size.height - crop.height + 1);
    hr_placement placement = hr_placement_of(crop);
    placement.flip = draw(rng, 2);
    placement.antialias = true;
    return placement;
}

static hr_span make_entry(hr_span jpeg, int spacing, hr_workspace *work) {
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

/* Fails the test unless our own decoder does the work. */
static hr_bitmap render(hr_encoded *encoded, const hr_placement *placement, hr_workspace *work) {
    static const hr_decode_options options = {0};
    hr_error err;
    hr_picture picture;
    hr_bitmap out;
    ASSERT_OK(hr_picture_open(&picture, encoded, &options, work, &err));
    hr_view view = hr_view_of_whole(picture.size);
    ck_assert(hr_view_compose(&view, placement));
    ASSERT_OK(hr_picture_to_bitmap(&picture, &view, work, &out, &err));
    ck_assert_ptr_nonnull(picture.jpeg);
    return out;
}

static bool is_crop_of(const hr_bitmap *part, const hr_bitmap *whole, const hr_placement *placement) {
    hr_box crop = placement->crop;
    for (size_t y = 0; y < (size_t)crop.height; y++) {
        for (size_t x = 0; x < (size_t)crop.width; x++) {
            size_t source_x = crop.x + (placement->flip ? crop.width - 1 - x : x);
            if (memcmp(part->data + (y * crop.width + x) * 3,
                       whole->data + ((crop.y + y) * whole->size.width + source_x) * 3, 3) != 0)
                return false;
        }
    }
    return true;
}

static hr_bitmap decode_with_turbo(hr_span jpeg) {
    hr_error err;
    hr_bitmap whole;
    int orientation;
    ASSERT_OK(hr_turbo_decode(jpeg, false, test_arena(), &whole, &orientation, &err));
    return whole;
}

enum { GROUPS = 4, FILES_A_GROUP = 104 };

LOOP_TEST(crops_equal_libjpeg_and_resizes_agree_however_they_are_reached, GROUPS) {
    hr_workspace fast, scalar;
    hr_workspace_init(&fast, hr_cpu_flags());
    hr_workspace_init(&scalar, 0);
    for (int number = 0; number < FILES_A_GROUP; number++) {
        hr_rng rng = hr_rng_derive(1, (uint64_t)_i, 0, (uint64_t)number);
        recipe wanted = draw_recipe(&rng, number);
        hr_span jpeg = encode(&wanted, &rng);
        hr_bitmap whole = decode_with_turbo(jpeg);
        hr_encoded indexed = {.bytes = jpeg, .seek_entry = make_entry(jpeg, 1 + draw(&rng, 9), &fast)},
                   bare = {.bytes = jpeg};
        for (int attempt = 0; attempt < 4; attempt++) {
            hr_placement placement = draw_crop(&rng, wanted.size);
            if (attempt == 0)
                placement = hr_placement_of((hr_box){0, 0, wanted.size.width, wanted.size.height});
            hr_bitmap through_index = render(&indexed, &placement, &fast),
                      through_walk = render(&bare, &placement, &scalar);
            ck_assert_msg(is_crop_of(&through_index, &whole, &placement), "file %d, crop %d, indexed", number,
                          attempt);
            ck_assert_msg(is_crop_of(&through_walk, &whole, &placement), "file %d, crop %d, walked", number,
                          attempt);

            placement.size.width = 1 + draw(&rng, 70);
            placement.size.height = 1 + draw(&rng, 70);
            through_index = render(&indexed, &placement, &fast);
            through_walk = render(&bare, &placement, &scalar);
            ck_assert_mem_eq(through_index.data, through_walk.data,
                             (size_t)placement.size.width * placement.size.height * 3);
        }
        ck_assert(!indexed.walked && bare.walked);
        hr_arena_reset(&fast.scratch);
        hr_arena_reset(&scalar.scratch);
    }
    hr_workspace_free(&fast);
    hr_workspace_free(&scalar);
}

static const recipe small_photo = {
    {70, 40}, {{2, 2}, {1, 1}, {1, 1}}, .quality = 80, .restart_interval = 4, .noise = 40};
static const hr_placement all_of_small_photo = {.crop = {0, 0, 70, 40}, .size = {70, 40}};

TEST(any_changed_bit_of_an_entry_is_noticed_and_changes_no_pixel) {
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    hr_span jpeg = encode(&small_photo, &(hr_rng){1}), entry = make_entry(jpeg, 2, &work);
    hr_bitmap whole = decode_with_turbo(jpeg);
    uint8_t *bytes = (uint8_t *)entry.data;
    for (size_t bit = 0; bit < entry.size * 8; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        hr_encoded encoded = {.bytes = jpeg, .seek_entry = entry};
        hr_bitmap got = render(&encoded, &all_of_small_photo, &work);
        ck_assert_msg(encoded.entry_refused && is_crop_of(&got, &whole, &all_of_small_photo), "bit %zu", bit);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        hr_arena_reset(&work.scratch);
    }
    hr_workspace_free(&work);
}

TEST(a_changed_jpeg_gives_with_its_old_entry_what_it_gives_without) {
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    hr_span jpeg = encode(&small_photo, &(hr_rng){1}), entry = make_entry(jpeg, 2, &work);
    uint8_t *bytes = (uint8_t *)jpeg.data;
    for (size_t i = 0; i < jpeg.size; i++) {
        bytes[i] ^= 1;
        hr_encoded indexed = {.bytes = jpeg, .seek_entry = entry}, bare = {.bytes = jpeg};
        hr_bitmap with, without;
        hr_status status = hr_picture_decode(&indexed, &(hr_decode_options){0}, &work, &with, NULL);
        ck_assert_int_eq(hr_picture_decode(&bare, &(hr_decode_options){0}, &work, &without, NULL), status);
        ck_assert_msg(indexed.entry_refused, "byte %zu", i);
        if (status == HR_OK)
            ck_assert_mem_eq(with.data, without.data, (size_t)with.size.width * with.size.height * 3);
        bytes[i] ^= 1;
        hr_arena_reset(&work.scratch);
    }
    hr_workspace_free(&work);
}

TEST(a_jpeg_cut_off_anywhere_is_an_error_and_gets_no_entry) {
    hr_error err;
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    hr_span jpeg = encode(&small_photo, &(hr_rng){1});
    for (size_t size = 3; size < jpeg.size; size++) {
        hr_encoded cut = {.bytes = {hr_arena_copy(&work.scratch, jpeg.data, size), size}};
        hr_span entry;
        hr_picture picture;
        ASSERT_OK(hr_jpeg_make_entry(cut.bytes, &work, &entry, &err));
        ck_assert_uint_eq(entry.size, 0);
        ASSERT_FAILS(hr_picture_open(&picture, &cut, &(hr_decode_options){0}, &work, &err), HR_ERR_CORRUPT,
                     "the JPEG is cut off");
        hr_arena_reset(&work.scratch);
    }
    hr_workspace_free(&work);
}

/* As a download that broke off and was then "repaired" is. */
TEST(a_scan_that_ends_early_is_an_error_even_with_an_end_marker) {
    hr_error err;
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    recipe plain = small_photo;
    plain.restart_interval = 0;
    hr_span jpeg = encode(&plain, &(hr_rng){1});
    jpeg.size -= 100;
    hr_store_u16be((uint8_t *)jpeg.data + jpeg.size - 2, 0xFFD9);
    hr_picture picture;
    ASSERT_FAILS(
        hr_picture_open(&picture, &(hr_encoded){.bytes = jpeg}, &(hr_decode_options){0}, &work, &err),
        HR_ERR_CORRUPT, "premature end of data segment");
    hr_workspace_free(&work);
}

TEST(only_the_header_and_the_rows_of_the_crop_are_read) {
    hr_error err;
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    hr_span jpeg =
        encode(&(recipe){{64, 64}, {{1, 1}, {1, 1}, {1, 1}}, .quality = 90, .noise = 99}, &(hr_rng){1});
    hr_span stored = make_entry(jpeg, 2, &work);
    hr_seek_entry entry;
    ck_assert(hr_seek_entry_open(&entry, stored, jpeg.size, &work.dsp.jpeg));
    hr_byte_range needed = hr_seek_entry_rows(&entry, 3, 5);
    uint8_t *holed = hr_arena_copy(test_arena(), jpeg.data, needed.end);
    memset(holed + entry.scan_offset, 0xFF, needed.start - entry.scan_offset);
    test_write_file(test_path("holed.jpg"), holed, needed.end);

    hr_encoded encoded = {.bytes = {NULL, jpeg.size}, .extent = {NULL, 0, jpeg.size}, .seek_entry = stored};
    ASSERT_OK(hr_file_open(test_path("holed.jpg"), &encoded.extent.file, &err));
    hr_placement placement = hr_placement_of((hr_box){10, 24, 30, 16});
    hr_bitmap got = render(&encoded, &placement, &work), whole = decode_with_turbo(jpeg);
    ck_assert(is_crop_of(&got, &whole, &placement));
    hr_file_close(encoded.extent.file);
    hr_workspace_free(&work);
}
