#include "transforms/codec/bmp.h"

#include "core/bytes.h"

enum { PIXEL_OFFSET_AT = 10, FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40 };
enum { PLAIN = 0, RUNS_OF_8 = 1, RUNS_OF_4 = 2, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6 };

#define fail_damaged(err, ...) hr_fail(err, HR_ERR_CORRUPT, "damaged BMP: " __VA_ARGS__)

typedef struct {
    int64_t width, height;
    bool is_top_down;
    unsigned bits;
    uint32_t coding, masks[3];
    size_t stride, colour_size;
    hr_span colours, pixels;
} bmp_file;

/* Two letters alone would take text for a picture, so the size of the header must be a known one too. */
bool hr_bmp_recognise(hr_span bytes) {
    static const uint32_t sizes[] = {CORE_HEADER, INFO_HEADER, 52, 56, 64, 108, 124};
    if (bytes.size < FILE_HEADER + sizeof *sizes || !hr_span_starts_with(bytes, "BM")) return false;
    for (size_t i = 0; i < HR_COUNTOF(sizes); i++)
        if (hr_load_u32le(bytes.data + FILE_HEADER) == sizes[i]) return true;
    return false;
}

static bool has_palette(const bmp_file *file) {
    return file->bits <= 8;
}

static bool has_runs(const bmp_file *file) {
    return file->coding == RUNS_OF_8 || file->coding == RUNS_OF_4;
}

static bool is_known_coding(const bmp_file *file) {
    unsigned bits = file->bits;
    switch (file->coding) {
    case PLAIN: return bits == 24 || (bits <= 32 && __builtin_popcount(bits) == 1);
    case RUNS_OF_8: return bits == 8;
    case RUNS_OF_4: return bits == 4;
    case BIT_FIELDS:
    case ALPHA_BIT_FIELDS: return bits == 16 || bits == 24 || bits == 32;
    default: return false;
    }
}

static void read_masks(hr_cursor *cursor, bmp_file *file) {
    static const uint32_t of_16_bits[] = {0x7c00, 0x03e0, 0x001f}, of_more[] = {0xff0000, 0xff00, 0xff};
    const uint32_t *usual = file->bits == 16 ? of_16_bits : of_more;
    for (int channel = 0; channel < 3; channel++)
        file->masks[channel] = file->coding >= BIT_FIELDS ? hr_read_u32le(cursor) : usual[channel];
}

static hr_status read_header(hr_span bytes, bmp_file *out, hr_error *err) {
    hr_cursor cursor = {.data = bytes.data, .size = bytes.size, .position = PIXEL_OFFSET_AT};
    size_t pixel_offset = hr_read_u32le(&cursor), header_size = hr_read_u32le(&cursor);
    bool is_core = header_size == CORE_HEADER;
    *out = (bmp_file){.colour_size = is_core ? 3 : 4};
    out->width = is_core ? hr_read_u16le(&cursor) : (int32_t)hr_read_u32le(&cursor);
    out->height = is_core ? hr_read_u16le(&cursor) : (int32_t)hr_read_u32le(&cursor);
    hr_read_u16le(&cursor); /* planes */
    out->bits = hr_read_u16le(&cursor);
    if (!is_core) {
        out->coding = hr_read_u32le(&cursor);
        hr_read_bytes(&cursor, INFO_HEADER - (cursor.position - FILE_HEADER));
    }
    read_masks(&cursor, out);
    if (cursor.failed || pixel_offset > bytes.size) return fail_damaged(err, "the file is cut off");
    size_t header_end = FILE_HEADER + header_size;
    if (pixel_offset < header_end + (has_palette(out) ? out->colour_size : 0))
        return fail_damaged(err, "its pixels start within its header");
    if (!is_known_coding(out))
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "a BMP of %u bits with compression %" PRIu32 " cannot be decoded", out->bits,
                       out->coding);

    out->is_top_down = out->height < 0;
    if (out->is_top_down) out->height = -out->height;
    HR_TRY(hr_check_picture_size(out->width, out->height, err));
    out->stride = ((size_t)out->width * out->bits + 31) / 32 * 4;
    out->colours = (hr_span){bytes.data + header_end, pixel_offset - header_end};
    out->pixels = (hr_span){bytes.data + pixel_offset, bytes.size - pixel_offset};
    size_t last_row = ((size_t)out->width * out->bits + 7) / 8; /* some writers leave out its padding */
    if (!has_runs(out) && out->pixels.size < out->stride * (size_t)(out->height - 1) + last_row)
        return fail_damaged(err, "the file is cut off");
    return HR_OK;
}

/* Turns the number of a stored row into that of a row from the top, or back. */
static size_t other_row(const bmp_file *file, int64_t y) {
    return (size_t)(file->is_top_down ? y : file->height - 1 - y);
}

static uint8_t packed_index(const uint8_t *packed, size_t position, unsigned bits) {
    size_t first_bit = position * bits;
    return (uint8_t)(packed[first_bit / 8] >> (8 - bits - first_bit % 8) & ((1u << bits) - 1));
}

/* Pixels that the runs pass over keep index 0. Runs may go on into a row's padding. */
static hr_status expand_runs(const bmp_file *file, uint8_t *indices, hr_error *err) {
    enum { END_OF_ROW, END_OF_PICTURE, JUMP };
    hr_cursor cursor = {.data = file->pixels.data, .size = file->pixels.size};
    int64_t x = 0, y = 0;
    while (y < file->height - 1 || (y == file->height - 1 && x < file->width)) {
        uint8_t repeats = hr_read_u8(&cursor), code = hr_read_u8(&cursor);
        if (cursor.failed || (repeats == 0 && code == END_OF_PICTURE)) break;
        if (repeats == 0 && code <= JUMP) {
            x = code == JUMP ? x + hr_read_u8(&cursor) : 0;
            y += code == JUMP ? hr_read_u8(&cursor) : 1;
            continue;
        }
        size_t count = repeats ? repeats : code, period = repeats ? 8 / file->bits : count;
        const uint8_t *packed = repeats ? &code : hr_read_bytes(&cursor, (count * file->bits + 15) / 16 * 2);
        if (!packed) break;
        if (((size_t)x + count) * file->bits > file->stride * 8)
            return fail_damaged(err, "a run goes past the end of its row");
        uint8_t *row = indices + other_row(file, y) * (size_t)file->width;
        for (size_t i = 0; i < count; i++, x++)
            if (x < file->width) row[x] = packed_index(packed, i % period, file->bits);
    }
    return cursor.failed ? fail_damaged(err, "the file is cut off") : HR_OK;
}

static hr_status read_indices(const bmp_file *file, hr_arena *arena, hr_palette_picture *out, hr_error *err) {
    HR_TRY(hr_palette_picture_init(out, file->width, file->height, arena, err));
    for (size_t i = 0; i < HR_MIN(file->colours.size / file->colour_size, HR_PALETTE_COLOURS); i++)
        for (int channel = 0; channel < 3; channel++)
            out->colours[i][channel] = file->colours.data[i * file->colour_size + 2 - channel];
    if (has_runs(file)) return expand_runs(file, out->indices, err);
    uint8_t *next = out->indices;
    for (int64_t y = 0; y < file->height; y++) {
        const uint8_t *row = file->pixels.data + other_row(file, y) * file->stride;
        for (size_t x = 0; x < (size_t)file->width; x++) *next++ = packed_index(row, x, file->bits);
    }
    return HR_OK;
}

/* Writes one channel of a row of RGB. A field of another width than 8 bits is scaled as Pillow does. */
static void extract_channel(const bmp_file *file, const uint8_t *row, uint32_t mask, uint8_t *out) {
    int shift = mask ? __builtin_ctz(mask) : 0;
    size_t pixel_size = file->bits / 8, width = (size_t)file->width;
    uint32_t most = mask >> shift;
    if (most == UINT8_MAX && shift % 8 == 0 && (size_t)shift / 8 < pixel_size) {
        for (size_t x = 0; x < width; x++) out[3 * x] = row[x * pixel_size + shift / 8];
        return;
    }
    for (size_t x = 0; x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, row + x * pixel_size, pixel_size);
        out[3 * x] = (uint8_t)((uint64_t)((pixel & mask) >> shift) * UINT8_MAX / HR_MAX(most, 1));
    }
}

hr_status hr_bmp_decode(hr_span bytes, hr_arena *arena, hr_bitmap *out, hr_error *err) {
    bmp_file file;
    HR_TRY(read_header(bytes, &file, err));
    if (has_palette(&file)) {
        hr_palette_picture picture;
        HR_TRY(read_indices(&file, arena, &picture, err));
        return hr_palette_to_rgb(&picture, arena, out, err);
    }
    size_t stride = (size_t)file.width * 3;
    uint8_t *pixels = hr_arena_alloc(arena, stride * (size_t)file.height);
    if (!pixels) return hr_fail_memory(err);
    for (int64_t y = 0; y < file.height; y++)
        for (int channel = 0; channel < 3; channel++)
            extract_channel(&file, file.pixels.data + other_row(&file, y) * file.stride, file.masks[channel],
                            pixels + (size_t)y * stride + channel);
    *out = (hr_bitmap){pixels, {(int)file.width, (int)file.height}, 3};
    return HR_OK;
}

hr_status hr_bmp_decode_indices(hr_span bytes, hr_arena *arena, hr_palette_picture *out, hr_error *err) {
    bmp_file file;
    HR_TRY(read_header(bytes, &file, err));
    out->indices = NULL;
    return has_palette(&file) ? read_indices(&file, arena, out, err) : HR_OK;
}
