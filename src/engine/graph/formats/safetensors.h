/* The safetensors format: the length of a JSON header, the header, and the tensors' bytes end to end. */
#ifndef HR_ENGINE_GRAPH_FORMATS_SAFETENSORS_H
#define HR_ENGINE_GRAPH_FORMATS_SAFETENSORS_H

#include "core/staged_file.h"
#include "core/tensor.h"

typedef struct {
    const char *name;
    hr_tensor tensor;
} hr_named_tensor;

typedef struct {
    const char *key, *value;
} hr_metadata_entry;

/* A view. Names, keys and values are UTF-8, and tensors hold numbers. */
typedef struct {
    const hr_named_tensor *tensors;
    size_t tensor_count;
    const hr_metadata_entry *metadata;
    size_t metadata_count;
} hr_safetensors;

/* Fills `file`, which the caller then finishes and publishes. */
HR_MUST_USE hr_status hr_safetensors_write(const hr_safetensors *contents, hr_staged_file *file,
                                           hr_error *err);

/* Checks every size against the file before it allocates for it. What *out points at lies in `arena`. */
HR_MUST_USE hr_status hr_safetensors_read(const char *path, hr_arena *arena, hr_safetensors *out,
                                          hr_error *err);

/* Both give NULL if there is none. */
const hr_tensor *hr_safetensors_find(const hr_safetensors *contents, const char *name);
const char *hr_safetensors_metadata(const hr_safetensors *contents, const char *key);

#endif
