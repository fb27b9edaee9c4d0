/* Training a model: from a recipe file, or from a function that builds its layers. */
#ifndef HEADRACE_TRAIN_H
#define HEADRACE_TRAIN_H

#include "headrace/iter.h"
#include "headrace/nn.h"
#include "headrace/optimizer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A figure that was not measured is NaN. Only the library makes these, and it may add fields at the end. */
typedef struct {
    uint64_t epoch, epochs;    /* from 1; both are 0 in a run that only evaluates */
    double loss;               /* the mean over the epoch's training samples */
    double samples_per_second; /* of training, with any waiting for data */
    double eval_loss;          /* the mean over the held-out samples */
    double accuracy;           /* the fraction of them whose largest output is their label */
    uint64_t steps;            /* of the optimizer, in the run so far */
    uint64_t skipped_steps;    /* those of the optimizer's that overflowed */
    uint64_t best_epoch;       /* with early stopping; otherwise 0 */
    size_t metric_count;       /* those that the recipe lists, on the held-out samples */
    const char *const *metric_names;
    const double *metrics;
} hr_epoch_report;

/* One step of the optimizer, which with accumulation is several batches. Likewise. */
typedef struct {
    uint64_t epoch, step, steps; /* from 1, through the whole run */
    double loss, learning_rate;
    double gradient_norm; /* before clipping; not finite in a step that overflowed and was skipped */
    double loss_scale;
} hr_step_report;

/* Called on the thread of hr_train(), once the epoch's checkpoint is on the disk. `report` lives until it
 * returns. */
typedef void (*hr_report_fn)(void *context, const hr_epoch_report *report);

/* Trains the model that the file `recipe` describes. After each epoch it saves a checkpoint, evaluates and
 * reports. `observer` and `report` may be NULL. A NULL `recipe` is the one in the checkpoint "from".
 * Options: see `headrace help training` ("data", "out", "epochs", "from", "resume", ...).
 * Threads: runs may go on at once, but not into the same folder.
 * Errors:  HR_ERR_INVALID for a wrong recipe or option; HR_ERR_TYPE for data that does not suit the model, or
 *          a loss that is not finite: the last good checkpoint stays. A run that the observer cancels is
 * saved as it stands. */
HR_API HR_MUST_USE hr_status hr_train(const char *recipe, const hr_arg *options, const hr_observer *observer,
                                      hr_report_fn report, void *context, hr_error *err);

/* Either function may be NULL. One that returns false ends the run with HR_OK, saved so that it can resume.
 */
typedef struct {
    bool (*on_step)(void *context, const hr_step_report *report);
    bool (*on_epoch)(void *context, const hr_epoch_report *report);
    void *context;
} hr_callbacks;

/* hr_train() with callbacks, which may be NULL. */
HR_API HR_MUST_USE hr_status hr_train_with(const char *recipe, const hr_arg *options,
                                           const hr_observer *observer, const hr_callbacks *callbacks,
                                           hr_error *err);

/* One graph of a network, for one shape of batch. The library makes it, and may add fields at the end. */
typedef struct {
    hr_graph *graph;
    hr_trace *trace; /* its weights are trained and saved */
    bool is_training;
    hr_dtype precision;   /* what the run computes in */
    const hr_ref *inputs; /* those of "input_column", with floats in that precision */
    size_t input_count;
    hr_ref labels;
    hr_ref key;        /* for random operators */
    hr_ref prediction; /* yours to set */
    hr_ref losses;     /* yours to set if there is no "loss": the terms, whose mean is minimised */
} hr_network_call;

/* Has a variable of your own saved under `name`, and with HR_ROLE_WEIGHT also trained. Give the same memory
 * in every graph of the run. */
HR_API void hr_network_adopt(hr_network_call *call, const char *name, hr_ref variable, hr_role role);

/* What stands in for a recipe's layers, optimizer and pipelines. All of it is borrowed. */
typedef struct {
    hr_status (*build)(void *context, hr_network_call *call, hr_error *err);
    void *context;
    hr_variables *variables; /* where the trace keeps its weights; NULL if all are adopted */
    hr_optimizer *optimizer;
    hr_iter *training; /* it is read from the start of its present epoch; NULL only evaluates */
    hr_iter *held_out; /* may be NULL */
    hr_device *device; /* NULL opens one */
} hr_training;

/* The same trainer for a network that is built in code. Without the option "out" nothing is saved. After
 * early stopping, the variables hold the best weights. Keys: see `headrace help network_recipe` ("loss",
 * "epochs", "metrics", ...). */
HR_API HR_MUST_USE hr_status hr_train_network(const hr_training *training, const hr_arg *keys,
                                              const hr_arg *options, const hr_observer *observer,
                                              const hr_callbacks *callbacks, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
