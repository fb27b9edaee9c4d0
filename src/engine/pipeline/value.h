/* The values of a plan: each column, at each point where something reads it, as a function of other values.
 * One is made only when it is asked for, so a filter pays for no column but those that it tests. */
#ifndef HR_ENGINE_PIPELINE_VALUE_H
#define HR_ENGINE_PIPELINE_VALUE_H

#include "core/digest.h"
#include "dataset/cache/cache.h"
#include "engine/pipeline/chain.h"
#include "engine/pipeline/node.h"
#include "transforms/tensor/padding.h"
#include "transforms/vision/followers.h"

typedef struct hr_evaluator hr_evaluator;
typedef struct hr_gpu_recipe hr_gpu_recipe;

typedef struct {
    const char *name;

    /* Sets the value's entry in the evaluator. It may write the elements to `into`, unless that is NULL.
     * NULL for what is made from a whole batch. */
    hr_status (*make)(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err);
} hr_value_kind;

/* Beside each: what its `node`, `index` and `detail` are. */
extern const hr_value_kind hr_value_stored; /* the source; its column */
extern const hr_value_kind hr_value_transformed;
extern const hr_value_kind hr_value_moves;     /* of its input, a transformed picture */
extern const hr_value_kind hr_value_followed;  /* -; -; an hr_following */
extern const hr_value_kind hr_value_chosen;    /* the concat or mix */
extern const hr_value_kind hr_value_called;    /* -; the function's output; an hr_function */
extern const hr_value_kind hr_value_piece;     /* the flat_map */
extern const hr_value_kind hr_value_packed;    /* the pack; the first value beneath it; an hr_padding */
extern const hr_value_kind hr_value_segments;  /* the pack; 0 for segment_ids, 1 for positions */
extern const hr_value_kind hr_value_cached;    /* -; -; an hr_cached */
extern const hr_value_kind hr_value_tested;    /* -; -; an hr_filter_params */
extern const hr_value_kind hr_value_approved;  /* -; -; an hr_function */
extern const hr_value_kind hr_value_length;    /* -; -; an hr_length_limit or NULL */
extern const hr_value_kind hr_value_validity;  /* the column _valid */
extern const hr_value_kind hr_value_per_batch; /* as hr_value_called */

struct hr_value {
    size_t id; /* inputs come before their reader, and a function's outputs are consecutive */
    const hr_value_kind *kind;
    hr_column column;
    hr_value_list inputs;
    const hr_node *node;
    size_t index;
    const void *detail;
    hr_chain chain;              /* of a transformed value */
    const hr_value *moves;       /* made with it, if other columns follow it */
    hr_draw_key key;             /* of a function's draws */
    const hr_padding *padding;   /* if the batch stage pads it */
    const hr_gpu_recipe *recipe; /* if the GPU makes it */

    hr_digest definition; /* of what it does to its inputs */
    bool is_random;       /* it, or an input, draws random numbers */
    bool is_packed;       /* it comes from several samples */
    bool is_picture;      /* bytes that should decode */
    bool is_read;         /* by another value, so no transform may be added to it */
    bool is_live;         /* an output or a decision depends on it */
    size_t slot;          /* in a row, if it has one */
};

typedef struct {
    hr_cache *cache;
    hr_digest recipe;
} hr_cached;

typedef struct {
    const hr_follower *follower;
    hr_follow_options options;
} hr_following;

typedef struct {
    int64_t longest;
    const char *advice;
} hr_length_limit;

/* Whether a decoder can be pointed at a stored value, to read only what it needs. */
bool hr_value_is_locatable(const hr_value *value);

/* Whether a transformed value begins with a decoder that can be so pointed. */
static inline bool hr_value_decodes_first(const hr_value *value) {
    return value->chain.run_count > 0 && value->chain.runs[0].decodes;
}

/* The input that a sample's value comes from, through any concat or mix. */
static inline const hr_value *hr_value_origin(const hr_value *value, const hr_place *place) {
    while (value->kind == &hr_value_chosen) value = value->inputs.items[place->choices[value->node->id]];
    return value;
}

#endif
