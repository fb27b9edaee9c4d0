/* A graph made ready to run: a kernel for each node, and a place in one block for each result. */
#ifndef HR_ENGINE_GRAPH_PLAN_H
#define HR_ENGINE_GRAPH_PLAN_H

#include "engine/graph/device.h"

typedef struct {
    const hr_kernel *kernel; /* NULL for a view */
    hr_kernel_call call;
    size_t scratch_offset;
} hr_plan_step;

/* Is called before a run's first node and after each, with the number that have finished. */
typedef struct {
    void (*look)(void *context, const hr_plan *plan, size_t finished);
    void *context;
} hr_plan_watcher;

typedef struct hr_residence hr_residence;

struct hr_plan {
    hr_graph *graph;
    hr_tensor *tensors;  /* by ref */
    size_t *offsets;     /* by ref, for those that lie in the block */
    hr_plan_step *steps; /* by node */
    hr_ref *inputs;
    size_t input_count, block_size;
    bool checks_nan;
    const hr_plan_watcher *watcher; /* or NULL */
    hr_device *device;              /* these two are unset in the plan of a loop's or a branch's graph */
    const char *text;
    hr_residence *residence; /* on an accelerator, once it has run */
};

/* Plans the graph as it is. The plan lies in `arena`, and borrows the graph and the backend. */
HR_MUST_USE hr_status hr_plan_create(hr_graph *graph, const hr_backend *backend, hr_arena *arena,
                                     hr_plan **out, hr_error *err);

/* Runs it in `block`, which has `block_size` bytes, once the inputs' tensors have their data. */
HR_MUST_USE hr_status hr_plan_execute(hr_plan *plan, uint8_t *block, hr_error *err);

/* The same for the nodes from `first` up to `end`. The second only gives their results their addresses. */
HR_MUST_USE hr_status hr_plan_execute_part(hr_plan *plan, uint8_t *block, size_t first, size_t end,
                                           hr_error *err);
void hr_plan_place_results(hr_plan *plan, uint8_t *block, size_t first, size_t end);

void hr_plan_tell_watcher(const hr_plan *plan, size_t finished);

/* Whether `inputs`, one for each of the graph's, have the types that it was built for. */
bool hr_plan_accepts(const hr_plan *plan, const hr_tensor *inputs);

#endif
