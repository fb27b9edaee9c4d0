/* A typed graph of operators. Every shape is known, and nodes come after those whose results they read. */
#ifndef HR_ENGINE_GRAPH_GRAPH_H
#define HR_ENGINE_GRAPH_GRAPH_H

#include "ops/op.h"

typedef enum {
    HR_FROM_INPUT,    /* given anew at each run */
    HR_FROM_VARIABLE, /* memory that outlives the runs */
    HR_FROM_NODE,
} hr_origin;

typedef struct {
    hr_type type;
    hr_origin origin;
    void *data; /* of a variable */
} hr_value_info;

typedef struct {
    const hr_op *op;
    const void *params;
    const char *scope; /* what it is part of, for messages; may be NULL */
    hr_value in[HR_MAX_INPUTS], out[HR_MAX_OUTPUTS];
    size_t input_count;
} hr_node;

typedef struct {
    hr_builder builder; /* HR_APPLY(&graph->builder, ...) appends a node */
    const char *scope;  /* given to new nodes; must outlive the graph */
    hr_value_info *values;
    hr_node *nodes;
    hr_value *outputs;
    size_t value_count, node_count, output_count;
    hr_status status; /* the first failure, which hr_graph_check() reports */
    hr_error error;
    hr_arena arena;
} hr_graph;

/* NULL when memory is short. */
hr_graph *hr_graph_new(void);
void hr_graph_free(hr_graph *graph); /* NULL is allowed */

/* A run takes its inputs in the order of these calls. */
hr_value hr_graph_input(hr_graph *graph, const hr_type *type);

/* The elements are borrowed, and must outlive the graph's plans. */
hr_value hr_graph_variable(hr_graph *graph, const hr_tensor *tensor);

/* Makes `value` readable after a run, under the next output number. */
void hr_graph_output(hr_graph *graph, hr_value value);

/* Keeps a failure, placed in the current scope, unless there is one already. Both return HR_NO_VALUE. */
hr_value hr_graph_fail(hr_graph *graph, hr_status status, const hr_error *cause);
hr_value hr_graph_fail_memory(hr_graph *graph);

HR_MUST_USE hr_status hr_graph_check(const hr_graph *graph, hr_error *err);

/* Puts the node's scope, or failing that its operator, before the message. */
void hr_node_prefix_error(const hr_node *node, hr_error *err);

#endif
