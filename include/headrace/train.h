/* Training a model from a recipe file. */
#ifndef HEADRACE_TRAIN_H
#define HEADRACE_TRAIN_H

#include "headrace/base.h"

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
} hr_epoch_report;

/* Called on the thread of hr_train(), once the epoch's checkpoint is on the disk. `report` lives until it
 * returns. */
typedef void (*hr_report_fn)(void *context, const hr_epoch_report *report);

/* Trains the model that the file `recipe` describes. After each epoch it saves a checkpoint, evaluates and
 * reports. `observer` and `report` may be NULL.
 * Options: see `headrace help training` ("data", "out", "epochs", "from", ...).
 * Threads: runs may go on at once, but not into the same folder.
 * Errors:  HR_ERR_INVALID for a wrong recipe or option; HR_ERR_TYPE for data that does not suit the model, or
 *          a loss that is not finite. The checkpoint of the last whole epoch stays. */
HR_API HR_MUST_USE hr_status hr_train(const char *recipe, const hr_arg *options, const hr_observer *observer,
                                      hr_report_fn report, void *context, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
