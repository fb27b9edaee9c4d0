/* The options of a run: what a recipe leaves open. */
#ifndef HR_TRAIN_OPTIONS_H
#define HR_TRAIN_OPTIONS_H

#include "train/weights/fitting.h"

typedef struct {
    hr_fitting fitting;
    int64_t new_head;
    const char *data, *eval_data, *out, *from, *bad_rows;
    bool resume, record, eager, shard_optimizer, seek_index;
    int64_t save_every, threads, memory;
    double save_seconds;
    int device;

    /* These reach the run as overrides of the recipe, or of its "compile". */
    int64_t epochs, steps, seed;
    double learning_rate;
    int precision;
    hr_text_list freeze, without, show;
    bool recompute;
} hr_train_options;

#endif
