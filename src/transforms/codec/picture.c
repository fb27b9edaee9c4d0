#include "transforms/codec/picture.h"

#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/png.h"
#include "transforms/vision/orientation.h"
#include "transforms/vision/render.h"

#include <string.h>

static bool starts_with(hr_span bytes, const char *mark) {
    return bytes.size >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

static bool is_jpeg(hr_span bytes) {
    return starts_with(bytes, "\xFF\xD8\xFF");
}

bool hr_picture_recognise(hr_span bytes) {
    return is_jpeg(bytes) || hr_png_recognise(bytes);
}

static hr_status refuse_format(hr_span bytes, hr_error *err) {
    static const struct {
        const char *mark, *name;
    } others[] = {{"GIF8", "GIF"}, {"RIFF", "WebP or another RIFF"}, {"BM", "BMP"}, {"II*", "TIFF"}};
    if (bytes.size == 0) return hr_fail(err, HR_ERR_CORRUPT, "not a JPEG or PNG picture: the file is empty");
    for (size_t i = 0; i < HR_COUNTOF(others); i++)
        if (starts_with(bytes, others[i].mark))
            return hr_fail(err, HR_ERR_UNSUPPORTED, "not a JPEG or PNG picture: it is a %s file",
                           others[i].name);
    hr_error_set(err, "not a JPEG or PNG picture: it begins with the bytes");
    for (size_t i = 0; i < HR_MIN(bytes.size, 8); i++) hr_error_append(err, " %02x", bytes.data[i]);
    return HR_ERR_CORRUPT;
}

hr_picture hr_picture_of_bitmap(hr_bitmap bitmap) {
    return (hr_picture){.size = bitmap.size, .orientation = HR_UPRIGHT, .bitmap = bitmap};
}

hr_status hr_picture_open(hr_picture *out, hr_encoded *encoded, const hr_decode_options *options,
                          hr_workspace *work, hr_error *err) {
    *out = (hr_picture){0};
    hr_span bytes = encoded->bytes;
    if (is_jpeg(bytes))
        HR_TRY(hr_turbo_decode(bytes, options->accept_damaged, &work->scratch, &out->bitmap,
                               &out->orientation, err));
    else if (hr_png_recognise(bytes))
        HR_TRY(hr_png_decode(bytes, &work->scratch, &out->bitmap, &out->orientation, err));
    else
        return refuse_format(bytes, err);
    if (!options->apply_exif) out->orientation = HR_UPRIGHT;
    out->size = hr_orient_size(out->bitmap.size, out->orientation);
    return HR_OK;
}

static hr_status render_as_stored(hr_picture *picture, const hr_view *view, const hr_canvas *canvas,
                                  hr_workspace *work, hr_error *err) {
    return hr_render_bitmap(&picture->bitmap, view, canvas, work, err);
}

typedef hr_status render_fn(hr_picture *, const hr_view *, const hr_canvas *, hr_workspace *, hr_error *);

static hr_status render_to_bitmap(render_fn *render, hr_picture *picture, const hr_view *view,
                                  hr_workspace *work, hr_bitmap *out, hr_error *err) {
    hr_size size = hr_view_size(view);
    int channels = picture->bitmap.channels;
    uint8_t *pixels = hr_arena_alloc(&work->scratch, (size_t)size.width * size.height * channels);
    if (!pixels) return hr_fail_memory(err);
    hr_pixel_format bytes;
    hr_canvas canvas;
    hr_pixel_format_init(&bytes, channels);
    HR_TRY(hr_canvas_init(&canvas, pixels, size, &bytes, work, err));
    HR_TRY(render(picture, view, &canvas, work, err));
    *out = (hr_bitmap){pixels, size, channels};
    return HR_OK;
}

/* A turned picture is cropped and resized as it is stored, so that only the small result has to be turned. */
hr_status hr_picture_render(hr_picture *picture, const hr_view *view, const hr_canvas *canvas,
                            hr_workspace *work, hr_error *err) {
    if (picture->orientation == HR_UPRIGHT) return render_as_stored(picture, view, canvas, work, err);
    hr_view stored_view = hr_stored_view(view, picture->size, picture->orientation);
    hr_bitmap stored;
    HR_TRY(render_to_bitmap(render_as_stored, picture, &stored_view, work, &stored, err));
    size_t stride = (size_t)canvas->size.width * 3;
    uint8_t *upright = hr_arena_alloc(&work->scratch, stride * canvas->size.height);
    if (!upright) return hr_fail_memory(err);
    hr_turn_upright(upright, &stored, picture->orientation, view->flip);
    hr_canvas_put_pixels(canvas, 0, canvas->size.height, upright, stride);
    return HR_OK;
}

hr_status hr_picture_to_bitmap(hr_picture *picture, const hr_view *view, hr_workspace *work, hr_bitmap *out,
                               hr_error *err) {
    return render_to_bitmap(hr_picture_render, picture, view, work, out, err);
}

hr_status hr_picture_decode(hr_span bytes, const hr_decode_options *options, hr_workspace *work,
                            hr_bitmap *out, hr_error *err) {
    hr_encoded encoded = {.bytes = bytes};
    hr_picture picture;
    HR_TRY(hr_picture_open(&picture, &encoded, options, work, err));
    hr_view whole = hr_view_of_whole(picture.size);
    return hr_picture_to_bitmap(&picture, &whole, work, out, err);
}
