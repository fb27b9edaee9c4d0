/* A list of layers as a recipe has it, checked and with every name resolved. */
#ifndef HR_TRAIN_NETWORK_H
#define HR_TRAIN_NETWORK_H

#include "train/trace.h"

typedef struct hr_network_layer hr_network_layer;

typedef struct {
    hr_network_layer *layers;
    size_t count;
    hr_text_list columns; /* those that its layers read beside the input, such as lengths; each once */
} hr_network;

/* *out lies in `arena` and borrows `layers`. Relative paths start at `folder`. */
HR_MUST_USE hr_status hr_network_bind(json_t *layers, const char *folder, hr_arena *arena, hr_network *out,
                                      hr_error *err);

/* Adds the layers, once each of `columns` has been given to hr_trace_bind(). An input of floats is cast to
 * the trace's compute type, and a result of floats is float32. */
hr_ref hr_trace_network(hr_trace *trace, const hr_network *network, hr_ref x);

/* The same from a batch's columns: `input_count` that are joined into the input, and then the network's own.
 */
hr_ref hr_trace_columns(hr_trace *trace, const hr_network *network, const hr_ref *columns,
                        size_t input_count);

#endif
