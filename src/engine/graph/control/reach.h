/* Which of a loop's states a gradient reaches. Each list is by state, lies in the graph's arena, and is NULL
 * once the graph has failed. */
#ifndef HR_ENGINE_GRAPH_CONTROL_REACH_H
#define HR_ENGINE_GRAPH_CONTROL_REACH_H

#include "engine/graph/graph.h"

/* After the last trip. */
const bool *hr_states_seeded(const hr_backward *loop);

/* At the start of a trip, given those at its end. */
const bool *hr_states_reached_before(const hr_backward *loop, const bool *at_end);

/* Those, and all that any number of earlier trips add. */
const bool *hr_states_ever_reached(const hr_backward *loop, const bool *at_end);

#endif
