/* Any bytes as a picture of any format: as RGB, with the fastest kernels and the scalar ones, and as a mask.
 */
#include "core/bytes.h"
#include "headrace/limits.h"
#include "transforms/codec/mask.h"
#include "transforms/codec/png.h"
#include "views.h"

#include <zlib.h>

__attribute__((constructor)) static void keep_pictures_small(void) {
    if (hr_set_limits(HR_ARGS(hr_int("pixels", 1 << 16)), NULL) != HR_OK) abort();
}

static void mend_png_checksums(uint8_t *file, size_t size) {
    enum { SIGNATURE = 8, TYPE = 4, CHECKSUM = 4 };
    hr_cursor cursor = {.data = file, .size = size, .position = SIGNATURE};
    for (;;) {
        size_t length = TYPE + (size_t)hr_read_u32be(&cursor);
        const uint8_t *chunk = hr_read_bytes(&cursor, length + CHECKSUM);
        if (!chunk) return;
        hr_store_u32be(file + cursor.position - CHECKSUM, (uint32_t)crc32_z(0, chunk, length));
    }
}

static void decode(hr_span file) {
    hr_workspace *fast = fresh_workspace(false), *scalar = fresh_workspace(true);
    uint64_t choice = fast->dsp.jpeg.checksum(file.data, file.size);
    hr_bitmap first, second;
    if (render_view((hr_encoded){.bytes = file}, choice, fast, &first) == HR_OK) {
        if (render_view((hr_encoded){.bytes = file}, choice, scalar, &second) != HR_OK) abort();
        require_same(&first, &second);
    }
    hr_decode_options options = {.apply_exif = true, .accept_damaged = true, .mode = HR_DECODE_MASK};
    hr_tensor mask;
    hr_error err = {0};
    if (hr_mask_decode(file, &options, fast, &mask, &err) == HR_OK)
        fuzz_touch(&mask);
    else if (!err.message[0])
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(HR_MAX(size, 1));
    if (!copy) abort();
    hr_span file = {memcpy(copy, data, size), size};
    if (hr_png_recognise(file)) mend_png_checksums(copy, size);
    decode(file);
    free(copy);
    return 0;
}
