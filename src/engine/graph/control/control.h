/* The operator behind a recorded branch or loop.
 * A branch takes (predicate, captures...), and gives the results of regions[0] if true, or else of
 * regions[1]. An empty tensor follows them, since a node needs a result even if it is there only for its
 * taps. A loop takes (state..., captures...). regions[0], if there is one, says whether to go on, and
 * regions[1] is the body. It gives (state..., trips), and then perhaps each state's history. */
#ifndef HR_ENGINE_GRAPH_CONTROL_CONTROL_H
#define HR_ENGINE_GRAPH_CONTROL_CONTROL_H

#include "engine/graph/control/region.h"
#include "ops/backend.h"

typedef struct {
    hr_graph *regions[HR_BODIES];
    int64_t most_trips;
    bool is_loop;
    bool keeps_history; /* the state before each trip, along a first axis of `most_trips` */
    bool is_silent;     /* a repetition for the gradient, whose taps do not run */
} hr_control_params;

/* The results of a branch, or the tensors of a loop's state. */
static inline size_t hr_control_count(const hr_control_params *params) {
    assert(params->regions[1]);
    return params->regions[1]->output_count;
}

const hr_ref *hr_apply_silently(hr_graph *graph, const hr_control_params *params, const hr_ref *inputs,
                                size_t count);

extern const hr_kernel hr_control_kernel;

/* The plan of a region in a prepared call of that kernel; NULL if there is no such region. */
hr_plan *hr_control_plan(const hr_kernel_call *call, size_t body);

hr_ref hr_control_gradient(const hr_backward *use, size_t input);

#endif
