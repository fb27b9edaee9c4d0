#include "transforms/codec/picture.h"

#include "core/bytes.h"
#include "transforms/codec/bmp.h"
#include "transforms/codec/gif.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/png.h"
#include "transforms/codec/webp.h"
#include "transforms/vision/orientation.h"
#include "transforms/vision/render.h"

bool hr_picture_recognise(hr_span bytes) {
    return hr_jpeg_recognise(bytes) || hr_png_recognise(bytes) || hr_bmp_recognise(bytes) ||
           hr_gif_recognise(bytes) || hr_webp_recognise(bytes);
}

static hr_status refuse_format(hr_span bytes, hr_error *err) {
    if (bytes.size == 0) return hr_fail(err, HR_ERR_CORRUPT, HR_NOT_A_PICTURE ": the file is empty");
    if (hr_span_starts_with(bytes, "II*") || (bytes.size >= 4 && memcmp(bytes.data, "MM\0*", 4) == 0))
        return hr_fail(err, HR_ERR_UNSUPPORTED, HR_NOT_A_PICTURE ": it is a TIFF file");
    hr_error_set(err, HR_NOT_A_PICTURE ": it begins with the bytes");
    for (size_t i = 0; i < HR_MIN(bytes.size, 8); i++) hr_error_append(err, " %02x", bytes.data[i]);
    return HR_ERR_CORRUPT;
}

hr_picture hr_picture_of_bitmap(hr_bitmap bitmap) {
    return (hr_picture){.size = bitmap.size, .orientation = HR_UPRIGHT, .bitmap = bitmap};
}

static hr_status decode_with_library(hr_span bytes, const hr_decode_options *options, hr_arena *arena,
                                     hr_bitmap *out, int *orientation, hr_error *err) {
    if (hr_jpeg_recognise(bytes))
        return hr_turbo_decode(bytes, options->accept_damaged, arena, out, orientation, err);
    if (hr_png_recognise(bytes)) return hr_png_decode(bytes, arena, out, orientation, err);
    if (hr_webp_recognise(bytes)) return hr_webp_decode(bytes, arena, out, orientation, err);
    *orientation = HR_UPRIGHT;
    if (hr_bmp_recognise(bytes)) return hr_bmp_decode(bytes, arena, out, err);
    if (!hr_gif_recognise(bytes)) return refuse_format(bytes, err);
    hr_palette_picture frame;
    HR_TRY(hr_gif_decode(bytes, arena, &frame, err));
    return hr_palette_to_rgb(&frame, arena, out, err);
}

hr_status hr_picture_open(hr_picture *out, hr_encoded *encoded, const hr_decode_options *options,
                          hr_workspace *work, hr_error *err) {
    *out = (hr_picture){.options = options};
    hr_jpeg *jpeg = hr_arena_alloc(&work->scratch, sizeof *jpeg);
    if (!jpeg) return hr_fail_memory(err);
    bool is_ours;
    HR_TRY(hr_jpeg_open(jpeg, encoded, work, &is_ours, err));
    if (is_ours) {
        out->jpeg = jpeg;
        out->bitmap = (hr_bitmap){NULL, jpeg->header.size, 3};
        out->orientation = jpeg->header.orientation;
    } else {
        HR_TRY(decode_with_library(encoded->bytes, options, &work->scratch, &out->bitmap, &out->orientation,
                                   err));
    }
    if (!options->apply_exif) out->orientation = HR_UPRIGHT;
    out->size = hr_orient_size(out->bitmap.size, out->orientation);
    return HR_OK;
}

/* For a JPEG whose stored entry turned out to hide damage. */
static hr_status fall_back_on_library(hr_picture *picture, hr_workspace *work, hr_error *err) {
    hr_size expected = picture->bitmap.size;
    int unused;
    HR_TRY(decode_with_library(picture->jpeg->encoded->bytes, picture->options, &work->scratch,
                               &picture->bitmap, &unused, err));
    picture->jpeg = NULL;
    if (picture->bitmap.size.width == expected.width && picture->bitmap.size.height == expected.height)
        return HR_OK;
    return hr_fail(err, HR_ERR_IO, "the picture changed while it was being read");
}

static int coarsest_useful_sample(const hr_picture *picture, const hr_view *view) {
    if (!picture->options->reduced_idct) return 1;
    return HR_MIN(view->x.source_length / view->x.resized, view->y.source_length / view->y.resized);
}

static hr_status render_as_stored(hr_picture *picture, const hr_view *view, const hr_canvas *canvas,
                                  hr_workspace *work, hr_error *err) {
    if (picture->jpeg) {
        hr_planes planes;
        bool is_ours;
        HR_TRY(hr_jpeg_decode(picture->jpeg, hr_view_reach(view), coarsest_useful_sample(picture, view), work,
                              &planes, &is_ours, err));
        if (is_ours) return hr_render_planes(&planes, view, canvas, work, err);
        HR_TRY(fall_back_on_library(picture, work, err));
    }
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
hr_status hr_picture_render(hr_picture *picture, const hr_view *view, const hr_canvas *given,
                            hr_workspace *work, hr_error *err) {
    hr_canvas turned = *given;
    turned.upside_down = view->upside_down;
    const hr_canvas *canvas = &turned;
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

hr_status hr_picture_decode(hr_encoded *encoded, const hr_decode_options *options, hr_workspace *work,
                            hr_bitmap *out, hr_error *err) {
    hr_picture picture;
    HR_TRY(hr_picture_open(&picture, encoded, options, work, err));
    hr_view whole = hr_view_of_whole(picture.size);
    return hr_picture_to_bitmap(&picture, &whole, work, out, err);
}
