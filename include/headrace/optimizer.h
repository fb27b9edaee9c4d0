/* Optimizers, which add their step to any graph.
 * Threads: one caller at a time for an optimizer and the graphs and plans that use it. */
#ifndef HEADRACE_OPTIMIZER_H
#define HEADRACE_OPTIMIZER_H

#include "headrace/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A rule with its schedule, clipping, accumulation and loss scale, and all that they remember. */
typedef struct hr_optimizer hr_optimizer;

/* `op` is an optimizer of `headrace help`, such as "adam", and `args` are its parameters.
 * Options:   see `headrace help optimizing` ("learning_rate", "schedule", "clip_norm", ...).
 * Ownership: free *out, after the graphs and plans that use it, with hr_optimizer_free(). On failure *out is
 *            NULL. */
HR_API HR_MUST_USE hr_status hr_optimizer_open(const char *op, const hr_arg *args, const hr_arg *options,
                                               hr_optimizer **out, hr_error *err);
HR_API void hr_optimizer_free(hr_optimizer *optimizer); /* NULL is allowed */

typedef struct {
    const char *name; /* what the optimizer knows it by, in every graph */
    hr_ref value;     /* a variable */
    hr_ref gradient;  /* HR_NO_REF leaves the weight alone */
} hr_weight;

/* The loss times the loss scale, if there is one. Differentiate this; the update divides by it again. */
HR_API hr_ref hr_optimizer_scale_loss(hr_optimizer *optimizer, hr_graph *graph, hr_ref loss);

/* Adds one batch's update, and replaces each `value` by what to read afterwards. With accumulation, batches
 * count in proportion to `share`, a scalar such as their number of samples; HR_NO_REF is 1.
 * A run in which a gradient is not finite fails with HR_ERR_TYPE before any weight changes, unless a loss
 * scale explains it: then the step is skipped. */
HR_API void hr_optimizer_update(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weights, size_t count,
                                hr_ref share);

/* The same for what has been accumulated so far, if anything. It does not read `gradient`. */
HR_API void hr_optimizer_flush(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weights, size_t count);

/* What it remembers, to be saved: counters such as "steps", "skipped_steps" and "loss_scale", and for each
 * weight that it has met, tensors such as "NAME.velocity". False past the last. They last as long as the
 * optimizer. */
HR_API bool hr_optimizer_state(const hr_optimizer *optimizer, size_t index, const char **name,
                               hr_tensor *out);

/* Copies one of those back, also before the optimizer has met its weight. */
HR_API HR_MUST_USE hr_status hr_optimizer_restore(hr_optimizer *optimizer, const char *name,
                                                  const hr_tensor *value, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
