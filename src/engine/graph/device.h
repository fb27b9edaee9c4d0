/* A backend with the memory that its graphs work in. */
#ifndef HR_ENGINE_GRAPH_DEVICE_H
#define HR_ENGINE_GRAPH_DEVICE_H

#include "engine/graph/graph.h"
#include "ops/backend.h"

typedef struct hr_mirror hr_mirror;

typedef struct {
    void *start;
    size_t size;
} hr_room;

struct hr_device {
    hr_backend *backend;
    uint8_t *block; /* one for all plans, so that a smaller last batch and evaluation cost no more memory */
    size_t block_size;
    bool is_running;
    hr_arena scratch; /* of the operator that is being evaluated */

    /* The rest is for an accelerator, where the block lies too. */
    hr_room eager_room;
    hr_mirror *mirrors;
    /* Runs of plans then leave what they write there, and do not see what the host writes to a variable that
     * is no scalar, until hr_device_bring_home(). Call that before switching this off. */
    bool keeps_variables;
    bool has_lost_variable;
};

/* Makes the host's variables current. It may then read and write them until the next run. */
HR_MUST_USE hr_status hr_device_bring_home(hr_device *device, hr_error *err);

extern const hr_descriptor hr_device_options_descriptor;

/* Takes `backend`, also on failure. */
HR_MUST_USE hr_status hr_device_of_backend(hr_backend *backend, hr_device **out, hr_error *err);

/* Makes the block at least this large. It may move, and loses what it held. */
HR_MUST_USE hr_status hr_device_reserve(hr_device *device, size_t size, hr_error *err);

/* Runs one node, whose inputs have their data, and gives its results data in the graph's arena. */
HR_MUST_USE hr_status hr_device_evaluate(hr_device *device, hr_graph *graph, const hr_graph_node *node,
                                         hr_error *err);

/* A call of the node's operator on `in` and `out`, which are lists of the right lengths to be filled. */
typedef struct {
    hr_kernel_call call;
    const hr_tensor **in, **out;
} hr_node_call;

HR_MUST_USE hr_status hr_node_call_create(const hr_graph_node *node, const hr_backend *backend,
                                          hr_arena *arena, hr_node_call *out, hr_error *err);

#endif
