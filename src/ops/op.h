/* What an operator is: a descriptor, a shape rule and a gradient rule. Backends hold the arithmetic. */
#ifndef HR_OPS_OP_H
#define HR_OPS_OP_H

#include "core/params.h"
#include "core/tensor.h"
#include "headrace/graph.h"

typedef struct {
    hr_dtype dtype;
    hr_shape shape;
} hr_type;

typedef struct hr_op hr_op;

/* Where gradient rules and layers put operators; ops/build.h has the short forms. Failure is sticky: the
 * builder keeps its first error, and from then on gives HR_NO_REF, which it also accepts. */
typedef struct hr_builder hr_builder;
struct hr_builder {
    /* Copies `params`. Returns the results, which last as long as the builder; NULL on failure. */
    const hr_ref *(*apply)(hr_builder *builder, const hr_op *op, const void *params, const hr_ref *inputs,
                           size_t count);
    hr_ref (*constant)(hr_builder *builder, const hr_tensor *tensor); /* copies it */
    hr_type (*type_of)(const hr_builder *builder, hr_ref ref);        /* a float32 scalar for HR_NO_REF */
    hr_ref (*fail)(hr_builder *builder, hr_status status, const hr_error *cause);
    hr_arena *arena; /* lasts as long as the builder */
};

/* One use of an operator. `in` holds HR_NO_REF for each absent optional input. */
typedef struct {
    hr_builder *builder;
    const hr_op *op;
    const void *params;
    const hr_ref *in;
    const hr_type *in_type;
    size_t input_count, output_count;
} hr_use;

/* One use of an operator, as its gradient rule sees it. The first six fields are those of hr_use. */
typedef struct {
    hr_builder *builder;
    const hr_op *op;
    const void *params;
    const hr_ref *in;
    const hr_type *in_type;
    size_t input_count, output_count;
    const hr_ref *out;
    const hr_ref *out_gradient; /* HR_NO_REF where zero, which is never so for all */
    const bool *is_wanted;      /* by input: the rule will be called for it */
    const hr_ref **shared;      /* starts as NULL; for a rule that builds several gradients at once */
} hr_backward;

typedef enum {
    HR_STORAGE_OWN,    /* the outputs get memory of their own */
    HR_STORAGE_VIEW,   /* the output is the first input under another shape, and no kernel runs */
    HR_STORAGE_UPDATE, /* output i overwrites input i, which must be a variable */
} hr_storage;

typedef struct hr_kernel hr_kernel;

struct hr_op {
    hr_descriptor descriptor;
    /* Their names, as in "x weight bias?": "?" marks the optional ones, and "..." a last one that repeats. */
    const char *inputs;
    size_t outputs;                                                  /* 0 means 1 */
    size_t (*count_outputs)(const void *params, size_t input_count); /* instead, where it varies */
    hr_storage storage;
    bool is_internal;   /* users cannot name it, so it may change between releases */
    bool updates_first; /* it expands to updates of as many of its first inputs as it has outputs */
    bool has_effect;    /* so it is never dropped, merged, moved or run twice */

    /* Checks the inputs and gives the outputs' types. An absent input is NULL, as is the one after the last.
     */
    hr_status (*infer)(const void *params, const hr_type *const *in, hr_type *out, hr_error *err);

    /* Builds the gradient of one input, which holds floats; HR_NO_REF means zero. */
    hr_ref (*gradient)(const hr_backward *use, size_t input);

    /* Builds the results from other operators. Without `infer`, that is all that the operator is: it needs no
     * kernel and no gradient rule. With `infer` it stays one node that has kernels, and this serves only to
     * differentiate it in the absence of `gradient`; that is how a gradient's kernel gets a gradient. */
    void (*expand)(const hr_use *use, hr_ref *out);

    const hr_kernel *kernel; /* for an operator that runs alike on every backend; usually NULL */
};

/* The operators of one file. Ends with NULL. */
typedef const hr_op *const hr_op_family[];

/* Every operator that users may name. */
const hr_registry *hr_op_registry(void);

/* The internal ones too. */
const hr_registry *hr_internal_op_registry(void);

typedef struct {
    size_t least, most; /* `most` is SIZE_MAX if the last repeats */
    size_t named;
} hr_arity;

hr_arity hr_op_arity(const hr_op *op);

/* The length of a list of `given` inputs, once each absent optional one has its place. */
size_t hr_op_input_slots(const hr_op *op, size_t given);

size_t hr_op_output_count(const hr_op *op, const void *params, size_t input_count);

static inline hr_type hr_type_of_tensor(const hr_tensor *tensor) {
    return (hr_type){tensor->dtype, tensor->shape};
}

bool hr_type_equal(const hr_type *a, const hr_type *b);

/* For messages: hr_type_format(&type).text is "float32 [64, 10]". */
typedef struct {
    char text[sizeof(hr_shape_text) + 16];
} hr_type_text;
hr_type_text hr_type_format(const hr_type *type);

static inline bool hr_dtype_is_half(hr_dtype dtype) {
    return dtype == HR_F16 || dtype == HR_BF16;
}

/* The floats that operators compute in. */
static inline bool hr_dtype_is_real(hr_dtype dtype) {
    return dtype == HR_F32 || hr_dtype_is_half(dtype);
}

/* For shape rules. `role` starts the message: "the weight". All fail with HR_ERR_TYPE. */
enum { HR_ANY_RANK = -1 };

/* float32, bfloat16 or float16. */
HR_MUST_USE hr_status hr_expect_float(const char *role, const hr_type *type, int rank, hr_error *err);

/* Of any integer type. */
HR_MUST_USE hr_status hr_expect_integer(const char *role, const hr_type *type, int rank, hr_error *err);

HR_MUST_USE hr_status hr_expect_type(const char *role, const hr_type *type, const hr_type *expected,
                                     hr_error *err);

/* A negative axis counts from the end. */
HR_MUST_USE hr_status hr_resolve_axis(int64_t axis, int rank, int *out, hr_error *err);

/* By NumPy's rules. */
HR_MUST_USE hr_status hr_broadcast_shapes(const hr_shape *a, const hr_shape *b, hr_shape *out, hr_error *err);

/* The elements in the axes from `first` up to `end`. */
size_t hr_shape_span(const hr_shape *shape, int first, int end);

/* Starts an hr_param for one axis, and for a list of them. */
#define HR_AXIS_PARAM(owner, field) HR_PARAM(owner, field, INT), .min = -HR_MAX_RANK, .max = HR_MAX_RANK
#define HR_AXES_PARAM(owner, field)                                                                          \
    HR_PARAM(owner, field, INTS), .min = -HR_MAX_RANK, .max = HR_MAX_RANK, .max_count = HR_MAX_RANK

#endif
