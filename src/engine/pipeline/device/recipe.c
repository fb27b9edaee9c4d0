#include "engine/pipeline/device/recipe.h"

#include "core/json.h"
#include "transforms/codec/decode.h"
#include "transforms/gpu/format.h"
#include "transforms/vision/mixing/mixture.h"

/* A recipe, until there is an obstacle. */
typedef struct {
    hr_gpu_recipe recipe;
    hr_pixel_format format, when_erased;
    const char *obstacle;
    const hr_step *refused_step; /* instead */
} draft;

static bool take_step(draft *so_far, const hr_step *step) {
    hr_gpu_recipe *recipe = &so_far->recipe;
    hr_pixel_format *format = &so_far->format;
    const hr_bound_transform *bound = &step->bound;
    if (bound->transform == &hr_transform_random_color_adjust) {
        bool fits = !recipe->jitter && !recipe->erasing && !format->planar;
        recipe->jitter = step;
        return fits;
    }
    if (bound->transform == &hr_transform_random_erasing) {
        bool fits = !recipe->erasing && ((const hr_erasing_params *)bound->params)->is_hwc != format->planar;
        recipe->erasing = step;
        so_far->when_erased = *format;
        return fits;
    }
    if (!bound->transform->fold || !bound->transform->fold(bound->params, format)) return false;
    /* Floats that were painted may still be cast, but not computed with. */
    const hr_pixel_format *erased = &so_far->when_erased;
    return !recipe->erasing || erased->dtype == HR_U8 ||
           (format->rescaled == erased->rescaled && format->normalized == erased->normalized);
}

static void take_chain(draft *so_far, const hr_value *value) {
    const hr_chain *chain = &value->chain;
    if (!hr_value_decodes_first(value))
        so_far->obstacle = "it is not a fused decode to RGB";
    else if (((const hr_decode_options *)chain->steps->bound.params)->reduced_idct)
        so_far->obstacle = "the GPU has no reduced IDCT";
    else if (value->padding || !hr_shape_is_known(&value->column.shape))
        so_far->obstacle = "its pictures have no fixed size";
    else if (value->moves && chain->first_followed >= chain->runs->count)
        so_far->obstacle = "other columns follow its later steps";
    if (so_far->obstacle) return;
    so_far->format = *chain->runs->format;
    for (size_t i = chain->runs->count; i < chain->step_count && !so_far->refused_step; i++)
        if (!take_step(so_far, &chain->steps[i])) so_far->refused_step = &chain->steps[i];
}

static bool is_mix(const hr_value *value) {
    const hr_function *function = value->detail;
    if (value->kind != &hr_value_per_batch || !function->is_built_in) return false;
    return strcmp(function->params->name, hr_transform_mix_up_batch.descriptor.name) == 0 ||
           strcmp(function->params->name, hr_transform_cut_mix_batch.descriptor.name) == 0;
}

/* Whether nothing on the host needs the pixels. *mixed is what a mix makes of them, or NULL. */
static bool stays_on_gpu(const hr_row_plan *plan, const hr_value *pictures, const hr_value **mixed) {
    *mixed = NULL;
    for (size_t id = pictures->id + 1; id < plan->value_count; id++) {
        const hr_value *reader = plan->values[id];
        for (size_t i = 0; reader->is_live && reader != pictures->moves && i < reader->inputs.count; i++) {
            if (reader->inputs.items[i] != pictures) continue;
            if (i > 0 || !is_mix(reader)) return false;
            const hr_value *first_output = plan->values[id - reader->index];
            if (*mixed && *mixed != first_output) return false;
            *mixed = first_output;
        }
    }
    /* A mix overwrites its input. */
    return !*mixed || pictures->slot >= plan->schema.column_count;
}

static bool mixes_stay_on_gpu(const hr_row_plan *plan, const hr_value *pictures) {
    while (pictures)
        if (!stays_on_gpu(plan, pictures, &pictures)) return false;
    return true;
}

/* The column's slot, and those of its mixes. */
static void mark_slots(hr_row_plan *plan, const hr_value *value, hr_gpu_recipe *recipe,
                       const char *obstacle) {
    while (value) {
        plan->slots[value->slot].recipe = recipe;
        plan->slots[value->slot].obstacle = obstacle;
        if (!stays_on_gpu(plan, value, &value)) break;
    }
}

static hr_status adopt(hr_row_plan *plan, const draft *finished, hr_value *value, hr_error *err) {
    hr_gpu_recipe *recipe = hr_arena_copy(&plan->arena, &finished->recipe, sizeof *recipe);
    if (!recipe) return hr_fail_memory(err);
    const int64_t *sides = value->column.shape.dims + finished->format.planar;
    hr_size size = {(int)sides[1], (int)sides[0]};
    HR_TRY(hr_gpu_format_init(&recipe->format, &finished->format, size, &plan->arena, err));
    if (recipe->erasing)
        HR_TRY(hr_gpu_format_add_erasing(&recipe->format, finished->format.dtype,
                                         recipe->erasing->bound.params, finished->when_erased.dtype,
                                         &plan->arena, err));
    recipe->sample_bytes = hr_shape_count(&value->column.shape) * hr_dtype_size(value->column.dtype);
    recipe->value = value;
    recipe->index = plan->recipe_count++;
    value->recipe = plan->recipes[recipe->index] = recipe;
    mark_slots(plan, value, recipe, NULL);
    return HR_OK;
}

static hr_status consider(hr_row_plan *plan, hr_value *value, hr_error *err) {
    draft attempt = {0};
    take_chain(&attempt, value);
    if (attempt.refused_step) {
        attempt.obstacle = hr_arena_printf(&plan->arena, "the GPU cannot do %s there",
                                           attempt.refused_step->bound.transform->descriptor.name);
        if (!attempt.obstacle) return hr_fail_memory(err);
    }
    if (!attempt.obstacle && !mixes_stay_on_gpu(plan, value)) attempt.obstacle = "a step on the CPU reads it";
    if (!attempt.obstacle) return adopt(plan, &attempt, value, err);
    mark_slots(plan, value, NULL, attempt.obstacle);
    return HR_OK;
}

hr_status hr_plan_gpu_recipes(hr_row_plan *plan, hr_error *err) {
    plan->recipes = hr_arena_array(&plan->arena, plan->slot_count, sizeof(hr_gpu_recipe *));
    if (!plan->recipes) return hr_fail_memory(err);
    for (size_t i = 0; i < plan->slot_count; i++) {
        hr_value *value = plan->values[plan->slots[i].value->id];
        if (value->chain.step_count > 0 && value->chain.steps->bound.transform == &hr_transform_decode)
            HR_TRY(consider(plan, value, err));
    }
    return HR_OK;
}

bool hr_slot_goes_to_gpu(const hr_slot *slot) {
    return !hr_dtype_is_span(slot->column.dtype) && strcmp(slot->column.name, "_valid") != 0;
}

json_t *hr_describe_route(const hr_slot *slot) {
    const hr_gpu_recipe *recipe = slot->recipe;
    if (recipe)
        return json_pack("{s:s, s:I, s:I}", "route", "decoded", "by_gpu", (json_int_t)recipe->decoded,
                         "by_cpu", (json_int_t)recipe->copied);
    return json_pack("{s:s, s:s*}", "route", hr_slot_goes_to_gpu(slot) ? "uploaded" : "host", "obstacle",
                     slot->obstacle);
}
