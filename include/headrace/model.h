/* Model files: reading, writing and running them. */
#ifndef HEADRACE_MODEL_H
#define HEADRACE_MODEL_H

#include "headrace/graph.h"
#include "headrace/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A network with its weights, for inputs of any shapes that it allows. Safe to read from several threads. */
typedef struct hr_net hr_net;

/* Reads an ONNX or MindIR file, or traces the network of a checkpoint or a run's folder.
 * Options: see `headrace help model_file`. Ownership: free *out with hr_net_free(); on failure it is NULL. */
HR_API HR_MUST_USE hr_status hr_net_open(const char *path, const hr_arg *options, hr_net **out,
                                         hr_error *err);
HR_API void hr_net_free(hr_net *net); /* NULL is allowed */

/* Builds a network from `inputs`, and gives each result to hr_graph_output(). */
typedef void (*hr_net_build_fn)(void *context, hr_graph *graph, const hr_ref *inputs);

/* The name of the variable whose elements lie at `data`, or NULL to have one made up. */
typedef const char *(*hr_net_name_fn)(void *context, const void *data);

/* Makes a net of a network that is built in code, for inputs of these names, types and shapes. `build` is
 * called several times, to see what depends on the first axis, which stays free if it can. Variables are
 * copied as they are now. `name_of` may be NULL. Errors: HR_ERR_UNSUPPORTED names each operator that a model
 * file cannot hold. On failure *out is NULL. */
HR_API HR_MUST_USE hr_status hr_net_trace(hr_net_build_fn build, hr_net_name_fn name_of, void *context,
                                          const hr_column *inputs, size_t count, hr_net **out, hr_error *err);

/* Writes the format that the extension names, atomically. Options: see `headrace help model_output`. */
HR_API HR_MUST_USE hr_status hr_net_save(const hr_net *net, const char *path, const hr_arg *options,
                                         hr_error *err);

/* Each gives NULL past the last. An axis of -1 is free, and a rank of -1 is unknown. */
HR_API const hr_column *hr_net_input(const hr_net *net, size_t index);
HR_API const hr_column *hr_net_output(const hr_net *net, size_t index);

/* What the file holds under `key`, or NULL. It lives as long as the net. */
HR_API const char *hr_net_metadata(const hr_net *net, const char *key);

/* Adds the network to `graph`, which keeps any failure. There is an entry of `inputs` and of `outputs` for
 * each of the net's. The weights are borrowed, so the net must outlive the graph and its plan. */
HR_API void hr_net_apply(const hr_net *net, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs);

/* What `headrace model inspect --json` prints. Free *out with hr_free(). */
HR_API HR_MUST_USE hr_status hr_net_describe(const hr_net *net, char **out, hr_error *err);

/* Runs a net, which must outlive it, and keeps a plan for each shape of input. One caller at a time. */
typedef struct hr_predictor hr_predictor;

/* Options: see `headrace help device`. Ownership: free *out with hr_predictor_free(); on failure it is NULL.
 */
HR_API HR_MUST_USE hr_status hr_predictor_open(const hr_net *net, const hr_arg *options, hr_predictor **out,
                                               hr_error *err);
HR_API void hr_predictor_free(hr_predictor *predictor); /* NULL is allowed */

/* Takes any number of rows, also where the net's batch is fixed, and floats or integers of any width.
 * *outputs has an entry for each of the net's, and lasts until the next call, which must not be given them.
 */
HR_API HR_MUST_USE hr_status hr_predictor_run(hr_predictor *predictor, const hr_tensor *inputs, size_t count,
                                              const hr_tensor **outputs, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
