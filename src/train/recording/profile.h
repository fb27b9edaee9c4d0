/* Where a batch's time goes. Every batch is timed as a whole, and some of them node by node. */
#ifndef HR_TRAIN_RECORDING_PROFILE_H
#define HR_TRAIN_RECORDING_PROFILE_H

#include "train/recording/graph.h"

enum { HR_TRACED_BATCHES = 3 };

/* In the seconds of hr_seconds(). */
typedef struct {
    double asked, received, finished;
    double excluded; /* what the recording itself took between the last two */
} hr_batch_times;

typedef struct {
    double start, end;
} hr_interval;

typedef struct {
    uint64_t step;
    hr_batch_times times;
    hr_buffer spans;
} hr_traced_batch;

/* Starts as {0}. A lack of memory shows when it is described. */
typedef struct {
    uint64_t batches, timed_batches;
    double waiting, computing, timed_computing; /* sums */
    hr_buffer operators;
    json_t *places; /* of the operators in their list, by phase, name and scope */
    hr_traced_batch traced[HR_TRACED_BATCHES];
    hr_arena arena;
} hr_profile;

void hr_profile_free(hr_profile *profile);

void hr_profile_add_batch(hr_profile *profile, hr_batch_times times);

/* More on a batch that was added: `intervals` has one for each of the graph's nodes. */
void hr_profile_add_nodes(hr_profile *profile, uint64_t step, hr_batch_times times, const hr_graph *graph,
                          const hr_interval *intervals);

/* The contents of profile.json, without the step and the memory, and of trace.json. NULL when memory is
 * short. */
json_t *hr_profile_describe(const hr_profile *profile);
json_t *hr_profile_trace(const hr_profile *profile);

#endif
