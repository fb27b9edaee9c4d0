/* Graphs on an accelerator. Callers still give and get the host's memory, but for inputs, which may lie on
 * either side. */
#ifndef HR_ENGINE_GRAPH_ACCELERATED_ACCELERATED_H
#define HR_ENGINE_GRAPH_ACCELERATED_ACCELERATED_H

#include "engine/graph/accelerated/mirrors.h"
#include "engine/graph/plan.h"

/* A pipeline's batches come from a small pool, so their addresses recur. */
enum { HR_KEPT_REPLAYS = 32 };

/* A run, captured for one set of addresses. */
typedef struct {
    void **addresses; /* of the block, and then of the inputs */
    void **captures;  /* by node: the stretch that begins there, up to the next node that needs the host */
} hr_replay;

typedef struct {
    hr_mirror *mirror;
    bool is_written;
} hr_mirror_use;

/* What a plan keeps on the accelerator, from its first run on. */
struct hr_residence {
    uint8_t *memory;    /* constants, and a place for each input */
    void **input_homes; /* those places */
    hr_mirror_use *variables;
    size_t variable_count;
    hr_tensor *outputs; /* the host's copies */
    bool has_run;
    hr_replay replays[HR_KEPT_REPLAYS];
    size_t replays_made;
};

/* residence.c */

HR_MUST_USE hr_status hr_plan_move_in(hr_plan *plan, hr_error *err); /* unless it has */
void hr_plan_move_out(hr_plan *plan);

/* replay.c */

/* hr_plan_run(), once the inputs' tensors have the caller's addresses. */
HR_MUST_USE hr_status hr_plan_run_accelerated(hr_plan *plan, hr_error *err);
void hr_replay_forget(const hr_plan *plan, hr_replay *replay);

/* eager.c */

/* Runs a call whose tensors are the host's, and may be changed, on copies of them. */
HR_MUST_USE hr_status hr_device_run_on_copies(hr_device *device, hr_kernel_call *call,
                                              const hr_kernel *kernel, size_t scratch_size, hr_error *err);

#endif
