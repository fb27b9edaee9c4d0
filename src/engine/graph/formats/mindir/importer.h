/* What the translations of MindSpore's operators work with. Failure is sticky: the net keeps a lack of
 * memory, and a call keeps that it was declined. */
#ifndef HR_ENGINE_GRAPH_FORMATS_MINDIR_IMPORTER_H
#define HR_ENGINE_GRAPH_FORMATS_MINDIR_IMPORTER_H

#include "engine/graph/formats/mindir/mindir.h"
#include "engine/graph/net/export/exporter.h"
#include "schemas/mindir.pb-c.h"

/* A value of the file. With no field set it is nothing, such as None or a monad. */
typedef struct hr_ms_value {
    const char *name; /* in the net, of a tensor */
    hr_type type;     /* a rank of -1 is unknown */
    bool is_foreign;  /* of a type that we lack, for which `type` only stands in */
    bool is_number, is_tuple;
    int64_t integer;
    double number;
    const char *text;
    struct hr_ms_value *items;
    size_t count;
} hr_ms_value;

typedef struct {
    hr_net *net;
    hr_arena scratch;
    size_t names_made;
    hr_error *err;
} hr_ms_importer;

typedef struct hr_ms_call hr_ms_call;

typedef struct {
    const char *name;
    void (*translate)(hr_ms_call *c);
    /* Newer files give an operator's settings as inputs, and older ones as attributes. These are the names of
     * all that it may take, in order and with a space after each. */
    const char *arguments;
    const char *onnx; /* for a translation that several share */
} hr_ms_translation;

struct hr_ms_call {
    hr_ms_importer *importer;
    const hr_ms_translation *translation;
    const hr_ms_value *inputs;
    size_t input_count;
    const char **attribute_names;
    const hr_ms_value *attributes;
    size_t attribute_count;
    hr_ms_value result; /* comes with its types; the translation names those tensors that it can make */
    bool is_declined;
};

/* Each ends with {0}. */
extern const hr_ms_translation hr_ms_array_translations[], hr_ms_layer_translations[];

/* values.c */

HR_MUST_USE hr_status hr_ms_read_type(hr_ms_importer *r, const HrMindir__Tensor *stored, hr_type *out);
HR_MUST_USE hr_status hr_ms_read_tensor(hr_ms_importer *r, const HrMindir__Tensor *stored, hr_tensor *out);

/* A tensor with elements becomes a weight of the net, and one without is only a type. */
HR_MUST_USE hr_status hr_ms_read_value(hr_ms_importer *r, const HrMindir__Attribute *stored,
                                       hr_ms_value *out);

const char *hr_ms_new_name(hr_ms_importer *r, const char *stem);

/* call.c */

/* Never NULL: what is absent is nothing. */
const hr_ms_value *hr_ms_argument(const hr_ms_call *c, const char *name);
void hr_ms_require(hr_ms_call *c, bool condition);

/* Each declines the call if the argument is of another kind. A number stands for a list of one, and for a
 * tensor of the first input's type. */
const char *hr_ms_tensor(hr_ms_call *c, const char *name);
const char *hr_ms_as_tensor(hr_ms_call *c, const hr_ms_value *value);
int64_t hr_ms_int(hr_ms_call *c, const char *name, int64_t fallback);
double hr_ms_number(hr_ms_call *c, const char *name, double fallback);
hr_int_list hr_ms_ints(hr_ms_call *c, const char *name);
hr_shape hr_ms_shape(hr_ms_call *c, const char *name);

/* Whether a setting is that text, in either case, or the number that newer files have for it. */
bool hr_ms_is(const hr_ms_call *c, const char *name, const char *text, int64_t number);

const char *hr_ms_emit_ints(hr_ms_call *c, const int64_t *values, size_t count);
const char *hr_ms_emit_scalar(hr_ms_call *c, double value); /* of the first input's type */
void hr_ms_emit_all(hr_ms_call *c, const char *op, hr_attributes attributes, hr_text_list inputs,
                    const char **outputs, size_t count);
const char *hr_ms_emit(hr_ms_call *c, const char *op, hr_attributes attributes, hr_text_list inputs);

#define HR_MS_EMIT(c, op, attributes, ...) hr_ms_emit(c, op, attributes, (hr_text_list)HR_NAMES(__VA_ARGS__))
#define HR_MS_PLAIN(c, op, ...) HR_MS_EMIT(c, op, HR_NO_ATTRIBUTES, __VA_ARGS__)
#define HR_MS_INTS(c, ...)                                                                                   \
    hr_ms_emit_ints(c, (const int64_t[]){__VA_ARGS__}, HR_COUNTOF(((const int64_t[]){__VA_ARGS__})))

/* Names the result, or that item of it. */
void hr_ms_give(hr_ms_call *c, size_t index, const char *name);
hr_type hr_ms_result_type(const hr_ms_call *c, size_t index);

#endif
