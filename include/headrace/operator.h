/* Your own operators. They run on the CPU, on the thread that runs the graph. */
#ifndef HEADRACE_OPERATOR_H
#define HEADRACE_OPERATOR_H

#include "headrace/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One use of an operator. Only the library makes these, and it may add fields at the end. */
typedef struct {
    void *context;
    const double *params; /* in the order in which they were registered */
    size_t input_count, output_count;
} hr_operator_use;

/* Checks the inputs' types and shapes, and sets those of the outputs. No tensor has data. */
typedef hr_status (*hr_infer_fn)(const hr_operator_use *use, const hr_tensor *inputs, hr_tensor *outputs,
                                 hr_error *err);

/* Fills the outputs' elements, from the inputs alone: a call may be dropped, merged with another or repeated.
 * It sees float16 and bfloat16 as float32. */
typedef hr_status (*hr_compute_fn)(const hr_operator_use *use, const hr_tensor *inputs,
                                   const hr_tensor *outputs, hr_error *err);

/* Builds each input's gradient from operators, yours among them. One that is left as HR_NO_REF is zero. */
typedef void (*hr_gradient_fn)(const hr_operator_use *use, hr_graph *graph, const hr_ref *inputs,
                               const hr_ref *outputs, const hr_ref *output_gradients,
                               hr_ref *input_gradients);

/* Makes `name` known to hr_graph_apply(), in every graph, for the life of the process. Safe from any thread.
 * `params` are the operator's arguments with their defaults, made with hr_number(). `gradient` may be NULL.
 * Errors: HR_ERR_EXISTS if the name is taken; a prefix with a dot, as in "mine.cube", never will be by us. */
HR_API HR_MUST_USE hr_status hr_register_operator(const char *name, size_t inputs, size_t outputs,
                                                  const hr_arg *params, hr_infer_fn infer,
                                                  hr_compute_fn compute, hr_gradient_fn gradient,
                                                  void *context, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
