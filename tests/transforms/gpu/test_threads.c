/* The GPU's decoder, on the host, against the CPU's; which test_decoder.c holds to libjpeg-turbo. */
#include "core/cpu.h"
#include "support/gpu_on_host.h"
#include "support/jpegs.h"
#include "support/test.h"
#include "transforms/vision/orientation.h"

static hr_picture open_picture(hr_encoded *encoded, hr_workspace *work) {
    static const hr_decode_options options = {0};
    hr_error err;
    hr_picture picture;
    ASSERT_OK(hr_picture_open(&picture, encoded, &options, work, &err));
    return picture;
}

static bool cpu_gives(const uint8_t *pixels, hr_picture *picture, const hr_view *view, hr_workspace *work) {
    hr_error err;
    hr_bitmap wanted;
    ASSERT_OK(hr_picture_to_bitmap(picture, view, work, &wanted, &err));
    return memcmp(pixels, wanted.data, (size_t)3 * wanted.size.width * wanted.size.height) == 0;
}

/* A crop; then, but for every fourth, a resize and a second crop. */
static hr_view draw_view(hr_rng *rng, hr_size size, int attempt) {
    hr_view view = hr_view_of_whole(size);
    hr_placement placement = test_draw_crop(rng, size);
    placement.upside_down = test_draw(rng, 2);
    placement.antialias = test_draw(rng, 4) > 0;
    if (attempt % 4 != 0) placement.size.width = 1 + test_draw(rng, 50);
    if (attempt % 4 > 1) placement.size.height = 1 + test_draw(rng, 50);
    ck_assert(hr_view_compose(&view, &placement));
    if (attempt % 4 < 3) return view;
    placement = test_draw_crop(rng, placement.size);
    ck_assert(hr_view_compose(&view, &placement));
    return view;
}

LOOP_TEST(threads_give_the_bytes_of_the_cpu_for_any_file_and_view, 2) {
    hr_workspace work;
    hr_workspace_init(&work, hr_cpu_flags());
    for (int number = 0; number < 104; number++) {
        hr_rng rng = hr_rng_derive(8, (uint64_t)_i, 0, (uint64_t)number);
        test_jpeg_recipe wanted = test_draw_jpeg_recipe(&rng, number);
        hr_encoded encoded = {.bytes = test_encode_jpeg(&wanted, &rng)};
        if (number % 5)
            encoded.seek_entry = test_make_seek_entry(encoded.bytes, 1 + test_draw(&rng, 9), &work);
        for (int attempt = 0; attempt < 5; attempt++) {
            hr_picture picture = open_picture(&encoded, &work);
            picture.orientation = 1 + test_draw(&rng, 8);
            picture.size = hr_orient_size(picture.size, picture.orientation);
            hr_view view =
                attempt == 4 ? hr_view_of_whole(picture.size) : draw_view(&rng, picture.size, attempt);
            uint8_t *pixels;
            ck_assert_msg(render_by_threads(&picture, &view, &work, &pixels) == MADE_BY_THREADS,
                          "file %d, view %d", number, attempt);
            ck_assert_msg(cpu_gives(pixels, &picture, &view, &work), "file %d, view %d", number, attempt);
        }
        hr_arena_reset(&work.scratch);
    }
    hr_workspace_free(&work);
}

typedef struct {
    hr_workspace work;
    hr_encoded encoded;
    hr_seek_entry entry;
} small_photo;

static void make_small_photo(small_photo *photo, int restart_interval) {
    hr_workspace_init(&photo->work, hr_cpu_flags());
    test_jpeg_recipe wanted = {
        {70, 40}, {{2, 2}, {1, 1}, {1, 1}}, .quality = 80, restart_interval, .noise = 40};
    hr_span jpeg = test_encode_jpeg(&wanted, &(hr_rng){1});
    photo->encoded = (hr_encoded){.bytes = jpeg, .seek_entry = test_make_seek_entry(jpeg, 2, &photo->work)};
    ck_assert(hr_seek_entry_open(&photo->entry, photo->encoded.seek_entry, jpeg.size, &photo->work.dsp.jpeg));
}

static thread_outcome render_whole(small_photo *photo) {
    hr_arena_reset(&photo->work.scratch);
    hr_picture picture = open_picture(&photo->encoded, &photo->work);
    hr_view view = hr_view_of_whole(picture.size);
    uint8_t *pixels;
    return render_by_threads(&picture, &view, &photo->work, &pixels);
}

static void forge_checksums(small_photo *photo) {
    hr_seek_entry_seal(&photo->entry, photo->encoded.bytes.data, &photo->work.dsp.jpeg);
}

TEST(a_changed_byte_of_the_scan_leaves_the_picture_to_the_cpu) {
    small_photo photo;
    make_small_photo(&photo, 4);
    uint8_t *bytes = (uint8_t *)photo.encoded.bytes.data;
    for (size_t i = photo.entry.scan_offset; i < photo.encoded.bytes.size; i++) {
        bytes[i] ^= 0x10;
        ck_assert_msg(render_whole(&photo) == LEFT_TO_CPU, "byte %zu", i);
        bytes[i] ^= 0x10;
    }
    ck_assert_int_eq(render_whole(&photo), MADE_BY_THREADS);
    hr_workspace_free(&photo.work);
}

TEST(a_point_that_was_moved_is_found_out_despite_its_checksums) {
    small_photo photo;
    make_small_photo(&photo, 0);
    hr_seek_point true_point = hr_seek_entry_point(&photo.entry, 1, 1);
    for (int bits = -20; bits <= 20; bits++) {
        uint32_t position = true_point.byte * 8 + true_point.bit + (uint32_t)bits;
        hr_seek_point moved = {position / 8, position % 8, {0}};
        hr_seek_entry_set(&photo.entry, 1, 1, &moved);
        forge_checksums(&photo);
        ck_assert_msg(render_whole(&photo) == (bits ? FOUND_UNSOUND : MADE_BY_THREADS), "%d bits", bits);
    }
    hr_seek_entry_set(&photo.entry, 1, 1, &(hr_seek_point){.byte = true_point.byte + 100000});
    forge_checksums(&photo);
    ck_assert_int_eq(render_whole(&photo), LEFT_TO_CPU);
    hr_workspace_free(&photo.work);
}

/* Under AddressSanitizer, this also shows that no thread leaves its memory. */
LOOP_TEST(a_scan_of_noise_is_found_out_despite_its_checksums, 2) {
    small_photo photo;
    make_small_photo(&photo, 3 * _i);
    uint8_t *bytes = (uint8_t *)photo.encoded.bytes.data;
    hr_rng rng = {5};
    for (int attempt = 0; attempt < 100; attempt++) {
        for (size_t i = photo.entry.scan_offset; i < photo.entry.scan_end; i++)
            bytes[i] = (uint8_t)(attempt == 0 ? 0 : attempt == 1 ? 0xFF : test_draw(&rng, 256));
        forge_checksums(&photo);
        ck_assert_msg(render_whole(&photo) == FOUND_UNSOUND, "attempt %d", attempt);
    }
    hr_workspace_free(&photo.work);
}
