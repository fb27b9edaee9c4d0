#include "train/checkpoint.h"

#include "core/path.h"
#include "engine/graph/formats/weight_files.h"
#include "train/variables.h"

static hr_status parse_classes(const json_t *list, hr_arena *arena, hr_classes *out, hr_error *err) {
    size_t count = json_array_size(list);
    const char **names = hr_arena_array(arena, count, sizeof *names);
    if (!names) return hr_fail_memory(err);
    out->names = names;
    for (; out->count < count && json_is_string(json_array_get(list, out->count)); out->count++) {
        names[out->count] = hr_arena_text(arena, json_string_value(json_array_get(list, out->count)));
        if (!names[out->count]) return hr_fail_memory(err);
    }
    if (json_is_array(list) && out->count == count) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "%s: the metadata has no list of names under \"classes\"",
                   out->origin);
}

static bool is_for_resuming(const char *name) {
    static const char *const prefixes[] = {"optimizer/", "progress/", "best/"};
    for (size_t i = 0; i < HR_COUNTOF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

static hr_status pick_weights(hr_checkpoint *checkpoint, hr_arena *arena, hr_error *err) {
    const hr_safetensors *contents = &checkpoint->contents;
    hr_named_tensor *weights = hr_arena_array(arena, contents->tensor_count, sizeof *weights);
    if (!weights) return hr_fail_memory(err);
    checkpoint->weights = (hr_safetensors){.tensors = weights};
    for (size_t i = 0; i < contents->tensor_count; i++)
        if (!is_for_resuming(contents->tensors[i].name))
            weights[checkpoint->weights.tensor_count++] = contents->tensors[i];
    return HR_OK;
}

hr_status hr_checkpoint_read(const char *path, hr_arena *arena, hr_checkpoint *out, hr_error *err) {
    bool is_folder = hr_path_kind_of(path) == HR_PATH_FOLDER;
    path = is_folder ? hr_weight_file_within(arena, path, HR_CHECKPOINT_NAME ".safetensors")
                     : hr_arena_text(arena, path);
    if (!path) return hr_fail_memory(err);
    *out = (hr_checkpoint){.path = path, .classes.origin = path};
    HR_TRY(hr_weight_file_read(path, arena, &out->contents, err));
    out->weights = out->contents;
    const char *version = hr_safetensors_metadata(&out->contents, HR_CHECKPOINT_VERSION_KEY);
    if (!version) return HR_OK;
    if (strcmp(version, "1") != 0 && strcmp(version, HR_CHECKPOINT_VERSION) != 0)
        return hr_fail(
            err, HR_ERR_UNSUPPORTED,
            "%s: the checkpoint has version %s, and this Headrace reads up to " HR_CHECKPOINT_VERSION, path,
            version);
    HR_TRY(pick_weights(out, arena, err));
    const char *text = hr_safetensors_metadata(&out->contents, "classes");
    json_t *list = text ? json_loads(text, 0, NULL) : NULL;
    hr_status status = parse_classes(list, arena, &out->classes, err);
    json_decref(list);
    return status;
}

hr_status hr_checkpoint_recipe(const hr_checkpoint *checkpoint, json_t **out, hr_error *err) {
    const char *text = hr_safetensors_metadata(&checkpoint->contents, "recipe");
    if (!text) return hr_fail(err, HR_ERR_INVALID, "%s: the file holds no recipe", checkpoint->path);
    json_error_t syntax;
    *out = json_loads(text, 0, &syntax);
    return *out
               ? HR_OK
               : hr_fail(err, HR_ERR_CORRUPT, "%s: its recipe is damaged: %s", checkpoint->path, syntax.text);
}

static hr_status check_fit(const hr_checkpoint *checkpoint, const hr_named_tensor *wanted, hr_error *err) {
    const hr_tensor *saved = hr_safetensors_find(&checkpoint->contents, wanted->name);
    if (!saved) return hr_fail(err, HR_ERR_TYPE, "the checkpoint has no \"%s\"", wanted->name);
    hr_type found = hr_type_of_tensor(saved), needed = hr_type_of_tensor(&wanted->tensor);
    return hr_variable_expect(wanted->name, "checkpoint", &found, &needed, err);
}

static hr_status check_all_fit(const hr_checkpoint *checkpoint, hr_safetensors tensors, hr_error *err) {
    hr_status status = HR_OK;
    for (size_t i = 0; status == HR_OK && i < tensors.tensor_count; i++)
        status = check_fit(checkpoint, &tensors.tensors[i], err);
    if (status != HR_OK) hr_error_prefix(err, "%s", checkpoint->path);
    return status;
}

hr_status hr_checkpoint_fill(const hr_checkpoint *checkpoint, hr_safetensors tensors, hr_error *err) {
    HR_TRY(check_all_fit(checkpoint, tensors, err));
    for (size_t i = 0; i < tensors.tensor_count; i++) {
        const hr_named_tensor *wanted = &tensors.tensors[i];
        const hr_tensor *saved = hr_safetensors_find(&checkpoint->contents, wanted->name);
        if (hr_tensor_bytes(saved) > 0) memcpy(wanted->tensor.data, saved->data, hr_tensor_bytes(saved));
    }
    return HR_OK;
}

hr_status hr_checkpoint_fill_weights(const hr_checkpoint *checkpoint, hr_safetensors weights,
                                     const char *recipe, hr_error *err) {
    HR_TRY(check_all_fit(checkpoint, weights, err));
    for (size_t i = 0; i < checkpoint->weights.tensor_count; i++) {
        const char *name = checkpoint->weights.tensors[i].name;
        if (!hr_safetensors_find(&weights, name))
            return hr_fail(err, HR_ERR_TYPE, "%s: no layer%s%s takes \"%s\"", checkpoint->path,
                           recipe ? " of " : "", recipe ? recipe : "", name);
    }
    return hr_checkpoint_fill(checkpoint, weights, err);
}
