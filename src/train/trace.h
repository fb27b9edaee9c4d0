/* Building one graph of a model. A model has a graph for each shape of batch, and they share its variables.
 */
#ifndef HR_TRAIN_TRACE_H
#define HR_TRAIN_TRACE_H

#include "core/buffer.h"
#include "engine/graph/formats/safetensors.h"
#include "engine/graph/graph.h"

/* What outlives the graphs. Each variable is made when a graph first asks for it. */
typedef struct {
    uint64_t seed;
    const hr_safetensors *start; /* where weights come from; NULL: they are drawn at random */
    hr_buffer weights, states;   /* of hr_named_tensor; the states are the optimizer's */
    hr_arena arena;
} hr_variables;

void hr_variables_free(hr_variables *variables);

/* The weights, without metadata. */
hr_safetensors hr_variables_weights(const hr_variables *variables);

typedef struct {
    const char *name;
    hr_ref value;
} hr_traced_weight;

typedef struct {
    hr_graph *graph;
    hr_variables *variables;
    size_t layer;      /* the position of the one being built */
    hr_buffer weights; /* of hr_traced_weight: those that this graph uses */
} hr_trace;

/* The current layer's float32 weight "LAYER.role". A new one is uniform between -bound and bound. */
hr_ref hr_trace_weight(hr_trace *trace, const char *role, hr_shape shape, double bound);

/* What an optimizer remembers of a weight: a variable of the same type, which starts at zero. */
hr_ref hr_trace_state(hr_trace *trace, const hr_traced_weight *weight, const char *role);

#endif
