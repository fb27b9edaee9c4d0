#include "engine/graph/net/import/converter.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const hr_converter *hr_find_converter(const char *op) {
    static const hr_converter *const families[] = {
        hr_arithmetic_converters,   hr_constant_converters,  hr_shape_converters, hr_indexing_converters,
        hr_reduction_converters,    hr_window_converters,    hr_norm_converters,  hr_matrix_converters,
        hr_quantization_converters, hr_recurrent_converters,
    };
    for (size_t i = 0; i < HR_COUNTOF(families); i++)
        for (const hr_converter *converter = families[i]; converter->op; converter++)
            if (strcmp(converter->op, op) == 0) return converter;
    return NULL;
}

static bool lists(const char *words, const char *word) {
    while (words && *words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && memcmp(words, word, length) == 0) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

const char *hr_unknown_attribute(const hr_converter *converter, const hr_net_node *node) {
    for (size_t i = 0; i < node->attribute_count; i++)
        if (!lists(converter->attributes, node->attributes[i].name)) return node->attributes[i].name;
    return NULL;
}

static void keep_failure(const hr_conversion *c, hr_status status, const char *format, va_list args) {
    hr_error cause;
    vsnprintf(cause.message, sizeof cause.message, format, args);
    hr_graph_fail(c->graph, status, &cause);
}

void hr_unsupported(const hr_conversion *c, const char *format, ...) {
    va_list args;
    va_start(args, format);
    keep_failure(c, HR_ERR_UNSUPPORTED, format, args);
    va_end(args);
}

void hr_malformed(const hr_conversion *c, const char *format, ...) {
    va_list args;
    va_start(args, format);
    keep_failure(c, HR_ERR_CORRUPT, format, args);
    va_end(args);
}

hr_arg hr_ints_arg(const hr_conversion *c, const char *name, hr_int_list list) {
    double *numbers = list.values ? hr_graph_array(c->graph, list.count, sizeof *numbers) : NULL;
    for (size_t i = 0; numbers && i < list.count; i++) numbers[i] = (double)list.values[i];
    return numbers ? hr_numbers(name, numbers, list.count) : hr_text(name, NULL);
}

const hr_attribute *hr_attribute_of(const hr_conversion *c, const char *name, hr_attribute_kind kind) {
    const hr_attribute *attribute = hr_net_find_attribute(c->node, name);
    if (!attribute || attribute->kind == kind) return attribute;
    hr_malformed(c, "the attribute \"%s\" is of the wrong kind", name);
    return NULL;
}

int64_t hr_int_attribute(const hr_conversion *c, const char *name, int64_t fallback) {
    const hr_attribute *attribute = hr_attribute_of(c, name, HR_ATTRIBUTE_INT);
    return attribute ? attribute->ints.values[0] : fallback;
}

double hr_float_attribute(const hr_conversion *c, const char *name, double fallback) {
    const hr_attribute *attribute = hr_attribute_of(c, name, HR_ATTRIBUTE_FLOAT);
    return attribute ? attribute->floats.values[0] : fallback;
}

bool hr_text_attribute_is(const hr_conversion *c, const char *name, const char *fallback, const char *value) {
    const hr_attribute *attribute = hr_attribute_of(c, name, HR_ATTRIBUTE_TEXT);
    return strcmp(attribute ? attribute->text : fallback, value) == 0;
}

hr_int_list hr_ints_attribute(const hr_conversion *c, const char *name) {
    const hr_attribute *attribute = hr_attribute_of(c, name, HR_ATTRIBUTE_INTS);
    return attribute ? attribute->ints : (hr_int_list){0};
}

bool hr_known_input(const hr_conversion *c, size_t input, hr_tensor *out) {
    if (!hr_graph_peek(c->graph, c->in[input], out)) return false;
    if (out->data || hr_shape_count(&out->shape) == 0) return true;
    hr_unsupported(c, "\"%s\" must follow from shapes and constants, not from the elements of an input",
                   c->node->inputs.values[input]);
    return false;
}

double hr_number_input(const hr_conversion *c, size_t input, double fallback) {
    hr_tensor tensor;
    if (!hr_known_input(c, input, &tensor)) return fallback;
    if (hr_shape_count(&tensor.shape) == 1) return hr_tensor_number(&tensor, 0);
    hr_malformed(c, "\"%s\" must be one number", c->node->inputs.values[input]);
    return fallback;
}

hr_int_list hr_ints_input(const hr_conversion *c, size_t input) {
    hr_tensor tensor;
    if (!hr_known_input(c, input, &tensor)) return (hr_int_list){0};
    if (!hr_dtype_is_integer(tensor.dtype))
        hr_malformed(c, "\"%s\" must hold integers", c->node->inputs.values[input]);
    size_t count = hr_shape_count(&tensor.shape);
    int64_t *values = hr_graph_array(c->graph, count + 1, sizeof *values);
    for (size_t i = 0; values && i < count; i++) values[i] = hr_tensor_integer(&tensor, i);
    return (hr_int_list){values, values ? count : 0};
}

hr_int_list hr_ints_setting(const hr_conversion *c, const char *name, size_t input) {
    return c->in[input] == HR_NO_REF ? hr_ints_attribute(c, name) : hr_ints_input(c, input);
}

int hr_axis_within(const hr_conversion *c, int64_t axis, int rank) {
    if (axis >= -rank && axis < rank) return (int)(axis < 0 ? axis + rank : axis);
    hr_malformed(c, "there is no axis %" PRId64 " among %d", axis, rank);
    return 0;
}

hr_shape hr_shape_from(const hr_conversion *c, hr_int_list dims) {
    if (dims.count > HR_MAX_RANK) {
        hr_unsupported(c, "the result has more than %d axes", HR_MAX_RANK);
        return (hr_shape){0};
    }
    hr_shape shape = {.rank = (int)dims.count};
    for (size_t i = 0; i < dims.count; i++) shape.dims[i] = dims.values[i];
    size_t size;
    if (hr_shape_bytes(&shape, HR_F64, &size)) return shape;
    hr_malformed(c, "a length is negative, or the shape is too large");
    return (hr_shape){0};
}

hr_ref hr_int64_constant(const hr_conversion *c, const int64_t *values, hr_shape shape) {
    return hr_graph_constant(c->graph, &(hr_tensor){HR_I64, shape, (void *)values});
}
