/* What the trainer records of a run. It only reads the run. Each function does nothing with NULL. A failure
 * to write ends the recording with a notice, but not the run, and is given again at the end. */
#ifndef HR_TRAIN_RECORDING_RECORDER_H
#define HR_TRAIN_RECORDING_RECORDER_H

#include "headrace/train.h"
#include "train/options.h"

typedef struct hr_loop hr_loop;
typedef struct hr_recorder hr_recorder;

/* Sets the loop's recorder, unless the options ask for none or this is not rank 0. Call it last before the
 * loop runs. */
HR_MUST_USE hr_status hr_recorder_open(hr_loop *loop, const hr_train_options *options, hr_error *err);

/* Takes how the run ended, and gives that back, or else any failure of the recording. */
HR_MUST_USE hr_status hr_recorder_close(hr_recorder *recorder, hr_status status, hr_error *err);

/* In this order, for each batch of the training data. The first also comes before the end of an epoch. */
void hr_record_asking(hr_recorder *recorder);
void hr_record_received(hr_recorder *recorder);
void hr_record_computed(hr_recorder *recorder);

void hr_record_step(hr_recorder *recorder, const hr_step_report *report);
void hr_record_epoch(hr_recorder *recorder, const hr_epoch_report *report);

/* Around the saving of a checkpoint, so that no step before it is missing from a resumed run. */
void hr_record_saving(hr_recorder *recorder);
void hr_record_saved(hr_recorder *recorder);

#endif
