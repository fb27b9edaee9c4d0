/* The two sources that only a program can give: arrays, and a function. */
#ifndef HR_DATASET_SOURCES_IN_MEMORY_H
#define HR_DATASET_SOURCES_IN_MEMORY_H

#include "dataset/source.h"
#include "headrace/function.h"

typedef struct {
    hr_schema schema;
    uint64_t rows;
    const hr_tensor *arrays; /* one for each column; or NULL, and then the two below are set */
    hr_read_fn read;
    void *context;
} hr_in_memory_params;

extern const hr_source_kind hr_source_in_memory;

/* Both check their arguments and fill `out` with copies of the descriptions, not of the elements. */
HR_MUST_USE hr_status hr_describe_arrays(hr_in_memory_params *out, const char *const *names,
                                         const hr_tensor *arrays, size_t count, hr_arena *arena,
                                         hr_error *err);
HR_MUST_USE hr_status hr_describe_columns(hr_in_memory_params *out, const hr_column *columns, size_t count,
                                          hr_arena *arena, hr_error *err);

#endif
