/* Which values of a net go into 8 bits: what its layers read, and whatever lies between two layers and needs
 * only activations, sums, pooling and reshaping to get from one to the other. */
#ifndef HR_TRAIN_COMPRESSION_CHOICE_H
#define HR_TRAIN_COMPRESSION_CHOICE_H

#include "train/compression/editing.h"
#include "train/compression/histogram.h"

typedef struct hr_net_value hr_net_value;
struct hr_net_value {
    const char *name;
    bool follows_layer, leads_to_layer;
    bool is_quantized;
    hr_net_value *source; /* NULL, or the value that it is only picked from, and has the levels of */
    hr_levels levels;
    const char *scale, *zero, *restored; /* the names, once they are in the net */
};

/* The net's inputs, and the first output of each node. */
typedef struct {
    hr_net_value *values;
    size_t count;
} hr_net_values;

/* They lie in the net's arena; there are none if memory was short. */
hr_net_values hr_choose_values(hr_net *net);

hr_net_value *hr_find_value(hr_net_values all, const char *name); /* may be NULL */

/* How many of the node's first inputs it should read in 8 bits, where they are. */
size_t hr_quantized_inputs(const hr_net *net, hr_net_values all, const hr_net_node *node);

#endif
