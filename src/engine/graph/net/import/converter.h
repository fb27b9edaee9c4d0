/* Turning one of ONNX's operators into ours. Failure is sticky: the graph keeps it, and what these functions
 * then return is harmless, such as axis 0 or an empty list. */
#ifndef HR_ENGINE_GRAPH_NET_IMPORT_CONVERTER_H
#define HR_ENGINE_GRAPH_NET_IMPORT_CONVERTER_H

#include "engine/graph/graph.h"
#include "engine/graph/net/net.h"

typedef struct hr_converter hr_converter;

enum { HR_LEAST_SLOTS = 8 };

/* One node. Both lists have at least HR_LEAST_SLOTS entries, with HR_NO_REF for each that is absent. */
typedef struct {
    hr_graph *graph;
    hr_builder *builder;
    const hr_converter *converter;
    const hr_net_node *node;
    int64_t opset;
    const hr_ref *in;
    hr_ref *out; /* to be filled; it is an error if the node wants one that is not */
} hr_conversion;

struct hr_converter {
    const char *op;
    void (*build)(const hr_conversion *c);
    size_t least_inputs, most_inputs;
    const char *attributes; /* those that it heeds or that change nothing, as "axis keepdims" */
    const char *ours;       /* for a `build` that serves several operators */
    size_t settings_from;   /* inputs from here on are never trained; 0 if there are none such */
    bool has_statistics;    /* those inputs are a layer's running statistics */
    bool is_never_folded;   /* so that a pass still finds it, even on small constants */
};

/* Each ends with one whose `op` is NULL. */
extern const hr_converter hr_arithmetic_converters[], hr_constant_converters[], hr_shape_converters[],
    hr_indexing_converters[], hr_reduction_converters[], hr_window_converters[], hr_norm_converters[],
    hr_matrix_converters[], hr_recurrent_converters[], hr_quantization_converters[];

/* NULL if there is none. */
const hr_converter *hr_find_converter(const char *op);

/* The first attribute of `node` that the converter does not know, or NULL. */
const char *hr_unknown_attribute(const hr_converter *converter, const hr_net_node *node);

/* Our operator `op`, by its name, so that its parameters are checked. */
#define HR_BUILD(c, op, args, ...)                                                                           \
    hr_graph_apply((c)->graph, op, (const hr_ref[]){__VA_ARGS__},                                            \
                   HR_COUNTOF(((const hr_ref[]){__VA_ARGS__})), args)

hr_arg hr_ints_arg(const hr_conversion *c, const char *name, hr_int_list list);

static inline bool hr_has_failed(const hr_conversion *c) {
    return c->graph->status != HR_OK;
}

/* Both keep a failure: for what is valid but beyond us, and for what is not valid. */
void hr_unsupported(const hr_conversion *c, const char *format, ...) HR_PRINTF(2, 3);
void hr_malformed(const hr_conversion *c, const char *format, ...) HR_PRINTF(2, 3);

static inline hr_shape hr_shape_of(const hr_conversion *c, hr_ref ref) {
    return hr_type_of(c->builder, ref).shape;
}

static inline hr_dtype hr_dtype_of(const hr_conversion *c, hr_ref ref) {
    return hr_type_of(c->builder, ref).dtype;
}

/* NULL if it is absent. */
const hr_attribute *hr_attribute_of(const hr_conversion *c, const char *name, hr_attribute_kind kind);

int64_t hr_int_attribute(const hr_conversion *c, const char *name, int64_t fallback);
double hr_float_attribute(const hr_conversion *c, const char *name, double fallback);
bool hr_text_attribute_is(const hr_conversion *c, const char *name, const char *fallback, const char *value);
hr_int_list hr_ints_attribute(const hr_conversion *c, const char *name); /* without `values` if absent */

/* The elements of an input, which must follow from shapes and constants. False if it is absent. */
bool hr_known_input(const hr_conversion *c, size_t input, hr_tensor *out);
double hr_number_input(const hr_conversion *c, size_t input, double fallback);
hr_int_list hr_ints_input(const hr_conversion *c, size_t input); /* without `values` if absent */

/* What older opsets give as an attribute, and newer ones as an input. */
hr_int_list hr_ints_setting(const hr_conversion *c, const char *name, size_t input);

/* From 0, where `axis` may count from the end. */
int hr_axis_within(const hr_conversion *c, int64_t axis, int rank);

/* Lengths that are not negative, and whose product does not overflow. */
hr_shape hr_shape_from(const hr_conversion *c, hr_int_list dims);

hr_ref hr_int64_constant(const hr_conversion *c, const int64_t *values, hr_shape shape);

#endif
