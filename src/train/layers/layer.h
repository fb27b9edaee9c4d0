/* What a layer is, and what layers share. They leave any failure in the graph. */
#ifndef HR_TRAIN_LAYERS_LAYER_H
#define HR_TRAIN_LAYERS_LAYER_H

#include "train/network.h"

typedef struct hr_layer hr_layer;

/* One use of a layer. */
typedef struct {
    hr_trace *trace;
    hr_builder *builder;
    const hr_layer *layer;
    const void *params;
    hr_ref x;
    hr_type type;             /* of `x` */
    const hr_network *nested; /* by the position of the parameter that lists them */
} hr_layer_use;

/* A parameter that is a list holds layers, and one that is a string names a column. */
struct hr_layer {
    hr_descriptor descriptor;
    hr_ref (*build)(const hr_layer_use *use);
    const hr_op *op; /* for a `build` that serves several layers */
};

/* The `build` of a layer that is its `op`, with the same parameters. */
hr_ref hr_build_plain(const hr_layer_use *use);

/* Adds a layer within the current one, under `name`. Lists in `params` need last only for the call. */
hr_ref hr_sublayer(hr_trace *trace, const char *name, const hr_layer *layer, const void *params, hr_ref x);

/* The same for a list of layers. */
hr_ref hr_sublayers(hr_trace *trace, const char *name, const hr_network *network, hr_ref x);

/* Fails the graph unless the input holds floats on `least` to `most` axes, as `expected` says in words. */
bool hr_layer_takes(const hr_layer_use *use, int least, int most, const char *expected);

#define HR_PICTURES "floats of [batch, channels, height, width]"
#define HR_SEQUENCES "floats of [batch, time, features]"

/* Weights in the type of the input. A bias starts at zero. */
hr_ref hr_layer_weight(const hr_layer_use *use, const char *role, hr_shape shape, hr_fill fill);
hr_ref hr_layer_bias(const hr_layer_use *use, const char *role, int64_t length);

/* The layer's "weight", as `dtype`. With `is_sharded`, each rank that shares the batch holds some of its
 * rows. */
hr_ref hr_layer_matrix(const hr_layer_use *use, hr_shape shape, hr_fill fill, hr_dtype dtype,
                       bool is_sharded);

/* Starts an hr_param for a count of channels or features. */
#define HR_WIDTH_PARAM(owner, field) HR_PARAM(owner, field, INT), .min = 1, .max = 1 << 24

#endif
