/* Drives a sampler's kind through its own functions, without a pipeline. */
#ifndef TESTS_DATASET_SAMPLERS_HARNESS_H
#define TESTS_DATASET_SAMPLERS_HARNESS_H

#include "dataset/stage.h"
#include "support/test.h"

/* The epoch of the sequences that tests pin. They come from support/samplers.py, at seed 7 and ordinal 1. */
enum { PINNED_EPOCH = 3 };

typedef struct {
    uint64_t rows;
    const double *values; /* of the column that the sampler asks for */
    uint64_t batch_size;
} sampler_input;

typedef struct {
    const hr_stage_kind *kind;
    hr_stage_context context;
    uint64_t count;
} sampler;

/* `params` is JSON with ' for ". */
sampler sampler_open(const char *name, const char *params, sampler_input input);

/* The message with which the sampler refuses; the test fails unless the status is HR_ERR_INVALID. */
const char *sampler_refusal(const char *name, const char *params, sampler_input input);

uint64_t sampler_row(const sampler *opened, uint64_t epoch, uint64_t index);
uint64_t *sampler_epoch(const sampler *opened, uint64_t epoch);

/* The same as text: "3 0 2". */
const char *sampler_text(const sampler *opened, uint64_t epoch);

/* How often each row of the input comes in an epoch. */
uint64_t *sampler_tally(const sampler *opened, uint64_t epoch);

/* Within four standard deviations of the binomial mean. */
void assert_frequency(uint64_t hits, uint64_t trials, double chance);

#endif
