/* A typed graph of operators. Every shape is known, and nodes come after those whose results they read. */
#ifndef HR_ENGINE_GRAPH_GRAPH_H
#define HR_ENGINE_GRAPH_GRAPH_H

#include "ops/build.h"

typedef enum {
    HR_FROM_INPUT,    /* given anew at each run */
    HR_FROM_VARIABLE, /* memory that outlives the runs */
    HR_FROM_CONSTANT,
    HR_FROM_NODE,
    HR_FROM_REGION,  /* an input of a body that is being recorded */
    HR_FROM_NOWHERE, /* it has left, with its body, for a graph of its own */
} hr_origin;

typedef struct {
    hr_type type;
    hr_origin origin;
    void *data;      /* of a variable or a constant; in an eager graph, of all */
    size_t producer; /* the position of its node */
    size_t readers;  /* during a rewrite, with the outputs; for passes to judge what pays, not what is safe */
    hr_ref owner;    /* the tensor whose memory it views, or itself */
    bool is_variable;    /* also its identity, and the result of an update, which is its next version */
    bool is_overwritten; /* by an update among the nodes so far */
} hr_ref_info;

typedef struct {
    const hr_op *op;
    const void *params;
    const char *scope;      /* what it is part of, for messages; may be NULL */
    const hr_ref *in, *out; /* `in` goes on with HR_NO_REF for each absent optional input */
    size_t input_count, output_count;
    bool is_backward; /* differentiation made it */
} hr_graph_node;

/* One rank's part of a batch that several share. All zero in a process that is alone. */
typedef struct {
    int64_t rows, most_rows; /* its own, and those of the rank that has most */
    bool is_stand_in;        /* it has none, and computes on a lent row that counts for nothing */
} hr_batch_slice;

struct hr_graph {
    hr_builder builder; /* HR_APPLY(&graph->builder, ...) appends a node */
    hr_device *device;  /* if it is eager */
    const char *scope;  /* these two are given to new nodes; `scope` must outlive the graph */
    bool is_backward;
    const char *expanding; /* the name of the outermost operator that is being expanded */
    hr_batch_slice slice;
    hr_ref first_row; /* with a slice: an int64 scalar, its place in the batch */
    hr_ref_info *refs;
    hr_graph_node *nodes;
    hr_ref *outputs;
    size_t ref_count, node_count, output_count;
    hr_graph *next_region; /* the graphs of its branches and loops, at any depth, which it owns */
    void *interceptor;     /* the state of whatever stands in for `builder.apply` */
    hr_status status;      /* the first failure */
    hr_error error;
    hr_arena arena;
};

/* Keeps a failure, placed in the current scope, unless there is one already. Both return HR_NO_REF. */
hr_ref hr_graph_fail(hr_graph *graph, hr_status status, const hr_error *cause);
hr_ref hr_graph_fail_memory(hr_graph *graph);

/* Zeroed room in the graph's arena. NULL if the graph has failed, or now does. */
void *hr_graph_array(hr_graph *graph, size_t count, size_t element_size);

/* Fails the graph unless each is one of its tensors. */
bool hr_graph_owns(hr_graph *graph, const hr_ref *refs, size_t count);

/* A new tensor. `data` is borrowed. */
hr_ref hr_graph_add_ref(hr_graph *graph, const hr_type *type, hr_origin origin, void *data);

/* Appends a node whose types are checked and whose results exist. */
void hr_graph_append(hr_graph *graph, const hr_graph_node *node);

/* NULL for an input, a variable or a constant. Appending may move the nodes. */
const hr_graph_node *hr_graph_producer(const hr_graph *graph, hr_ref ref);

static inline hr_tensor hr_graph_tensor(const hr_graph *graph, hr_ref ref) {
    const hr_ref_info *info = &graph->refs[ref];
    return (hr_tensor){info->type.dtype, info->type.shape, info->data};
}

static inline size_t hr_graph_bytes(const hr_graph *graph, hr_ref ref) {
    hr_tensor tensor = hr_graph_tensor(graph, ref);
    return hr_tensor_bytes(&tensor);
}

/* Whether it must run, and in its place, even if nothing reads its results. */
static inline bool hr_node_has_effect(const hr_graph_node *node) {
    return node->op->has_effect || node->op->storage == HR_STORAGE_UPDATE;
}

/* Puts the node's scope, or failing that its operator, before the message. */
void hr_node_prefix_error(const hr_graph_node *node, hr_error *err);

/* The builder's `apply`: checks the inputs, and appends a node or what the operator expands to. */
const hr_ref *hr_graph_apply_op(hr_builder *builder, const hr_op *op, const void *params,
                                const hr_ref *inputs, size_t count);

/* Builds what `node`'s operator expands to, from the same inputs. NULL on failure. */
const hr_ref *hr_graph_expand(hr_graph *graph, const hr_graph_node *node);

/* The types of a node's inputs, in the graph's arena. */
const hr_type *hr_graph_input_types(hr_graph *graph, const hr_graph_node *node);

/* As hr_graph_gradients(), for several outputs with a seed each. A seed, and a gradient, that is zero is
 * HR_NO_REF. */
void hr_graph_differentiate(hr_graph *graph, const hr_ref *outputs, const hr_ref *seeds, size_t output_count,
                            const hr_ref *wanted, size_t count, hr_ref *gradients);

#endif
