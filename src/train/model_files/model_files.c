#include "train/model_files/model_files.h"

#include "core/json.h"
#include "core/path.h"
#include "engine/graph/formats/mindir/mindir.h"
#include "engine/graph/formats/onnx.h"
#include "engine/graph/net/export/export.h"
#include "train/registries.h"

#include <string.h>

static const hr_param file_params[] = {
    {HR_PARAM(hr_model_file_options, recipe, TEXT), .fallback = "null",
     .doc = "The layers for weights from elsewhere, or the preprocessing for a model from elsewhere. It "
            "replaces a checkpoint's own."},
    {HR_PARAM(hr_model_file_options, data, TEXT), .fallback = "null",
     .doc = "A data set for the recipe, to show what the network takes, if the weights' file does not say."},
    {HR_PARAM(hr_model_file_options, shape, INTS), .fallback = "null", .min = 1, .max = INT32_MAX,
     .max_count = HR_MAX_RANK, .doc = "Instead, the shape of a batch of floats."},
};

const hr_descriptor hr_model_file_descriptor = {"model_file", "The options of hr_net_open().",
                                                HR_PARAMS(hr_model_file_options, file_params)};

typedef struct {
    bool force;
    hr_int_list fixed_shape;
} output_options;

static const hr_param output_params[] = {
    {HR_PARAM(output_options, force, BOOL), .fallback = "false", .doc = "Replaces a file of the same name."},
    {HR_PARAM(output_options, fixed_shape, INTS), .fallback = "null", .min = 1, .max = INT32_MAX,
     .max_count = HR_MAX_RANK,
     .doc = "For MindIR, the shape of the first input. By default each free axis is 1."},
};

const hr_descriptor hr_model_output_descriptor = {"model_output", "The options of hr_net_save().",
                                                  HR_PARAMS(output_options, output_params)};

static hr_status take_preprocessing(hr_net *net, const char *path, hr_error *err) {
    json_t *json;
    HR_TRY(hr_json_load_file(path, &json, err));
    hr_recipe recipe = {0};
    hr_status status = hr_recipe_bind(&recipe, &hr_recipe_descriptor, json, path, NULL, err);
    if (status == HR_OK && !recipe.keys.eval_pipeline)
        status = hr_fail(err, HR_ERR_INVALID, "%s has no \"eval_pipeline\"", path);
    if (status == HR_OK) {
        hr_net_set_metadata(net, HR_METADATA_VERSION_KEY, HR_METADATA_VERSION);
        hr_net_keep_preprocessing(net, &recipe);
    }
    hr_recipe_free(&recipe);
    return status == HR_OK && net->failed ? hr_fail_memory(err) : status;
}

static hr_status check_metadata_version(const hr_net *net, const char *path, hr_error *err) {
    const char *version = hr_net_find_metadata(net, HR_METADATA_VERSION_KEY);
    if (!version || strcmp(version, HR_METADATA_VERSION) == 0) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "%s: its metadata has version %s, and this Headrace reads up to " HR_METADATA_VERSION,
                   path, version);
}

static hr_status open_with(const char *path, const hr_model_file_options *options, hr_net **out,
                           hr_error *err) {
    bool is_mindir = hr_path_has_suffix(path, ".mindir");
    if (!is_mindir && !hr_path_has_suffix(path, ".onnx"))
        return hr_net_of_checkpoint(path, options, out, err);
    if (options->shape.values)
        return hr_fail(err, HR_ERR_INVALID, "%s holds a whole model, so it takes no shape", path);
    HR_TRY((is_mindir ? hr_mindir_read : hr_onnx_read)(path, out, err));
    hr_status status = check_metadata_version(*out, path, err);
    if (status == HR_OK && options->recipe) status = take_preprocessing(*out, options->recipe, err);
    if (status == HR_OK) return HR_OK;
    hr_net_free(*out);
    *out = NULL;
    return status;
}

hr_status hr_net_open(const char *path, const hr_arg *options, hr_net **out, hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_model_file_options bound;
    hr_status status = hr_params_bind_args(&hr_model_file_descriptor, options, &arena, &bound, err);
    if (status == HR_OK) status = open_with(path, &bound, out, err);
    hr_arena_free(&arena);
    return status;
}

static hr_status save_with(const hr_net *net, const char *path, const output_options *options,
                           hr_error *err) {
    if (hr_path_has_suffix(path, ".mindir"))
        return hr_mindir_write_for(net, options->fixed_shape, path, options->force, err);
    if (options->fixed_shape.count)
        return hr_fail(err, HR_ERR_INVALID, "%s: only MindIR takes a fixed shape", path);
    if (hr_path_has_suffix(path, ".onnx")) return hr_onnx_write(net, path, options->force, err);
    return hr_fail(err, HR_ERR_INVALID, "%s: a model's file ends in .onnx or .mindir", path);
}

hr_status hr_net_save(const hr_net *net, const char *path, const hr_arg *options, hr_error *err) {
    hr_arena arena = {0};
    output_options bound;
    hr_status status = hr_params_bind_args(&hr_model_output_descriptor, options, &arena, &bound, err);
    if (status == HR_OK) status = save_with(net, path, &bound, err);
    hr_arena_free(&arena);
    return status;
}

hr_status hr_net_trace(hr_net_build_fn build, hr_net_name_fn name_of, void *context, const hr_column *inputs,
                       size_t count, hr_net **out, hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_net_port *ports = hr_arena_array(&arena, count, sizeof *ports);
    if (!ports) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        bool shares_batch = inputs[i].shape.rank > 0 && inputs[i].shape.dims[0] == inputs[0].shape.dims[0];
        ports[i] = (hr_net_port){inputs[i], {shares_batch ? "batch" : NULL}};
    }
    hr_status status =
        hr_net_export(&(hr_net_source){"the network", build, name_of, context, ports, count}, out, err);
    hr_arena_free(&arena);
    return status;
}
