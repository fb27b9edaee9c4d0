#include "transforms/codec/jpeg/header.h"

#include "core/bytes.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/kernels/jpeg_kernels.h"
#include "transforms/vision/orientation.h"

enum {
    BASELINE_FRAME = 0xC0,
    EXTENDED_FRAME = 0xC1,
    HUFFMAN_TABLES = 0xC4,
    START_OF_SCAN = 0xDA,
    QUANTISERS = 0xDB,
    RESTART_INTERVAL = 0xDD,
    JFIF_APPLICATION = 0xE0,
    EXIF_APPLICATION = 0xE1,
    ADOBE_APPLICATION = 0xEE,
    LAST_APPLICATION = 0xEF,
    COMMENT = 0xFE,
};

/* What the markers have defined so far. */
typedef struct {
    hr_jpeg_header *header;
    hr_span quantisers[4]; /* 64 values of one byte or of two */
    hr_span codes[2][4];   /* DC, then AC */
    uint8_t component_ids[3], quantiser_of[3];
    bool has_jfif, has_adobe, has_exif;
    uint8_t adobe_transform;
} parser;

bool hr_jpeg_recognise(hr_span bytes) {
    return bytes.size >= 3 && memcmp(bytes.data, "\xFF\xD8\xFF", 3) == 0;
}

static bool parse_frame(parser *state, hr_cursor *segment) {
    hr_jpeg_header *header = state->header;
    int precision = hr_read_u8(segment);
    header->size.height = hr_read_u16be(segment);
    header->size.width = hr_read_u16be(segment);
    int count = hr_read_u8(segment);
    if (header->component_count != 0 || precision != 8 || (count != 1 && count != 3)) return false;
    header->component_count = count;
    for (int i = 0; i < count; i++) {
        state->component_ids[i] = hr_read_u8(segment);
        int factors = hr_read_u8(segment), across = factors >> 4, down = factors & 15;
        state->quantiser_of[i] = hr_read_u8(segment);
        if (across < 1 || across > 4 || down < 1 || down > 4 || state->quantiser_of[i] > 3) return false;
        if (memchr(state->component_ids, state->component_ids[i], (size_t)i)) return false;
        header->components[i].blocks_x = count == 1 ? 1 : across; /* a lone component is not interleaved */
        header->components[i].blocks_y = count == 1 ? 1 : down;
    }
    return HR_MAX(header->size.width, header->size.height) <= JPEG_MAX_DIMENSION &&
           hr_check_picture_size(header->size.width, header->size.height, NULL) == HR_OK;
}

static bool parse_quantisers(parser *state, hr_cursor *segment) {
    while (!segment->failed && hr_cursor_left(segment) > 0) {
        int kind = hr_read_u8(segment);
        if (kind >> 4 > 1 || (kind & 15) > 3) return false;
        size_t size = kind >> 4 ? 128 : 64;
        state->quantisers[kind & 15] = (hr_span){hr_read_bytes(segment, size), size};
    }
    return true;
}

static bool parse_codes(parser *state, hr_cursor *segment) {
    while (hr_cursor_left(segment) > 0) {
        int kind = hr_read_u8(segment);
        const uint8_t *counts = hr_read_bytes(segment, HR_LONGEST_CODE);
        if (!counts || kind >> 4 > 1 || (kind & 15) > 3) return false;
        size_t symbols = 0;
        for (int i = 0; i < HR_LONGEST_CODE; i++) symbols += counts[i];
        if (symbols > 256 || !hr_read_bytes(segment, symbols)) return false;
        state->codes[kind >> 4][kind & 15] = (hr_span){counts, HR_LONGEST_CODE + symbols};
    }
    return true;
}

static void parse_application(parser *state, int marker, hr_span data) {
    if (marker == JFIF_APPLICATION && data.size >= 14 && memcmp(data.data, "JFIF", 5) == 0)
        state->has_jfif = true;
    if (marker == ADOBE_APPLICATION && data.size >= 12 && memcmp(data.data, "Adobe", 5) == 0) {
        state->has_adobe = true;
        state->adobe_transform = data.data[11];
    }
    if (marker == EXIF_APPLICATION && !state->has_exif && data.size >= 6 &&
        memcmp(data.data, "Exif\0", 6) == 0) {
        state->has_exif = true;
        state->header->orientation = hr_exif_orientation((hr_span){data.data + 6, data.size - 6});
    }
}

/* Motion JPEG frames leave the standard's tables out. */
static bool select_code(const parser *state, bool is_dc, int number, hr_span *out) {
    if (number > 3) return false;
    *out = state->codes[!is_dc][number];
    if (!out->data && number < 2) *out = hr_turbo_standard_code(is_dc, number);
    if (!out->data) return false;
    uint32_t next = 0;
    for (int length = 1; length <= HR_LONGEST_CODE; length++) {
        next = 2 * next + out->data[length - 1];
        if (next >= 1u << length) return false; /* too many codes; none may be all ones */
    }
    for (size_t i = HR_LONGEST_CODE; is_dc && i < out->size; i++)
        if (out->data[i] > 15) return false;
    return true;
}

static bool select_quantiser(hr_span stored, int16_t *out) {
    for (int slot = 0; stored.data && slot < 64; slot++) {
        size_t i = hr_zigzag_of_slot[slot];
        out[slot] = (int16_t)(stored.size == 64 ? stored.data[i] : hr_load_u16be(stored.data + 2 * i));
    }
    return stored.data != NULL;
}

static bool lay_out_mcus(hr_jpeg_header *header) {
    hr_size most = {1, 1};
    for (int i = 0; i < header->component_count; i++) {
        most.width = HR_MAX(most.width, header->components[i].blocks_x);
        most.height = HR_MAX(most.height, header->components[i].blocks_y);
    }
    for (int i = 0; i < header->component_count; i++) {
        const hr_jpeg_component *component = &header->components[i];
        int blocks = component->blocks_x * component->blocks_y;
        if (most.width % component->blocks_x || most.height % component->blocks_y) return false;
        if (header->mcu_blocks + blocks > HR_MAX_MCU_BLOCKS) return false;
        while (blocks-- > 0) header->component_of[header->mcu_blocks++] = (uint8_t)i;
    }
    header->mcu_size = (hr_size){8 * most.width, 8 * most.height};
    header->mcus = (hr_size){HR_CEIL_DIV(header->size.width, header->mcu_size.width),
                             HR_CEIL_DIV(header->size.height, header->mcu_size.height)};
    return true;
}

/* The same guess as libjpeg's. */
static hr_colour colour_of(const parser *state) {
    if (state->header->component_count == 1) return HR_COLOUR_GREY;
    if (state->has_jfif) return HR_COLOUR_YCC;
    bool is_rgb =
        state->has_adobe ? state->adobe_transform == 0 : memcmp(state->component_ids, "RGB", 3) == 0;
    return is_rgb ? HR_COLOUR_AS_IS : HR_COLOUR_YCC;
}

static bool parse_scan(parser *state, hr_cursor *segment) {
    hr_jpeg_header *header = state->header;
    if (header->component_count == 0 || hr_read_u8(segment) != header->component_count) return false;
    for (int i = 0; i < header->component_count; i++) {
        hr_jpeg_component *component = &header->components[i];
        if (hr_read_u8(segment) != state->component_ids[i]) return false;
        int codes = hr_read_u8(segment);
        if (!select_code(state, true, codes >> 4, &component->dc_code)) return false;
        if (!select_code(state, false, codes & 15, &component->ac_code)) return false;
        if (!select_quantiser(state->quantisers[state->quantiser_of[i]], component->quantiser)) return false;
    }
    hr_read_bytes(segment, 3); /* the band and the bit planes, which a sequential decoder ignores */
    header->colour = colour_of(state);
    return lay_out_mcus(header);
}

static bool parse_segment(parser *state, int marker, hr_cursor *segment) {
    switch (marker) {
    case BASELINE_FRAME:
    case EXTENDED_FRAME: return parse_frame(state, segment);
    case QUANTISERS: return parse_quantisers(state, segment);
    case HUFFMAN_TABLES: return parse_codes(state, segment);
    case START_OF_SCAN: return parse_scan(state, segment);
    case RESTART_INTERVAL: state->header->restart_interval = hr_read_u16be(segment); return true;
    default:
        parse_application(state, marker, (hr_span){segment->data, segment->size});
        segment->position = segment->size;
        return marker == COMMENT || (marker >= JFIF_APPLICATION && marker <= LAST_APPLICATION);
    }
}

bool hr_jpeg_parse_header(hr_span bytes, hr_jpeg_header *out) {
    if (!hr_jpeg_recognise(bytes)) return false;
    *out = (hr_jpeg_header){.orientation = HR_UPRIGHT};
    parser state = {.header = out};
    hr_cursor file = {.data = bytes.data, .size = bytes.size, .position = 2};
    for (int marker = 0; marker != START_OF_SCAN;) {
        if (hr_read_u8(&file) != 0xFF) return false;
        do marker = hr_read_u8(&file);
        while (marker == 0xFF);
        size_t length = hr_read_u16be(&file);
        hr_cursor segment = {.data = hr_read_bytes(&file, length - 2), .size = length - 2};
        if (file.failed || !parse_segment(&state, marker, &segment)) return false;
        if (segment.failed || hr_cursor_left(&segment) > 0) return false;
    }
    out->scan_offset = file.position;
    return true;
}
