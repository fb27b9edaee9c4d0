/* A graph made ready to run: a kernel for each node, and a place in one block for each result. */
#ifndef HR_ENGINE_GRAPH_PLAN_H
#define HR_ENGINE_GRAPH_PLAN_H

#include "engine/graph/graph.h"
#include "ops/backend.h"

/* One caller at a time. */
typedef struct hr_plan hr_plan;

/* Reports the graph's own failure, if it has one. Otherwise runs the passes on it and plans what is left.
 * Ownership: the plan takes `graph`, also on failure. `backend` must outlive it. */
HR_MUST_USE hr_status hr_plan_compile(hr_graph *graph, const hr_backend *backend, hr_plan **out,
                                      hr_error *err);
void hr_plan_free(hr_plan *plan); /* NULL is allowed */

/* Whether `inputs`, one for each of the graph's, have the types that it was built for. */
bool hr_plan_accepts(const hr_plan *plan, const hr_tensor *inputs);

/* Reads `inputs`, which it must accept, where they lie, and allocates nothing. */
HR_MUST_USE hr_status hr_plan_run(hr_plan *plan, const hr_tensor *inputs, hr_error *err);

/* Valid from the end of one run to the start of the next. */
const hr_tensor *hr_plan_output(const hr_plan *plan, size_t index);

/* The size of the block that holds every result and all scratch. */
size_t hr_plan_block_size(const hr_plan *plan);

#endif
