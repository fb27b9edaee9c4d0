/* Building one graph of a model. A model has a graph for each shape of batch, and they share its variables.
 * hr_trace_new() and hr_trace_bind() are in headrace/nn.h. */
#ifndef HR_TRAIN_TRACE_H
#define HR_TRAIN_TRACE_H

#include "engine/graph/graph.h"
#include "train/variables.h"
#include "train/weights/names.h"

typedef struct {
    const char *name;
    hr_ref value; /* its latest version */
    hr_role role;
} hr_traced_weight;

/* Lies in its graph's arena. `compute` and `key` may be set before the first layer. */
struct hr_trace {
    hr_graph *graph;
    hr_variables *variables;
    bool is_training;
    hr_dtype compute; /* what a network's input is cast to, and an embedding gives; float32 at first */
    hr_ref key;       /* an int64 scalar that keys every draw; without one, the state "key" counts the runs */
    int64_t streams;  /* the layers that have drawn so far */
    const char *path; /* the name of the layer being built */
    hr_traced_weight *named; /* what was bound or used; the optimizer takes those of HR_ROLE_WEIGHT */
    size_t named_count;
    struct hr_weight_placement *placement; /* NULL unless weights may be sharded */
    hr_text_list frozen;                   /* patterns of the variables that training leaves as they are */
};

/* The current layer's float32 weight "PATH.role". */
hr_ref hr_trace_weight(hr_trace *trace, const char *role, hr_shape shape, hr_fill fill);

/* The same in any role. */
hr_ref hr_trace_variable(hr_trace *trace, const char *name, hr_role role, hr_shape shape, hr_fill fill);

/* The same for what the layer itself changes, with hr_trace_update(). */
hr_ref hr_trace_statistic(hr_trace *trace, const char *role, hr_type type, double first);
void hr_trace_update(hr_trace *trace, hr_ref statistic, hr_ref value);

/* What was bound to `name`. */
hr_ref hr_trace_column(hr_trace *trace, const char *name);

/* For a random operator, with `trace->streams++` as its stream. */
hr_ref hr_trace_key(hr_trace *trace);

/* "PATH.name", in the graph's arena; either may be empty. Gives "" if the graph has failed. */
const char *hr_trace_join(hr_trace *trace, const char *name);

#endif
