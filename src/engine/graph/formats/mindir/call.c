/* The arguments of one of MindSpore's operators, and the nodes that it becomes. */
#include "engine/graph/formats/mindir/importer.h"
#include "engine/graph/formats/onnx_types.h"

#include <strings.h>

const hr_ms_value *hr_ms_argument(const hr_ms_call *c, const char *name) {
    static const hr_ms_value nothing = {.type.shape.rank = -1};
    const char *word = c->translation->arguments;
    size_t length = strlen(name);
    for (size_t i = 0; *word && i < c->input_count; i++, word = strchr(word, ' ') + 1)
        if (strncmp(word, name, length) == 0 && word[length] == ' ') return &c->inputs[i];
    for (size_t i = 0; i < c->attribute_count; i++)
        if (strcmp(c->attribute_names[i], name) == 0) return &c->attributes[i];
    return &nothing;
}

void hr_ms_require(hr_ms_call *c, bool condition) {
    c->is_declined |= !condition;
}

const char *hr_ms_as_tensor(hr_ms_call *c, const hr_ms_value *value) {
    if (value->is_number) {
        hr_ms_require(c, value->type.dtype == HR_I64 || hr_dtype_is_float(c->inputs[0].type.dtype));
        return hr_ms_emit_scalar(c, value->number);
    }
    hr_ms_require(c, value->name);
    return value->name ? value->name : "";
}

const char *hr_ms_tensor(hr_ms_call *c, const char *name) {
    return hr_ms_as_tensor(c, hr_ms_argument(c, name));
}

static const hr_ms_value *number_of(hr_ms_call *c, const char *name) {
    const hr_ms_value *value = hr_ms_argument(c, name);
    if (value->count == 1) value = value->items;
    hr_ms_require(c, !value->name && !value->text && !value->is_tuple);
    return value->is_number ? value : NULL;
}

int64_t hr_ms_int(hr_ms_call *c, const char *name, int64_t fallback) {
    const hr_ms_value *value = number_of(c, name);
    return value ? value->integer : fallback;
}

double hr_ms_number(hr_ms_call *c, const char *name, double fallback) {
    const hr_ms_value *value = number_of(c, name);
    return value ? value->number : fallback;
}

/* Pairs, as those of a padding, are joined. */
hr_int_list hr_ms_ints(hr_ms_call *c, const char *name) {
    const hr_ms_value *value = hr_ms_argument(c, name), *items = value->is_tuple ? value->items : value;
    size_t item_count = value->is_tuple ? value->count : value->is_number, count = 0;
    int64_t *values = hr_arena_array(&c->importer->scratch, 2 * item_count, sizeof *values);
    c->importer->net->failed |= !values;
    hr_ms_require(c, !value->name && !value->text);
    for (size_t i = 0; values && i < item_count; i++) {
        bool is_pair = items[i].count == 2;
        for (size_t k = 0; k <= is_pair; k++) {
            const hr_ms_value *item = is_pair ? &items[i].items[k] : &items[i];
            hr_ms_require(c, item->is_number && item->type.dtype == HR_I64);
            values[count++] = item->integer;
        }
    }
    return (hr_int_list){values, count};
}

hr_shape hr_ms_shape(hr_ms_call *c, const char *name) {
    hr_shape shape = hr_ms_argument(c, name)->type.shape;
    hr_ms_require(c, shape.rank >= 0);
    return shape.rank < 0 ? (hr_shape){0} : shape;
}

bool hr_ms_is(const hr_ms_call *c, const char *name, const char *text, int64_t number) {
    const hr_ms_value *value = hr_ms_argument(c, name);
    return value->text ? strcasecmp(value->text, text) == 0 : value->is_number && value->integer == number;
}

static const char *emit_constant(hr_ms_call *c, hr_tensor tensor) {
    const char *name = hr_ms_new_name(c->importer, "Constant");
    hr_net_add_weight(c->importer->net, name, &tensor);
    return name;
}

const char *hr_ms_emit_ints(hr_ms_call *c, const int64_t *values, size_t count) {
    return emit_constant(c, (hr_tensor){HR_I64, {1, {(int64_t)count}}, (void *)values});
}

const char *hr_ms_emit_scalar(hr_ms_call *c, double value) {
    hr_dtype dtype = c->inputs[0].type.dtype;
    if (dtype == HR_F32)
        return emit_constant(c, (hr_tensor){.dtype = HR_F32, .data = &(float){(float)value}});
    return HR_MS_EMIT(c, "Cast", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("to", hr_onnx_of_dtype(dtype))),
                      emit_constant(c, (hr_tensor){.dtype = HR_F64, .data = &value}));
}

void hr_ms_emit_all(hr_ms_call *c, const char *op, hr_attributes attributes, hr_text_list inputs,
                    const char **outputs, size_t count) {
    for (size_t i = 0; i < count; i++) outputs[i] = hr_ms_new_name(c->importer, op);
    hr_net_add_node(c->importer->net,
                    &(hr_net_node){op, NULL, inputs, {outputs, count}, attributes.list, attributes.count});
}

const char *hr_ms_emit(hr_ms_call *c, const char *op, hr_attributes attributes, hr_text_list inputs) {
    const char *output;
    hr_ms_emit_all(c, op, attributes, inputs, &output, 1);
    return output;
}

void hr_ms_give(hr_ms_call *c, size_t index, const char *name) {
    hr_ms_require(c, index < (c->result.is_tuple ? c->result.count : 1));
    if (!c->is_declined) (c->result.is_tuple ? &c->result.items[index] : &c->result)->name = name;
}

hr_type hr_ms_result_type(const hr_ms_call *c, size_t index) {
    return index < c->result.count ? c->result.items[index].type : c->result.type;
}
