/* A stage: what a pipeline does after its source. Most only rearrange row numbers, as a function from a
 * position in their output to one in their input, so that any position can be found without visiting those
 * before it. */
#ifndef HR_DATASET_STAGE_H
#define HR_DATASET_STAGE_H

#include "core/params.h"
#include "headrace/iter.h"

typedef struct {
    uint64_t epoch, index;
} hr_position;

typedef struct {
    const void *params;
    void *prepared;       /* the stage's own; see `prepare` */
    uint64_t input_count; /* in one epoch; may be HR_ENDLESS */
    uint64_t seed;
    uint64_t ordinal;    /* how many stages of the same kind come before it */
    uint64_t batch_size; /* of the batch stage that follows it; 0 if there is none */
} hr_stage_context;

/* Every `step`-th input from `first` on, and at most `most` of them. */
typedef struct {
    uint64_t first, step, most;
} hr_slice;

typedef struct {
    hr_descriptor descriptor;
    bool random;     /* which input stands at a position may differ between epochs */
    bool names_rows; /* its parameters or its column refer to rows by position, so its input must not be
                        random */

    /* Optional: the column of scalar numbers that `prepare` needs, or NULL. */
    const char *(*column)(const void *params);

    /* Optional: sets `prepared`, in `arena`. `values` holds that column for every input, during this call
     * only. */
    hr_status (*prepare)(hr_stage_context *context, const double *values, hr_arena *arena, hr_error *err);

    /* The outputs of one epoch. NULL: as many as the inputs. */
    hr_status (*count)(const hr_stage_context *context, uint64_t *out, hr_error *err);

    /* The input that stands at an output position; for a batch, its first. NULL: the same position. Called
     * from several threads at once. */
    hr_position (*trace)(const hr_stage_context *context, hr_position position);

    /* Optional: the same for up to HR_LONGEST_PERMUTED_RUN consecutive positions, if that is cheaper and the
     * epoch stays. */
    void (*trace_run)(const hr_stage_context *context, hr_position first, size_t length, uint64_t *indexes);

    /* Optional: the same choice as a slice, which also suits an input that can only be read in order. */
    hr_slice (*slice)(const void *params);
} hr_stage_kind;

extern const hr_registry hr_stage_registry;

typedef struct {
    int64_t num_shards, shard_id;
} hr_shard_params;

#endif
