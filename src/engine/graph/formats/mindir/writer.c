#include "engine/graph/formats/mindir/writer.h"

#include "core/protobuf.h"
#include "engine/graph/formats/onnx_types.h"

static void *checked(hr_ms_writer *w, void *memory) {
    w->failed |= !memory;
    return memory;
}

void *hr_ms_new(hr_ms_writer *w, const ProtobufCMessageDescriptor *descriptor) {
    return checked(w, hr_protobuf_new(descriptor, &w->arena));
}

void *hr_ms_copy(hr_ms_writer *w, const void *data, size_t size) {
    return size ? checked(w, hr_arena_copy(&w->arena, data, size)) : NULL;
}

HrMindir__Tensor *hr_ms_describe(hr_ms_writer *w, const hr_type *type) {
    HrMindir__Tensor *tensor = hr_ms_new(w, &hr_mindir__tensor__descriptor);
    if (!tensor) return NULL;
    tensor->n_dims = (size_t)type->shape.rank;
    tensor->dims = hr_ms_copy(w, type->shape.dims, tensor->n_dims * sizeof *tensor->dims);
    tensor->has_data_type = true;
    tensor->data_type = hr_onnx_of_dtype(type->dtype);
    return tensor;
}

static hr_ms_setting setting(hr_ms_writer *w, const char *name, int32_t type, HrMindir__Attribute fields) {
    fields.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&hr_mindir__attribute__descriptor);
    fields.name = (char *)name;
    fields.has_type = true;
    fields.type = type;
    return hr_ms_copy(w, &fields, sizeof fields);
}

hr_ms_setting hr_ms_int_setting(hr_ms_writer *w, const char *name, int64_t value) {
    return setting(w, name, HR_MINDIR_INT64, (HrMindir__Attribute){.has_i = true, .i = value});
}

hr_ms_setting hr_ms_bool_setting(hr_ms_writer *w, const char *name, bool value) {
    return setting(w, name, HR_MINDIR_BOOL, (HrMindir__Attribute){.has_i = true, .i = value});
}

hr_ms_setting hr_ms_float_setting(hr_ms_writer *w, const char *name, double value) {
    return setting(w, name, HR_MINDIR_FLOAT, (HrMindir__Attribute){.has_f = true, .f = (float)value});
}

hr_ms_setting hr_ms_text_setting(hr_ms_writer *w, const char *name, const char *value) {
    return setting(w, name, HR_MINDIR_STRING,
                   (HrMindir__Attribute){.has_s = true, .s = {strlen(value), (uint8_t *)value}});
}

hr_ms_setting hr_ms_tuple_setting(hr_ms_writer *w, const char *name, const hr_ms_setting *items,
                                  size_t count) {
    ProtobufCBinaryData *packed = checked(w, hr_arena_array(&w->arena, count, sizeof *packed));
    for (size_t i = 0; !w->failed && i < count; i++) {
        packed[i].len = protobuf_c_message_get_packed_size(&items[i]->base);
        packed[i].data = checked(w, hr_arena_alloc(&w->arena, packed[i].len));
        if (packed[i].data) protobuf_c_message_pack(&items[i]->base, packed[i].data);
    }
    return setting(w, name, HR_MINDIR_TUPLE, (HrMindir__Attribute){.values = packed, .n_values = count});
}

/* Within a tuple, a number is a list of one. */
hr_ms_setting hr_ms_ints_setting(hr_ms_writer *w, const char *name, const int64_t *values, size_t count) {
    hr_ms_setting items[HR_MAX_RANK];
    assert(count <= HR_MAX_RANK);
    for (size_t i = 0; i < count; i++)
        items[i] = setting(w, NULL, HR_MINDIR_INT64,
                           (HrMindir__Attribute){.ints = (int64_t *)&values[i], .n_ints = 1});
    return hr_ms_tuple_setting(w, name, items, count);
}

static hr_ms_setting tensor_setting(hr_ms_writer *w, const char *name, HrMindir__Tensor *tensor) {
    return setting(w, name, HR_MINDIR_TENSORS,
                   (HrMindir__Attribute){.tensors = hr_ms_copy(w, &tensor, sizeof(void *)), .n_tensors = 1});
}

hr_ms_setting hr_ms_type_setting(hr_ms_writer *w, const char *name, const hr_type *type) {
    return tensor_setting(w, name, hr_ms_describe(w, type));
}

hr_ms_setting hr_ms_tuple_type(hr_ms_writer *w, const hr_ms_term *items, size_t count) {
    hr_ms_setting *types = checked(w, hr_arena_array(&w->arena, count, sizeof(hr_ms_setting)));
    for (size_t i = 0; types && i < count; i++) types[i] = hr_ms_type_setting(w, NULL, &items[i].type);
    return hr_ms_tuple_setting(w, "shape", types, count);
}

static void keep(hr_ms_writer *w, hr_buffer *list, void *message) {
    hr_buffer_append(list, &message, sizeof message);
    w->failed |= list->failed;
}

static const char *add(hr_ms_writer *w, const char *op_type, hr_text_list inputs, hr_ms_setting attribute) {
    HrMindir__Node *node = hr_ms_new(w, &hr_mindir__node__descriptor);
    char *name = checked(w, hr_arena_printf(&w->arena, HR_MS_GRAPH_NAME ":node:%zu", ++w->names_made));
    if (w->failed) return "";
    node->name = name;
    node->op_type = (char *)op_type;
    node->input = hr_ms_copy(w, inputs.values, inputs.count * sizeof *inputs.values);
    node->n_input = inputs.count;
    node->output = &node->name;
    node->attribute = hr_ms_copy(w, &attribute, sizeof(hr_ms_setting));
    node->n_output = node->n_attribute = 1;
    keep(w, &w->nodes, node);
    return name;
}

const char *hr_ms_add_constant(hr_ms_writer *w, hr_ms_setting value) {
    if (value) value->name = "value";
    return add(w, "Constant", (hr_text_list){0}, value);
}

static HrMindir__Tensor *with_elements(hr_ms_writer *w, const hr_tensor *tensor) {
    HrMindir__Tensor *stored = hr_ms_describe(w, &(hr_type){tensor->dtype, tensor->shape});
    if (!stored) return NULL;
    stored->has_raw_data = true;
    stored->raw_data = (ProtobufCBinaryData){hr_tensor_bytes(tensor), tensor->data};
    return stored;
}

const char *hr_ms_add_tensor(hr_ms_writer *w, const hr_tensor *tensor) {
    return hr_ms_add_constant(w, tensor_setting(w, NULL, with_elements(w, tensor)));
}

const char *hr_ms_add_parameter(hr_ms_writer *w, const hr_named_tensor *weight) {
    HrMindir__Tensor *stored = with_elements(w, &weight->tensor);
    char *name = checked(w, hr_arena_printf(&w->arena, HR_MS_GRAPH_NAME ":%s", weight->name));
    if (w->failed) return "";
    stored->name = name;
    stored->ref_key = (char *)weight->name;
    keep(w, &w->parameters, stored);
    return name;
}

const char *hr_ms_add_node(hr_ms_writer *w, const char *op, hr_ms_settings settings, hr_text_list inputs,
                           hr_ms_setting result) {
    HrMindir__Primitive *primitive = hr_ms_new(w, &hr_mindir__primitive__descriptor);
    char *reference = checked(w, hr_arena_printf(&w->arena, "REF::%s:%zu", op, ++w->names_made));
    if (w->failed) return "";
    primitive->name = reference + strlen("REF::");
    primitive->op_type = (char *)op;
    primitive->attribute = hr_ms_copy(w, settings.list, settings.count * sizeof(hr_ms_setting));
    primitive->n_attribute = settings.count;
    keep(w, &w->primitives, primitive);
    return add(w, reference, inputs, result);
}

const char *hr_ms_add_tuple(hr_ms_writer *w, const hr_ms_term *items, size_t count) {
    const char **names = checked(w, hr_arena_array(&w->arena, count, sizeof *names));
    if (!names) return "";
    for (size_t i = 0; i < count; i++) names[i] = items[i].name;
    return hr_ms_add_node(w, "MakeTuple", HR_MS_NO_SETTINGS, (hr_text_list){names, count},
                          hr_ms_tuple_type(w, items, count));
}
