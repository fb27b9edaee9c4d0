#include "transforms/vision/render.h"

#include "transforms/vision/filter.h"
#include "transforms/vision/upsample.h"

#include <string.h>

typedef struct {
    hr_filter horizontal, vertical;
    hr_strip strip;
} plane_job;

static bool same_sampling(const hr_sampling *a, const hr_sampling *b) {
    return a->factor == b->factor && a->smooth == b->smooth && a->first == b->first && a->count == b->count;
}

static hr_status plan_plane(plane_job *jobs, const hr_planes *planes, int index, const hr_view *view,
                            size_t stride, hr_arena *arena, hr_error *err) {
    const hr_plane *plane = &planes->planes[index];
    plane_job *job = &jobs[index];
    hr_filter_kind across = view->flip ? HR_FILTER_MIRRORED : HR_FILTER_HORIZONTAL;
    if (index > 0 && same_sampling(&plane->x, &plane[-1].x))
        job->horizontal = job[-1].horizontal;
    else
        HR_TRY(hr_filter_build(&job->horizontal, &view->x, &plane->x, across, arena, err));
    if (index > 0 && same_sampling(&plane->y, &plane[-1].y))
        job->vertical = job[-1].vertical;
    else
        HR_TRY(hr_filter_build(&job->vertical, &view->y, &plane->y, HR_FILTER_VERTICAL, arena, err));
    job->strip = (hr_strip){
        .source = plane->data,
        .source_stride = plane->stride,
        .source_width = plane->x.count,
        .horizontal = &job->horizontal,
        .vertical = &job->vertical,
        .out = hr_arena_alloc(arena, HR_STRIP_ROWS * stride * sizeof(int16_t)),
        .out_stride = stride,
    };
    return job->strip.out ? HR_OK : hr_fail_memory(err);
}

/* A strip of rows goes through every step while it is in the first-level cache. */
static hr_status resample_planes(const hr_planes *planes, const hr_view *view, const hr_canvas *canvas,
                                 hr_workspace *work, hr_error *err) {
    const hr_pixel_kernels *kernels = &work->dsp.pixel;
    size_t stride = HR_ROUND_UP((size_t)canvas->size.width, HR_FILTER_GROUP);
    plane_job jobs[HR_MAX_CHANNELS];
    const int16_t *resampled[HR_MAX_CHANNELS] = {0};
    uint8_t *bytes[HR_MAX_CHANNELS] = {0};
    int widest = 0;
    for (int i = 0; i < planes->count; i++) {
        HR_TRY(plan_plane(jobs, planes, i, view, stride, &work->scratch, err));
        resampled[i] = jobs[i].strip.out;
        bytes[i] = hr_arena_alloc(&work->scratch, HR_STRIP_ROWS * stride);
        if (!bytes[i]) return hr_fail_memory(err);
        widest = HR_MAX(widest, planes->planes[i].x.count);
    }
    if (planes->colour == HR_COLOUR_GREY) bytes[1] = bytes[2] = bytes[0];
    int16_t *scratch = hr_arena_alloc(&work->scratch, hr_strip_scratch_bytes(widest));
    if (!scratch) return hr_fail_memory(err);

    for (int y = 0; y < canvas->size.height; y += HR_STRIP_ROWS) {
        int rows = HR_MIN(HR_STRIP_ROWS, canvas->size.height - y);
        for (int i = 0; i < planes->count; i++) {
            jobs[i].strip.first_row = y;
            jobs[i].strip.rows = rows;
            jobs[i].strip.scratch = scratch;
            kernels->resample(&jobs[i].strip);
            if (planes->colour != HR_COLOUR_YCC) kernels->narrow(bytes[i], resampled[i], rows * stride);
        }
        if (planes->colour == HR_COLOUR_YCC) kernels->narrow_ycc(bytes, resampled, rows * stride);
        hr_canvas_put_planes(canvas, y, rows, (const uint8_t *const *)bytes, stride);
    }
    return HR_OK;
}

hr_status hr_render_planes(const hr_planes *planes, const hr_view *view, const hr_canvas *canvas,
                           hr_workspace *work, hr_error *err) {
    if (hr_view_resizes(view)) return resample_planes(planes, view, canvas, work, err);
    return hr_upsample_planes(planes, hr_view_reach(view), view->flip, canvas, work, err);
}

static hr_status resample_bitmap(const hr_bitmap *bitmap, const hr_view *view, const hr_canvas *canvas,
                                 hr_workspace *work, hr_error *err) {
    hr_box reach = hr_view_reach(view);
    size_t stride = (size_t)reach.width;
    hr_planes planes = {.count = bitmap->channels, .colour = HR_COLOUR_AS_IS};
    uint8_t *lines[HR_MAX_CHANNELS] = {0};
    for (int i = 0; i < planes.count; i++) {
        lines[i] = hr_arena_alloc(&work->scratch, stride * (reach.height + 1) + HR_PLANE_SLACK);
        if (!lines[i]) return hr_fail_memory(err);
        planes.planes[i] = (hr_plane){lines[i],
                                      stride,
                                      {1, false, bitmap->size.width, reach.x, reach.width},
                                      {1, false, bitmap->size.height, reach.y, reach.height}};
    }
    for (int y = reach.y; y < reach.y + reach.height; y++) {
        const uint8_t *row = bitmap->data + ((size_t)y * bitmap->size.width + reach.x) * bitmap->channels;
        hr_split_channels(&work->dsp.pixel, lines, row, bitmap->channels, stride);
        for (int i = 0; i < planes.count; i++) lines[i] += stride;
    }
    return resample_planes(&planes, view, canvas, work, err);
}

static void mirror_row(uint8_t *restrict out, const uint8_t *restrict row, int width, int channels) {
    for (int channel = 0; channel < channels; channel++)
        for (int x = 0; x < width; x++)
            out[x * channels + channel] = row[(width - 1 - x) * channels + channel];
}

hr_status hr_render_bitmap(const hr_bitmap *bitmap, const hr_view *view, const hr_canvas *canvas,
                           hr_workspace *work, hr_error *err) {
    if (hr_view_resizes(view)) return resample_bitmap(bitmap, view, canvas, work, err);
    size_t stride = (size_t)bitmap->size.width * bitmap->channels;
    const uint8_t *corner = bitmap->data + (view->y.source_start + view->y.window_start) * stride +
                            (size_t)(view->x.source_start + view->x.window_start) * bitmap->channels;
    if (!view->flip) {
        hr_canvas_put_pixels(canvas, 0, canvas->size.height, corner, stride);
        return HR_OK;
    }
    uint8_t *mirrored = hr_arena_alloc(&work->scratch, stride);
    if (!mirrored) return hr_fail_memory(err);
    for (int y = 0; y < canvas->size.height; y++) {
        mirror_row(mirrored, corner + y * stride, canvas->size.width, bitmap->channels);
        hr_canvas_put_pixels(canvas, y, 1, mirrored, 0);
    }
    return HR_OK;
}
