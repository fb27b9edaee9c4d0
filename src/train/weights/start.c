#include "train/weights/start.h"

#include "core/path.h"

typedef struct {
    hr_fitting fitting;
    const char *from;
} start_keys;

static const hr_param start_params[] = {
    {HR_PARAM(start_keys, from, TEXT), .doc = "A file of weights, or a folder with one."},
    HR_FITTING_PARAMS,
};

const hr_descriptor hr_start_descriptor = {"start", "The keys of a recipe's first weights.",
                                           HR_PARAMS(start_keys, start_params)};

/* The last dense layer, also within "sequential". *name is NULL when memory is short. */
static json_t *find_head(const json_t *layers, const char *path, hr_arena *arena, const char **name) {
    for (size_t i = json_array_size(layers); path && i-- > 0;) {
        json_t *layer = json_array_get(layers, i);
        const char *op = json_string_value(json_object_get(layer, "op"));
        const char *own = json_string_value(json_object_get(layer, "name"));
        const char *dot = *path && (!own || *own) ? "." : "";
        *name = own ? hr_arena_printf(arena, "%s%s%s", path, dot, own)
                    : hr_arena_printf(arena, "%s%s%zu", path, dot, i);
        if (!op || strcmp(op, "dense") == 0) return op ? layer : NULL;
        json_t *head = strcmp(op, "sequential") == 0
                           ? find_head(json_object_get(layer, "layers"), *name, arena, name)
                           : NULL;
        if (head) return head;
    }
    return NULL;
}

static hr_status add_new(hr_fitting *fitting, const char *name, hr_arena *arena, hr_error *err) {
    const char **names = hr_arena_array(arena, fitting->new.count + 1, sizeof *names);
    if (!name || !names) return hr_fail_memory(err);
    for (size_t i = 0; i < fitting->new.count; i++) names[i] = fitting->new.values[i];
    names[fitting->new.count] = name;
    fitting->new = (hr_text_list){names, fitting->new.count + 1};
    return HR_OK;
}

hr_status hr_start_new_head(hr_train_options *options, json_t *recipe, hr_arena *arena, hr_error *err) {
    if (!options->new_head) return HR_OK;
    const char *name = NULL;
    json_t *head = find_head(json_object_get(recipe, "layers"), "", arena, &name);
    if (!head) return hr_fail(err, HR_ERR_INVALID, "\"new_head\" needs a recipe with a dense layer");
    if (json_object_set_new(head, "units", json_integer(options->new_head)) != 0) return hr_fail_memory(err);
    return options->from || json_object_get(recipe, "start") ? add_new(&options->fitting, name, arena, err)
                                                             : HR_OK;
}

hr_status hr_start_from_recipe(hr_train_options *options, hr_recipe *recipe, hr_arena *file_arena,
                               hr_checkpoint *file, hr_error *err) {
    if (!recipe->keys.start) return HR_OK;
    start_keys keys;
    hr_status status = hr_params_bind(&hr_start_descriptor, recipe->keys.start, &recipe->arena, &keys, err);
    if (status != HR_OK) hr_error_prefix(err, "%s: start", recipe->path);
    if (status != HR_OK || options->from) return status;
    hr_fitting *given = &options->fitting;
    if (!given->rename.count) given->rename = keys.fitting.rename;
    if (!given->ignore.count) given->ignore = keys.fitting.ignore;
    for (size_t i = 0; i < keys.fitting.new.count; i++)
        HR_TRY(add_new(given, keys.fitting.new.values[i], &recipe->arena, err));
    const char *folder = hr_path_folder(&recipe->arena, recipe->path);
    options->from = folder ? hr_path_join(&recipe->arena, folder, keys.from) : NULL;
    return options->from ? hr_checkpoint_read(options->from, file_arena, file, err) : hr_fail_memory(err);
}

bool hr_start_renews_head(const hr_train_options *options, hr_recipe *recipe) {
    const char *name = NULL;
    if (!options->fitting.new.count) return false;
    if (!find_head(recipe->keys.layers, "", &recipe->arena, &name) || !name) return true;
    const char *weight = hr_arena_printf(&recipe->arena, "%s.weight", name);
    return weight && hr_name_is_chosen(options->fitting.new, weight);
}

hr_status hr_start_model(const hr_train_options *options, const hr_recipe *recipe, const hr_checkpoint *file,
                         hr_safetensors model, const hr_observer *observer, hr_error *err) {
    const hr_fitting *fitting = &options->fitting;
    HR_TRY(hr_check_patterns(recipe->keys.freeze, model, "freeze", "the model", err));
    if (options->from) return hr_fit_weights(file, fitting, model, recipe->path, observer, err);
    if (fitting->rename.count + fitting->new.count + fitting->ignore.count == 0) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "\"rename\", \"new\" and \"ignore\" need \"from\", a file of weights");
}
