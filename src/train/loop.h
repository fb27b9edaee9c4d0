/* The epochs of a run whose parts have all been opened and checked. */
#ifndef HR_TRAIN_LOOP_H
#define HR_TRAIN_LOOP_H

#include "headrace/train.h"
#include "train/checkpoint.h"
#include "train/feed.h"

typedef struct {
    hr_model model;
    hr_feed training;      /* not open in a run of no epochs */
    hr_feed held_out;      /* not open if there is no such data */
    hr_run_folder *folder; /* NULL in a run of no epochs */
    const hr_observer *observer;
    hr_report_fn report;
    void *report_context;
} hr_loop;

/* Compiles the model for the first batch of `feed`, so that what does not fit is found before any training.
 */
HR_MUST_USE hr_status hr_loop_rehearse(hr_loop *loop, hr_feed *feed, hr_error *err);

HR_MUST_USE hr_status hr_loop_run(hr_loop *loop, hr_error *err);

#endif
