#include "train/recipe.h"

#include "core/json.h"
#include "core/path.h"
#include "train/registries.h"

const char *const hr_precision_names[] = {"float32", "bfloat16", "float16", NULL};

static hr_status check_file_keys(const void *params, hr_error *err) {
    const hr_recipe_keys *keys = params;
    if (json_array_size(keys->layers) == 0) return hr_fail(err, HR_ERR_INVALID, "\"layers\" is empty");
    return keys->loss ? HR_OK : hr_fail(err, HR_ERR_INVALID, "\"loss\" is missing");
}

/* Those that both kinds of recipe have. */
/* clang-format off */
#define SHARED_PARAMS \
    {HR_PARAM(hr_recipe_keys, input_column, TEXTS), .fallback = "\"image\"", .min_count = 1, \
     .doc = "The column that the network takes. A recipe's layers get several as one row of features."}, \
    {HR_PARAM(hr_recipe_keys, label_column, TEXT), .fallback = "\"label\"", \
     .doc = "The column that the loss compares the last layer with."}, \
    {HR_PARAM(hr_recipe_keys, mask_column, TEXT), .fallback = "null", \
     .doc = "A column with the labels' leading axes. Only labels where it is not zero count."}, \
    {HR_PARAM(hr_recipe_keys, eval_mask_column, TEXT), .fallback = "null", \
     .doc = "Takes its place in evaluation."}, \
    {HR_PARAM(hr_recipe_keys, row_is_batch, BOOL), .fallback = "false", \
     .doc = "Takes each row as a whole batch, such as the nodes of a graph, so that no batch stage is needed."}, \
    {HR_PARAM(hr_recipe_keys, loss, OBJECT), .fallback = "null", \
     .doc = "The loss to minimise. Only a network that gives its own may lack it."}, \
    {HR_PARAM(hr_recipe_keys, metrics, TEXTS), .fallback = "null", .max_count = HR_MOST_METRICS, \
     .doc = "What to report of held-out data: accuracy, top_5 (or any other number), precision, recall, f1, " \
            "perplexity, mae, mse."}, \
    {HR_PARAM(hr_recipe_keys, epochs, INT), .fallback = "null", .max = 1e6, \
     .doc = "Passes over the training data."}, \
    {HR_PARAM(hr_recipe_keys, steps, INT), .fallback = "null", .min = 1, .max = 1e15, \
     .doc = "A limit in steps of the optimizer. With both, the earlier ends the run."}, \
    {HR_PARAM(hr_recipe_keys, early_stopping, OBJECT), .fallback = "null", \
     .doc = "Ends the run once the model stops getting better, and keeps the best weights."}, \
    {HR_PARAM(hr_recipe_keys, freeze, TEXTS), .fallback = "null", \
     .doc = "The layers that training leaves as they are, statistics too. \"*\" is any text, and \"!\" excepts."}, \
    {HR_PARAM(hr_recipe_keys, precision, CHOICE), .fallback = "\"float32\"", .choices = hr_precision_names, \
     .doc = "What the layers compute in. Weights, the loss and the optimizer stay in float32."}, \
    {HR_PARAM(hr_recipe_keys, compile, OBJECT), .fallback = "null", .doc = "The compiler's options."}, \
    {HR_PARAM(hr_recipe_keys, seed, INT), .fallback = "0", .max = INFINITY, \
     .doc = "Keys the first weights, dropout, and any pipeline or source that has no seed of its own."}
/* clang-format on */

static const hr_param file_params[] = {
    {HR_PARAM(hr_recipe_keys, pipeline, OBJECT),
     .doc =
         "A pipeline that makes the training batches. Its source's path is the run's data, or lies in it."},
    {HR_PARAM(hr_recipe_keys, eval_pipeline, OBJECT), .fallback = "null",
     .doc = "The same for held-out data, without augmentation. Needed whenever there is any."},
    {HR_PARAM(hr_recipe_keys, layers, LIST),
     .doc = "The layers, in order. Each infers the size of its input."},
    {HR_PARAM(hr_recipe_keys, optimizer, OBJECT), .doc = "The optimizer."},
    {HR_PARAM(hr_recipe_keys, start, OBJECT), .fallback = "null",
     .doc = "A file to take the first weights from."},
    HR_OPTIMIZER_PARAMS,
    SHARED_PARAMS,
};

static const hr_param network_params[] = {SHARED_PARAMS};

const hr_descriptor hr_recipe_descriptor = {"recipe", "A JSON file that says what to train, and how.",
                                            HR_PARAMS(hr_recipe_keys, file_params), check_file_keys};

const hr_descriptor hr_network_recipe_descriptor = {"network_recipe", "The keys of hr_train_network().",
                                                    HR_PARAMS(hr_recipe_keys, network_params)};

static const hr_param stopping_params[] = {
    {HR_PARAM(hr_early_stopping, metric, TEXT), .fallback = "\"eval_loss\"",
     .doc = "What to watch: eval_loss, accuracy, or one of the recipe's metrics."},
    {HR_PARAM(hr_early_stopping, patience, INT), .fallback = "3", .min = 1, .max = INFINITY,
     .doc = "The run ends this many epochs after its best."},
    {HR_PARAM(hr_early_stopping, min_delta, NUMBER), .fallback = "0", .max = INFINITY,
     .doc = "An epoch must beat the best by more than this."},
};

const hr_descriptor hr_early_stopping_descriptor = {"early_stopping",
                                                    "The keys of a recipe's early stopping.",
                                                    HR_PARAMS(hr_early_stopping, stopping_params)};

hr_status hr_override_params(const hr_descriptor *descriptor, json_t *object, const json_t *overrides,
                             hr_error *err) {
    for (size_t i = 0; json_is_object(object) && i < descriptor->param_count; i++) {
        const char *name = descriptor->params[i].name;
        json_t *value = json_object_get(overrides, name);
        if (value && !json_is_null(value) && json_object_set(object, name, value) != 0)
            return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status bind_early_stopping(hr_recipe *recipe, hr_error *err) {
    HR_TRY(hr_params_bind(&hr_early_stopping_descriptor, recipe->keys.early_stopping, &recipe->arena,
                          &recipe->early_stopping, err));
    const char *watched = recipe->early_stopping.metric;
    bool is_reported = strcmp(watched, "eval_loss") == 0 || strcmp(watched, "accuracy") == 0;
    for (size_t i = 0; i < recipe->keys.metrics.count; i++)
        is_reported |= strcmp(watched, recipe->metrics[i].name) == 0;
    if (is_reported) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"%s\" is neither eval_loss, accuracy nor one of \"metrics\"",
                   watched);
}

static hr_status bind_loss(hr_recipe *recipe, hr_error *err) {
    const hr_descriptor *descriptor;
    void *params;
    HR_TRY(hr_registry_bind(&hr_loss_registry, recipe->keys.loss, &recipe->arena, &descriptor, &params, err));
    recipe->criterion = (hr_criterion){(const hr_loss *)descriptor, params};
    return HR_OK;
}

static hr_status bind_keys(hr_recipe *recipe, const hr_descriptor *descriptor, hr_error *err) {
    hr_recipe_keys *keys = &recipe->keys;
    HR_TRY(hr_params_bind(descriptor, recipe->json, &recipe->arena, keys, err));
    if (!json_is_number(json_object_get(recipe->json, "epochs"))) keys->epochs = -1;
    if (keys->epochs < 0 && !keys->steps)
        return hr_fail(err, HR_ERR_INVALID, "\"epochs\" is missing; give it, or \"steps\"");
    hr_dtype_from_name(hr_precision_names[keys->precision], &recipe->precision);
    const char *folder = hr_path_folder(&recipe->arena, recipe->path);
    if (!folder) return hr_fail_memory(err);
    if (keys->layers) HR_TRY(hr_network_bind(keys->layers, folder, &recipe->arena, &recipe->network, err));
    if (keys->loss) HR_TRY(bind_loss(recipe, err));
    for (size_t i = 0; i < keys->metrics.count; i++)
        HR_TRY(hr_metric_parse(keys->metrics.values[i], &recipe->metrics[i], err));
    hr_status status = keys->early_stopping ? bind_early_stopping(recipe, err) : HR_OK;
    if (status != HR_OK) hr_error_prefix(err, "early_stopping");
    return status;
}

hr_status hr_recipe_bind(hr_recipe *recipe, const hr_descriptor *descriptor, json_t *json, const char *path,
                         const json_t *overrides, hr_error *err) {
    recipe->path = path;
    recipe->json = json;
    HR_TRY(hr_override_params(descriptor, json, overrides, err));
    hr_status status = bind_keys(recipe, descriptor, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}

void hr_recipe_free(hr_recipe *recipe) {
    json_decref(recipe->json);
    hr_arena_free(&recipe->arena);
}
