#include "transforms/codec/webp.h"

#include "core/bytes.h"
#include "core/library.h"
#include "transforms/vision/orientation.h"

#include <webp/demux.h>

enum { TAG_SIZE = 4, FORM_OFFSET = 8, FIRST_CHUNK = 12 };

static struct {
    __typeof__(WebPGetFeaturesInternal) *WebPGetFeaturesInternal;
    __typeof__(WebPDecodeRGBInto) *WebPDecodeRGBInto;
    __typeof__(WebPAnimDecoderNewInternal) *WebPAnimDecoderNewInternal;
    __typeof__(WebPAnimDecoderGetNext) *WebPAnimDecoderGetNext;
    __typeof__(WebPAnimDecoderDelete) *WebPAnimDecoderDelete;
} libwebp;

static const hr_symbol symbols[] = {
    HR_SYMBOL(libwebp, WebPGetFeaturesInternal),    HR_SYMBOL(libwebp, WebPDecodeRGBInto),
    HR_SYMBOL(libwebp, WebPAnimDecoderNewInternal), HR_SYMBOL(libwebp, WebPAnimDecoderGetNext),
    HR_SYMBOL(libwebp, WebPAnimDecoderDelete),
};

/* It brings libwebp itself with it. */
static hr_library library = {"libwebpdemux.so.2", "libwebpdemux2", symbols, HR_COUNTOF(symbols), false};

bool hr_webp_recognise(hr_span bytes) {
    return bytes.size >= FIRST_CHUNK && hr_span_starts_with(bytes, "RIFF") &&
           memcmp(bytes.data + FORM_OFFSET, "WEBP", TAG_SIZE) == 0;
}

static int find_orientation(hr_span bytes) {
    static const char prefix[] = "Exif\0"; /* some writers keep it from JPEG */
    hr_cursor cursor = {.data = bytes.data, .size = bytes.size, .position = FIRST_CHUNK};
    for (;;) {
        const uint8_t *tag = hr_read_bytes(&cursor, TAG_SIZE);
        size_t size = hr_read_u32le(&cursor);
        const uint8_t *body = hr_read_bytes(&cursor, size);
        if (cursor.failed) return HR_UPRIGHT;
        if (memcmp(tag, "EXIF", TAG_SIZE) == 0) {
            size_t start =
                size >= sizeof prefix && memcmp(body, prefix, sizeof prefix) == 0 ? sizeof prefix : 0;
            return hr_exif_orientation((hr_span){body + start, size - start});
        }
        hr_read_bytes(&cursor, size % 2);
    }
}

static bool decode_first_frame(hr_span bytes, uint8_t *pixels, size_t count) {
    WebPAnimDecoder *decoder =
        libwebp.WebPAnimDecoderNewInternal(&(WebPData){bytes.data, bytes.size}, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!decoder) return false;
    uint8_t *rgba;
    int time;
    bool decoded = libwebp.WebPAnimDecoderGetNext(decoder, &rgba, &time);
    for (size_t i = 0; decoded && i < count; i++) memcpy(pixels + 3 * i, rgba + 4 * i, 3);
    libwebp.WebPAnimDecoderDelete(decoder);
    return decoded;
}

hr_status hr_webp_decode(hr_span bytes, hr_arena *arena, hr_bitmap *out, int *orientation, hr_error *err) {
    HR_TRY(hr_library_load(&library, err));
    if (hr_load_u32le(bytes.data + TAG_SIZE) > bytes.size - FORM_OFFSET)
        return hr_fail(err, HR_ERR_CORRUPT, "damaged WebP: the file is cut off");
    WebPBitstreamFeatures features;
    if (libwebp.WebPGetFeaturesInternal(bytes.data, bytes.size, &features, WEBP_DECODER_ABI_VERSION) !=
        VP8_STATUS_OK)
        return hr_fail(err, HR_ERR_CORRUPT, "damaged WebP: its header is invalid");
    HR_TRY(hr_check_picture_size(features.width, features.height, err));

    size_t count = (size_t)features.width * features.height;
    uint8_t *pixels = hr_arena_alloc(arena, 3 * count);
    if (!pixels) return hr_fail_memory(err);
    bool decoded = features.has_animation ? decode_first_frame(bytes, pixels, count)
                                          : libwebp.WebPDecodeRGBInto(bytes.data, bytes.size, pixels,
                                                                      3 * count, 3 * features.width) != NULL;
    if (!decoded) return hr_fail(err, HR_ERR_CORRUPT, "damaged WebP: its pixels cannot be decoded");
    *out = (hr_bitmap){pixels, {features.width, features.height}, 3};
    *orientation = find_orientation(bytes);
    return HR_OK;
}
