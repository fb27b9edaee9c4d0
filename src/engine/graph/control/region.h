/* The bodies of a branch or a loop. They are recorded in their graph, so that they can read what it has, and
 * then moved to graphs of their own, the regions. A region's inputs are its arguments, and then what was
 * captured. */
#ifndef HR_ENGINE_GRAPH_CONTROL_REGION_H
#define HR_ENGINE_GRAPH_CONTROL_REGION_H

#include "engine/graph/graph.h"

enum { HR_BODIES = 2 };

typedef struct {
    hr_body_fn build;    /* NULL gives no region */
    size_t output_count; /* it may fill fewer */
} hr_body;

typedef struct {
    hr_graph *regions[HR_BODIES];
    hr_ref *inputs; /* `leading` free places, and then the tensors that either region captured */
    size_t input_count;
    bool has_effect;
} hr_recording;

/* Both bodies take arguments of the types given. Returns false on failure. */
bool hr_record_regions(hr_graph *graph, const hr_body bodies[HR_BODIES], void *context,
                       const hr_type *arguments, size_t argument_count, size_t leading, hr_recording *out);

/* Calls a body, in either mode, and returns how many outputs it filled. */
size_t hr_body_call(hr_body body, void *context, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs);

/* Builds the region's nodes in `graph` once more, without its taps. Returns its outputs; NULL on failure. */
const hr_ref *hr_region_replay(const hr_graph *region, hr_graph *graph, const hr_ref *inputs);

#endif
