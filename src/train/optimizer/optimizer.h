/* The inside of an optimizer. Its update is operators in a graph, of which one, the decision, runs on the
 * host and keeps the counters. */
#ifndef HR_TRAIN_OPTIMIZER_OPTIMIZER_H
#define HR_TRAIN_OPTIMIZER_OPTIMIZER_H

#include "core/buffer.h"
#include "engine/graph/formats/safetensors.h"
#include "engine/graph/graph.h"
#include "headrace/optimizer.h"
#include "ops/update.h"

#include <math.h>

typedef enum { HR_SCALING_AUTO, HR_SCALING_NONE, HR_SCALING_FIXED, HR_SCALING_DYNAMIC } hr_loss_scaling;

extern const char *const hr_loss_scaling_names[];

typedef struct {
    double learning_rate, clip_norm, clip_value, loss_scale;
    json_t *schedule; /* only until the optimizer is open */
    int64_t accumulate, loss_scale_interval;
    int64_t steps; /* that the schedule spans; 0 leaves it to the trainer */
    int loss_scaling;
} hr_optimizer_options;

/* All but "steps", for a struct that begins with the options. */
/* clang-format off */
#define HR_OPTIMIZER_PARAMS \
    {HR_PARAM(hr_optimizer_options, learning_rate, NUMBER), .max = INFINITY, \
     .doc = "The learning rate at its peak."}, \
    {HR_PARAM(hr_optimizer_options, schedule, OBJECT), .fallback = "null", \
     .doc = "How the learning rate changes from step to step; by default it does not."}, \
    {HR_PARAM(hr_optimizer_options, clip_norm, NUMBER), .fallback = "null", .min = 1e-30, .max = INFINITY, \
     .doc = "Shrinks the gradients, taken as one vector, to at most this length."}, \
    {HR_PARAM(hr_optimizer_options, clip_value, NUMBER), .fallback = "null", .min = 1e-30, .max = INFINITY, \
     .doc = "Then limits each of their elements to this size."}, \
    {HR_PARAM(hr_optimizer_options, accumulate, INT), .fallback = "1", .min = 1, .max = 1e9, \
     .doc = "The batches whose gradients make one step."}, \
    {HR_PARAM(hr_optimizer_options, loss_scaling, CHOICE), .fallback = "\"auto\"", \
     .choices = hr_loss_scaling_names, \
     .doc = "Keeps small gradients from vanishing. A step that overflows is skipped, and halves a dynamic " \
            "scale. auto is dynamic in a run whose precision is float16, and otherwise none."}, \
    {HR_PARAM(hr_optimizer_options, loss_scale, NUMBER), .fallback = "65536", .min = 1, .max = 1e30, \
     .doc = "The fixed scale, or the first dynamic one."}, \
    {HR_PARAM(hr_optimizer_options, loss_scale_interval, INT), .fallback = "2000", .min = 1, .max = INFINITY, \
     .doc = "A dynamic scale doubles after this many steps without overflow."}
/* clang-format on */

typedef struct {
    hr_descriptor descriptor;
    /* The share of the learning rate that a step takes. `step` counts from 0, and is below `steps`. */
    double (*share)(const void *params, uint64_t step, uint64_t steps);
} hr_schedule;

/* What the last decision saw. */
typedef enum { HR_ALL_FINITE, HR_LOSS_NOT_FINITE, HR_GRADIENT_NOT_FINITE } hr_finiteness;

struct hr_optimizer {
    const hr_update_rule *rule;
    const hr_update_params *params;
    const hr_schedule *schedule;
    const void *schedule_params;
    hr_optimizer_options options;
    hr_loss_scaling scaling; /* never auto */
    int64_t planned_steps;

    /* These are among the states. */
    int64_t steps; /* the place in the schedule, so with the skipped ones */
    int64_t updates, skipped_steps, steady_steps, overflows_in_a_row;
    int64_t pending_batches; /* accumulated */
    double pending_share;
    float loss_scale;

    double learning_rate, gradient_norm; /* of the last step */
    hr_finiteness finiteness;

    const struct hr_weight_placement *placement; /* NULL unless the ranks may divide the weights */
    json_t *description;                         /* as hr_optimizer_open() was given it */
    hr_buffer states;                            /* of hr_named_tensor */
    hr_arena arena;

    uint64_t pending_weights; /* the mark of those that have been accumulated; 0 if it is not known */
};

/* `part` is {"op": NAME, ...}. */
HR_MUST_USE hr_status hr_optimizer_create(json_t *part, const hr_optimizer_options *options,
                                          hr_optimizer **out, hr_error *err);

/* Before a run of the trainer. Unless the optimizer has its own "steps", its schedule starts again. */
void hr_optimizer_begin_run(hr_optimizer *optimizer, uint64_t steps, hr_dtype precision);

hr_safetensors hr_optimizer_states(const hr_optimizer *optimizer);

/* The states that each weight has, each after a space, in `arena`. NULL if memory is short. */
const char *hr_optimizer_roles(const hr_optimizer *optimizer, hr_arena *arena);

/* Finds the state, or makes it of zeros. */
HR_MUST_USE hr_status hr_optimizer_get_state(hr_optimizer *optimizer, const char *name, const hr_type *type,
                                             hr_tensor *out, hr_error *err);

/* hr_optimizer_update() that also fails the run if `loss` is not finite. */
void hr_optimizer_update_checked(hr_optimizer *optimizer, hr_graph *graph, hr_weight *weights, size_t count,
                                 hr_ref share, hr_ref loss);

typedef struct {
    hr_optimizer *optimizer;
    bool flushes;
    uint64_t weights; /* a mark of the names of those that have gradients */
} hr_decision_params;

enum { HR_DECIDED_RATE, HR_DECIDED_STEP, HR_DECIDED_SCALE, HR_DECIDED_PROCEED, HR_DECIDED_COUNT };

/* (the gradients' norm, the batch's share, loss?), all float32 scalars, gives what the update operators take.
 */
extern const hr_op hr_op_decide_step;

#endif
