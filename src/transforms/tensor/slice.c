#include "transforms/binder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef enum { RANGE, INDEX, LIST, ELLIPSIS } selector_kind;

/* What is kept of one axis. */
typedef struct {
    selector_kind kind;
    bool has_start, has_stop;
    int64_t start, stop, step;
    hr_int_list indices; /* an INDEX has one */
} selector;

typedef struct {
    const char *slices;

    selector selectors[HR_MAX_RANK + 1];
    int count;
    bool has_ellipsis;
} slice_params;

static bool read_mark(const char **text, const char *mark) {
    *text += strspn(*text, " ");
    bool found = strncmp(*text, mark, strlen(mark)) == 0;
    if (found) *text += strlen(mark);
    return found;
}

static bool read_number(const char **text, int64_t *out) {
    char *end;
    errno = 0;
    int64_t number = strtoll(*text, &end, 10);
    if (end == *text || errno || number < INT32_MIN || number > INT32_MAX) return false;
    *text = end;
    *out = number;
    return true;
}

/* `room` holds as many numbers as the text has characters. */
static bool read_selector(const char **text, int64_t *room, selector *out) {
    *out = (selector){.step = 1, .indices.values = room};
    if (read_mark(text, "...")) {
        out->kind = ELLIPSIS;
        return true;
    }
    if (read_mark(text, "[")) {
        out->kind = LIST;
        do {
            if (!read_number(text, &room[out->indices.count++])) return false;
        } while (read_mark(text, ","));
        return read_mark(text, "]");
    }
    out->has_start = read_number(text, &out->start);
    if (!read_mark(text, ":")) {
        out->kind = INDEX;
        room[out->indices.count++] = out->start;
        return out->has_start;
    }
    out->has_stop = read_number(text, &out->stop);
    if (read_mark(text, ":")) read_number(text, &out->step);
    return out->step != 0;
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    slice_params *params = bound;
    const char *text = params->slices;
    int64_t *room = hr_arena_array(binder->arena, strlen(text) + 1, sizeof *room);
    if (!room) return hr_fail_memory(err);
    bool is_valid;
    do {
        selector *next = &params->selectors[params->count++];
        is_valid = read_selector(&text, room, next) && !(next->kind == ELLIPSIS && params->has_ellipsis);
        params->has_ellipsis |= next->kind == ELLIPSIS;
        room += next->indices.count;
    } while (is_valid && params->count <= HR_MAX_RANK && read_mark(&text, ","));
    if (is_valid && text[strspn(text, " ")] == '\0') return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"slices\" must be like \"0, 1:-1, ..., ::2, [2, 0]\", not \"%s\"",
                   params->slices);
}

/* One for each axis. */
static void spread(const slice_params *params, int rank, selector *out) {
    int axis = 0, passed = rank - (params->count - params->has_ellipsis);
    for (int i = 0; i < rank; i++) out[i] = (selector){.kind = RANGE, .step = 1};
    for (const selector *given = params->selectors; given < params->selectors + params->count; given++) {
        if (given->kind == ELLIPSIS)
            axis += passed;
        else
            out[axis++] = *given;
    }
}

static int64_t bound_of(int64_t position, int64_t length, int64_t step) {
    if (position < 0) position += length;
    return step > 0 ? HR_CLAMP(position, 0, length) : HR_CLAMP(position, -1, length - 1);
}

/* Fixes a range's start for an axis of this length, and returns how much is kept. */
static int64_t settle(selector *axis, int64_t length) {
    if (axis->kind != RANGE) return (int64_t)axis->indices.count;
    if (length < 0) return -1;
    bool rises = axis->step > 0;
    axis->start = axis->has_start ? bound_of(axis->start, length, axis->step) : rises ? 0 : length - 1;
    int64_t stop = axis->has_stop ? bound_of(axis->stop, length, axis->step) : rises ? length : -1;
    int64_t distance = rises ? stop - axis->start : axis->start - stop,
            stride = rises ? axis->step : -axis->step;
    return distance > 0 ? HR_CEIL_DIV(distance, stride) : 0;
}

typedef struct {
    selector axes[HR_MAX_RANK];
    int64_t kept[HR_MAX_RANK];
    hr_shape result;
} selection;

static hr_status select_from(const slice_params *params, const hr_shape *shape, selection *out,
                             hr_error *err) {
    *out = (selection){0};
    spread(params, shape->rank, out->axes);
    for (int axis = 0; axis < shape->rank; axis++) {
        selector *own = &out->axes[axis];
        int64_t length = shape->dims[axis];
        for (size_t i = 0; length >= 0 && i < own->indices.count; i++)
            if (own->indices.values[i] < -length || own->indices.values[i] >= length)
                return hr_fail(err, HR_ERR_TYPE,
                               "axis %d has the length %" PRId64 ", and so no index %" PRId64, axis, length,
                               own->indices.values[i]);
        out->kept[axis] = settle(own, length);
        if (own->kind != INDEX) out->result.dims[out->result.rank++] = out->kept[axis];
    }
    return HR_OK;
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const slice_params *params = bound;
    if (column->shape.rank < params->count - params->has_ellipsis)
        return hr_refuse_input(column, "at least the axes of \"slices\"", err);
    selection chosen;
    HR_TRY(select_from(params, &column->shape, &chosen, err));
    column->shape = chosen.result;
    return HR_OK;
}

/* `in` lacks the axes before `axis`. Returns the end of what it wrote. */
static uint8_t *gather(const selection *chosen, int axis, const hr_tensor *in, uint8_t *out) {
    if (in->shape.rank == 0) return mempcpy(out, in->data, hr_dtype_size(in->dtype));
    const selector *own = &chosen->axes[axis];
    hr_tensor part = {in->dtype, hr_shape_drop_first(&in->shape), NULL};
    size_t part_bytes = hr_tensor_bytes(&part);
    if (in->shape.rank == 1 && own->kind == RANGE && own->step == 1)
        return mempcpy(out, (uint8_t *)in->data + (size_t)own->start * part_bytes,
                       (size_t)chosen->kept[axis] * part_bytes);
    for (int64_t i = 0; i < chosen->kept[axis]; i++) {
        int64_t index = own->kind == RANGE ? own->start + i * own->step : own->indices.values[i];
        if (index < 0) index += in->shape.dims[0];
        part.data = (uint8_t *)in->data + (size_t)index * part_bytes;
        out = gather(chosen, axis + 1, &part, out);
    }
    return out;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    selection chosen;
    HR_TRY(select_from(call->params, &in->shape, &chosen, err));
    HR_TRY(hr_call_output(call, in->dtype, &chosen.result, out, err));
    if (hr_shape_count(&chosen.result) > 0) gather(&chosen, 0, in, out->data);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(slice_params, slices, TEXT),
     .doc =
         "What stands between NumPy's brackets, such as \"0, 1:-1, ..., ::2\". A list such as [2, 0] picks "
         "along its own axis alone."},
};

const hr_transform hr_transform_slice = {
    .descriptor = {"slice", "Keeps part of an array.", HR_PARAMS(slice_params, params)},
    .prepare = prepare,
    .infer = infer,
    .apply = apply,
};
