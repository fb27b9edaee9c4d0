/* A network as data, which every model file becomes and is written from. Its operators are ONNX's, as they
 * are in `opset`. Unlike a graph it has no fixed shapes: hr_net_apply() builds a graph for given inputs. */
#ifndef HR_ENGINE_GRAPH_NET_NET_H
#define HR_ENGINE_GRAPH_NET_NET_H

#include "core/params.h"
#include "engine/graph/formats/safetensors.h"
#include "headrace/model.h"

enum { HR_NET_OPSET = 17 }; /* of the nets that we make */

/* ONNX's numbers. An attribute of any other kind keeps only its name and kind. */
typedef enum {
    HR_ATTRIBUTE_FLOAT = 1,
    HR_ATTRIBUTE_INT = 2,
    HR_ATTRIBUTE_TEXT = 3,
    HR_ATTRIBUTE_TENSOR = 4,
    HR_ATTRIBUTE_FLOATS = 6,
    HR_ATTRIBUTE_INTS = 7,
} hr_attribute_kind;

typedef struct {
    const char *name;
    hr_attribute_kind kind;
    hr_int_list ints;      /* also of one */
    hr_number_list floats; /* likewise */
    const char *text;
    hr_tensor tensor;
} hr_attribute;

/* clang-format off */
#define HR_INT_ATTRIBUTE(key, value) {key, HR_ATTRIBUTE_INT, .ints = {(const int64_t[]){value}, 1}}
#define HR_INTS_ATTRIBUTE(key, values, count) {key, HR_ATTRIBUTE_INTS, .ints = {values, count}}
#define HR_FLOAT_ATTRIBUTE(key, value) {key, HR_ATTRIBUTE_FLOAT, .floats = {(const double[]){value}, 1}}
#define HR_TEXT_ATTRIBUTE(key, value) {key, HR_ATTRIBUTE_TEXT, .text = (value)}
#define HR_NAMES(...) {(const char *const[]){__VA_ARGS__}, HR_COUNTOF(((const char *const[]){__VA_ARGS__}))}
/* clang-format on */

typedef struct {
    const char *op;               /* "Conv"; from outside ONNX's own set, "DOMAIN.NAME" */
    const char *name;             /* for messages; NULL becomes that of the first output */
    hr_text_list inputs, outputs; /* names of values; "" is an optional one that is absent */
    const hr_attribute *attributes;
    size_t attribute_count;
} hr_net_node;

/* An input or an output. An axis of -1 is free, and a rank of -1 is unknown. */
typedef struct {
    hr_column column;
    const char *axis_names[HR_MAX_RANK]; /* of free axes; may be NULL */
} hr_net_port;

/* Nodes come after those whose outputs they read, and each name is given once. All of it lies in `arena`, and
 * may be changed in place. */
struct hr_net {
    const char *origin;      /* its file, for messages */
    const char *recipe_path; /* where the paths of its preprocessing start, if not at `origin` */
    const char *producer;
    int64_t opset;
    hr_net_port *inputs, *outputs;
    hr_named_tensor *weights; /* with every other constant */
    hr_net_node *nodes;
    hr_metadata_entry *metadata;
    size_t input_count, output_count, weight_count, node_count, metadata_count;
    bool failed; /* memory was short while something was added */
    hr_arena arena;
};

/* Empty, and of HR_NET_OPSET. NULL when memory is short. Free it with hr_net_free(). */
hr_net *hr_net_new(const char *origin);

/* Each copies all that it is given, and may move the list that it adds to. */
void hr_net_add_input(hr_net *net, const hr_net_port *port);
void hr_net_add_output(hr_net *net, const hr_net_port *port);
void hr_net_add_weight(hr_net *net, const char *name, const hr_tensor *tensor);
void hr_net_add_node(hr_net *net, const hr_net_node *node);
void hr_net_set_metadata(hr_net *net, const char *key, const char *value);

/* Each gives NULL if there is none. */
hr_tensor *hr_net_find_weight(const hr_net *net, const char *name);
const hr_attribute *hr_net_find_attribute(const hr_net_node *node, const char *name);
const char *hr_net_find_metadata(const hr_net *net, const char *key);

/* Whether nothing failed to be added, and each value is made once before it is read. */
HR_MUST_USE hr_status hr_net_check(const hr_net *net, hr_error *err);

/* Makes `value` the only output, whose type is then unknown, and drops the nodes that it does not need. After
 * a failure the net can only be freed. */
HR_MUST_USE hr_status hr_net_cut_at(hr_net *net, const char *value, hr_error *err);

/* For training: gives weights of their own to the vectors that an Identity copies, and to running statistics
 * that share a tensor with anything else. After a failure the net can only be freed. */
HR_MUST_USE hr_status hr_net_untie(hr_net *net, hr_error *err);

/* How many nodes there are of each kind that we cannot run, as {"Det": 2}. NULL when memory is short. */
json_t *hr_net_unsupported(const hr_net *net);

/* Names all of those. */
HR_MUST_USE hr_status hr_net_check_support(const hr_net *net, hr_error *err);

/* Any may be NULL. */
typedef struct {
    /* Stands in for a weight of floats that a node computes with, which is otherwise a constant. Unless it
     * `is_statistic`, as the mean of a batch normalisation is, it can be trained. */
    hr_ref (*weight)(void *context, const hr_named_tensor *weight, bool is_statistic);
    /* Is told each output of each node. Where it follows from shapes and constants alone, as the shape of a
     * Reshape does, hr_graph_peek() gives its elements. */
    void (*made)(void *context, const hr_net_node *node, const char *name, hr_ref ref);
    void *context;
} hr_net_hooks;

/* hr_net_apply() with hooks, which may be NULL. */
void hr_net_apply_with(const hr_net *net, hr_graph *graph, const hr_ref *inputs, hr_ref *outputs,
                       const hr_net_hooks *hooks);

/* The same on new inputs of the types of `examples`. Gives the outputs, or NULL if the graph has failed. */
const hr_ref *hr_net_apply_to_examples(const hr_net *net, hr_graph *graph, const hr_tensor *examples,
                                       const hr_net_hooks *hooks);

/* `given`, with floats and integers of the widths that the net takes. What is converted lies in `arena`. */
HR_MUST_USE hr_status hr_net_convert_inputs(const hr_net *net, const hr_tensor *given, size_t count,
                                            hr_arena *arena, hr_tensor **out, hr_error *err);

#endif
