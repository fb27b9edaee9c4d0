/* The bytes of a tensor that a model file keeps in another file. */
#ifndef HR_ENGINE_GRAPH_FORMATS_EXTERNAL_DATA_H
#define HR_ENGINE_GRAPH_FORMATS_EXTERNAL_DATA_H

#include "core/arena.h"
#include "core/error.h"

/* Reads `size` bytes into `arena`, once the file is known to have them. `location` starts at the folder of
 * `model_path`, and must not lead out of it, also by a symbolic link. */
HR_MUST_USE hr_status hr_read_external_data(const char *model_path, const char *location, uint64_t offset,
                                            size_t size, hr_arena *arena, void **out, hr_error *err);

#endif
