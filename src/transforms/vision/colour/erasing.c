/* The transforms that paint over rectangles. */
#include "core/cast.h"
#include "transforms/binder.h"
#include "transforms/vision/colour/draws.h"
#include "transforms/vision/colour/layout.h"
#include "transforms/vision/colour/range.h"
#include "transforms/vision/place.h"

#include <math.h>
#include <string.h>

enum { MOST_PATCHES = 256 };

static hr_status name_the_switch(hr_status status, hr_error *err) {
    if (status != HR_OK) hr_error_append(err, " (see \"is_hwc\")");
    return status;
}

static hr_status require_layout(const hr_column *column, bool is_hwc, hr_error *err) {
    HR_TRY(hr_require_picture(column, err));
    return name_the_switch(hr_check_layout(&column->shape, is_hwc, err), err);
}

static hr_status copy_to_output(const hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    HR_TRY(hr_call_output(call, in->dtype, &in->shape, out, err));
    memcpy(out->data, in->data, hr_tensor_bytes(in));
    return HR_OK;
}

/* Paints the box's first line in each plane, and copies it to the others. */
static void paint(hr_tensor *picture, const hr_layout *layout, hr_box box, hr_number_list colour) {
    size_t element = hr_dtype_size(picture->dtype), pixel = element * layout->depth, line = pixel * box.width;
    for (size_t plane = 0; plane < layout->planes; plane++) {
        size_t corner = hr_layout_index(layout, plane, box.y, box.x);
        for (size_t i = 0; i < layout->depth; i++)
            hr_store_number(picture, corner + i, colour.values[(plane + i) % colour.count]);
        uint8_t *first = (uint8_t *)picture->data + corner * element;
        for (size_t done = pixel; done < line; done *= 2)
            memcpy(first + done, first, HR_MIN(done, line - done));
        for (size_t y = 1; y < (size_t)box.height; y++)
            memcpy(first + y * layout->size.width * pixel, first, line);
    }
}

typedef struct {
    int64_t length, num_patches;
    bool is_hwc;
} cut_out_params;

static hr_status infer_cut_out(const void *params, hr_column *column, hr_error *err) {
    return require_layout(column, ((const cut_out_params *)params)->is_hwc, err);
}

static hr_status apply_cut_out(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const cut_out_params *params = call->params;
    hr_layout layout;
    HR_TRY(hr_layout_of(&in->shape, params->is_hwc, &layout, err));
    HR_TRY(copy_to_output(call, in, out, err));
    int length = (int)params->length;
    size_t count = (size_t)params->num_patches;
    double lefts[MOST_PATCHES], tops[MOST_PATCHES];
    for (size_t i = 0; i < count; i++) {
        hr_box square = {.width = length, .height = length};
        square.x = (int)hr_rng_below(&call->rng, (uint64_t)layout.size.width) - length / 2;
        square.y = (int)hr_rng_below(&call->rng, (uint64_t)layout.size.height) - length / 2;
        paint(out, &layout, hr_clip_to_picture(square, layout.size), (hr_number_list){(double[]){0}, 1});
        lefts[i] = square.x;
        tops[i] = square.y;
    }
    HR_TELL_DRAWS(call, hr_numbers("x", lefts, count), hr_numbers("y", tops, count));
    return HR_OK;
}

#define IS_HWC_DOC "Whether the channels are the last axis, rather than the first."

static const hr_param cut_out_list[] = {
    {HR_PARAM(cut_out_params, length, INT), .min = 1, .max = HR_MAX_SIDE, .doc = "The side of a square."},
    {HR_PARAM(cut_out_params, num_patches, INT), .fallback = "1", .min = 1, .max = MOST_PATCHES,
     .doc = "How many squares."},
    {HR_PARAM(cut_out_params, is_hwc, BOOL), .fallback = "true", .doc = IS_HWC_DOC},
};

const hr_transform hr_transform_cut_out = {
    .descriptor = {"cut_out", "Zeroes squares around random pixels; they may reach over the edge.",
                   HR_PARAMS(cut_out_params, cut_out_list)},
    .random = true,
    .infer = infer_cut_out,
    .apply = apply_cut_out,
};

static hr_status check_erasing(const void *bound, hr_error *err) {
    const hr_erasing_params *params = bound;
    HR_TRY(hr_check_ascending("scale", params->scale, err));
    return hr_check_ascending("ratio", params->ratio, err);
}

/* Looking noise up is many times cheaper than computing it. Each quantile is a few of Newton's steps from the
 * one before. */
static hr_status prepare_erasing(void *bound, hr_binder *binder, hr_error *err) {
    hr_erasing_params *params = bound;
    if (!params->noise) return HR_OK;
    float *quantiles = hr_arena_array(binder->arena, HR_QUANTILES, sizeof *quantiles);
    if (!quantiles) return hr_fail_memory(err);
    double x = 0;
    for (int i = HR_QUANTILES / 2; i < HR_QUANTILES; i++) {
        for (int step = 0; step < 6; step++) {
            double density = exp(-x * x / 2) / sqrt(2 * M_PI);
            x += ((i + 0.5) / HR_QUANTILES - erfc(-x / M_SQRT2) / 2) / density;
        }
        quantiles[i] = (float)x;
        quantiles[HR_QUANTILES - 1 - i] = (float)-x;
    }
    params->quantiles = quantiles;
    return HR_OK;
}

static hr_status check_value(const hr_erasing_params *params, const hr_shape *shape, hr_error *err) {
    int64_t channels = shape->rank == 3 ? shape->dims[params->is_hwc ? 2 : 0] : 1;
    if (params->value.count == 1 || channels < 0 || params->value.count == (size_t)channels) return HR_OK;
    hr_error_set(err, "\"value\" has %zu numbers, but the picture is %s", params->value.count,
                 hr_shape_format(shape).text);
    return name_the_switch(HR_ERR_TYPE, err);
}

static hr_status infer_erasing(const void *bound, hr_column *column, hr_error *err) {
    const hr_erasing_params *params = bound;
    HR_TRY(require_layout(column, params->is_hwc, err));
    if (column->dtype != HR_U8 && !hr_dtype_is_float(column->dtype))
        return hr_refuse_input(column, "uint8 or a float type", err);
    for (size_t i = 0; i < params->value.count; i++)
        if (!hr_dtype_can_hold(column->dtype, params->value.values[i]))
            return hr_fail(err, HR_ERR_INVALID, "the picture is %s, which cannot hold the \"value\" %.15g",
                           hr_dtype_name(column->dtype), params->value.values[i]);
    return check_value(params, &column->shape, err);
}

hr_box hr_draw_erased_box(const hr_erasing_params *params, hr_size size, hr_rng *rng) {
    if (hr_rng_uniform(rng, 0, 1) >= params->prob) return (hr_box){0};
    const double *scale = params->scale.values, *ratio = params->ratio.values;
    for (int64_t attempt = 0; attempt < params->max_attempts; attempt++) {
        double area = hr_rng_uniform(rng, scale[0], scale[1]) * size.width * size.height;
        double tallness = exp(hr_rng_uniform(rng, log(ratio[0]), log(ratio[1])));
        double height = round(sqrt(area * tallness)), width = round(sqrt(area / tallness));
        if (height >= size.height || width >= size.width) continue;
        int x = (int)hr_rng_below(rng, (uint64_t)(size.width - width + 1));
        int y = (int)hr_rng_below(rng, (uint64_t)(size.height - height + 1));
        return (hr_box){x, y, (int)width, (int)height};
    }
    return (hr_box){0};
}

static void write_noise(hr_tensor *line, const float *quantiles, hr_rng *rng) {
    uint64_t bits = 0;
    for (size_t i = 0; i < (size_t)line->shape.dims[0]; i++, bits >>= HR_QUANTILE_BITS) {
        if (i % HR_NOISES_A_DRAW == 0) bits = hr_rng_next(rng);
        if (line->dtype == HR_U8)
            ((uint8_t *)line->data)[i] = (uint8_t)bits;
        else if (line->dtype == HR_F32)
            ((float *)line->data)[i] = quantiles[bits % HR_QUANTILES];
        else
            hr_store_number(line, i, quantiles[bits % HR_QUANTILES]);
    }
}

static void paint_noise(hr_call *call, hr_tensor *picture, const hr_layout *layout, hr_box box) {
    hr_tensor line = {picture->dtype, {1, {(int64_t)layout->depth * box.width}}, NULL};
    for (size_t plane = 0; plane < layout->planes; plane++) {
        for (int y = box.y; y < box.y + box.height; y++) {
            line.data = (uint8_t *)picture->data +
                        hr_layout_index(layout, plane, y, box.x) * hr_dtype_size(line.dtype);
            write_noise(&line, ((const hr_erasing_params *)call->params)->quantiles, &call->rng);
        }
    }
}

static hr_status apply_erasing(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const hr_erasing_params *params = call->params;
    hr_layout layout;
    HR_TRY(name_the_switch(hr_check_layout(&in->shape, params->is_hwc, err), err));
    HR_TRY(hr_layout_of(&in->shape, params->is_hwc, &layout, err));
    HR_TRY(check_value(params, &in->shape, err));
    hr_box box = hr_draw_erased_box(params, layout.size, &call->rng);
    HR_TELL_DRAWS(call, HR_BOX_DRAWS(box));
    *out = *in;
    if (box.width == 0 || box.height == 0) return HR_OK;
    HR_TRY(copy_to_output(call, in, out, err));
    if (params->noise)
        paint_noise(call, out, &layout, box);
    else
        paint(out, &layout, box, params->value);
    return HR_OK;
}

static const hr_param erasing_list[] = {
    {HR_PARAM(hr_erasing_params, prob, NUMBER), .fallback = "0.5", .max = 1, .doc = "The chance of erasing."},
    {HR_PARAM(hr_erasing_params, scale, NUMBERS), .fallback = "[0.02, 0.33]", .max = 1, .min_count = 2,
     .max_count = 2, .doc = "The range of the box's share of the area."},
    {HR_PARAM(hr_erasing_params, ratio, NUMBERS), .fallback = "[0.3, 3.3]", .min = 1e-6, .max = 1e6,
     .min_count = 2, .max_count = 2, .doc = "The range of its height over its width, drawn log-uniformly."},
    {HR_PARAM(hr_erasing_params, value, NUMBERS), .fallback = "0", .min = -1e30, .max = 1e30, .min_count = 1,
     .doc = "What to paint: one for each channel, or one for all."},
    {HR_PARAM(hr_erasing_params, noise, BOOL), .fallback = "false",
     .doc = "Paints noise instead: standard normal for floats, and uniform for uint8."},
    {HR_PARAM(hr_erasing_params, is_hwc, BOOL), .fallback = "false", .doc = IS_HWC_DOC},
    {HR_PARAM(hr_erasing_params, max_attempts, INT), .fallback = "10", .min = 1, .max = 1000,
     .doc = "How many boxes to try before the picture is left as it is."},
};

const hr_transform hr_transform_random_erasing = {
    .descriptor = {"random_erasing",
                   "Paints over a random box, by chance, as torchvision's RandomErasing does.",
                   HR_PARAMS(hr_erasing_params, erasing_list), check_erasing},
    .random = true,
    .prepare = prepare_erasing,
    .infer = infer_erasing,
    .apply = apply_erasing,
};
