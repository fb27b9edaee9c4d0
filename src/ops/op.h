/* What an operator is: a descriptor, a shape rule and a gradient rule. Backends hold the arithmetic. */
#ifndef HR_OPS_OP_H
#define HR_OPS_OP_H

#include "core/params.h"
#include "core/tensor.h"

enum { HR_MAX_INPUTS = 4, HR_MAX_OUTPUTS = 2 };

typedef struct {
    hr_dtype dtype;
    hr_shape shape;
} hr_type;

/* Names a tensor in whatever is being built. */
typedef int hr_value;
enum { HR_NO_VALUE = -1 };

typedef struct hr_op hr_op;

/* Where gradient rules and layers put operators. Failure is sticky: the builder keeps its first error, and
 * from then on gives HR_NO_VALUE, which it also accepts. */
typedef struct hr_builder hr_builder;
struct hr_builder {
    /* Copies `params`. Returns the first output; any others have the numbers that follow. */
    hr_value (*apply)(hr_builder *builder, const hr_op *op, const void *params, const hr_value *inputs,
                      size_t count);
};

#define HR_APPLY(builder, op, params, ...)                                                                   \
    (builder)->apply(builder, op, params, (const hr_value[]){__VA_ARGS__},                                   \
                     HR_COUNTOF(((const hr_value[]){__VA_ARGS__})))

/* One use of an operator, as its gradient rule sees it. */
typedef struct {
    hr_builder *builder;
    const void *params;
    hr_value in[HR_MAX_INPUTS], out[HR_MAX_OUTPUTS];
    hr_type in_type[HR_MAX_INPUTS];
    hr_value out_gradient[HR_MAX_OUTPUTS]; /* HR_NO_VALUE where zero, which is never so for all */
} hr_backward;

typedef enum {
    HR_STORAGE_OWN,    /* the outputs get memory of their own */
    HR_STORAGE_VIEW,   /* the output is the first input under another shape, and no kernel runs */
    HR_STORAGE_UPDATE, /* output i overwrites input i, which must be a variable */
} hr_storage;

struct hr_op {
    hr_descriptor descriptor;
    size_t inputs, optional_inputs, outputs;
    hr_storage storage;
    /* Checks the inputs, of which an absent one is NULL, and gives the outputs' types. */
    hr_status (*infer)(const void *params, const hr_type *const *in, hr_type *out, hr_error *err);
    /* Builds the gradient of one input; HR_NO_VALUE means zero. NULL if the operator has no rule. */
    hr_value (*gradient)(const hr_backward *use, size_t input);
};

extern const hr_registry hr_op_registry;

bool hr_type_equal(const hr_type *a, const hr_type *b);

/* For messages: hr_type_format(&type).text is "float32 [64, 10]". */
typedef struct {
    char text[sizeof(hr_shape_text) + 16];
} hr_type_text;
hr_type_text hr_type_format(const hr_type *type);

/* For shape rules. `role` starts the message: "the weight". Both fail with HR_ERR_TYPE. */
enum { HR_ANY_RANK = -1 };
HR_MUST_USE hr_status hr_expect_float(const char *role, const hr_type *type, int rank, hr_error *err);
HR_MUST_USE hr_status hr_expect_type(const char *role, const hr_type *type, const hr_type *expected,
                                     hr_error *err);

#endif
