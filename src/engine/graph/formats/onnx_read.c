/* From an ONNX file to a net. */
#include "core/file.h"
#include "core/protobuf.h"
#include "engine/graph/formats/external_data.h"
#include "engine/graph/formats/onnx.h"
#include "engine/graph/formats/onnx_types.h"
#include "schemas/onnx.pb-c.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXTERNAL = 1 };

/* What is read lies in `scratch` until the net has copied it. */
typedef struct {
    hr_net *net;
    hr_arena scratch;
    hr_error *err;
} reader;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static hr_status parse_count(const char *text, uint64_t *out, hr_error *err) {
    char *end;
    errno = 0;
    *out = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && !errno) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "\"%s\" is no place in a file", text);
}

static hr_status refuse_size(const hr_tensor *tensor, uint64_t count, const char *units, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "it is %s %s, but holds %" PRIu64 " %s", hr_dtype_name(tensor->dtype),
                   hr_shape_format(&tensor->shape).text, count, units);
}

static hr_status read_external(reader *r, const HrOnnx__Tensor *stored, hr_tensor *out) {
    const char *location = "";
    uint64_t offset = 0, size = hr_tensor_bytes(out), length = size;
    for (size_t i = 0; i < stored->n_external_data; i++) {
        const char *key = or_empty(stored->external_data[i]->key),
                   *value = or_empty(stored->external_data[i]->value);
        if (strcmp(key, "location") == 0) location = value;
        if (strcmp(key, "offset") == 0) HR_TRY(parse_count(value, &offset, r->err));
        if (strcmp(key, "length") == 0) HR_TRY(parse_count(value, &length, r->err));
    }
    if (length != size) return refuse_size(out, length, "bytes", r->err);
    return hr_read_external_data(r->net->origin, location, offset, size, &r->scratch, &out->data, r->err);
}

/* Its entries may be wider than the elements, which are then their low bytes. */
typedef struct {
    const void *entries;
    size_t count, width;
} typed_list;

static typed_list list_for(const HrOnnx__Tensor *stored, hr_dtype dtype) {
    switch (dtype) {
    case HR_F32: return (typed_list){stored->float_data, stored->n_float_data, sizeof(float)};
    case HR_F64: return (typed_list){stored->double_data, stored->n_double_data, sizeof(double)};
    case HR_I64: return (typed_list){stored->int64_data, stored->n_int64_data, sizeof(int64_t)};
    case HR_U32:
    case HR_U64: return (typed_list){stored->uint64_data, stored->n_uint64_data, sizeof(uint64_t)};
    default: return (typed_list){stored->int32_data, stored->n_int32_data, sizeof(int32_t)};
    }
}

static hr_status read_listed(reader *r, const HrOnnx__Tensor *stored, hr_tensor *out) {
    typed_list list = list_for(stored, out->dtype);
    if (list.count != hr_shape_count(&out->shape)) return refuse_size(out, list.count, "elements", r->err);
    size_t width = hr_dtype_size(out->dtype);
    out->data = hr_arena_array(&r->scratch, list.count, width);
    if (!out->data) return hr_fail_memory(r->err);
    for (size_t i = 0; i < list.count; i++)
        memcpy((uint8_t *)out->data + i * width, (const uint8_t *)list.entries + i * list.width, width);
    return HR_OK;
}

static hr_status read_elements(reader *r, const HrOnnx__Tensor *stored, hr_tensor *out) {
    if (stored->data_location == EXTERNAL) return read_external(r, stored, out);
    if (!stored->has_raw_data) return read_listed(r, stored, out);
    out->data = stored->raw_data.data;
    return stored->raw_data.len == hr_tensor_bytes(out)
               ? HR_OK
               : refuse_size(out, stored->raw_data.len, "bytes", r->err);
}

static hr_status read_tensor(reader *r, const HrOnnx__Tensor *stored, hr_tensor *out) {
    *out = (hr_tensor){0};
    HR_TRY(hr_dtype_of_onnx(stored->data_type, &out->dtype, r->err));
    if (stored->n_dims > HR_MAX_RANK || stored->has_segment)
        return hr_fail(r->err, HR_ERR_UNSUPPORTED, "it has more than %d axes, or is in segments",
                       HR_MAX_RANK);
    for (size_t i = 0; i < stored->n_dims; i++) out->shape.dims[out->shape.rank++] = stored->dims[i];
    size_t size;
    if (!hr_shape_bytes(&out->shape, out->dtype, &size))
        return hr_fail(r->err, HR_ERR_CORRUPT, "a length is negative, or its shape is too large");
    HR_TRY(read_elements(r, stored, out));
    uint8_t *bytes = out->data;
    for (size_t i = 0; bytes && out->dtype == HR_BOOL && i < size; i++) bytes[i] = bytes[i] != 0;
    return HR_OK;
}

static hr_status widen(reader *r, const float *floats, size_t count, hr_number_list *out) {
    double *doubles = hr_arena_array(&r->scratch, count, sizeof *doubles);
    if (!doubles) return hr_fail_memory(r->err);
    for (size_t i = 0; i < count; i++) doubles[i] = floats[i];
    *out = (hr_number_list){doubles, count};
    return HR_OK;
}

static hr_status read_attribute(reader *r, const HrOnnx__Attribute *stored, hr_attribute *out) {
    *out = (hr_attribute){.name = or_empty(stored->name), .kind = (hr_attribute_kind)stored->type};
    switch (out->kind) {
    case HR_ATTRIBUTE_INT: out->ints = (hr_int_list){&stored->i, 1}; return HR_OK;
    case HR_ATTRIBUTE_INTS: out->ints = (hr_int_list){stored->ints, stored->n_ints}; return HR_OK;
    case HR_ATTRIBUTE_FLOAT: return widen(r, &stored->f, 1, &out->floats);
    case HR_ATTRIBUTE_FLOATS: return widen(r, stored->floats, stored->n_floats, &out->floats);
    case HR_ATTRIBUTE_TEXT:
        out->text =
            hr_arena_printf(&r->scratch, "%.*s", (int)stored->s.len, or_empty((const char *)stored->s.data));
        return out->text ? HR_OK : hr_fail_memory(r->err);
    case HR_ATTRIBUTE_TENSOR:
        return stored->t ? read_tensor(r, stored->t, &out->tensor)
                         : hr_fail(r->err, HR_ERR_CORRUPT, "it has no tensor");
    default: return HR_OK;
    }
}

static bool is_standard(const char *domain) {
    return !domain || !*domain || strcmp(domain, "ai.onnx") == 0;
}

static hr_status read_node(reader *r, const HrOnnx__Node *stored) {
    hr_attribute *attributes = hr_arena_array(&r->scratch, stored->n_attribute, sizeof *attributes);
    const char *op = or_empty(stored->op_type);
    if (!is_standard(stored->domain)) op = hr_arena_printf(&r->scratch, "%s.%s", stored->domain, op);
    if (!attributes || !op) return hr_fail_memory(r->err);
    for (size_t i = 0; i < stored->n_attribute; i++) {
        hr_status status = read_attribute(r, stored->attribute[i], &attributes[i]);
        if (status != HR_OK)
            hr_error_prefix(r->err, "%s: %s: \"%s\"", or_empty(stored->name), op, attributes[i].name);
        HR_TRY(status);
    }
    hr_net_node node = {op,
                        *or_empty(stored->name) ? stored->name : NULL,
                        {(const char *const *)stored->input, stored->n_input},
                        {(const char *const *)stored->output, stored->n_output},
                        attributes,
                        stored->n_attribute};
    hr_net_add_node(r->net, &node);
    return HR_OK;
}

static hr_status describe_port(const HrOnnx__Port *stored, hr_net_port *out, hr_error *err) {
    const HrOnnx__TensorType *type = stored->type ? stored->type->tensor_type : NULL;
    if (!type) return hr_fail(err, HR_ERR_UNSUPPORTED, "it is not a tensor");
    HR_TRY(hr_dtype_of_onnx(type->elem_type, &out->column.dtype, err));
    if (!type->shape) return HR_OK;
    if (type->shape->n_dim > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it has more than %d axes", HR_MAX_RANK);
    out->column.shape.rank = (int)type->shape->n_dim;
    for (size_t i = 0; i < type->shape->n_dim; i++) {
        const HrOnnx__Axis *axis = type->shape->dim[i];
        out->column.shape.dims[i] = axis->has_dim_value ? HR_MAX(axis->dim_value, -1) : -1;
        out->axis_names[i] = axis->dim_param;
    }
    return HR_OK;
}

static hr_status read_port(reader *r, const HrOnnx__Port *stored, bool is_input) {
    hr_net_port port = {.column = {.name = or_empty(stored->name), .shape.rank = -1}};
    if (is_input && hr_net_find_weight(r->net, port.column.name))
        return HR_OK; /* older files list those too */
    hr_status status = describe_port(stored, &port, r->err);
    if (status == HR_OK) (is_input ? hr_net_add_input : hr_net_add_output)(r->net, &port);
    if (status != HR_OK)
        hr_error_prefix(r->err, "the %s \"%s\"", is_input ? "input" : "output", port.column.name);
    return status;
}

static hr_status read_weight(reader *r, const HrOnnx__Tensor *stored) {
    hr_tensor tensor;
    hr_status status = read_tensor(r, stored, &tensor);
    if (status == HR_OK) hr_net_add_weight(r->net, or_empty(stored->name), &tensor);
    if (status != HR_OK) hr_error_prefix(r->err, "the weight \"%s\"", or_empty(stored->name));
    hr_arena_reset(&r->scratch);
    return status;
}

static hr_status read_graph(reader *r, const HrOnnx__Graph *graph) {
    if (graph->n_sparse_initializer)
        return hr_fail(r->err, HR_ERR_UNSUPPORTED, "sparse weights are not supported");
    for (size_t i = 0; i < graph->n_initializer; i++) HR_TRY(read_weight(r, graph->initializer[i]));
    for (size_t i = 0; i < graph->n_input; i++) HR_TRY(read_port(r, graph->input[i], true));
    for (size_t i = 0; i < graph->n_output; i++) HR_TRY(read_port(r, graph->output[i], false));
    for (size_t i = 0; i < graph->n_node; i++) HR_TRY(read_node(r, graph->node[i]));
    return HR_OK;
}

static hr_status read_model(reader *r, const HrOnnx__Model *model) {
    hr_net *net = r->net;
    net->opset = 0;
    for (size_t i = 0; i < model->n_opset_import; i++)
        if (is_standard(model->opset_import[i]->domain)) net->opset = model->opset_import[i]->version;
    /* The opsets follow the graph, so a file that is cut off just after it lacks them. */
    if (!model->graph || model->n_opset_import == 0)
        return hr_fail(r->err, HR_ERR_CORRUPT, "it has no %s, so it is cut off or is not an ONNX model",
                       model->graph ? "opset" : "graph");
    const char *version = or_empty(model->producer_version);
    net->producer =
        hr_arena_printf(&net->arena, "%s%s%s", or_empty(model->producer_name), *version ? " " : "", version);
    net->failed |= !net->producer;
    for (size_t i = 0; i < model->n_metadata_props; i++)
        hr_net_set_metadata(net, or_empty(model->metadata_props[i]->key),
                            or_empty(model->metadata_props[i]->value));
    return read_graph(r, model->graph);
}

static hr_status convert(const HrOnnx__Model *model, const char *path, hr_net **out, hr_error *err) {
    reader r = {.net = hr_net_new(path), .err = err};
    hr_status status = r.net ? read_model(&r, model) : hr_fail_memory(err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    if (status == HR_OK) status = hr_net_check(r.net, err);
    hr_arena_free(&r.scratch);
    if (status == HR_OK)
        *out = r.net;
    else
        hr_net_free(r.net);
    return status;
}

/* `bytes_arena`, which may be NULL, is freed as soon as it can be, since a model may be large. */
static hr_status parse(hr_span bytes, hr_arena *bytes_arena, const char *path, hr_net **out, hr_error *err) {
    hr_arena arena = {0};
    HrOnnx__Model *model;
    hr_status status = hr_protobuf_unpack(&hr_onnx__model__descriptor, bytes, &arena, &model, err);
    if (bytes_arena) hr_arena_free(bytes_arena);
    if (status != HR_OK) hr_error_prefix(err, "%s: not a whole ONNX model", path);
    if (status == HR_OK) status = convert(model, path, out, err);
    hr_arena_free(&arena);
    return status;
}

hr_status hr_onnx_parse(hr_span bytes, const char *path, hr_net **out, hr_error *err) {
    *out = NULL;
    return parse(bytes, NULL, path, out, err);
}

hr_status hr_onnx_read(const char *path, hr_net **out, hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_span bytes;
    hr_status status = hr_read_whole_file(path, INT32_MAX, &arena, &bytes, err);
    if (status == HR_OK) return parse(bytes, &arena, path, out, err);
    hr_arena_free(&arena);
    return status;
}
