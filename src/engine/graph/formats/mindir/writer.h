/* Building the messages of a MindIR file. A lack of memory is sticky, and names are then "". */
#ifndef HR_ENGINE_GRAPH_FORMATS_MINDIR_WRITER_H
#define HR_ENGINE_GRAPH_FORMATS_MINDIR_WRITER_H

#include "core/buffer.h"
#include "engine/graph/formats/mindir/mindir.h"
#include "ops/op.h"
#include "schemas/mindir.pb-c.h"

#define HR_MS_GRAPH_NAME "headrace"

/* Starts as {0}. */
typedef struct {
    hr_arena arena;
    hr_buffer nodes, primitives, parameters; /* of pointers to messages */
    size_t names_made;
    bool failed;
} hr_ms_writer;

/* A value in the file. Without a name it is absent. */
typedef struct {
    const char *name;
    hr_type type;
} hr_ms_term;

typedef HrMindir__Attribute *hr_ms_setting; /* NULL when memory is short */

void *hr_ms_new(hr_ms_writer *w, const ProtobufCMessageDescriptor *descriptor);
void *hr_ms_copy(hr_ms_writer *w, const void *data, size_t size);
HrMindir__Tensor *hr_ms_describe(hr_ms_writer *w, const hr_type *type);

hr_ms_setting hr_ms_int_setting(hr_ms_writer *w, const char *name, int64_t value);
hr_ms_setting hr_ms_bool_setting(hr_ms_writer *w, const char *name, bool value);
hr_ms_setting hr_ms_float_setting(hr_ms_writer *w, const char *name, double value);
hr_ms_setting hr_ms_text_setting(hr_ms_writer *w, const char *name, const char *value);
hr_ms_setting hr_ms_ints_setting(hr_ms_writer *w, const char *name, const int64_t *values, size_t count);
hr_ms_setting hr_ms_tuple_setting(hr_ms_writer *w, const char *name, const hr_ms_setting *items,
                                  size_t count);
hr_ms_setting hr_ms_type_setting(hr_ms_writer *w, const char *name, const hr_type *type);

/* Each gives the name of what it adds. Tensors are borrowed. */
const char *hr_ms_add_constant(hr_ms_writer *w, hr_ms_setting value);
const char *hr_ms_add_tensor(hr_ms_writer *w, const hr_tensor *tensor);
const char *hr_ms_add_parameter(hr_ms_writer *w, const hr_named_tensor *weight);

typedef struct {
    const hr_ms_setting *list;
    size_t count;
} hr_ms_settings;

#define HR_MS_SETTINGS(...)                                                                                  \
    ((hr_ms_settings){(const hr_ms_setting[]){__VA_ARGS__},                                                  \
                      HR_COUNTOF(((const hr_ms_setting[]){__VA_ARGS__}))})
#define HR_MS_NO_SETTINGS ((hr_ms_settings){0})

/* `result` is a type, or a tuple of them. */
const char *hr_ms_add_node(hr_ms_writer *w, const char *op, hr_ms_settings settings, hr_text_list inputs,
                           hr_ms_setting result);
const char *hr_ms_add_tuple(hr_ms_writer *w, const hr_ms_term *items, size_t count);
hr_ms_setting hr_ms_tuple_type(hr_ms_writer *w, const hr_ms_term *items, size_t count);

/* One node of the net, while it is written. */
typedef struct {
    hr_ms_writer *w;
    const hr_net_node *node;
    int64_t opset;
    const char *op;         /* MindSpore's, for a rule that several share */
    const hr_ms_term *in;   /* at least HR_MS_INPUT_SLOTS */
    const hr_tensor *known; /* likewise: each input's elements, or a NULL `data` */
    hr_ms_term *out;        /* come with their types */
    bool is_declined;
} hr_ms_writing;

enum { HR_MS_INPUT_SLOTS = 8 };

typedef struct {
    const char *onnx;
    void (*write)(hr_ms_writing *n);
    const char *op;
} hr_ms_rule;

/* Each ends with {0}. */
extern const hr_ms_rule hr_ms_array_rules[], hr_ms_layer_rules[];

#define HR_MS_APPLY(n, type, op, settings, ...)                                                              \
    hr_ms_add_node((n)->w, op, settings, (hr_text_list)HR_NAMES(__VA_ARGS__),                                \
                   hr_ms_type_setting((n)->w, "shape", type))

/* The same for what is the node's first output. */
#define HR_MS_GIVE(n, op, settings, ...)                                                                     \
    ((n)->out[0].name = HR_MS_APPLY(n, &(n)->out[0].type, op, settings, __VA_ARGS__))

/* write_arrays.c */

int64_t hr_ms_node_int(const hr_ms_writing *n, const char *name, int64_t fallback);
double hr_ms_node_float(const hr_ms_writing *n, const char *name, double fallback);
const char *hr_ms_add_ints(hr_ms_writing *n, const int64_t *values, size_t count);
const char *hr_ms_add_scalar(hr_ms_writing *n, double value); /* float32 */
const char *hr_ms_add_item(hr_ms_writing *n, const char *tuple, size_t index, const hr_type *type);
hr_ms_term hr_ms_reshaped(hr_ms_writing *n, hr_ms_term x, hr_shape shape);

/* With zeros: `pads` has all that come before, and then all that come after. */
hr_ms_term hr_ms_padded(hr_ms_writing *n, hr_ms_term x, const int64_t *pads);

#endif
