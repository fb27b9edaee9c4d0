/* Layers with named variables, for any graph. `headrace help` lists the layers and their parameters.
 * Threads: one caller at a time for a set of variables and its traces. */
#ifndef HEADRACE_NN_H
#define HEADRACE_NN_H

#include "headrace/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a model keeps from one graph to the next. A variable is made when a layer first asks for it, under
 * the name and with the layout that it has in PyTorch. */
typedef struct hr_variables hr_variables;

/* `seed` keys the first values, and the draws of dropout. Gives NULL when memory is short.
 * Ownership: free it after the graphs and plans that use it. */
HR_API hr_variables *hr_variables_new(uint64_t seed);
HR_API void hr_variables_free(hr_variables *variables); /* NULL is allowed */

/* Gives the name of a variable, or NULL past the last. The data of *out may be changed between runs. Both
 * live as long as `variables`. */
HR_API const char *hr_variables_get(const hr_variables *variables, size_t index, hr_tensor *out);

/* As hr_weights_save(), and replaces any file at `path` atomically. */
HR_API HR_MUST_USE hr_status hr_variables_save(const hr_variables *variables, const char *path,
                                               hr_error *err);

/* Overwrites the variables as hr_weights_fill() does without options, so trace the model first.
 * Errors: HR_ERR_TYPE for tensors that are missing, extra or misshapen. A failure changes nothing. */
HR_API HR_MUST_USE hr_status hr_variables_load(hr_variables *variables, const char *path, hr_error *err);

/* The layers of one graph. Failures are kept by the graph. */
typedef struct hr_trace hr_trace;

/* In training, dropout draws anew at each run, and batch normalisation updates its running statistics.
 * With NULL for `variables`, each must be given by hr_trace_bind(). The trace lives as long as the graph.
 * Gives NULL, which the functions below accept, if the graph has failed. */
HR_API hr_trace *hr_trace_new(hr_graph *graph, hr_variables *variables, bool is_training);

/* Adds the layer `op`, whose variables are called "NAME.weight" and so on; with an empty name, "weight".
 * A name that is used again shares them. */
HR_API hr_ref hr_trace_layer(hr_trace *trace, const char *name, const char *op, hr_ref x, const hr_arg *args);

/* From here on `name` means `ref`: for a variable, or a column that a layer's parameter names. */
HR_API void hr_trace_bind(hr_trace *trace, const char *name, hr_ref ref);

/* The values are pinned. */
typedef enum {
    HR_ROLE_GIVEN = 0,     /* bound, and not taken as a variable by any layer */
    HR_ROLE_WEIGHT = 1,    /* for an optimizer to change */
    HR_ROLE_STATISTIC = 2, /* its layer changes it */
    HR_ROLE_KEY = 3,       /* an int64 that keys the draws and counts the runs; it is not saved */
} hr_role;

/* Gives the name of a tensor that was bound or that a layer used, or NULL past the last. *ref is its latest
 * version. */
HR_API const char *hr_trace_get(const hr_trace *trace, size_t index, hr_ref *ref, hr_role *role);

#ifdef __cplusplus
}
#endif
#endif
