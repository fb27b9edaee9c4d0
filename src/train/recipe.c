#include "train/recipe.h"

#include "core/json.h"
#include "train/registries.h"

#include <math.h>

static bool names_data(const json_t *pipeline) {
    const json_t *source = json_object_get(pipeline, "source");
    return source &&
           (!json_is_object(source) || json_object_get(source, "path") || json_object_get(source, "inputs"));
}

static hr_status check_keys(const void *params, hr_error *err) {
    const hr_recipe_keys *keys = params;
    if (names_data(keys->pipeline) || names_data(keys->eval_pipeline))
        return hr_fail(err, HR_ERR_INVALID,
                       "a recipe's pipelines have no \"source\" with a path: each run names its data");
    if (json_array_size(keys->layers) == 0) return hr_fail(err, HR_ERR_INVALID, "\"layers\" is empty");
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(hr_recipe_keys, pipeline, OBJECT),
     .doc = "The pipeline that makes the training batches. Its source, if it has one, has no path."},
    {HR_PARAM(hr_recipe_keys, eval_pipeline, OBJECT), .fallback = "null",
     .doc = "The same for held-out data, without augmentation. Needed whenever there is any. With a source of "
            "its own, it reads the training data unless it is given other data."},
    {HR_PARAM(hr_recipe_keys, input_column, TEXT), .fallback = "\"image\"",
     .doc = "The column that the first layer takes."},
    {HR_PARAM(hr_recipe_keys, label_column, TEXT), .fallback = "\"label\"",
     .doc = "The column that the loss compares the last layer with."},
    {HR_PARAM(hr_recipe_keys, layers, LIST),
     .doc = "The layers, in order. Each infers the size of its input."},
    {HR_PARAM(hr_recipe_keys, loss, OBJECT), .doc = "The loss to minimise."},
    {HR_PARAM(hr_recipe_keys, optimizer, OBJECT), .doc = "The optimizer."},
    {HR_PARAM(hr_recipe_keys, learning_rate, NUMBER), .max = INFINITY,
     .doc = "The learning rate at its peak."},
    {HR_PARAM(hr_recipe_keys, schedule, OBJECT), .fallback = "null",
     .doc = "How the learning rate changes from step to step; by default it does not."},
    {HR_PARAM(hr_recipe_keys, epochs, INT), .max = 1e6, .doc = "Passes over the training data."},
    {HR_PARAM(hr_recipe_keys, seed, INT), .fallback = "0", .max = INFINITY,
     .doc = "Keys the first weights, and any pipeline or source that has no seed of its own."},
};

const hr_descriptor hr_recipe_descriptor = {"recipe", "A JSON file that says what to train, and how.",
                                            HR_PARAMS(hr_recipe_keys, params), check_keys};

static hr_status apply_overrides(json_t *recipe, const json_t *overrides, hr_error *err) {
    for (size_t i = 0; json_is_object(recipe) && i < HR_COUNTOF(params); i++) {
        json_t *value = json_object_get(overrides, params[i].name);
        if (!value || json_is_null(value)) continue;
        if (json_object_set(recipe, params[i].name, value) != 0) return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status bind_part(hr_recipe *recipe, const hr_registry *registry, json_t *object, hr_part *part,
                           hr_error *err) {
    return hr_registry_bind(registry, object, &recipe->arena, &part->descriptor, &part->params, err);
}

static hr_status bind_recipe(hr_recipe *recipe, hr_error *err) {
    const hr_recipe_keys *keys = &recipe->keys;
    HR_TRY(hr_params_bind(&hr_recipe_descriptor, recipe->json, &recipe->arena, &recipe->keys, err));
    HR_TRY(hr_network_bind(keys->layers, &recipe->arena, &recipe->network, err));
    HR_TRY(bind_part(recipe, &hr_loss_registry, keys->loss, &recipe->loss, err));
    HR_TRY(bind_part(recipe, &hr_optimizer_registry, keys->optimizer, &recipe->optimizer, err));
    if (keys->schedule)
        return bind_part(recipe, &hr_schedule_registry, keys->schedule, &recipe->schedule, err);
    return hr_registry_find(&hr_schedule_registry, "constant", &recipe->schedule.descriptor, err);
}

hr_status hr_recipe_load(hr_recipe *recipe, const char *path, const json_t *overrides, hr_error *err) {
    recipe->path = path;
    HR_TRY(hr_json_load_file(path, &recipe->json, err));
    HR_TRY(apply_overrides(recipe->json, overrides, err));
    hr_status status = bind_recipe(recipe, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}

void hr_recipe_free(hr_recipe *recipe) {
    json_decref(recipe->json);
    hr_arena_free(&recipe->arena);
}
