#include "train/weights/fitting.h"

#include "core/buffer.h"
#include "ops/op.h"

#include <stdarg.h>
#include <stdio.h>

enum { ROOM_FOR_MISFITS = 600, ROOM_FOR_NAMES = 200 };

/* Lines that are told together. */
typedef struct {
    hr_buffer lines; /* each ends with a NUL */
    size_t count;
} listing;

HR_PRINTF(2, 3) static void add(listing *list, const char *format, ...) {
    char line[sizeof(hr_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    hr_buffer_append(&list->lines, line, strlen(line) + 1);
    list->count++;
}

/* Gives whether all had room. */
static bool append_lines(const listing *list, const char *separator, size_t room, hr_error *text) {
    size_t count = 0;
    for (size_t at = 0; at < list->lines.size; count++) {
        const char *line = (const char *)list->lines.data + at;
        at += strlen(line) + 1;
        if (at > room && count > 0) break;
        hr_error_append(text, "%s%s", count ? separator : "", line);
    }
    if (count < list->count) hr_error_append(text, "%sand %zu more", separator, list->count - count);
    return count == list->count;
}

typedef struct {
    const hr_fitting *fitting;
    const char *path, *recipe;
    const hr_observer *observer;
    hr_safetensors saved, model;
    size_t missing, misshapen, extra;
    listing misfits, fresh, left_out, converted;
} fitter;

static hr_shape without_leading_ones(hr_shape shape) {
    while (shape.rank > 0 && shape.dims[0] == 1) shape = hr_shape_drop_first(&shape);
    return shape;
}

static bool fits(const hr_tensor *saved, const hr_tensor *wanted) {
    hr_shape found = without_leading_ones(saved->shape), needed = without_leading_ones(wanted->shape);
    bool converts = (wanted->dtype == HR_F32 && hr_dtype_is_float(saved->dtype)) ||
                    (wanted->dtype == HR_I64 && saved->dtype == HR_I32);
    return (saved->dtype == wanted->dtype || converts) && hr_shape_equal(&found, &needed);
}

static void review_wanted(fitter *f, const hr_named_tensor *wanted) {
    const hr_tensor *saved = hr_safetensors_find(&f->saved, wanted->name);
    /* No result depends on that count, and only PyTorch keeps one. */
    if (hr_name_is_chosen(f->fitting->new, wanted->name) ||
        (!saved && hr_name_matches("*num_batches_tracked", wanted->name))) {
        add(&f->fresh, "%s", wanted->name);
    } else if (!saved) {
        f->missing++;
        add(&f->misfits, "the checkpoint has no \"%s\"", wanted->name);
    } else if (!fits(saved, &wanted->tensor)) {
        hr_type found = hr_type_of_tensor(saved), needed = hr_type_of_tensor(&wanted->tensor);
        f->misshapen++;
        add(&f->misfits, "\"%s\" is %s in the checkpoint, but this input needs %s", wanted->name,
            hr_type_format(&found).text, hr_type_format(&needed).text);
    } else if (saved->dtype != wanted->tensor.dtype) {
        add(&f->converted, "%s (%s)", wanted->name, hr_dtype_name(saved->dtype));
    }
}

/* What MindSpore's optimizers and its callback save beside the weights. */
static bool is_state_of_a_run(const char *name) {
    static const char *const states[] = {
        "moments",       "moment1",  "moment2",     "accum",       "stat",        "adam_m",    "adam_v",
        "learning_rate", "momentum", "global_step", "beta1_power", "beta2_power", "epoch_num", "step_num"};
    return hr_name_is_chosen((hr_text_list){states, HR_COUNTOF(states)}, name);
}

static void review_saved(fitter *f, const hr_named_tensor *saved) {
    const char *name = saved->name;
    bool is_wanted = hr_safetensors_find(&f->model, name) != NULL;
    if (is_wanted && hr_safetensors_find(&f->saved, name) != &saved->tensor) {
        f->extra++;
        add(&f->misfits, "two tensors are now named \"%s\"", name);
    } else if (!is_wanted && (is_state_of_a_run(name) || hr_name_is_chosen(f->fitting->new, name))) {
        add(&f->left_out, "%s", name);
    } else if (!is_wanted) {
        f->extra++;
        add(&f->misfits, "no layer%s%s takes \"%s\"", f->recipe ? " of " : "", f->recipe ? f->recipe : "",
            name);
    }
}

static hr_status drop_ignored(fitter *f, hr_arena *arena, hr_error *err) {
    HR_TRY(hr_check_patterns(f->fitting->ignore, f->saved, "ignore", f->path, err));
    hr_named_tensor *kept = hr_arena_array(arena, f->saved.tensor_count, sizeof *kept);
    if (!kept) return hr_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < f->saved.tensor_count; i++) {
        if (hr_name_is_chosen(f->fitting->ignore, f->saved.tensors[i].name))
            add(&f->left_out, "%s", f->saved.tensors[i].name);
        else
            kept[count++] = f->saved.tensors[i];
    }
    f->saved = (hr_safetensors){.tensors = kept, .tensor_count = count};
    return HR_OK;
}

static hr_status refuse(const fitter *f, hr_error *err) {
    hr_error text;
    hr_error_set(&text, "%zu missing, %zu misshapen, %zu extra: ", f->missing, f->misshapen, f->extra);
    const char *lines = (const char *)f->misfits.lines.data;
    if (!append_lines(&f->misfits, "; ", ROOM_FOR_MISFITS, &text))
        for (size_t at = 0; at < f->misfits.lines.size; at += strlen(lines + at) + 1)
            hr_notice(f->observer, "%s", lines + at);
    return hr_fail(err, HR_ERR_TYPE, "%s: %s", f->path, text.message);
}

static void tell(const fitter *f, const listing *list, const char *what) {
    hr_error text = {""};
    append_lines(list, ", ", ROOM_FOR_NAMES, &text);
    if (list->count) hr_notice(f->observer, "%s: %s: %s", f->path, what, text.message);
}

static void copy_elements(const hr_tensor *to, const hr_tensor *from) {
    size_t count = hr_shape_count(&to->shape);
    if (to->dtype == from->dtype && count) memcpy(to->data, from->data, hr_tensor_bytes(to));
    for (size_t i = 0; to->dtype != from->dtype && i < count; i++) {
        if (to->dtype == HR_F32)
            ((float *)to->data)[i] = (float)hr_tensor_number(from, i);
        else
            ((int64_t *)to->data)[i] = hr_tensor_integer(from, i);
    }
}

static hr_status fit(fitter *f, hr_arena *arena, hr_error *err) {
    const char *library;
    HR_TRY(hr_check_patterns(f->fitting->new, f->model, "new", "the model", err));
    HR_TRY(hr_rename(f->fitting->rename, &f->saved, arena, err));
    HR_TRY(hr_adopt_names(f->model, &f->saved, arena, &library, err));
    if (library) hr_notice(f->observer, "%s: its names are taken to be %s's", f->path, library);
    HR_TRY(drop_ignored(f, arena, err));
    for (size_t i = 0; i < f->model.tensor_count; i++) review_wanted(f, &f->model.tensors[i]);
    for (size_t i = 0; i < f->saved.tensor_count; i++) review_saved(f, &f->saved.tensors[i]);
    if (f->misfits.count) return refuse(f, err);
    for (size_t i = 0; i < f->model.tensor_count; i++) {
        const hr_named_tensor *wanted = &f->model.tensors[i];
        const hr_tensor *saved = hr_safetensors_find(&f->saved, wanted->name);
        if (saved && !hr_name_is_chosen(f->fitting->new, wanted->name)) copy_elements(&wanted->tensor, saved);
    }
    tell(f, &f->fresh, "these keep their first values");
    tell(f, &f->left_out, "these are left out");
    tell(f, &f->converted, "these change their type");
    return HR_OK;
}

hr_status hr_fit_weights(const hr_checkpoint *file, const hr_fitting *fitting, hr_safetensors model,
                         const char *recipe, const hr_observer *observer, hr_error *err) {
    fitter f = {fitting, file->path, recipe, observer, file->weights, .model = model};
    hr_arena arena = {0};
    hr_status status = fit(&f, &arena, err);
    listing *lists[] = {&f.misfits, &f.fresh, &f.left_out, &f.converted};
    for (size_t i = 0; i < HR_COUNTOF(lists); i++) hr_buffer_free(&lists[i]->lines);
    hr_arena_free(&arena);
    return status;
}
