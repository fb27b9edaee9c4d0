/* The order of a plan: a tree of sources, joins, and the stages that decide which row stands where. */
#ifndef HR_ENGINE_PIPELINE_NODE_H
#define HR_ENGINE_PIPELINE_NODE_H

#include "dataset/builder.h"

typedef struct hr_node hr_node;
typedef struct hr_value hr_value;
typedef struct hr_stream_kind hr_stream_kind;

typedef struct {
    hr_value **items;
    size_t count;
} hr_value_list;

/* A node is indexed if what stands at any position can be computed from the position alone. Otherwise it is a
 * stream, which gives tickets one after another. */
struct hr_node {
    size_t id; /* inputs come before their reader */
    const char *name;
    hr_node **inputs;
    size_t input_count;
    uint64_t count; /* of an epoch; may be HR_ENDLESS or HR_UNKNOWN */
    bool is_random; /* what stands at a position may differ between epochs or seeds */

    hr_source *source; /* a node has one of these three */
    const hr_join_kind *join;
    const hr_stage_kind *stage;
    hr_join_context join_context;
    hr_stage_context context;
    hr_slice slice;     /* if the stage has one */
    size_t first_value; /* a source's columns are the values from this one on */

    const hr_stream_kind *stream; /* NULL if it is indexed */
    const hr_node *issuer;        /* whose tickets come out of it: itself, unless it passes its input's on */
    bool is_zipped;               /* a zip pairs its rows with others by position */
    size_t most_members;          /* of one of its own tickets */

    hr_value *measure;  /* the number that the stream's decision for a row depends on; or NULL */
    const bool *demand; /* see hr_evaluator */
    hr_value_list held; /* made on the way to `measure`, and needed again later */
};

/* The positions that a node traced last, in case the next is among them. */
typedef struct {
    hr_position first;
    size_t length;
    uint64_t indexes[HR_LONGEST_PERMUTED_RUN];
} hr_traced_run;

/* Where one sample stands in each node that it passes through. */
typedef struct {
    hr_position *at;                  /* by node, like the others */
    uint64_t *choices;                /* a join's input, or flat_map's piece */
    const struct hr_ticket **tickets; /* of the streams that issue them */
    hr_traced_run *runs;
} hr_place;

HR_MUST_USE hr_status hr_place_init(hr_place *place, size_t nodes, hr_arena *arena, hr_error *err);

/* The position in the input of an indexed stage. */
static inline hr_position hr_node_step_back(const hr_node *node, hr_position position) {
    if (node->stage->trace) return node->stage->trace(&node->context, position);
    return (hr_position){position.epoch, node->slice.first + position.index * node->slice.step};
}

/* Follows a position of an indexed node down to the sources. */
void hr_place_trace(hr_place *place, const hr_node *node, hr_position position);

#endif
