/* Passes, which rewrite a graph in place. Values keep their numbers, and the graph keeps any failure. */
#ifndef HR_ENGINE_GRAPH_PASSES_H
#define HR_ENGINE_GRAPH_PASSES_H

#include "engine/graph/graph.h"

/* Reverse-mode differentiation. Appends the nodes that compute, for each of `count` values in `wanted`, the
 * gradient of sum(output * seed), where `seed` has the type of `output`. What they compute is ordinary, so it
 * can be differentiated again. A value that `output` does not depend on gets HR_NO_VALUE. */
void hr_graph_differentiate(hr_graph *graph, hr_value output, hr_value seed, const hr_value *wanted,
                            size_t count, hr_value *gradients);

/* Removes the nodes that neither an output nor the update of a variable depends on. */
void hr_graph_remove_dead_nodes(hr_graph *graph);

#endif
