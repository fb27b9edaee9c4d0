/* The public functions for files of weights. */
#include "headrace/weights.h"

#include "engine/graph/formats/weight_files.h"
#include "train/weights/fitting.h"
#include "train/weights/weights.h"

#include <math.h>
#include <stdlib.h>

struct hr_weights {
    hr_checkpoint file;
    hr_arena arena;
};

typedef struct {
    hr_text_list rename;
    bool keep_names, force;
    double shard_size;
} saving;

static const hr_param fitting_params[] = {HR_FITTING_PARAMS};

static const hr_param saving_params[] = {
    {HR_PARAM(saving, rename, TEXTS), .fallback = "null", .doc = "Rules of the form OLD=NEW, applied first."},
    {HR_PARAM(saving, keep_names, BOOL), .fallback = "false",
     .doc = "Does not give a .ckpt file MindSpore's names, nor take them from one that is converted."},
    {HR_PARAM(saving, shard_size, NUMBER), .fallback = "2000", .min = 1e-6, .max = 1e9,
     .doc = "The megabytes of each file beside a .safetensors.index.json."},
    {HR_PARAM(saving, force, BOOL), .fallback = "false", .doc = "Replaces a file that is there."},
};

const hr_descriptor hr_weights_fill_descriptor = {"weights_fill", "The options of hr_weights_fill().",
                                                  HR_PARAMS(hr_fitting, fitting_params)};
const hr_descriptor hr_weights_save_descriptor = {
    "weights_save", "The options of hr_weights_save() and hr_weights_convert().",
    HR_PARAMS(saving, saving_params)};

hr_status hr_weights_open(const char *path, hr_weights **out, hr_error *err) {
    hr_weights *weights = calloc(1, sizeof *weights);
    hr_status status =
        weights ? hr_checkpoint_read(path, &weights->arena, &weights->file, err) : hr_fail_memory(err);
    if (status != HR_OK) hr_weights_free(weights);
    *out = status == HR_OK ? weights : NULL;
    return status;
}

void hr_weights_free(hr_weights *weights) {
    if (weights) hr_arena_free(&weights->arena);
    free(weights);
}

const char *hr_weights_get(const hr_weights *weights, size_t index, hr_tensor *out) {
    if (index >= weights->file.weights.tensor_count) return NULL;
    *out = weights->file.weights.tensors[index].tensor;
    return weights->file.weights.tensors[index].name;
}

static hr_status pair_up(const char *const *names, const hr_tensor *tensors, size_t count, hr_arena *arena,
                         hr_safetensors *out, hr_error *err) {
    hr_named_tensor *pairs = hr_arena_array(arena, count, sizeof *pairs);
    if (!pairs) return hr_fail_memory(err);
    *out = (hr_safetensors){.tensors = pairs, .tensor_count = count};
    for (size_t i = 0; i < count; i++) {
        if (!names[i]) return hr_fail(err, HR_ERR_INVALID, "tensor %zu has no name", i);
        pairs[i] = (hr_named_tensor){names[i], tensors[i]};
    }
    return HR_OK;
}

hr_status hr_weights_fill(const hr_weights *weights, const char *const *names, const hr_tensor *tensors,
                          size_t count, const hr_arg *options, const hr_observer *observer, hr_error *err) {
    hr_arena arena = {0};
    hr_fitting fitting;
    hr_safetensors model;
    hr_status status = hr_params_bind_args(&hr_weights_fill_descriptor, options, &arena, &fitting, err);
    if (status == HR_OK) status = pair_up(names, tensors, count, &arena, &model, err);
    if (status == HR_OK) status = hr_fit_weights(&weights->file, &fitting, model, NULL, observer, err);
    hr_arena_free(&arena);
    return status;
}

/* `origin` is the file that the tensors come from, or NULL. */
static hr_status save(hr_safetensors contents, const char *origin, const char *path, const hr_arg *args,
                      hr_arena *arena, hr_error *err) {
    saving options;
    HR_TRY(hr_params_bind_args(&hr_weights_save_descriptor, args, arena, &options, err));
    HR_TRY(hr_rename(options.rename, &contents, arena, err));
    if (!options.keep_names && hr_weight_format_named(path) == HR_WEIGHTS_CKPT)
        HR_TRY(hr_names_to_mindspore(&contents, arena, err));
    else if (!options.keep_names && origin && hr_weight_format_named(origin) == HR_WEIGHTS_CKPT)
        HR_TRY(hr_names_from_mindspore(&contents, arena, err));
    hr_weight_file_options how = {options.force, (uint64_t)ceil(options.shard_size * 1e6)};
    return hr_weight_file_write(&contents, path, how, err);
}

hr_status hr_save_named_tensors(hr_safetensors contents, const char *path, const hr_arg *options,
                                hr_error *err) {
    hr_arena arena = {0};
    hr_status status = save(contents, NULL, path, options, &arena, err);
    hr_arena_free(&arena);
    return status;
}

hr_status hr_weights_save(const char *const *names, const hr_tensor *tensors, size_t count, const char *path,
                          const hr_arg *options, hr_error *err) {
    hr_arena arena = {0};
    hr_safetensors contents;
    hr_status status = pair_up(names, tensors, count, &arena, &contents, err);
    if (status == HR_OK) status = save(contents, NULL, path, options, &arena, err);
    hr_arena_free(&arena);
    return status;
}

/* Without what only resuming needs, and without MindSpore's checksum of the old names. */
static hr_status keep_metadata(const hr_safetensors *from, hr_safetensors *to, hr_arena *arena,
                               hr_error *err) {
    static const char *const stale[] = {"position", "held_out", "crc_num"};
    hr_metadata_entry *entries = hr_arena_array(arena, from->metadata_count, sizeof *entries);
    if (!entries) return hr_fail_memory(err);
    to->metadata = entries;
    to->metadata_count = 0;
    for (size_t i = 0; i < from->metadata_count; i++)
        if (!hr_name_is_chosen((hr_text_list){stale, HR_COUNTOF(stale)}, from->metadata[i].key))
            entries[to->metadata_count++] = from->metadata[i];
    return HR_OK;
}

hr_status hr_weights_convert(const char *from, const char *to, const hr_arg *options,
                             const hr_observer *observer, hr_error *err) {
    if (hr_weight_format_named(to) == HR_NOT_WEIGHTS)
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: expected .safetensors, " HR_SHARD_INDEX_SUFFIX ", .ckpt or .npz", to);
    hr_weights *weights;
    HR_TRY(hr_weights_open(from, &weights, err));
    const hr_checkpoint *file = &weights->file;
    hr_safetensors contents = file->weights;
    size_t others = file->contents.tensor_count - contents.tensor_count;
    hr_status status = keep_metadata(&file->contents, &contents, &weights->arena, err);
    if (status == HR_OK) status = save(contents, file->path, to, options, &weights->arena, err);
    if (status == HR_OK && others)
        hr_notice(observer, "%s: the %zu tensors for resuming its run are left out", from, others);
    if (status == HR_OK && contents.metadata_count && hr_weight_format_named(to) == HR_WEIGHTS_NPZ)
        hr_notice(observer, "%s: its metadata is left out, since .npz holds none", from);
    hr_weights_free(weights);
    return status;
}
