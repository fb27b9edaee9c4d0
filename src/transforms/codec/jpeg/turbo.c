#include "transforms/codec/jpeg/turbo.h"

#include "transforms/vision/orientation.h"

#include <jerror.h>
#include <pthread.h>
#include <string.h>

/* Each scan of a progressive file is a pass over the whole picture, so a small file could take hours. */
enum { MOST_SCANS = 500 };

static void on_error(j_common_ptr codec) {
    hr_turbo_guard *guard = (hr_turbo_guard *)codec->err;
    char words[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, words);
    int code = codec->err->msg_code;
    if (code == JWRN_JPEG_EOF)
        guard->status = hr_fail(guard->err, HR_ERR_CORRUPT, "the JPEG is cut off");
    else if (code == JERR_OUT_OF_MEMORY)
        guard->status = hr_fail_memory(guard->err);
    else
        guard->status = hr_fail(guard->err, HR_ERR_CORRUPT, "cannot decode the JPEG: %s", words);
    longjmp(guard->escape, 1);
}

static void on_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    bool loses_pixels = code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                        code == JWRN_ARITH_BAD_CODE || code == JWRN_MUST_RESYNC;
    if (level < 0 && loses_pixels && !((hr_turbo_guard *)codec->err)->accept_damaged) on_error(codec);
}

struct jpeg_error_mgr *hr_turbo_guard_init(hr_turbo_guard *guard, bool accept_damaged, hr_error *err) {
    jpeg_std_error(&guard->manager);
    guard->manager.error_exit = on_error;
    guard->manager.emit_message = on_message;
    guard->accept_damaged = accept_damaged;
    guard->err = err;
    return &guard->manager;
}

static struct {
    uint8_t bytes[16 + 256];
    size_t size;
} standard_codes[2][2]; /* by is_dc, then by number */

static void copy_standard_codes(j_compress_ptr codec) {
    if (setjmp(((hr_turbo_guard *)codec->err)->escape)) return;
    jpeg_create_compress(codec);
    codec->in_color_space = JCS_RGB;
    jpeg_set_defaults(codec);
    for (int i = 0; i < 4; i++) {
        int is_dc = i / 2, number = i % 2;
        const JHUFF_TBL *table = is_dc ? codec->dc_huff_tbl_ptrs[number] : codec->ac_huff_tbl_ptrs[number];
        size_t symbols = 0;
        for (int length = 1; length <= 16; length++) symbols += table->bits[length];
        memcpy(standard_codes[is_dc][number].bytes, table->bits + 1, 16);
        memcpy(standard_codes[is_dc][number].bytes + 16, table->huffval, symbols);
        standard_codes[is_dc][number].size = 16 + symbols;
    }
}

static void load_standard_codes(void) {
    hr_turbo_guard guard;
    struct jpeg_compress_struct codec = {.err = hr_turbo_guard_init(&guard, false, NULL)};
    copy_standard_codes(&codec);
    jpeg_destroy_compress(&codec);
}

hr_span hr_turbo_standard_code(bool is_dc, int number) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_standard_codes);
    size_t size = standard_codes[is_dc][number].size;
    return (hr_span){size ? standard_codes[is_dc][number].bytes : NULL, size};
}

static void limit_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number <= MOST_SCANS) return;
    hr_turbo_guard *guard = (hr_turbo_guard *)codec->err;
    guard->status = hr_fail(guard->err, HR_ERR_UNSUPPORTED, "the JPEG has more than %d scans", MOST_SCANS);
    longjmp(guard->escape, 1);
}

hr_status hr_turbo_read_header(j_decompress_ptr codec, hr_span bytes) {
    hr_turbo_guard *guard = (hr_turbo_guard *)codec->err;
    guard->progress = (struct jpeg_progress_mgr){.progress_monitor = limit_scans};
    codec->progress = &guard->progress;
    jpeg_mem_src(codec, bytes.data, bytes.size);
    jpeg_read_header(codec, TRUE);
    return hr_check_picture_size(codec->image_width, codec->image_height, guard->err);
}

static int orientation_of(const struct jpeg_decompress_struct *codec) {
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->data_length >= 6 && memcmp(marker->data, "Exif\0", 6) == 0)
            return hr_exif_orientation((hr_span){marker->data + 6, marker->data_length - 6});
    return HR_UPRIGHT;
}

/* The inks are stored inverted, as Adobe's programs write them, and are converted as Pillow does. */
static void inks_to_rgb(uint8_t *rgb, const uint8_t *inks, int width) {
    for (int x = 0; x < width; x++, inks += 4)
        for (int channel = 0; channel < 3; channel++)
            *rgb++ = (uint8_t)((inks[channel] * inks[3] + 127) / 255);
}

static hr_status read_pixels(j_decompress_ptr codec, hr_span bytes, hr_arena *arena, hr_bitmap *out,
                             int *orientation, hr_error *err) {
    jpeg_save_markers(codec, JPEG_APP0 + 1, 0xFFFF);
    HR_TRY(hr_turbo_read_header(codec, bytes));
    hr_size size = {(int)codec->image_width, (int)codec->image_height};
    *orientation = orientation_of(codec);
    bool has_inks = codec->num_components == 4;
    codec->out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    size_t stride = (size_t)size.width * 3;
    uint8_t *pixels = hr_arena_alloc(arena, stride * size.height);
    uint8_t *inks = hr_arena_alloc(arena, (size_t)size.width * 4);
    if (!pixels || !inks) return hr_fail_memory(err);

    jpeg_start_decompress(codec);
    for (int y = 0; y < size.height; y++) {
        JSAMPROW row = has_inks ? inks : pixels + y * stride;
        jpeg_read_scanlines(codec, &row, 1);
        if (has_inks) inks_to_rgb(pixels + y * stride, inks, size.width);
    }
    jpeg_finish_decompress(codec);
    *out = (hr_bitmap){pixels, size, 3};
    return HR_OK;
}

static hr_status read_guarded(j_decompress_ptr codec, hr_span bytes, hr_arena *arena, hr_bitmap *out,
                              int *orientation) {
    hr_turbo_guard *guard = (hr_turbo_guard *)codec->err;
    if (setjmp(guard->escape)) return guard->status;
    jpeg_create_decompress(codec);
    return read_pixels(codec, bytes, arena, out, orientation, guard->err);
}

hr_status hr_turbo_decode(hr_span bytes, bool accept_damaged, hr_arena *arena, hr_bitmap *out,
                          int *orientation, hr_error *err) {
    hr_turbo_guard guard;
    struct jpeg_decompress_struct codec = {.err = hr_turbo_guard_init(&guard, accept_damaged, err)};
    hr_status status = read_guarded(&codec, bytes, arena, out, orientation);
    jpeg_destroy_decompress(&codec);
    return status;
}
