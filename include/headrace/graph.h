/* Graphs of operators: building one, differentiating it, and running it eagerly or compiled.
 * Threads: one caller at a time for a device and all that uses it. */
#ifndef HEADRACE_GRAPH_H
#define HEADRACE_GRAPH_H

#include "headrace/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where graphs run: kernels, threads, and the one block of memory that its plans share. */
typedef struct hr_device hr_device;

/* Options: see `headrace help device`. Ownership: free *out, after its graphs and plans, with
 * hr_device_free(). On failure *out is NULL. */
HR_API HR_MUST_USE hr_status hr_device_open(const hr_arg *options, hr_device **out, hr_error *err);
HR_API void hr_device_free(hr_device *device); /* NULL is allowed */

/* The functions that build a graph give HR_NO_REF on failure, and accept it. The graph keeps its first error,
 * and hr_graph_status() and hr_graph_compile() return it. */
typedef struct hr_graph hr_graph;

/* Names a tensor of one graph. */
typedef int32_t hr_ref;
enum { HR_NO_REF = -1 };

/* With a device, the graph is eager: each operator runs there as it is added, and every result lasts until
 * the graph is freed. With NULL it is only recorded, for hr_graph_compile(). Gives NULL when memory is short.
 */
HR_API hr_graph *hr_graph_new(hr_device *device);
HR_API void hr_graph_free(hr_graph *graph); /* NULL is allowed */

HR_API HR_MUST_USE hr_status hr_graph_status(const hr_graph *graph, hr_error *err);

/* Names the layer that later operators belong to, for messages. NULL ends that. */
HR_API void hr_graph_scope(hr_graph *graph, const char *name);

/* What each run of the plan gives anew, in the order of these calls. An eager graph reads `example`, which it
 * borrows; any other takes only its type and shape. */
HR_API hr_ref hr_graph_input(hr_graph *graph, const hr_tensor *example);

/* Memory that outlives the runs, and that operators such as "assign" may change. It is borrowed, and must
 * outlive the graph and its plan. After a change, read the result of that operator instead. */
HR_API hr_ref hr_graph_variable(hr_graph *graph, const hr_tensor *tensor);

/* Copies `tensor`. */
HR_API hr_ref hr_graph_constant(hr_graph *graph, const hr_tensor *tensor);

/* Adds the operator `op`, of those that `headrace ops` lists, and returns its first result. */
HR_API hr_ref hr_graph_apply(hr_graph *graph, const char *op, const hr_ref *inputs, size_t count,
                             const hr_arg *args);

/* The same for all of its results, which live as long as the graph. On failure: NULL, and a count of 0. */
HR_API const hr_ref *hr_graph_apply_all(hr_graph *graph, const char *op, const hr_ref *inputs, size_t count,
                                        const hr_arg *args, size_t *result_count);

/* The type and shape. The data is NULL unless the elements are known by now. Gives false for HR_NO_REF. */
HR_API bool hr_graph_peek(const hr_graph *graph, hr_ref ref, hr_tensor *out);

/* Adds the gradient of sum(output * seed) for each of `wanted`. The results are ordinary tensors, so they can
 * be differentiated in turn. A `seed` of HR_NO_REF stands for ones. */
HR_API void hr_graph_gradients(hr_graph *graph, hr_ref output, hr_ref seed, const hr_ref *wanted,
                               size_t count, hr_ref *gradients);

/* Builds part of a graph, and fills `outputs`. It may read any earlier tensor, but changes no variable, and
 * what it makes is not valid after it. In an eager graph it is called each time that it should run. */
typedef void (*hr_body_fn)(void *context, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs);

/* Runs one of two bodies, which have no inputs, and up to `count` outputs that agree in type and shape.
 * Results that they leave out are HR_NO_REF. `predicate` is one bool. */
HR_API void hr_graph_cond(hr_graph *graph, hr_ref predicate, hr_body_fn if_true, hr_body_fn if_false,
                          void *context, hr_ref *results, size_t count);

/* Replaces `state` by the outputs of `body`, which keep its types and shapes, for as long as `goes_on` gives
 * true and at most `most_trips` times. Both take the trip's number, an int64 from 0, and then the state.
 * Either `goes_on` may be NULL, or `most_trips` negative; a compiled gradient needs `most_trips`, and room
 * for that many states. */
HR_API void hr_graph_loop(hr_graph *graph, int64_t most_trips, hr_body_fn goes_on, hr_body_fn body,
                          void *context, hr_ref *state, size_t count);

/* Gives `ref` again. The gradient that flows back through the result is replaced by what `change` makes of
 * it. `context` must last until the gradients are built. */
HR_API hr_ref hr_graph_hook(hr_graph *graph, hr_ref ref, hr_body_fn change, void *context);

/* Shows `look` the tensor's elements whenever the graph runs, in the order of the operators. A failure ends
 * the run. `context` must outlive the graph and its plan. */
typedef hr_status (*hr_tap_fn)(void *context, const hr_tensor *tensor, hr_error *err);
HR_API void hr_graph_tap(hr_graph *graph, hr_ref ref, hr_tap_fn look, void *context);

/* Makes a tensor readable after a run, under the next output number. */
HR_API void hr_graph_output(hr_graph *graph, hr_ref ref);

/* A graph made ready to run: simplified, with a kernel for each operator and a place for each result. */
typedef struct hr_plan hr_plan;

/* Options: see `headrace help compile`. Ownership: takes `graph`, also on failure. Free *out with
 * hr_plan_free(); on failure it is NULL. */
HR_API HR_MUST_USE hr_status hr_graph_compile(hr_graph *graph, hr_device *device, const hr_arg *options,
                                              hr_plan **out, hr_error *err);
HR_API void hr_plan_free(hr_plan *plan); /* NULL is allowed */

/* Reads `inputs` where they lie. After the device's largest plan has run once, it allocates nothing.
 * Errors: HR_ERR_TYPE unless the inputs have the types and shapes that the graph was built for. */
HR_API HR_MUST_USE hr_status hr_plan_run(hr_plan *plan, const hr_tensor *inputs, size_t count, hr_error *err);

/* Valid until the next run of any plan of the device, so copy it to use it as an input. NULL past the last.
 */
HR_API const hr_tensor *hr_plan_output(const hr_plan *plan, size_t index);

/* The graph as text, after each pass that the option "show" named. It lives as long as the plan. */
HR_API const char *hr_plan_text(const hr_plan *plan);

/* The bytes that hold every result and all scratch. */
HR_API size_t hr_plan_memory_size(const hr_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
