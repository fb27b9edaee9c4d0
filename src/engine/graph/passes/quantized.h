/* Recognising quantize_linear and dequantize_linear with constant scales. */
#ifndef HR_ENGINE_GRAPH_PASSES_QUANTIZED_H
#define HR_ENGINE_GRAPH_PASSES_QUANTIZED_H

#include "engine/graph/passes.h"
#include "ops/integers/integers.h"

/* A conversion of int8 or uint8 with one positive scale. */
typedef struct {
    hr_graph_node node;
    hr_ref bytes;
    hr_dtype dtype;
    double scale;
    int64_t zero;
} hr_quantized;

/* Whether `node` is such a conversion, in either direction. */
bool hr_read_quantized(const hr_graph *graph, const hr_graph_node *node, hr_quantized *out);

/* Whether `ref` is dequantised by one. */
bool hr_find_quantized(const hr_rewrite *rewrite, hr_ref ref, hr_quantized *out);

/* Constant int8 with zero points of 0, and with one scale or one for each filter. */
typedef struct {
    hr_tensor values, scales;
} hr_quantized_weight;

bool hr_find_quantized_weight(const hr_rewrite *rewrite, hr_ref ref, int filter_axis,
                              hr_quantized_weight *out);

/* Whether `ref` is a constant of float32. */
bool hr_read_constant_floats(const hr_graph *graph, hr_ref ref, hr_tensor *out);

#endif
