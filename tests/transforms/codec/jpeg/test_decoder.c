/* Our decoder against libjpeg-turbo, which also makes the files. */
#include "core/bytes.h"
#include "core/cpu.h"
#include "support/jpegs.h"
#include "support/test.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/jpeg/walk.h"
#include "transforms/codec/picture.h"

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
        test_jpeg_recipe wanted = test_draw_jpeg_recipe(&rng, number);
        hr_span jpeg = test_encode_jpeg(&wanted, &rng);
        hr_bitmap whole = decode_with_turbo(jpeg);
        hr_encoded indexed = {.bytes = jpeg,
                              .seek_entry = test_make_seek_entry(jpeg, 1 + test_draw(&rng, 9), &fast)},
                   bare = {.bytes = jpeg};
        for (int attempt = 0; attempt < 4; attempt++) {
            hr_placement placement = test_draw_crop(&rng, wanted.size);
            if (attempt == 0)
                placement = hr_placement_of((hr_box){0, 0, wanted.size.width, wanted.size.height});
            hr_bitmap through_index = render(&indexed, &placement, &fast),
                      through_walk = render(&bare, &placement, &scalar);
            ck_assert_msg(is_crop_of(&through_index, &whole, &placement), "file %d, crop %d, indexed", number,
                          attempt);
            ck_assert_msg(is_crop_of(&through_walk, &whole, &placement), "file %d, crop %d, walked", number,
                          attempt);

            placement.size.width = 1 + test_draw(&rng, 70);
            placement.size.height = 1 + test_draw(&rng, 70);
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

static const test_jpeg_recipe small_photo = {
    {70, 40}, {{2, 2}, {1, 1}, {1, 1}}, .quality = 80, .restart_interval = 4, .noise = 40};
static const hr_placement all_of_small_photo = {.crop = {0, 0, 70, 40}, .size = {70, 40}};

TEST(any_changed_bit_of_an_entry_is_noticed_and_changes_no_pixel) {
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    hr_span jpeg = test_encode_jpeg(&small_photo, &(hr_rng){1}), entry = test_make_seek_entry(jpeg, 2, &work);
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
    hr_span jpeg = test_encode_jpeg(&small_photo, &(hr_rng){1}), entry = test_make_seek_entry(jpeg, 2, &work);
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
    hr_span jpeg = test_encode_jpeg(&small_photo, &(hr_rng){1});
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
    test_jpeg_recipe plain = small_photo;
    plain.restart_interval = 0;
    hr_span jpeg = test_encode_jpeg(&plain, &(hr_rng){1});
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
    hr_span jpeg = test_encode_jpeg(
        &(test_jpeg_recipe){{64, 64}, {{1, 1}, {1, 1}, {1, 1}}, .quality = 90, .noise = 99}, &(hr_rng){1});
    hr_span stored = test_make_seek_entry(jpeg, 2, &work);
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
