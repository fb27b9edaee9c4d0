/* Describing a model's graph, for the dashboard and for TensorBoard. */
#ifndef HR_TRAIN_RECORDING_GRAPH_H
#define HR_TRAIN_RECORDING_GRAPH_H

#include "core/buffer.h"
#include "engine/graph/graph.h"

typedef enum { HR_FORWARD, HR_BACKWARD, HR_COMMUNICATION, HR_UPDATE, HR_PHASES } hr_phase;

extern const char *const hr_phase_names[HR_PHASES];

hr_phase hr_phase_of(const hr_graph_node *node);

/* The dotted path within the node's scope, which is "layers[PATH]: OP", "PATH: OP" or only a path. */
hr_span hr_layer_of(const hr_graph_node *node);

/* A copy that the passes will leave alone. It lies in the graph's arena, and is only to be read. NULL if the
 * graph has failed, or now does. */
const hr_graph *hr_graph_snapshot(hr_graph *graph);

/* `names` is by tensor, with NULL where there is none. NULL when memory is short. */
json_t *hr_graph_to_json(const hr_graph *graph, const char *const *names);

/* Appends a GraphDef. */
void hr_graph_to_graph_def(const hr_graph *graph, const char *const *names, hr_buffer *out);

#endif
