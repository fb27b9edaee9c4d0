/* A join: a source whose rows come from other pipelines. */
#ifndef HR_DATASET_JOIN_H
#define HR_DATASET_JOIN_H

#include "dataset/stage.h"

enum { HR_MOST_INPUTS = 1024 };

typedef struct {
    json_t *inputs;
    hr_number_list weights;
    int stop;
} hr_join_params;

enum { HR_STOP_AT_LAST, HR_STOP_AT_FIRST };

#define HR_INPUTS_PARAM                                                                                      \
    HR_PARAM(hr_join_params, inputs, LIST),                                                                  \
        .doc = "The pipelines, each an object of \"source\" and \"stages\"."

typedef struct {
    const hr_join_params *params;
    void *prepared;
    const uint64_t *counts; /* by input; may be HR_ENDLESS or HR_UNKNOWN */
    size_t input_count;
    uint64_t seed, ordinal;
} hr_join_context;

/* One row of one input. */
typedef struct {
    size_t input;
    uint64_t index;
} hr_pick;

typedef struct {
    hr_descriptor descriptor;

    /* Sets `prepared`, and gives the rows of an epoch. */
    hr_status (*prepare)(hr_join_context *context, hr_arena *arena, uint64_t *count, hr_error *err);

    /* What stands at a position, if no count is unknown. NULL: that position of every input, side by side. */
    hr_pick (*pick)(const hr_join_context *context, uint64_t index);
} hr_join_kind;

extern const hr_join_kind hr_join_concat, hr_join_zip, hr_join_mix;
extern const hr_registry hr_join_registry;

#endif
