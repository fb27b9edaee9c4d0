#include "transforms/binder.h"

#include "core/buffer.h"
#include "core/file.h"
#include "core/json.h"
#include "core/limits.h"
#include "core/path.h"
#include "core/value_size.h"

struct hr_cleanup {
    hr_cleanup *next;
    void (*release)(void *);
    void *thing;
};

static hr_status bind_list(const hr_binder *binder, json_t *list, hr_buffer *out, hr_error *err);

static hr_status bind_one(const hr_binder *outer, json_t *object, hr_buffer *out, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_NESTING, (uint64_t)outer->depth + 1))
        return hr_fail_limit(err, HR_LIMIT_NESTING, "the transforms are nested too deeply");
    const hr_descriptor *descriptor;
    void *params;
    HR_TRY(hr_registry_bind(&hr_transform_registry, object, outer->arena, &descriptor, &params, err));
    const hr_transform *transform = (const hr_transform *)descriptor;
    hr_binder binder = {outer->arena, outer->folder, outer->cleanups, .depth = outer->depth + 1};
    hr_status status = HR_OK;
    if (transform->expand) {
        json_t *others = transform->expand(params);
        status = others ? bind_list(&binder, others, out, err) : hr_fail_memory(err);
        json_decref(others);
    } else {
        if (transform->prepare) status = transform->prepare(params, &binder, err);
        hr_buffer_append(out, &(hr_bound_transform){transform, params, binder.contents},
                         sizeof(hr_bound_transform));
    }
    if (status != HR_OK) hr_error_prefix(err, "%s", descriptor->name);
    return status;
}

static hr_status bind_list(const hr_binder *binder, json_t *list, hr_buffer *out, hr_error *err) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        hr_status status = bind_one(binder, json_array_get(list, i), out, err);
        if (status != HR_OK) hr_error_prefix(err, "transforms[%zu]", i);
        HR_TRY(status);
    }
    return HR_OK;
}

static hr_status keep(hr_binder *binder, const hr_buffer *bound, hr_transform_list *out, hr_error *err) {
    *out = (hr_transform_list){hr_arena_copy(binder->arena, bound->data, bound->size),
                               bound->size / sizeof *out->items};
    if (bound->failed || !out->items) return hr_fail_memory(err);
    hr_digest_add_number(&binder->contents, out->count);
    for (size_t i = 0; i < out->count; i++)
        HR_TRY(hr_digest_take_json(&binder->contents, hr_transform_describe(&out->items[i]), err));
    return HR_OK;
}

hr_status hr_bind_transforms(hr_binder *binder, json_t *list, hr_transform_list *out, hr_error *err) {
    hr_buffer bound = {0};
    hr_status status = bind_list(binder, list, &bound, err);
    if (status == HR_OK) status = keep(binder, &bound, out, err);
    hr_buffer_free(&bound);
    return status;
}

hr_status hr_bind_transform(hr_binder *binder, json_t *object, hr_transform_list *out, hr_error *err) {
    hr_buffer bound = {0};
    hr_status status = bind_one(binder, object, &bound, err);
    if (status == HR_OK) status = keep(binder, &bound, out, err);
    hr_buffer_free(&bound);
    return status;
}

hr_status hr_binder_read(hr_binder *binder, const char *path, size_t limit, hr_span *out, hr_error *err) {
    const char *resolved = hr_path_join(binder->arena, binder->folder, path);
    if (!resolved) return hr_fail_memory(err);
    HR_TRY(hr_read_whole_file(resolved, limit, binder->arena, out, err));
    hr_digest_add(&binder->contents, out->data, out->size);
    return HR_OK;
}

hr_status hr_binder_defer(hr_binder *binder, void (*release)(void *), void *thing, hr_error *err) {
    hr_cleanup *cleanup =
        hr_arena_copy(binder->arena, &(hr_cleanup){*binder->cleanups, release, thing}, sizeof *cleanup);
    if (!cleanup) {
        release(thing);
        return hr_fail_memory(err);
    }
    *binder->cleanups = cleanup;
    return HR_OK;
}

void hr_run_cleanups(hr_cleanup *cleanups) {
    for (; cleanups; cleanups = cleanups->next) cleanups->release(cleanups->thing);
}

json_t *hr_transform_describe(const hr_bound_transform *bound) {
    json_t *object = hr_params_describe(&bound->transform->descriptor, bound->params);
    if (bound->contents.low == 0 && bound->contents.high == 0) return object;
    if (json_object_set_new(object, "contents", json_string(hr_digest_format(bound->contents).text)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

hr_status hr_transforms_infer(hr_transform_list list, hr_column *column, hr_error *err) {
    for (size_t i = 0; i < list.count; i++) {
        const hr_bound_transform *step = &list.items[i];
        hr_status status =
            hr_transform_is_joint(step->transform, step->params)
                ? hr_fail(err, HR_ERR_INVALID, "it works on several columns, so it cannot be nested")
                : step->transform->infer(step->params, column, err);
        if (status == HR_OK) status = hr_check_value_size(column->dtype, &column->shape, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", step->transform->descriptor.name);
        HR_TRY(status);
    }
    return HR_OK;
}

hr_status hr_transforms_apply(hr_transform_list list, hr_call *call, const hr_tensor *in, hr_tensor *out,
                              hr_error *err) {
    *out = *in;
    for (size_t i = 0; i < list.count; i++) {
        hr_call inner = *call;
        inner.transform = list.items[i].transform;
        inner.params = list.items[i].params;
        if (i + 1 < list.count) inner.into = NULL;
        if (inner.transform->random) inner.rng = hr_rng_derive(hr_rng_next(&call->rng), 0, 0, 0);
        hr_tensor before = *out;
        hr_status status = inner.transform->apply(&inner, &before, out, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", inner.transform->descriptor.name);
        HR_TRY(status);
    }
    return HR_OK;
}
