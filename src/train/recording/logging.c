/* Checking and recording the values that users give a summary. */
#include "engine/pipeline/replay/report.h"
#include "engine/pipeline/replay/sheet.h"
#include "train/recording/lineage.h"
#include "train/recording/summary.h"
#include "transforms/codec/picture.h"

enum { LARGEST_TENSOR_MIB = 64 };

static hr_status check_step(uint64_t step, hr_error *err) {
    return step <= INT64_MAX ? HR_OK : hr_fail(err, HR_ERR_INVALID, "step %" PRIu64 " is too large", step);
}

static hr_status check_place(const char *tag, uint64_t step, hr_error *err) {
    if (!tag || !tag[0]) return hr_fail(err, HR_ERR_INVALID, "a value needs a tag");
    return check_step(step, err);
}

static hr_status check_numbers(const char *tag, uint64_t step, const hr_tensor *values, hr_error *err) {
    HR_TRY(check_place(tag, step, err));
    size_t bytes;
    bool is_tensor = values && (unsigned)values->dtype < HR_DTYPE_COUNT &&
                     (unsigned)values->shape.rank <= HR_MAX_RANK &&
                     hr_shape_bytes(&values->shape, values->dtype, &bytes) && (values->data || bytes == 0);
    if (!is_tensor)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\": the tensor lacks its type, shape or data", tag);
    if (!hr_dtype_is_span(values->dtype)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "\"%s\" holds %s, not numbers", tag, hr_dtype_name(values->dtype));
}

hr_status hr_summary_scalar(hr_summary *summary, const char *tag, uint64_t step, double value,
                            hr_error *err) {
    HR_TRY(check_place(tag, step, err));
    hr_events_scalar(&summary->events, tag, step, value);
    return hr_summary_advance(summary, step, err);
}

hr_status hr_summary_histogram(hr_summary *summary, const char *tag, uint64_t step, const hr_tensor *values,
                               hr_error *err) {
    HR_TRY(check_numbers(tag, step, values, err));
    hr_events_histogram(&summary->events, tag, step, hr_histogram_of(values, 1));
    return hr_summary_advance(summary, step, err);
}

hr_status hr_summary_tensor(hr_summary *summary, const char *tag, uint64_t step, const hr_tensor *values,
                            hr_error *err) {
    HR_TRY(check_numbers(tag, step, values, err));
    if (hr_tensor_bytes(values) > (size_t)LARGEST_TENSOR_MIB << 20)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "\"%s\" is larger than %d MiB; record its histogram instead",
                       tag, LARGEST_TENSOR_MIB);
    hr_events_tensor(&summary->events, tag, step, values);
    return hr_summary_advance(summary, step, err);
}

static hr_status to_bitmap(const hr_tensor *picture, hr_arena *arena, hr_bitmap *out, hr_error *err) {
    const hr_shape *shape = &picture->shape;
    int64_t channels = shape->rank == 2 ? 1 : shape->rank == 3 ? shape->dims[2] : 0;
    if (channels < 1 || channels > HR_MAX_CHANNELS)
        return hr_fail(err, HR_ERR_TYPE, "its shape is %s, not [height, width] or [height, width, 1 to 4]",
                       hr_shape_format(shape).text);
    HR_TRY(hr_check_picture_size(shape->dims[1], shape->dims[0], err));
    *out = (hr_bitmap){picture->data, {(int)shape->dims[1], (int)shape->dims[0]}, (int)channels};
    if (picture->dtype == HR_U8) return HR_OK;
    if (!hr_dtype_is_float(picture->dtype))
        return hr_fail(err, HR_ERR_TYPE, "it holds %s, not uint8 or floats", hr_dtype_name(picture->dtype));
    size_t count = hr_shape_count(shape);
    uint8_t *levels = hr_arena_alloc(arena, count);
    if (!levels) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        levels[i] = (uint8_t)lround(255 * fmin(fmax(hr_tensor_number(picture, i), 0), 1));
    out->data = levels;
    return HR_OK;
}

hr_status hr_summary_image(hr_summary *summary, const char *tag, uint64_t step, const hr_tensor *picture,
                           hr_error *err) {
    HR_TRY(check_numbers(tag, step, picture, err));
    hr_arena arena = {0};
    hr_buffer png = {0};
    hr_bitmap bitmap;
    hr_status status = to_bitmap(picture, &arena, &bitmap, err);
    if (status == HR_OK) status = hr_encode_png(bitmap, &png, err);
    if (status == HR_OK)
        hr_events_image(&summary->events, tag, step, (hr_span){png.data, png.size}, bitmap.size,
                        bitmap.channels);
    else
        hr_error_prefix(err, "\"%s\"", tag);
    hr_buffer_free(&png);
    hr_arena_free(&arena);
    return status == HR_OK ? hr_summary_advance(summary, step, err) : status;
}

static json_t *value_of(const hr_arg *arg) {
    switch (arg->kind) {
    case HR_ARG_BOOL: return json_boolean(arg->integer);
    case HR_ARG_INT: return json_integer(arg->integer);
    case HR_ARG_NUMBER: return hr_report_number(arg->number);
    case HR_ARG_TEXT: return arg->pointer ? hr_json_text(arg->pointer) : json_null();
    case HR_ARG_JSON: return arg->pointer ? json_loads(arg->pointer, JSON_DECODE_ANY, NULL) : json_null();
    default: return NULL;
    }
}

static hr_status add_value(json_t *added, const hr_arg *arg, bool only_numbers, hr_error *err) {
    json_t *value = value_of(arg);
    bool is_number = json_is_number(value) || json_is_null(value);
    if (is_number || (!only_numbers && (json_is_boolean(value) || json_is_string(value))))
        return hr_report_set(added, arg->name, value, err);
    json_decref(value);
    return hr_fail(err, HR_ERR_INVALID, "\"%s\" must be a number%s", arg->name,
                   only_numbers ? "" : ", a bool or a text");
}

/* All of them, or none. */
static hr_status add_values(hr_summary *summary, const char *key, const hr_arg *values, bool only_numbers,
                            hr_error *err) {
    json_t *added = json_object();
    hr_status status = HR_OK;
    for (const hr_arg *arg = values; status == HR_OK && arg && arg->name; arg++)
        status = add_value(added, arg, only_numbers, err);
    if (status == HR_OK && json_object_update(json_object_get(summary->run, key), added) != 0)
        status = hr_fail_memory(err);
    json_decref(added);
    if (status != HR_OK) hr_error_prefix(err, "%s", key);
    return status == HR_OK ? hr_summary_flush(summary, err) : status;
}

hr_status hr_summary_hyperparameters(hr_summary *summary, const hr_arg *values, hr_error *err) {
    return add_values(summary, "hyperparameters", values, false, err);
}

hr_status hr_summary_results(hr_summary *summary, const hr_arg *values, hr_error *err) {
    return add_values(summary, "results", values, true, err);
}

hr_status hr_summary_watch(hr_summary *summary, hr_iter *iter, uint64_t step, hr_error *err) {
    if (!iter) return hr_fail(err, HR_ERR_INVALID, "no iterator was given");
    HR_TRY(check_step(step, err));
    hr_watch *watch = &summary->watch;
    if (!watch->has_looked) {
        HR_TRY(hr_summary_update(summary, json_pack("{s:[o]}", "data", hr_lineage_of_data(iter, "training")),
                                 err));
        HR_TRY(hr_summary_flush(summary, err));
    }
    HR_TRY(hr_watch_look(watch, iter, step, err));
    /* The iterator may be gone by the time that the summary closes, so each epoch's end may be the last
     * chance. */
    uint64_t finished = step ? step - 1 : 0;
    if (hr_watch_meets_end_of_epoch(watch, iter))
        HR_TRY(hr_watch_write_statistics(watch, iter, finished, err));
    return hr_summary_advance(summary, finished, err);
}
