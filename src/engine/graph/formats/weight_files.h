/* Files of named tensors, in any of the formats that we know. */
#ifndef HR_ENGINE_GRAPH_FORMATS_WEIGHT_FILES_H
#define HR_ENGINE_GRAPH_FORMATS_WEIGHT_FILES_H

#include "engine/graph/formats/safetensors.h"

#define HR_SHARD_INDEX_SUFFIX ".safetensors.index.json"

typedef enum {
    HR_NOT_WEIGHTS,
    HR_WEIGHTS_SAFETENSORS,
    HR_WEIGHTS_SHARDED,
    HR_WEIGHTS_CKPT,
    HR_WEIGHTS_NPZ,
} hr_weight_format;

/* By the extension. */
hr_weight_format hr_weight_format_named(const char *path);

/* The file `usual` in `folder`, or else the weights as a model hub names them. NULL when memory is short. */
const char *hr_weight_file_within(hr_arena *arena, const char *folder, const char *usual);

/* Tells the format by the contents. Names come once, and are UTF-8. What *out points at lies in `arena`. */
HR_MUST_USE hr_status hr_weight_file_read(const char *path, hr_arena *arena, hr_safetensors *out,
                                          hr_error *err);

typedef struct {
    bool replace;        /* otherwise a name that is taken is HR_ERR_EXISTS */
    uint64_t shard_size; /* in bytes; 0 is 2 GB */
} hr_weight_file_options;

/* Atomically, in the format of the extension, and as safetensors if it names none. An .npz file holds no
 * metadata. */
HR_MUST_USE hr_status hr_weight_file_write(const hr_safetensors *contents, const char *path,
                                           hr_weight_file_options options, hr_error *err);

/* Each format alone. A writer fills `file`, which the caller then finishes and publishes. */

HR_MUST_USE hr_status hr_ckpt_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err);
HR_MUST_USE hr_status hr_ckpt_write(const hr_safetensors *contents, hr_staged_file *file, hr_error *err);

HR_MUST_USE hr_status hr_npz_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err);
HR_MUST_USE hr_status hr_npz_write(const hr_safetensors *contents, hr_staged_file *file, hr_error *err);

HR_MUST_USE hr_status hr_shards_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err);
HR_MUST_USE hr_status hr_shards_write(const hr_safetensors *contents, const char *path,
                                      hr_weight_file_options options, hr_error *err);

#endif
