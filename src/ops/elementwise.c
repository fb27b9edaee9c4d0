#include "ops/build.h"

static hr_status check_dtype(hr_signature signature, const hr_type *type, hr_error *err) {
    static const char *const expected[] = {
        [HR_SIGNATURE_FLOATS] = "floats",
        [HR_SIGNATURE_NUMBERS] = "floats, int32 or int64",
        [HR_SIGNATURE_COMPARISON] = "floats, int32, int64 or bool",
        [HR_SIGNATURE_LOGIC] = "bool",
        [HR_SIGNATURE_CHOICE] = "floats, int32, int64 or bool",
    };
    bool fits = signature != HR_SIGNATURE_FLOATS && signature != HR_SIGNATURE_NUMBERS;
    if (type->dtype != HR_BOOL) {
        bool is_whole = type->dtype == HR_I32 || type->dtype == HR_I64;
        fits = hr_dtype_is_real(type->dtype) || (is_whole && signature != HR_SIGNATURE_FLOATS);
        fits &= signature != HR_SIGNATURE_LOGIC;
    }
    if (fits) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected %s", hr_type_format(type).text,
                   expected[signature]);
}

static hr_status infer_function(hr_signature signature, const hr_type *const *in, hr_type *out,
                                hr_error *err) {
    const hr_type *const *values = in + (signature == HR_SIGNATURE_CHOICE);
    if (values != in) HR_TRY(check_dtype(HR_SIGNATURE_LOGIC, in[0], err));
    HR_TRY(check_dtype(signature, values[0], err));
    if (values[1] && values[1]->dtype != values[0]->dtype)
        return hr_fail(err, HR_ERR_TYPE, "%s and %s differ in their type; cast one",
                       hr_type_format(values[0]).text, hr_type_format(values[1]).text);
    *out = (hr_type){signature == HR_SIGNATURE_COMPARISON ? HR_BOOL : values[0]->dtype, in[0]->shape};
    for (size_t i = 1; in[i]; i++) HR_TRY(hr_broadcast_shapes(&out->shape, &in[i]->shape, &out->shape, err));
    return HR_OK;
}

#define DEFINE_INFER(signature)                                                                              \
    static hr_status infer_##signature(const void *params, const hr_type *const *in, hr_type *out,           \
                                       hr_error *err) {                                                      \
        (void)params;                                                                                        \
        return infer_function(HR_SIGNATURE_##signature, in, out, err);                                       \
    }

DEFINE_INFER(FLOATS)
DEFINE_INFER(NUMBERS)
DEFINE_INFER(COMPARISON)
DEFINE_INFER(LOGIC)
DEFINE_INFER(CHOICE)

#define DEFINE(internal, function, names, signature, text)                                                   \
    const hr_op hr_op_##function = {{.name = #function, .doc = (text)},                                      \
                                    .inputs = (names),                                                       \
                                    .is_internal = (internal),                                               \
                                    .infer = infer_##signature,                                              \
                                    .gradient = hr_function_gradient};
#define DEFINE_PUBLIC(...) DEFINE(false, __VA_ARGS__)
#define DEFINE_INTERNAL(...) DEFINE(true, __VA_ARGS__)
HR_EACH_PUBLIC_FUNCTION(DEFINE_PUBLIC)
HR_EACH_INTERNAL_FUNCTION(DEFINE_INTERNAL)

#define ADDRESS(name, ...) &hr_op_##name,
const hr_op *const hr_function_ops[HR_FUNCTION_COUNT] = {HR_EACH_FUNCTION(ADDRESS)};

hr_function_code hr_function_code_of(const hr_op *op) {
    hr_function_code code = 0;
    while (code < HR_FUNCTION_COUNT && hr_function_ops[code] != op) code++;
    return code;
}

static hr_status infer_cast(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)err;
    *out = (hr_type){(hr_dtype)((const hr_cast_params *)params)->dtype, in[0]->shape};
    return HR_OK;
}

static hr_ref cast_gradient(const hr_backward *use, size_t input) {
    return hr_cast_to(use->builder, use->out_gradient[0], use->in_type[input].dtype);
}

static const hr_param cast_params[] = {
    {HR_PARAM(hr_cast_params, dtype, CHOICE), .choices = hr_number_type_names, .doc = "The result's type."},
};

const hr_op hr_op_cast = {
    {"cast", "Changes the type. Integers wrap; a float loses its fraction first, and NaN becomes 0.",
     HR_PARAMS(hr_cast_params, cast_params)},
    .inputs = "x",
    .infer = infer_cast,
    .gradient = cast_gradient,
};

static hr_status infer_fused(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)in, (void)err;
    *out = ((const hr_program *)params)->result;
    return HR_OK;
}

const hr_op hr_op_fused = {
    {.name = "fused", .doc = "A chain of operators on each element.", .params_size = sizeof(hr_program)},
    .inputs = "inputs...",
    .is_internal = true,
    .infer = infer_fused,
};

hr_op_family hr_elementwise_ops = {HR_EACH_FUNCTION(ADDRESS) & hr_op_cast, &hr_op_fused, NULL};
