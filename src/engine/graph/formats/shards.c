/* Several safetensors files, with a JSON index that says which holds each tensor. */
#include "core/buffer.h"
#include "core/json.h"
#include "core/path.h"
#include "engine/graph/formats/weight_files.h"

#include <stdlib.h>

#define USUAL_SHARD_SIZE 2000000000U

typedef struct {
    const char *index;
    json_t *map, *opened;
    hr_arena *arena;
    hr_buffer tensors;
    hr_safetensors *out;
} reader;

/* Links are followed, since a hub's cache is made of them. They can lead only to a safetensors file with
 * exactly the tensors that the index lists. */
static hr_status read_shard(reader *r, const char *name, hr_error *err) {
    if (strchr(name, '/'))
        return hr_fail(err, HR_ERR_CORRUPT, "the shard \"%s\" is not beside the index", name);
    const char *folder = hr_path_folder(r->arena, r->index);
    const char *path = folder ? hr_path_join(r->arena, folder, name) : NULL;
    if (!path || json_object_set_new(r->opened, name, json_true()) != 0) return hr_fail_memory(err);
    hr_safetensors shard;
    HR_TRY(hr_safetensors_read(path, r->arena, &shard, err));
    for (size_t i = 0; i < shard.tensor_count; i++) {
        const char *listed = json_string_value(json_object_get(r->map, shard.tensors[i].name));
        if (!listed || strcmp(listed, name) != 0)
            return hr_fail(err, HR_ERR_CORRUPT, "%s holds \"%s\", which the index does not put there", name,
                           shard.tensors[i].name);
    }
    hr_buffer_append(&r->tensors, shard.tensors, shard.tensor_count * sizeof *shard.tensors);
    if (r->out->metadata_count == 0) *r->out = shard;
    return r->tensors.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status read_shards(reader *r, hr_error *err) {
    if (json_object_size(r->map) == 0) return hr_fail(err, HR_ERR_CORRUPT, "it has no \"weight_map\"");
    const char *name;
    json_t *shard = NULL;
    json_object_foreach(r->map, name, shard) {
        if (!json_is_string(shard)) return hr_fail(err, HR_ERR_CORRUPT, "it names no file for \"%s\"", name);
        if (!json_object_get(r->opened, json_string_value(shard)))
            HR_TRY(read_shard(r, json_string_value(shard), err));
    }
    r->out->tensor_count = r->tensors.size / sizeof(hr_named_tensor);
    r->out->tensors = r->tensors.size ? hr_arena_copy(r->arena, r->tensors.data, r->tensors.size) : NULL;
    if (r->tensors.size && !r->out->tensors) return hr_fail_memory(err);
    if (r->out->tensor_count == json_object_size(r->map)) return HR_OK;
    json_object_foreach(r->map, name, shard) {
        if (!hr_safetensors_find(r->out, name)) break;
    }
    return hr_fail(err, HR_ERR_CORRUPT, "%s lacks \"%s\"", json_string_value(shard), name);
}

hr_status hr_shards_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    json_t *index;
    hr_status status = hr_json_load_file(path, &index, err);
    if (status != HR_OK) return status == HR_ERR_INVALID ? HR_ERR_CORRUPT : status;
    *out = (hr_safetensors){0};
    reader r = {path, json_object_get(index, "weight_map"), json_object(), arena, .out = out};
    status = read_shards(&r, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    hr_buffer_free(&r.tensors);
    json_decref(r.opened);
    json_decref(index);
    return status;
}

/* The tensors from `first` on that fit in a shard; at least one. */
static hr_safetensors shard_from(const hr_safetensors *all, size_t first, uint64_t room) {
    hr_safetensors shard = {all->tensors + first, 0, all->metadata, all->metadata_count};
    for (uint64_t size = 0; first + shard.tensor_count < all->tensor_count; shard.tensor_count++) {
        size += hr_tensor_bytes(&shard.tensors[shard.tensor_count].tensor);
        if (size > room && shard.tensor_count > 0) break;
    }
    return shard;
}

typedef struct {
    const char *index;
    uint64_t room;
    size_t count;
    hr_staged_file **files; /* the shards, and then the index */
    json_t *map;
    hr_arena arena;
} writer;

static hr_status stage_index(writer *w, json_int_t total, hr_error *err) {
    json_t *index = json_pack("{s:{s:I}, s:O}", "metadata", "total_size", total, "weight_map", w->map);
    char *text = json_dumps(index, JSON_INDENT(2));
    hr_staged_file **file = &w->files[w->count];
    hr_status status = text ? hr_staged_create(w->index, file, err) : hr_fail_memory(err);
    if (status == HR_OK) status = hr_staged_write(*file, 0, text, strlen(text), err);
    free(text);
    json_decref(index);
    return status == HR_OK ? hr_staged_finish(*file, err) : status;
}

static hr_status stage(writer *w, const hr_safetensors *contents, hr_error *err) {
    int stem = (int)(strlen(w->index) - strlen(HR_SHARD_INDEX_SUFFIX));
    size_t first = 0, total = 0;
    for (size_t i = 0; i < w->count; i++) {
        hr_safetensors shard = shard_from(contents, first, w->room);
        const char *path =
            hr_arena_printf(&w->arena, "%.*s-%05zu-of-%05zu.safetensors", stem, w->index, i + 1, w->count);
        if (!path) return hr_fail_memory(err);
        HR_TRY(hr_staged_create(path, &w->files[i], err));
        HR_TRY(hr_safetensors_write(&shard, w->files[i], err));
        HR_TRY(hr_staged_finish(w->files[i], err));
        for (size_t k = 0; k < shard.tensor_count; k++, first++) {
            total += hr_tensor_bytes(&shard.tensors[k].tensor);
            if (json_object_set_new(w->map, shard.tensors[k].name, json_string(hr_path_name(path))) != 0)
                return hr_fail(err, HR_ERR_INVALID, "%s: an index can hold only names in UTF-8", path);
        }
    }
    return stage_index(w, (json_int_t)total, err);
}

/* An old index goes first and the new one comes last, so that none ever lists a mixture of shards. */
static hr_status publish(writer *w, bool replace, hr_error *err) {
    if (hr_path_kind_of(w->index) != HR_PATH_MISSING) {
        if (!replace) return hr_staged_publish(w->files[w->count], false, err);
        if (remove(w->index) != 0) return hr_fail_errno(err, "%s: cannot replace it", w->index);
    }
    for (size_t i = 0; i < w->count; i++) HR_TRY(hr_staged_publish(w->files[i], replace, err));
    HR_TRY(hr_sync_folder_of(w->index, err));
    HR_TRY(hr_staged_publish(w->files[w->count], replace, err));
    return hr_sync_folder_of(w->index, err);
}

hr_status hr_shards_write(const hr_safetensors *contents, const char *path, hr_weight_file_options options,
                          hr_error *err) {
    if (contents->tensor_count == 0) return hr_fail(err, HR_ERR_INVALID, "%s: there are no tensors", path);
    writer w = {path, options.shard_size ? options.shard_size : USUAL_SHARD_SIZE, .map = json_object()};
    for (size_t first = 0; first < contents->tensor_count; w.count++)
        first += shard_from(contents, first, w.room).tensor_count;
    w.files = hr_arena_array(&w.arena, w.count + 1, sizeof(hr_staged_file *));
    hr_status status = w.files && w.map ? stage(&w, contents, err) : hr_fail_memory(err);
    if (status == HR_OK) status = publish(&w, options.replace, err);
    for (size_t i = 0; w.files && i <= w.count; i++) hr_staged_free(w.files[i]);
    json_decref(w.map);
    hr_arena_free(&w.arena);
    return status;
}
