/* The transforms that hold others: compose, random_apply and random_choice. */
#include "core/schema.h"
#include "transforms/binder.h"

typedef struct {
    json_t *transforms;
    double prob;

    hr_transform_list *choices;
    size_t choice_count;
} container_params;

static json_t *expand_compose(const void *params) {
    return json_incref(((const container_params *)params)->transforms);
}

static hr_status make_choices(container_params *params, size_t count, hr_binder *binder, hr_error *err) {
    params->choices = hr_arena_array(binder->arena, count, sizeof *params->choices);
    params->choice_count = count;
    return params->choices ? HR_OK : hr_fail_memory(err);
}

/* Doing nothing is the second choice. */
static hr_status prepare_apply(void *bound, hr_binder *binder, hr_error *err) {
    container_params *params = bound;
    HR_TRY(make_choices(params, 2, binder, err));
    return hr_bind_transforms(binder, params->transforms, &params->choices[0], err);
}

static hr_status prepare_choice(void *bound, hr_binder *binder, hr_error *err) {
    container_params *params = bound;
    if (json_array_size(params->transforms) == 0)
        return hr_fail(err, HR_ERR_INVALID, "\"transforms\" is empty");
    HR_TRY(make_choices(params, json_array_size(params->transforms), binder, err));
    for (size_t i = 0; i < params->choice_count; i++) {
        hr_status status =
            hr_bind_transform(binder, json_array_get(params->transforms, i), &params->choices[i], err);
        if (status != HR_OK) hr_error_prefix(err, "transforms[%zu]", i);
        HR_TRY(status);
    }
    return HR_OK;
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const container_params *params = bound;
    const hr_column input = *column;
    HR_TRY(hr_transforms_infer(params->choices[0], column, err));
    for (size_t i = 1; i < params->choice_count; i++) {
        hr_column other = input;
        HR_TRY(hr_transforms_infer(params->choices[i], &other, err));
        if (!hr_column_widen(column, &other))
            return hr_fail(err, HR_ERR_INVALID, "the result would be %s %s or %s %s, by chance",
                           hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text,
                           hr_dtype_name(other.dtype), hr_shape_format(&other.shape).text);
    }
    return HR_OK;
}

static hr_status apply_by_chance(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const container_params *params = call->params;
    bool applied = hr_rng_uniform(&call->rng, 0, 1) < params->prob;
    HR_TELL_DRAWS(call, hr_bool("applied", applied));
    return hr_transforms_apply(params->choices[!applied], call, in, out, err);
}

static hr_status apply_one(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const container_params *params = call->params;
    uint64_t choice = hr_rng_below(&call->rng, params->choice_count);
    HR_TELL_DRAWS(call, hr_int("choice", (int64_t)choice));
    return hr_transforms_apply(params->choices[choice], call, in, out, err);
}

static const hr_param params[] = {
    {HR_PARAM(container_params, transforms, LIST), .doc = "The transforms."},
};

static const hr_param apply_params[] = {
    {HR_PARAM(container_params, transforms, LIST), .doc = "The transforms, in order."},
    {HR_PARAM(container_params, prob, NUMBER), .fallback = "0.5", .max = 1,
     .doc = "The chance that they run."},
};

const hr_transform hr_transform_compose = {
    .descriptor = {"compose", "Several transforms as one, in order.", HR_PARAMS(container_params, params)},
    .expand = expand_compose,
};

const hr_transform hr_transform_random_apply = {
    .descriptor = {"random_apply", "Runs all of some transforms or none, by chance.",
                   HR_PARAMS(container_params, apply_params)},
    .random = true,
    .prepare = prepare_apply,
    .infer = infer,
    .apply = apply_by_chance,
};

const hr_transform hr_transform_random_choice = {
    .descriptor = {"random_choice", "Runs one of some transforms, each as likely.",
                   HR_PARAMS(container_params, params)},
    .random = true,
    .prepare = prepare_choice,
    .infer = infer,
    .apply = apply_one,
};
