#include "transforms/codec/gif.h"

#include "core/bytes.h"
#include "core/library.h"

#include <gif_lib.h>

static struct {
    __typeof__(DGifOpen) *DGifOpen;
    __typeof__(DGifCloseFile) *DGifCloseFile;
    __typeof__(DGifGetRecordType) *DGifGetRecordType;
    __typeof__(DGifGetExtension) *DGifGetExtension;
    __typeof__(DGifGetExtensionNext) *DGifGetExtensionNext;
    __typeof__(DGifExtensionToGCB) *DGifExtensionToGCB;
    __typeof__(DGifGetImageDesc) *DGifGetImageDesc;
    __typeof__(DGifGetLine) *DGifGetLine;
    __typeof__(GifErrorString) *GifErrorString;
} giflib;

static const hr_symbol symbols[] = {
    HR_SYMBOL(giflib, DGifOpen),
    HR_SYMBOL(giflib, DGifCloseFile),
    HR_SYMBOL(giflib, DGifGetRecordType),
    HR_SYMBOL(giflib, DGifGetExtension),
    HR_SYMBOL(giflib, DGifGetExtensionNext),
    HR_SYMBOL(giflib, DGifExtensionToGCB),
    HR_SYMBOL(giflib, DGifGetImageDesc),
    HR_SYMBOL(giflib, DGifGetLine),
    HR_SYMBOL(giflib, GifErrorString),
};

static hr_library library = {"libgif.so.7", "libgif7", symbols, HR_COUNTOF(symbols), false};

bool hr_gif_recognise(hr_span bytes) {
    return hr_span_starts_with(bytes, GIF87_STAMP) || hr_span_starts_with(bytes, GIF89_STAMP);
}

static int on_read(GifFileType *gif, GifByteType *out, int size) {
    const uint8_t *bytes = hr_read_bytes(gif->UserData, (size_t)size);
    if (bytes) memcpy(out, bytes, (size_t)size);
    return bytes ? size : 0;
}

static hr_status fail_with(const hr_cursor *cursor, int code, hr_error *err) {
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM && !cursor->failed) return hr_fail_memory(err);
    const char *cause = cursor->failed ? "the file is cut off" : giflib.GifErrorString(code);
    return hr_fail(err, HR_ERR_CORRUPT, "damaged GIF: %s", cause ? cause : "it cannot be read");
}

static hr_status check(const GifFileType *gif, int result, hr_error *err) {
    return result == GIF_OK ? HR_OK : fail_with(gif->UserData, gif->Error, err);
}

static hr_status read_extension(GifFileType *gif, GraphicsControlBlock *control, hr_error *err) {
    int code;
    GifByteType *block; /* its length, then its bytes */
    HR_TRY(check(gif, giflib.DGifGetExtension(gif, &code, &block), err));
    if (block && code == GRAPHICS_EXT_FUNC_CODE) giflib.DGifExtensionToGCB(block[0], block + 1, control);
    while (block) HR_TRY(check(gif, giflib.DGifGetExtensionNext(gif, &block), err));
    return HR_OK;
}

static hr_status find_first_frame(GifFileType *gif, GraphicsControlBlock *control, hr_error *err) {
    for (;;) {
        GifRecordType type;
        HR_TRY(check(gif, giflib.DGifGetRecordType(gif, &type), err));
        if (type == IMAGE_DESC_RECORD_TYPE) return check(gif, giflib.DGifGetImageDesc(gif), err);
        if (type != EXTENSION_RECORD_TYPE)
            return hr_fail(err, HR_ERR_CORRUPT, "damaged GIF: it has no frame");
        HR_TRY(read_extension(gif, control, err));
    }
}

/* A file without a table of colours is grey. */
static void copy_colours(const ColorMapObject *map, hr_palette_picture *out) {
    int count = map ? HR_MIN(map->ColorCount, HR_PALETTE_COLOURS) : HR_PALETTE_COLOURS;
    for (int i = 0; i < count; i++) {
        GifColorType colour = map ? map->Colors[i] : (GifColorType){(uint8_t)i, (uint8_t)i, (uint8_t)i};
        memcpy(out->colours[i], (uint8_t[]){colour.Red, colour.Green, colour.Blue}, 3);
    }
}

static hr_status read_rows(GifFileType *gif, int first, int step, hr_palette_picture *out, hr_error *err) {
    const GifImageDesc *frame = &gif->Image;
    for (int y = first; y < frame->Height; y += step) {
        uint8_t *row = out->indices + (size_t)(frame->Top + y) * out->size.width + frame->Left;
        HR_TRY(check(gif, giflib.DGifGetLine(gif, row, frame->Width), err));
    }
    return HR_OK;
}

/* As in Pillow, the screen grows to hold the frame, and what the frame leaves free is transparent. */
static hr_status read_first_frame(GifFileType *gif, hr_arena *arena, hr_palette_picture *out, hr_error *err) {
    GraphicsControlBlock control = {.TransparentColor = NO_TRANSPARENT_COLOR};
    HR_TRY(find_first_frame(gif, &control, err));
    const GifImageDesc *frame = &gif->Image;
    HR_TRY(hr_check_picture_size(frame->Width, frame->Height, err));
    HR_TRY(hr_palette_picture_init(out, HR_MAX(gif->SWidth, frame->Left + frame->Width),
                                   HR_MAX(gif->SHeight, frame->Top + frame->Height), arena, err));
    if (control.TransparentColor > 0)
        memset(out->indices, control.TransparentColor, (size_t)out->size.width * out->size.height);
    copy_colours(frame->ColorMap ? frame->ColorMap : gif->SColorMap, out);

    if (!frame->Interlace) return read_rows(gif, 0, 1, out, err);
    HR_TRY(read_rows(gif, 0, 8, out, err));
    for (int step = 8; step > 1; step /= 2) HR_TRY(read_rows(gif, step / 2, step, out, err));
    return HR_OK;
}

hr_status hr_gif_decode(hr_span bytes, hr_arena *arena, hr_palette_picture *out, hr_error *err) {
    HR_TRY(hr_library_load(&library, err));
    hr_cursor cursor = {.data = bytes.data, .size = bytes.size};
    int code = 0;
    GifFileType *gif = giflib.DGifOpen(&cursor, on_read, &code);
    if (!gif) return fail_with(&cursor, code, err);
    hr_status status = read_first_frame(gif, arena, out, err);
    giflib.DGifCloseFile(gif, &code);
    return status;
}
