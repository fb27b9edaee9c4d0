#include "train/variables.h"

#include "core/path.h"
#include "core/random.h"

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

hr_safetensors hr_variables_states(const hr_variables *variables) {
    return view_of(&variables->states);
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
    for (size_t i = 0, count = hr_shape_count(&tensor->shape); i < count; i++) {
        if (tensor->dtype == HR_I64)
            ((int64_t *)tensor->data)[i] = (int64_t)fill.scale;
        else
            ((float *)tensor->data)[i] = (float)draw(&rng, fill);
    }
}

static hr_status find_saved(const hr_safetensors *saved, const char *name, const hr_tensor *like,
                            const void **data, hr_error *err) {
    const hr_tensor *found = hr_safetensors_find(saved, name);
    if (!found) return hr_fail(err, HR_ERR_TYPE, "the checkpoint has no \"%s\"", name);
    hr_type type = hr_type_of_tensor(found), needed = hr_type_of_tensor(like);
    *data = found->data;
    return hr_variable_expect(name, "checkpoint", &type, &needed, err);
}

static hr_status find_or_make(hr_variables *variables, hr_buffer *list, const hr_safetensors *start,
                              const char *name, const hr_type *type, hr_fill fill, hr_tensor *out,
                              hr_error *err) {
    hr_safetensors view = view_of(list);
    const hr_tensor *known = hr_safetensors_find(&view, name);
    if (known) {
        *out = *known;
        return hr_variable_expect(name, "model", &(hr_type){known->dtype, known->shape}, type, err);
    }
    const void *saved = NULL;
    if (start) HR_TRY(find_saved(start, name, &(hr_tensor){type->dtype, type->shape, NULL}, &saved, err));
    HR_TRY(hr_tensor_alloc(out, type->dtype, &type->shape, &variables->arena, err));
    if (saved)
        memcpy(out->data, saved, hr_tensor_bytes(out));
    else
        fill_tensor(out, fill, hr_rng_derive(variables->seed, 0, HR_STREAM_WEIGHTS + view.tensor_count, 0));
    hr_named_tensor entry = {hr_arena_text(&variables->arena, name), *out};
    if (entry.name) hr_buffer_append(list, &entry, sizeof entry);
    return entry.name && !list->failed ? HR_OK : hr_fail_memory(err);
}

hr_status hr_variables_weight(hr_variables *variables, const char *name, const hr_type *type, hr_fill fill,
                              hr_tensor *out, hr_error *err) {
    return find_or_make(variables, &variables->weights, variables->start, name, type, fill, out, err);
}

hr_status hr_variables_state(hr_variables *variables, const char *name, const hr_type *type, hr_fill fill,
                             hr_tensor *out, hr_error *err) {
    return find_or_make(variables, &variables->states, variables->start_states, name, type, fill, out, err);
}

hr_status hr_variables_save(const hr_variables *variables, const char *path, hr_error *err) {
    hr_safetensors weights = hr_variables_weights(variables);
    hr_staged_file *file;
    HR_TRY(hr_staged_create(path, &file, err));
    hr_status status = hr_safetensors_write(&weights, file, err);
    if (status == HR_OK) status = hr_staged_finish(file, err);
    if (status == HR_OK) status = hr_staged_publish(file, true, err);
    hr_staged_free(file);
    return status == HR_OK ? hr_sync_folder_of(path, err) : status;
}

static hr_status overwrite(const hr_safetensors *weights, const hr_safetensors *saved, hr_error *err) {
    const void *data;
    for (size_t i = 0; i < weights->tensor_count; i++)
        HR_TRY(find_saved(saved, weights->tensors[i].name, &weights->tensors[i].tensor, &data, err));
    for (size_t i = 0; i < saved->tensor_count; i++)
        if (!hr_safetensors_find(weights, saved->tensors[i].name))
            return hr_fail(err, HR_ERR_TYPE, "no layer takes \"%s\"", saved->tensors[i].name);
    for (size_t i = 0; i < weights->tensor_count; i++) {
        const hr_named_tensor *weight = &weights->tensors[i];
        data = hr_safetensors_find(saved, weight->name)->data;
        memcpy(weight->tensor.data, data, hr_tensor_bytes(&weight->tensor));
    }
    return HR_OK;
}

hr_status hr_variables_load(hr_variables *variables, const char *path, hr_error *err) {
    hr_arena arena = {0};
    hr_safetensors saved, weights = hr_variables_weights(variables);
    hr_status status = hr_safetensors_read(path, &arena, &saved, err);
    if (status == HR_OK) {
        status = overwrite(&weights, &saved, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", path);
    }
    hr_arena_free(&arena);
    return status;
}
