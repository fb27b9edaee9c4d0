/* Questions about a net's nodes, and changes to them, that quantising and pruning share. */
#ifndef HR_TRAIN_COMPRESSION_EDITING_H
#define HR_TRAIN_COMPRESSION_EDITING_H

#include "engine/graph/net/net.h"

#include <string.h>

static inline bool hr_node_is(const hr_net_node *node, const char *op) {
    return strcmp(node->op, op) == 0;
}

/* "" if it is absent. */
static inline const char *hr_node_input(const hr_net_node *node, size_t index) {
    return index < node->inputs.count ? node->inputs.values[index] : "";
}

double hr_node_number(const hr_net_node *node, const char *attribute, double fallback);

/* A convolution of pictures, or a dense layer, with a weight of float32. */
typedef struct {
    hr_tensor weight;
    int filter_axis;
    size_t filters;
    const float *bias; /* NULL unless it has a weight with one for each filter */
} hr_net_layer;

bool hr_net_layer_of(const hr_net *net, const hr_net_node *node, hr_net_layer *out);

hr_status hr_net_fail_without_layers(const hr_net *net, hr_error *err);

/* The filter that an element of the weight belongs to. */
static inline size_t hr_filter_at(const hr_net_layer *layer, size_t index, size_t count) {
    return layer->filter_axis == 0 ? index / (count / layer->filters) : index % layer->filters;
}

/* NULL if no node, or more than one, reads `value`, or if it is an output. */
hr_net_node *hr_net_only_reader(const hr_net *net, const char *value);

/* These three set net->failed when memory is short, and then give "" and NULL. */

/* "STEM.SUFFIX", with a number if something has that name already. */
const char *hr_net_new_name(hr_net *net, const char *stem, const char *suffix);
/* Gives its name, as above. */
const char *hr_net_new_weight(hr_net *net, const char *stem, const char *suffix, const hr_tensor *tensor);
void *hr_net_array(hr_net *net, size_t count, size_t element_size);

/* Any inputs before it that the node lacks become absent ones. */
void hr_net_set_input(hr_net *net, hr_net_node *node, size_t index, const char *value);

/* Multiplies each BatchNormalization into the convolution before it, where nothing else reads that. */
void hr_net_fold_norms(hr_net *net);

void hr_net_drop_unread_weights(hr_net *net);

#endif
