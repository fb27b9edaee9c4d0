/* The epochs of a run whose parts have all been opened and checked. */
#ifndef HR_TRAIN_LOOP_H
#define HR_TRAIN_LOOP_H

#include "train/model.h"
#include "train/recording/recorder.h"
#include "train/run_folder.h"

/* Where a run stands. A checkpoint holds all of it. Random draws are keyed by it, so they need no state. */
typedef struct {
    uint64_t epochs, steps;  /* that the run plans */
    uint64_t first_epoch;    /* of the training data */
    uint64_t epoch, step;    /* those that are finished */
    uint64_t batch, samples; /* of the present epoch */
    hr_loss_sum epoch_sum, step_sum;
    uint8_t awaits_report; /* `epoch` is trained, and the sums are still its own */
    uint64_t best_epoch;
    double best_value;
} hr_progress_record;

struct hr_loop {
    hr_model model;
    hr_feed training;      /* not open in a run of no epochs */
    hr_feed held_out;      /* not open if there is no such data */
    hr_run_folder *folder; /* NULL if nothing is saved */
    hr_recorder *recorder; /* NULL if nothing is recorded */
    hr_callbacks callbacks;
    uint64_t save_every;
    double save_seconds;

    hr_progress_record progress;
    hr_safetensors best; /* with early stopping, a copy of the weights */
    bool has_news;       /* since the last save */
    bool is_stopping;    /* a callback said so */
    double saved_at, saving_seconds;
    hr_arena arena;
};

/* Plans the run, and compiles the model for the first batch of each feed, so that what does not fit is found
 * before any training. Then the weights exist. */
HR_MUST_USE hr_status hr_loop_rehearse(hr_loop *loop, hr_error *err);

HR_MUST_USE hr_status hr_loop_run(hr_loop *loop, hr_error *err);

/* evaluation.c */

/* Fills in the figures of the held-out data. `metrics` has room for the recipe's. */
HR_MUST_USE hr_status hr_loop_evaluate(hr_loop *loop, hr_epoch_report *report, double *metrics,
                                       hr_error *err);

/* For early stopping. */
HR_MUST_USE hr_status hr_loop_make_room_for_best(hr_loop *loop, hr_error *err);
HR_MUST_USE hr_status hr_loop_keep_if_best(hr_loop *loop, const hr_epoch_report *report, hr_error *err);
void hr_loop_return_to_best(hr_loop *loop);

/* resume.c */

HR_MUST_USE hr_status hr_loop_save(hr_loop *loop, hr_error *err);

/* Goes on from the checkpoint at `path`, unless it is of another recipe or other data. */
HR_MUST_USE hr_status hr_loop_resume(hr_loop *loop, const char *path, hr_error *err);

#endif
