/* One trace of a network, during which each of our operators is written to a net as ONNX's. Failure is
 * sticky: the graph or the net keeps it, and names are then "". */
#ifndef HR_ENGINE_GRAPH_NET_EXPORT_EXPORTER_H
#define HR_ENGINE_GRAPH_NET_EXPORT_EXPORTER_H

#include "engine/graph/graph.h"
#include "engine/graph/net/export/export.h"

typedef struct hr_exporter hr_exporter;

/* What stands in for constants that depend on free axes. `number` counts the constants of the trace. */
typedef struct {
    const char *(*compute)(void *context, hr_exporter *to, size_t number); /* NULL keeps the constant */
    void *context;
} hr_stand_ins;

/* Traces with inputs of `shapes`. A net without `stand_ins` is only to be compared: its weights are just the
 * constants, in order. On failure *out is NULL. */
HR_MUST_USE hr_status hr_export_once(const hr_net_source *source, const hr_shape *shapes,
                                     const hr_stand_ins *stand_ins, hr_net **out, hr_error *err);

typedef struct {
    const hr_attribute *list;
    size_t count;
} hr_attributes;

#define HR_ATTRIBUTES(...)                                                                                   \
    ((hr_attributes){(const hr_attribute[]){__VA_ARGS__}, HR_COUNTOF(((const hr_attribute[]){__VA_ARGS__}))})
#define HR_NO_ATTRIBUTES ((hr_attributes){0})

/* Adds a node, and fills in the names of its outputs. */
void hr_emit_all(hr_exporter *to, const char *op, hr_attributes attributes, hr_text_list inputs,
                 const char **outputs, size_t count);

/* The same for one output. */
const char *hr_emit(hr_exporter *to, const char *op, hr_attributes attributes, hr_text_list inputs);
#define HR_EMIT(to, op, attributes, ...) hr_emit(to, op, attributes, (hr_text_list)HR_NAMES(__VA_ARGS__))

/* A list of int64. The first may turn out to depend on free axes, and the second is for stand-ins. */
const char *hr_emit_ints(hr_exporter *to, const int64_t *values, size_t count);
const char *hr_emit_fixed(hr_exporter *to, const hr_tensor *tensor);

const char *hr_name_of(hr_exporter *to, hr_ref ref);

/* One use of an operator, whose shape rule has accepted it. */
typedef struct {
    hr_exporter *to;
    const hr_use *use;
    const char *theirs;
    const char *const *in; /* "" for each that is absent */
    const char **out;      /* to be filled */
    const hr_type *result; /* the type of the first output */
} hr_writing;

/* Either it writes nodes, or it lowers the operator to others of ours, which are written in turn. */
typedef struct {
    const hr_op *op;
    const char *theirs; /* for a `write` that serves several; alone, a node of the same inputs */
    void (*write)(const hr_writing *w);
    void (*lower)(const hr_use *use, hr_ref *out);
} hr_writer;

/* Each ends with one whose `op` is NULL. */
extern const hr_writer hr_arithmetic_writers[], hr_array_writers[], hr_layer_writers[];

#endif
