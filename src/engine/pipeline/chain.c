#include "engine/pipeline/chain.h"

#include "engine/pipeline/statistics/meter.h"
#include "transforms/codec/decode.h"
#include "transforms/vision/orientation.h"
#include "transforms/vision/place.h"

#include <errno.h>

extern const hr_transform hr_transform_resize;

static bool is_byte_picture(const hr_column *column) {
    const hr_shape *shape = &column->shape;
    return column->dtype == HR_U8 && shape->rank == 3 && shape->dims[2] >= 1 &&
           shape->dims[2] <= HR_MAX_CHANNELS;
}

bool hr_step_moves_channels_first(const hr_step *step) {
    const hr_bound_transform *bound = &step->bound;
    hr_pixel_format format;
    hr_pixel_format_init(&format, 1);
    return step->input.shape.rank == 3 && bound->transform->fold &&
           bound->transform->fold(bound->params, &format) && format.planar;
}

/* Fusing a resize into the decoder moves pixels a little. Where it is the whole job, and the result is bytes
 * that one can compare with Pillow's, it is kept apart and stays within one level of them. */
static bool is_resize_alone(const hr_step *steps, size_t count, const hr_pixel_format *format) {
    if (count < 2 || steps[0].bound.transform != &hr_transform_decode ||
        steps[1].bound.transform != &hr_transform_resize)
        return false;
    bool is_only_placement = count == 2 || !steps[2].bound.transform->place;
    return is_only_placement && format->dtype == HR_U8 &&
           !((const hr_decode_options *)steps[0].bound.params)->reduced_idct;
}

/* Extends `run`, which has one step, over as many of the `available` as fuse with it. */
static hr_status fuse_run(hr_run *run, size_t available, hr_arena *arena, hr_error *err) {
    const hr_step *steps = run->steps;
    bool decodes = steps[0].bound.transform == &hr_transform_decode &&
                   ((const hr_decode_options *)steps[0].bound.params)->mode == HR_DECODE_RGB;
    const hr_column *picture = decodes ? &steps[0].output : &steps[0].input;
    if (!is_byte_picture(picture)) return HR_OK;
    size_t count = decodes;
    while (count < available && steps[count].bound.transform->place) count++;
    size_t placements = count - decodes;
    hr_pixel_format format;
    hr_pixel_format_init(&format, (int)picture->shape.dims[2]);
    for (; count < available; count++) {
        const hr_bound_transform *next = &steps[count].bound;
        if (!next->transform->fold || !next->transform->fold(next->params, &format)) break;
    }
    if (count == 0) return HR_OK;
    if (is_resize_alone(steps, count, &format)) {
        count = 1;
        placements = 0;
        hr_pixel_format_init(&format, format.channels);
    }
    hr_pixel_format_prepare(&format);
    *run = (hr_run){steps, count, decodes, placements, hr_arena_copy(arena, &format, sizeof format)};
    return run->format ? HR_OK : hr_fail_memory(err);
}

hr_status hr_chain_cut(hr_chain *chain, bool fuse, hr_arena *arena, hr_error *err) {
    chain->runs = hr_arena_array(arena, chain->step_count, sizeof *chain->runs);
    if (!chain->runs) return hr_fail_memory(err);
    for (size_t done = 0; done < chain->step_count;) {
        hr_run *run = &chain->runs[chain->run_count++];
        *run = (hr_run){.steps = chain->steps + done, .count = 1};
        if (fuse) HR_TRY(fuse_run(run, chain->step_count - done, arena, err));
        done += run->count;
    }
    return HR_OK;
}

void hr_chain_bypass_cache(hr_chain *chain) {
    hr_pixel_format *format = chain->run_count ? chain->runs[chain->run_count - 1].format : NULL;
    if (!format) return;
    format->bypass_cache = true;
    hr_pixel_format_prepare(format);
}

hr_call hr_step_call(const hr_step *step, const hr_chain_context *context, void *into) {
    hr_call call = {.transform = step->bound.transform,
                    .params = step->bound.params,
                    .work = context->work,
                    .into = into};
    if (call.transform->random) call.rng = hr_draws(&step->key, context->seed, context->at[step->key.node]);
    return call;
}

static hr_status blame(const hr_step *step, hr_status status, hr_error *err) {
    if (status != HR_OK) hr_error_prefix(err, "%s", step->bound.transform->descriptor.name);
    return status;
}

/* Call it when `step` is about to meet a picture of this size, or has just made one. */
static hr_status begin_noting(const hr_chain *chain, const hr_step *step, const hr_chain_context *context,
                              hr_size size, hr_error *err) {
    if (!context->moves || context->work->moves || step < chain->steps + chain->first_followed) return HR_OK;
    context->work->moves = context->moves;
    hr_placement whole = hr_placement_of((hr_box){0, 0, size.width, size.height});
    return hr_note_placement(context->work, size, &whole, err);
}

static hr_picture picture_of_tensor(const hr_tensor *tensor) {
    hr_size size = {(int)tensor->shape.dims[1], (int)tensor->shape.dims[0]};
    return hr_picture_of_bitmap((hr_bitmap){tensor->data, size, (int)tensor->shape.dims[2]});
}

/* For a placement that the view cannot absorb, such as padding or a second resize: renders the view so far,
 * applies the placement to that, and starts again from the result. */
static hr_status place_apart(const hr_call *call, hr_placement *placement, hr_picture *picture, hr_view *view,
                             hr_error *err) {
    hr_size size = hr_view_size(view);
    hr_placement crop = hr_placement_of(placement->crop);
    if (hr_view_take_crop(view, placement)) HR_TRY(hr_note_placement(call->work, size, &crop, err));
    hr_bitmap bitmap;
    HR_TRY(hr_picture_to_bitmap(picture, view, call->work, &bitmap, err));
    hr_tensor before = {
        HR_U8, {3, {bitmap.size.height, bitmap.size.width, bitmap.channels}}, (void *)bitmap.data};
    hr_tensor after;
    HR_TRY(hr_place_tensor(call, &before, placement, &after, err));
    *picture = picture_of_tensor(&after);
    *view = hr_view_of_whole(picture->size);
    return HR_OK;
}

static bool is_left_to_gpu(const hr_chain_context *context) {
    return HR_UNLIKELY(context->gpu) && context->gpu->picture->kind == HR_GPU_DECODED;
}

/* Draws the geometry first, so that only the pixels that it keeps are decoded. */
static hr_status apply_fused(const hr_chain *chain, const hr_run *run, const hr_chain_context *context,
                             hr_picture *picture, hr_tensor *out, void *into, hr_error *err) {
    hr_view view = hr_view_of_whole(picture->size);
    for (size_t i = 0; i < run->placements; i++) {
        const hr_step *step = &run->steps[run->decodes + i];
        hr_call call = hr_step_call(step, context, NULL);
        hr_placement placement;
        hr_size before = hr_view_size(&view);
        HR_TRY(begin_noting(chain, step, context, before, err));
        HR_TRY(blame(step, hr_call_place(&call, before, &placement, err), err));
        if (hr_view_compose(&view, &placement))
            HR_TRY(hr_note_placement(context->work, before, &placement, err));
        else
            HR_TRY(blame(run->steps, place_apart(&call, &placement, picture, &view, err), err));
    }
    const hr_pixel_format *format = run->format;
    hr_size size = hr_view_size(&view);
    HR_TRY(begin_noting(chain, &run->steps[run->count - 1], context, size, err));
    const hr_gpu_request *gpu = context->gpu;
    if (HR_UNLIKELY(gpu))
        HR_TRY(blame(run->steps,
                     hr_gpu_gather(picture, &view, &gpu->staging, context->work, gpu->picture, err), err));
    if (is_left_to_gpu(context)) return HR_OK;
    hr_shape shape = {3, {size.height, size.width, format->channels}};
    if (format->planar) shape = (hr_shape){3, {format->channels, size.height, size.width}};
    hr_canvas canvas;
    HR_TRY(hr_call_output(&(hr_call){.work = context->work, .into = into}, format->dtype, &shape, out, err));
    HR_TRY(hr_canvas_init(&canvas, out->data, size, format, context->work, err));
    return blame(run->steps, hr_picture_render(picture, &view, &canvas, context->work, err), err);
}

hr_box hr_chain_reach(const hr_chain *chain, const hr_chain_context *context, hr_size stored,
                      int orientation) {
    const hr_run *run = chain->runs;
    if (!((const hr_decode_options *)run->steps->bound.params)->apply_exif) orientation = HR_UPRIGHT;
    hr_size upright = hr_orient_size(stored, orientation);
    hr_view view = hr_view_of_whole(upright);
    for (size_t i = 1; i <= run->placements; i++) {
        hr_call call = hr_step_call(&run->steps[i], context, NULL);
        hr_placement placement;
        if (hr_call_place(&call, hr_view_size(&view), &placement, NULL) != HR_OK) break;
        if (hr_view_compose(&view, &placement)) continue;
        hr_view_take_crop(&view, &placement);
        break;
    }
    hr_view stored_view = hr_stored_view(&view, upright, orientation);
    return hr_view_reach(&stored_view);
}

static bool is_picture(const hr_tensor *tensor) {
    return !hr_dtype_is_span(tensor->dtype) && (tensor->shape.rank == 2 || tensor->shape.rank == 3);
}

static hr_status begin_noting_tensor(const hr_chain *chain, const hr_step *step,
                                     const hr_chain_context *context, const hr_tensor *tensor,
                                     hr_error *err) {
    if (context->work->moves || !is_picture(tensor)) return HR_OK;
    hr_size size;
    HR_TRY(hr_tensor_picture_size(tensor, &size, err));
    return begin_noting(chain, step, context, size, err);
}

/* A step that changed the picture's size and noted no move would leave the other columns behind. */
static hr_status apply_followed(const hr_chain *chain, const hr_step *step, const hr_chain_context *context,
                                hr_call *call, hr_tensor *value, hr_error *err) {
    hr_tensor in = *value;
    HR_TRY(begin_noting_tensor(chain, step, context, &in, err));
    size_t noted = context->moves->count;
    HR_TRY(call->transform->apply(call, &in, value, err));
    if (noted == 0) return begin_noting_tensor(chain, step, context, value, err);
    const int64_t *before = in.shape.dims, *after = value->shape.dims;
    bool kept_size = is_picture(value) && before[0] == after[0] && before[1] == after[1];
    if (kept_size || context->moves->count > noted || hr_step_moves_channels_first(step)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "other columns cannot follow it, so it belongs in a later map stage");
}

static hr_status apply_one_by_one(const hr_chain *chain, const hr_run *run, const hr_chain_context *context,
                                  hr_tensor *value, void *into, hr_error *err) {
    for (size_t i = 0; i < run->count; i++) {
        const hr_step *step = &run->steps[i];
        hr_call call = hr_step_call(step, context, i + 1 == run->count ? into : NULL);
        hr_tensor in = *value;
        bool is_followed = context->moves && step >= chain->steps + chain->first_followed;
        hr_status status = is_followed ? apply_followed(chain, step, context, &call, value, err)
                                       : call.transform->apply(&call, &in, value, err);
        HR_TRY(blame(step, status, err));
    }
    return HR_OK;
}

static hr_status apply_run(const hr_chain *chain, const hr_run *run, const hr_chain_context *context,
                           hr_encoded *located, hr_tensor *value, void *into, hr_error *err) {
    const hr_step *first = run->steps;
    hr_tensor in = *value;
    bool is_fused = run->format && (run->decodes ||
                                    hr_check_picture_size(in.shape.dims[1], in.shape.dims[0], NULL) == HR_OK);
    if (!is_fused) return apply_one_by_one(chain, run, context, value, into, err);
    hr_picture picture;
    hr_encoded encoded;
    if (run->decodes) {
        if (!located) encoded = (hr_encoded){.bytes = hr_encoded_bytes(&in)};
        HR_TRY(blame(
            first,
            hr_picture_open(&picture, located ? located : &encoded, first->bound.params, context->work, err),
            err));
        hr_meter_note_picture(located ? located : &encoded);
    } else {
        picture = picture_of_tensor(&in);
    }
    return apply_fused(chain, run, context, &picture, value, into, err);
}

hr_status hr_chain_apply(const hr_chain *chain, const hr_chain_context *context, hr_tensor *value, void *into,
                         hr_error *err) {
    hr_status status = HR_OK;
    errno = 0;
    for (size_t i = 0; i < chain->run_count && status == HR_OK && !is_left_to_gpu(context); i++) {
        bool is_last = i + 1 == chain->run_count;
        if (i > 0) hr_meter_note_next_run();
        status = apply_run(chain, &chain->runs[i], context, i == 0 ? context->located : NULL, value,
                           is_last ? into : NULL, err);
    }
    context->work->moves = NULL;
    /* Several libraries report a lack of memory as damage, for which a good row would be skipped. */
    return status != HR_OK && errno == ENOMEM ? hr_fail_memory(err) : status;
}
