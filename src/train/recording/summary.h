/* The inside of a summary, which the trainer's recorder builds on. */
#ifndef HR_TRAIN_RECORDING_SUMMARY_H
#define HR_TRAIN_RECORDING_SUMMARY_H

#include "headrace/summary.h"
#include "train/recording/events.h"
#include "train/recording/files.h"
#include "train/recording/watch.h"

typedef struct {
    const char *kind;
    bool resumes;
    uint64_t step; /* the last that is kept */
    const hr_observer *observer;
} hr_summary_start;

struct hr_summary {
    const char *folder;
    hr_events events;
    json_t *run; /* what run.json holds */
    uint64_t step;
    double opened_at, earlier_seconds;
    hr_pace flushing, lineage;
    hr_watch watch;
    int lock; /* of the folder, if hr_summary_open() made it */
    hr_arena arena;
};

/* `folder` is one that hr_recording_choose_folder() gave, and the caller keeps other runs out of it. */
HR_MUST_USE hr_status hr_summary_begin(const char *folder, const hr_summary_start *start, hr_summary **out,
                                       hr_error *err);

/* As hr_summary_close(), with any state. */
HR_MUST_USE hr_status hr_summary_end(hr_summary *summary, const char *state, const char *failure,
                                     hr_error *err);

/* Notes that the run has reached `step`, and writes out whatever is due. */
HR_MUST_USE hr_status hr_summary_advance(hr_summary *summary, uint64_t step, hr_error *err);

/* Replaces keys of run.json from its next writing on. Releases `keys`; NULL stands for a lack of memory. */
HR_MUST_USE hr_status hr_summary_update(hr_summary *summary, json_t *keys, hr_error *err);

#endif
