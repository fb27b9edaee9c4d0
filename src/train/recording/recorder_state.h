/* The inside of a recorder: recorder.c has its life and the scalars, sampling.c what is taken from some of
 * the batches, and description.c what is said of the run as a whole. */
#ifndef HR_TRAIN_RECORDING_RECORDER_STATE_H
#define HR_TRAIN_RECORDING_RECORDER_STATE_H

#include "train/loop.h"
#include "train/recording/profile.h"
#include "train/recording/summary.h"

struct hr_recorder {
    hr_loop *loop;
    hr_summary *summary;
    hr_status status; /* the first failure, after which nothing is recorded */
    hr_error failure;
    bool is_described, has_saved;
    uint64_t batches;        /* of this start */
    uint64_t recorded_epoch; /* the last whose figures an earlier start has recorded */
    hr_pace results;

    uint64_t next_thinned_step;
    double largest_norm; /* since the last such step */

    hr_profile profile;
    hr_pace timing, profile_writing;
    hr_batch_times times; /* these four are of the present batch */
    hr_plan_watcher watcher;
    const hr_graph *watched; /* once all of its nodes have run */
    hr_buffer intervals;

    hr_pace histograms;
    uint64_t next_histogram_step, last_histogram_step;
    bool wants_histograms; /* of the present step */
    double histogram_seconds;
};

static inline bool hr_is_recording(const hr_recorder *recorder) {
    return recorder && recorder->status == HR_OK;
}

/* Takes the result of a call that was given `failure`. */
void hr_recorder_note(hr_recorder *recorder, hr_status status);

/* sampling.c */

void hr_record_weights(hr_recorder *recorder);
HR_MUST_USE hr_status hr_write_profile(hr_recorder *recorder, hr_error *err);

/* description.c */

/* What costs next to nothing, for before the first step. */
HR_MUST_USE hr_status hr_describe_plans(hr_recorder *recorder, const hr_train_options *options,
                                        hr_error *err);

/* The data and the graph, unless that is done already. */
HR_MUST_USE hr_status hr_describe_run(hr_recorder *recorder, hr_error *err);

/* NULL if none of them lies there. */
const char *hr_name_of_memory(hr_safetensors tensors, const void *data);

#endif
