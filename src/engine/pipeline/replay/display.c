#include "engine/pipeline/replay/display.h"

#include "engine/pipeline/replay/lineage.h"
#include "transforms/codec/decode.h"

#include <math.h>

/* How a tensor's numbers become levels: element * scale + shift, by channel. */
typedef struct {
    const hr_tensor *tensor;
    hr_size size;
    int channels;
    bool planar;
    double scale[HR_MAX_CHANNELS], shift[HR_MAX_CHANNELS];
} reading;

/* What the step does to the representation alone. False if it does something else. */
static bool fold_alone(const hr_step *step, int channels, bool planar, hr_pixel_format *out) {
    const hr_bound_transform *bound = &step->bound;
    hr_pixel_format_init(out, channels);
    out->planar = planar;
    return bound->transform->fold && bound->transform->fold(bound->params, out);
}

/* The input of a value that only our own transforms made; otherwise NULL. */
static const hr_value *known_input(const hr_value *value, const hr_place *place) {
    if (value->kind != &hr_value_transformed && value->kind != &hr_value_cached) return NULL;
    return hr_value_origin(value->inputs.items[0], place);
}

static bool is_planar(const hr_value *value, const hr_place *place, const hr_shape *shape) {
    if (shape->rank != 3 || shape->dims[0] > HR_MAX_CHANNELS) return false;
    for (; value; value = hr_earlier_picture(value)) {
        value = hr_value_origin(value, place);
        for (size_t i = 0; i < value->chain.step_count; i++)
            if (hr_step_moves_channels_first(&value->chain.steps[i])) return true;
    }
    return shape->dims[2] > HR_MAX_CHANNELS;
}

static void undo_format(reading *read, const hr_pixel_format *format) {
    for (int channel = 0; channel < read->channels; channel++) {
        double *scale = &read->scale[channel], *shift = &read->shift[channel];
        if (format->normalized) {
            *scale *= format->std[channel];
            *shift = *shift * format->std[channel] + format->mean[channel];
        }
        if (format->rescaled) {
            *scale /= format->scale;
            *shift = (*shift - format->shift) / format->scale;
        }
    }
}

/* Goes back through the steps, the last first. Returns whether that leads to levels from 0 to 255. */
static bool undo_steps(reading *read, const hr_value *value, const hr_place *place) {
    bool planar = read->planar;
    for (; known_input(value, place); value = known_input(value, place)) {
        for (size_t i = value->chain.step_count; i-- > 0;) {
            const hr_step *step = &value->chain.steps[i];
            hr_pixel_format format;
            if (hr_step_moves_channels_first(step))
                planar = false;
            else if (fold_alone(step, read->channels, planar, &format))
                undo_format(read, &format);
        }
        if (hr_decoding_step(value)) return true;
    }
    return value->column.dtype == HR_U8;
}

/* Alpha is left out. */
static int shown_channels(const reading *read) {
    return read->channels < 3 ? 1 : 3;
}

static size_t pixel_count(const reading *read) {
    return (size_t)read->size.width * (size_t)read->size.height;
}

static double level_at(const reading *read, size_t pixel, int channel) {
    size_t index = read->planar ? channel * pixel_count(read) + pixel : pixel * read->channels + channel;
    return hr_tensor_number(read->tensor, index) * read->scale[channel] + read->shift[channel];
}

/* Numbers from 0 to 1 are taken as fractions. Any others go from black at the least to white at the most. */
static void stretch(reading *read) {
    double least = INFINITY, most = -INFINITY;
    for (size_t pixel = 0; pixel < pixel_count(read); pixel++)
        for (int channel = 0; channel < shown_channels(read); channel++) {
            double level = level_at(read, pixel, channel);
            if (!isfinite(level)) continue;
            least = fmin(least, level);
            most = fmax(most, level);
        }
    if (least >= 0 && most <= 1) {
        least = 0;
        most = 1;
    }
    if (least >= most) return;
    double gain = 255 / (most - least);
    for (int channel = 0; channel < read->channels; channel++) {
        read->scale[channel] *= gain;
        read->shift[channel] = (read->shift[channel] - least) * gain;
    }
}

static hr_status begin_reading(reading *read, const hr_tensor *tensor, bool planar, hr_error *err) {
    const hr_shape *shape = &tensor->shape;
    int64_t height = shape->dims[planar], width = shape->dims[planar + 1];
    int64_t channels = shape->rank == 2 ? 1 : shape->dims[planar ? 0 : 2];
    if (channels < 1 || channels > HR_MAX_CHANNELS)
        return hr_fail(err, HR_ERR_TYPE, "it is %s, which is not a picture", hr_shape_format(shape).text);
    HR_TRY(hr_check_picture_size(width, height, err));
    *read = (reading){tensor, {(int)width, (int)height}, (int)channels, .planar = planar};
    for (int channel = 0; channel < read->channels; channel++) read->scale[channel] = 1;
    return HR_OK;
}

static hr_status display_numbers(hr_evaluator *evaluator, const hr_value *value, hr_bitmap *out,
                                 hr_error *err) {
    const hr_tensor *tensor = &evaluator->values[value->id];
    reading read;
    HR_TRY(begin_reading(&read, tensor, is_planar(value, &evaluator->place, &tensor->shape), err));
    if (!undo_steps(&read, value, &evaluator->place)) stretch(&read);

    int channels = shown_channels(&read);
    uint8_t *next = hr_arena_alloc(&evaluator->work.scratch, pixel_count(&read) * channels);
    if (!next) return hr_fail_memory(err);
    *out = (hr_bitmap){next, read.size, channels};
    for (size_t pixel = 0; pixel < pixel_count(&read); pixel++)
        for (int channel = 0; channel < channels; channel++) {
            double level = round(level_at(&read, pixel, channel));
            *next++ = (uint8_t)fmin(fmax(level, 0), 255); /* NaN is black */
        }
    return HR_OK;
}

/* `decoding` is the step that the pipeline decodes the value with, or NULL. */
static hr_status display(hr_evaluator *evaluator, const hr_value *value, const hr_step *decoding,
                         hr_bitmap *out, hr_error *err) {
    static const hr_decode_options defaults = {.apply_exif = true};
    HR_TRY(hr_evaluate(evaluator, value, NULL, err));
    const hr_tensor *tensor = &evaluator->values[value->id];
    if (!decoding && tensor->dtype != HR_BYTES)
        return hr_blame(evaluator, value, display_numbers(evaluator, value, out, err), err);
    hr_encoded encoded = {.bytes = hr_encoded_bytes(tensor)};
    const hr_decode_options *options = decoding ? decoding->bound.params : &defaults;
    return hr_blame(evaluator, value, hr_picture_decode(&encoded, options, &evaluator->work, out, err), err);
}

hr_status hr_display_value(hr_evaluator *evaluator, const hr_value *value, hr_bitmap *out, hr_error *err) {
    return display(evaluator, hr_value_origin(value, &evaluator->place), NULL, out, err);
}

hr_status hr_display_original(hr_evaluator *evaluator, const hr_value *value, hr_bitmap *out, hr_error *err) {
    const hr_step *decoding = NULL;
    value = hr_value_origin(value, &evaluator->place);
    while (hr_earlier_picture(value)) {
        if (hr_decoding_step(value)) decoding = hr_decoding_step(value);
        value = hr_value_origin(hr_earlier_picture(value), &evaluator->place);
    }
    bool is_encoded = value->column.shape.rank < 2; /* a user's function may have encoded an array */
    return display(evaluator, value, is_encoded ? decoding : NULL, out, err);
}
