/* The .npy files that --input names, as the inputs of a model. */
#ifndef HR_CLI_ARRAYS_H
#define HR_CLI_ARRAYS_H

#include "command.h"

/* clang-format off */
#define ARRAYS_FLAG {"input", FLAG_TEXT, "X.npy", NULL, "The model's input; for several, their files with commas between."}
#define MODEL_DEVICE_FLAGS \
    {"threads", FLAG_COUNT, "N", "threads", "By default one for each core."}, \
    {"device", FLAG_TEXT, "cpu|cuda", "device", "Where the model runs."}
/* clang-format on */

enum { MOST_ARRAYS = 32 };

/* A flag's value is one path, commas and all, unless the model has several inputs or outputs. */
typedef struct {
    char *text;
    const char *paths[MOST_ARRAYS];
    size_t count;
} path_list;

/* Free out->text, also after a failure. */
hr_status split_paths(const arguments *args, const char *name, size_t wanted, path_list *out, hr_error *err);

typedef struct {
    hr_tensor tensors[MOST_ARRAYS];
    hr_row *rows[MOST_ARRAYS];
    size_t count;
} arrays;

size_t count_inputs(const hr_net *net);

/* Free them also after a failure. */
hr_status read_arrays(const arguments *args, const hr_net *net, arrays *out, hr_error *err);
void free_arrays(arrays *all);

/* Borrows the columns named as the inputs. A model's only input may also go by the name "image". */
hr_status arrays_of_batch(const hr_net *net, const hr_row *batch, arrays *out, hr_error *err);

/* Fails for batches whose padding validity_of() would not see. */
hr_status require_marked_padding(const hr_iter *iter, hr_error *err);

/* Which rows of an output are neither padding nor skipped; NULL if all are. `batch` may be NULL. */
const bool *validity_of(const hr_tensor *output, const hr_row *batch);

#endif
