#include "engine/graph/formats/weight_files.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/path.h"

#include <jansson.h>

hr_weight_format hr_weight_format_named(const char *path) {
    if (hr_path_has_suffix(path, ".safetensors")) return HR_WEIGHTS_SAFETENSORS;
    if (hr_path_has_suffix(path, HR_SHARD_INDEX_SUFFIX)) return HR_WEIGHTS_SHARDED;
    if (hr_path_has_suffix(path, ".ckpt")) return HR_WEIGHTS_CKPT;
    return hr_path_has_suffix(path, ".npz") ? HR_WEIGHTS_NPZ : HR_NOT_WEIGHTS;
}

const char *hr_weight_file_within(hr_arena *arena, const char *folder, const char *usual) {
    const char *const names[] = {usual, "model.safetensors", "model" HR_SHARD_INDEX_SUFFIX};
    for (size_t i = 0; i < HR_COUNTOF(names); i++)
        if (hr_path_kind_within(folder, names[i]) != HR_PATH_MISSING)
            return hr_path_join(arena, folder, names[i]);
    return hr_path_join(arena, folder, usual);
}

/* A safetensors file begins with a length that may be any of the other marks, so it is tested first. A ckpt
 * file has no mark, but begins with field 1 of a message. */
static hr_weight_format recognise(const char *path) {
    uint8_t start[9] = {0};
    hr_span bytes = {start, hr_peek_file(path, start, sizeof start)};
    hr_weight_format named = hr_weight_format_named(path);
    if (start[8] == '{' && hr_load_u32le(start + 4) == 0) return HR_WEIGHTS_SAFETENSORS;
    if (hr_span_starts_with(bytes, "PK")) return HR_WEIGHTS_NPZ;
    if (start[0] == '{' || named == HR_WEIGHTS_SHARDED) return HR_WEIGHTS_SHARDED;
    return start[0] == 0x0A ? HR_WEIGHTS_CKPT : named;
}

static hr_status check_names(const hr_safetensors *contents, const char *path, hr_error *err) {
    json_t *seen = json_object();
    hr_status status = seen ? HR_OK : hr_fail_memory(err);
    for (size_t i = 0; status == HR_OK && i < contents->tensor_count; i++) {
        const char *name = contents->tensors[i].name;
        if (json_object_get(seen, name))
            status = hr_fail(err, HR_ERR_CORRUPT, "%s: two tensors are named \"%s\"", path, name);
        else if (json_object_set_new(seen, name, json_true()) != 0)
            status = hr_fail(err, HR_ERR_CORRUPT, "%s: the name of tensor %zu is not UTF-8", path, i);
    }
    json_decref(seen);
    return status;
}

hr_status hr_weight_file_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    *out = (hr_safetensors){0};
    switch (recognise(path)) {
    case HR_WEIGHTS_SHARDED: HR_TRY(hr_shards_read(path, arena, out, err)); break;
    case HR_WEIGHTS_CKPT: HR_TRY(hr_ckpt_read(path, arena, out, err)); break;
    case HR_WEIGHTS_NPZ: HR_TRY(hr_npz_read(path, arena, out, err)); break;
    default: return hr_safetensors_read(path, arena, out, err);
    }
    return check_names(out, path, err);
}

static hr_status fill(const hr_safetensors *contents, const char *path, hr_staged_file *file, hr_error *err) {
    hr_weight_format format = hr_weight_format_named(path);
    if (format == HR_WEIGHTS_CKPT) return hr_ckpt_write(contents, file, err);
    return (format == HR_WEIGHTS_NPZ ? hr_npz_write : hr_safetensors_write)(contents, file, err);
}

hr_status hr_weight_file_write(const hr_safetensors *contents, const char *path,
                               hr_weight_file_options options, hr_error *err) {
    HR_TRY(check_names(contents, path, err));
    for (size_t i = 0; i < contents->tensor_count; i++)
        if (hr_dtype_is_span(contents->tensors[i].tensor.dtype))
            return hr_fail(err, HR_ERR_TYPE, "%s: \"%s\" does not hold numbers", path,
                           contents->tensors[i].name);
    if (hr_weight_format_named(path) == HR_WEIGHTS_SHARDED)
        return hr_shards_write(contents, path, options, err);
    hr_staged_file *file;
    HR_TRY(hr_staged_create(path, &file, err));
    hr_status status = fill(contents, path, file, err);
    if (status == HR_OK) status = hr_staged_commit(file, options.replace, err);
    hr_staged_free(file);
    return status;
}
