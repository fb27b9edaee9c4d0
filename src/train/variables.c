#include "train/variables.h"

#include "core/random.h"
#include "train/weights/fitting.h"
#include "train/weights/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

hr_variables *hr_variables_new(uint64_t seed) {
    hr_variables *variables = calloc(1, sizeof *variables);
    if (variables) variables->seed = seed;
    return variables;
}

void hr_variables_release(hr_variables *variables) {
    hr_buffer_free(&variables->weights);
    hr_buffer_free(&variables->states);
    hr_arena_free(&variables->arena);
}

void hr_variables_free(hr_variables *variables) {
    if (variables) hr_variables_release(variables);
    free(variables);
}

static hr_safetensors view_of(const hr_buffer *list) {
    return (hr_safetensors){(const hr_named_tensor *)list->data, list->size / sizeof(hr_named_tensor), NULL,
                            0};
}

hr_safetensors hr_variables_weights(const hr_variables *variables) {
    return view_of(&variables->weights);
}

const char *hr_variables_get(const hr_variables *variables, size_t index, hr_tensor *out) {
    hr_safetensors weights = hr_variables_weights(variables);
    if (index >= weights.tensor_count) return NULL;
    *out = weights.tensors[index].tensor;
    return weights.tensors[index].name;
}

hr_status hr_variable_expect(const char *name, const char *whose, const hr_type *found, const hr_type *needed,
                             hr_error *err) {
    if (hr_type_equal(found, needed)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "\"%s\" is %s in the %s, but this input needs %s", name,
                   hr_type_format(found).text, whose, hr_type_format(needed).text);
}

/* Marsaglia's polar method. */
static double draw_normal(hr_rng *rng) {
    double x, radius;
    do {
        x = hr_rng_uniform(rng, -1, 1);
        double y = hr_rng_uniform(rng, -1, 1);
        radius = x * x + y * y;
    } while (radius >= 1 || radius == 0);
    return x * sqrt(-2 * log(radius) / radius);
}

static double draw(hr_rng *rng, hr_fill fill) {
    if (fill.kind == HR_FILL_CONSTANT) return fill.scale;
    if (fill.kind == HR_FILL_UNIFORM) return hr_rng_uniform(rng, -fill.scale, fill.scale);
    double normal = draw_normal(rng);
    while (fill.kind == HR_FILL_TRUNCATED_NORMAL && fabs(normal) > 2) normal = draw_normal(rng);
    return normal * fill.scale;
}

static void fill_tensor(hr_tensor *tensor, hr_fill fill, hr_rng rng) {
    for (size_t i = 0; i < fill.skipped; i++) draw(&rng, fill);
    for (size_t i = 0, count = hr_shape_count(&tensor->shape); i < count; i++) {
        if (tensor->dtype == HR_I64)
            ((int64_t *)tensor->data)[i] = (int64_t)fill.scale;
        else
            ((float *)tensor->data)[i] = i < count - fill.padding ? (float)draw(&rng, fill) : 0;
    }
}

static hr_status find_or_make(hr_variables *variables, hr_buffer *list, const char *name, const hr_type *type,
                              hr_fill fill, hr_tensor *out, hr_error *err) {
    hr_safetensors view = view_of(list);
    const hr_tensor *known = hr_safetensors_find(&view, name);
    if (known) {
        *out = *known;
        return hr_variable_expect(name, "model", &(hr_type){known->dtype, known->shape}, type, err);
    }
    HR_TRY(hr_tensor_alloc(out, type->dtype, &type->shape, &variables->arena, err));
    fill_tensor(out, fill, hr_rng_derive(variables->seed, 0, HR_STREAM_WEIGHTS + view.tensor_count, 0));
    hr_named_tensor entry = {hr_arena_text(&variables->arena, name), *out};
    if (entry.name) hr_buffer_append(list, &entry, sizeof entry);
    return entry.name && !list->failed ? HR_OK : hr_fail_memory(err);
}

hr_status hr_variables_weight(hr_variables *variables, const char *name, const hr_type *type, hr_fill fill,
                              hr_tensor *out, hr_error *err) {
    return find_or_make(variables, &variables->weights, name, type, fill, out, err);
}

hr_status hr_variables_state(hr_variables *variables, const char *name, const hr_type *type, hr_fill fill,
                             hr_tensor *out, hr_error *err) {
    return find_or_make(variables, &variables->states, name, type, fill, out, err);
}

hr_status hr_variables_save(const hr_variables *variables, const char *path, hr_error *err) {
    return hr_save_named_tensors(hr_variables_weights(variables), path, HR_ARGS(hr_bool("force", true)), err);
}

hr_status hr_variables_load(hr_variables *variables, const char *path, hr_error *err) {
    hr_arena arena = {0};
    hr_checkpoint saved;
    hr_status status = hr_checkpoint_read(path, &arena, &saved, err);
    if (status == HR_OK)
        status = hr_fit_weights(&saved, &(hr_fitting){0}, hr_variables_weights(variables), NULL, NULL, err);
    hr_arena_free(&arena);
    return status;
}
