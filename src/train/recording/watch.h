/* Recording an iterator from beside it: its statistics, and pictures of some batches. */
#ifndef HR_TRAIN_RECORDING_WATCH_H
#define HR_TRAIN_RECORDING_WATCH_H

#include "engine/pipeline/readings.h"
#include "headrace/iter.h"
#include "train/recording/events.h"
#include "train/recording/pace.h"

#include <jansson.h>

typedef struct {
    const char *folder;
    hr_events *events;
    uint64_t planned_steps; /* 0 if they are not known */
    bool has_looked;
    uint64_t epoch; /* of the iterator, when it was last asked */

    hr_pace statistics;
    json_t *history;
    hr_readings last_readings;

    hr_pace pictures;
    uint64_t next_pictured_step;
    json_t *batches;
} hr_watch;

/* Keeps what the folder holds up to `step`. Borrows `folder` and `events`. Free it even if this fails. */
HR_MUST_USE hr_status hr_watch_init(hr_watch *watch, const char *folder, hr_events *events, uint64_t step,
                                    hr_error *err);
void hr_watch_free(hr_watch *watch);

/* Records whatever is due. The iterator's next batch is for `step`. */
HR_MUST_USE hr_status hr_watch_look(hr_watch *watch, hr_iter *iter, uint64_t step, hr_error *err);

HR_MUST_USE hr_status hr_watch_write_statistics(hr_watch *watch, hr_iter *iter, uint64_t step, hr_error *err);

/* Whether the iterator stands at the end of an epoch, or has passed one since the last call. */
bool hr_watch_meets_end_of_epoch(hr_watch *watch, const hr_iter *iter);

#endif
