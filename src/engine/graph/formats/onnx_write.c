/* From a net to an ONNX file. */
#include "core/protobuf.h"
#include "engine/graph/formats/onnx.h"
#include "engine/graph/formats/onnx_types.h"
#include "schemas/onnx.pb-c.h"

#include <string.h>

/* The messages borrow from the net. A failure is sticky, and leaves them half made. */
typedef struct {
    hr_arena arena;
    bool failed;
} writer;

static void *room_for(writer *w, size_t count, size_t size) {
    void *room = hr_arena_array(&w->arena, count, size);
    w->failed |= !room;
    return room;
}

static void *message(writer *w, const ProtobufCMessageDescriptor *descriptor) {
    void *made = hr_protobuf_new(descriptor, &w->arena);
    w->failed |= !made;
    return made;
}

/* A list of `count` empty messages. */
static void *messages(writer *w, const ProtobufCMessageDescriptor *descriptor, size_t count, size_t *length) {
    void **list = room_for(w, count, sizeof *list);
    for (size_t i = 0; list && i < count; i++) list[i] = message(w, descriptor);
    *length = w->failed ? 0 : count;
    return list;
}

static void fill_tensor(HrOnnx__Tensor *out, const char *name, const hr_tensor *tensor) {
    out->name = (char *)name;
    out->dims = (int64_t *)tensor->shape.dims;
    out->n_dims = (size_t)tensor->shape.rank;
    out->has_data_type = out->has_raw_data = true;
    out->data_type = hr_onnx_of_dtype(tensor->dtype);
    out->raw_data = (ProtobufCBinaryData){hr_tensor_bytes(tensor), tensor->data};
}

static void fill_attribute(writer *w, HrOnnx__Attribute *out, const hr_attribute *attribute) {
    out->name = (char *)attribute->name;
    out->has_type = true;
    out->type = (int32_t)attribute->kind;
    switch (attribute->kind) {
    case HR_ATTRIBUTE_INT:
        out->has_i = true;
        out->i = attribute->ints.values[0];
        break;
    case HR_ATTRIBUTE_FLOAT:
        out->has_f = true;
        out->f = (float)attribute->floats.values[0];
        break;
    case HR_ATTRIBUTE_TEXT:
        out->has_s = true;
        out->s = (ProtobufCBinaryData){strlen(attribute->text), (uint8_t *)attribute->text};
        break;
    case HR_ATTRIBUTE_INTS:
        out->ints = (int64_t *)attribute->ints.values;
        out->n_ints = attribute->ints.count;
        break;
    case HR_ATTRIBUTE_FLOATS:
        out->floats = room_for(w, attribute->floats.count, sizeof(float));
        for (; out->floats && out->n_floats < attribute->floats.count; out->n_floats++)
            out->floats[out->n_floats] = (float)attribute->floats.values[out->n_floats];
        break;
    case HR_ATTRIBUTE_TENSOR:
        out->t = message(w, &hr_onnx__tensor__descriptor);
        if (out->t) fill_tensor(out->t, NULL, &attribute->tensor);
    }
}

static void fill_node(writer *w, HrOnnx__Node *out, const hr_net_node *node) {
    out->op_type = (char *)node->op;
    out->name = (char *)node->name;
    out->input = (char **)node->inputs.values;
    out->n_input = node->inputs.count;
    out->output = (char **)node->outputs.values;
    out->n_output = node->outputs.count;
    out->attribute = messages(w, &hr_onnx__attribute__descriptor, node->attribute_count, &out->n_attribute);
    for (size_t i = 0; i < out->n_attribute; i++) fill_attribute(w, out->attribute[i], &node->attributes[i]);
}

static void fill_port(writer *w, HrOnnx__Port *out, const hr_net_port *port) {
    HrOnnx__TensorType *type = message(w, &hr_onnx__tensor_type__descriptor);
    HrOnnx__Shape *shape = message(w, &hr_onnx__shape__descriptor);
    out->type = message(w, &hr_onnx__type__descriptor);
    if (w->failed) return;
    out->name = (char *)port->column.name;
    out->type->tensor_type = type;
    type->has_elem_type = true;
    type->elem_type = hr_onnx_of_dtype(port->column.dtype);
    if (port->column.shape.rank < 0) return;
    type->shape = shape;
    shape->dim = messages(w, &hr_onnx__axis__descriptor, (size_t)port->column.shape.rank, &shape->n_dim);
    for (size_t i = 0; i < shape->n_dim; i++) {
        HrOnnx__Axis *axis = shape->dim[i];
        axis->dim_value = port->column.shape.dims[i];
        axis->has_dim_value = axis->dim_value >= 0;
        if (!axis->has_dim_value) axis->dim_param = (char *)port->axis_names[i];
    }
}

static void fill_graph(writer *w, HrOnnx__Graph *out, const hr_net *net) {
    out->name = "main";
    out->node = messages(w, &hr_onnx__node__descriptor, net->node_count, &out->n_node);
    for (size_t i = 0; i < out->n_node; i++) fill_node(w, out->node[i], &net->nodes[i]);
    out->initializer = messages(w, &hr_onnx__tensor__descriptor, net->weight_count, &out->n_initializer);
    for (size_t i = 0; i < out->n_initializer; i++)
        fill_tensor(out->initializer[i], net->weights[i].name, &net->weights[i].tensor);
    out->input = messages(w, &hr_onnx__port__descriptor, net->input_count, &out->n_input);
    for (size_t i = 0; i < out->n_input; i++) fill_port(w, out->input[i], &net->inputs[i]);
    out->output = messages(w, &hr_onnx__port__descriptor, net->output_count, &out->n_output);
    for (size_t i = 0; i < out->n_output; i++) fill_port(w, out->output[i], &net->outputs[i]);
}

/* The oldest version of the format that goes with the opset, but none that lists weights as inputs. */
static int64_t format_version_for(int64_t opset) {
    static const int64_t first_opsets[] = {[8] = 15, [9] = 19, [10] = 21, [11] = 23, [12] = 24, [13] = 25};
    size_t version = 7;
    while (version + 1 < HR_COUNTOF(first_opsets) && opset >= first_opsets[version + 1]) version++;
    return (int64_t)version;
}

hr_status hr_onnx_write(const hr_net *net, const char *path, bool replace, hr_error *err) {
    HR_TRY(hr_net_check(net, err));
    hr_status status = hr_net_check_support(net, err); /* what we do not know was not read whole */
    if (status != HR_OK) hr_error_prefix(err, "%s", net->origin);
    HR_TRY(status);
    HrOnnx__Opset opset = HR_ONNX__OPSET__INIT, *opsets = &opset;
    opset.domain = "";
    opset.has_version = true;
    opset.version = net->opset;
    HrOnnx__Graph graph = HR_ONNX__GRAPH__INIT;
    HrOnnx__Model model = HR_ONNX__MODEL__INIT;
    model.has_ir_version = true;
    model.ir_version = format_version_for(net->opset);
    model.producer_name = "headrace";
    model.producer_version = HR_VERSION_TEXT;
    model.opset_import = &opsets;
    model.n_opset_import = 1;
    model.graph = &graph;

    writer w = {0};
    fill_graph(&w, &graph, net);
    model.metadata_props =
        messages(&w, &hr_onnx__entry__descriptor, net->metadata_count, &model.n_metadata_props);
    for (size_t i = 0; i < model.n_metadata_props; i++) {
        model.metadata_props[i]->key = (char *)net->metadata[i].key;
        model.metadata_props[i]->value = (char *)net->metadata[i].value;
    }
    status = w.failed ? hr_fail_memory(err) : hr_protobuf_save(&model.base, path, replace, err);
    hr_arena_free(&w.arena);
    return status;
}
