/* Reading the tensors and attributes of a MindIR file. */
#include "core/protobuf.h"
#include "engine/graph/formats/external_data.h"
#include "engine/graph/formats/mindir/importer.h"
#include "engine/graph/formats/onnx_types.h"

enum { OTHER_FLOAT64 = 17, DEEPEST_TUPLE = 8 };

const char *hr_ms_new_name(hr_ms_importer *r, const char *stem) {
    const char *name = hr_arena_printf(&r->scratch, "%s:%zu", stem, ++r->names_made);
    r->net->failed |= !name;
    return name ? name : "";
}

hr_status hr_ms_read_type(hr_ms_importer *r, const HrMindir__Tensor *stored, hr_type *out) {
    *out = (hr_type){.dtype = HR_F64};
    if (stored->data_type != OTHER_FLOAT64) HR_TRY(hr_dtype_of_onnx(stored->data_type, &out->dtype, r->err));
    if (stored->n_dims > HR_MAX_RANK)
        return hr_fail(r->err, HR_ERR_UNSUPPORTED, "it has more than %d axes", HR_MAX_RANK);
    out->shape.rank = (int)stored->n_dims;
    for (size_t i = 0; i < stored->n_dims; i++) {
        out->shape.dims[i] = stored->dims[i];
        if (stored->dims[i] < -1) out->shape.rank = -1;
    }
    return HR_OK;
}

hr_status hr_ms_read_tensor(hr_ms_importer *r, const HrMindir__Tensor *stored, hr_tensor *out) {
    hr_type type;
    size_t size;
    HR_TRY(hr_ms_read_type(r, stored, &type));
    if (stored->compression_type) return hr_fail(r->err, HR_ERR_UNSUPPORTED, "it is compressed");
    if (type.shape.rank < 0 || !hr_shape_bytes(&type.shape, type.dtype, &size))
        return hr_fail(r->err, HR_ERR_CORRUPT, "a length is negative, or its shape is too large");
    *out = (hr_tensor){type.dtype, type.shape, stored->raw_data.data};
    const HrMindir__External *external = stored->external_data;
    uint64_t held = external ? (uint64_t)external->length : stored->raw_data.len;
    if (held != size)
        return hr_fail(r->err, HR_ERR_CORRUPT, "it is %s, but holds %" PRIu64 " bytes",
                       hr_type_format(&type).text, held);
    if (external)
        HR_TRY(hr_read_external_data(r->net->origin, external->location ? external->location : "",
                                     (uint64_t)external->offset, size, &r->scratch, &out->data, r->err));
    uint8_t *bytes = out->data;
    for (size_t i = 0; out->dtype == HR_BOOL && i < size; i++) bytes[i] = bytes[i] != 0;
    return HR_OK;
}

static hr_ms_value of_integer(int64_t integer) {
    return (hr_ms_value){
        .type = {.dtype = HR_I64}, .is_number = true, .integer = integer, .number = (double)integer};
}

static hr_ms_value of_real(double number) {
    return (hr_ms_value){.type = {.dtype = HR_F64}, .is_number = true, .number = number};
}

static hr_status make_tuple(hr_ms_importer *r, size_t count, hr_ms_value *out) {
    *out = (hr_ms_value){
        .is_tuple = true, .items = hr_arena_array(&r->scratch, count, sizeof *out), .count = count};
    return out->items ? HR_OK : hr_fail_memory(r->err);
}

/* A type that we lack is no fault until something computes with it. */
static hr_status tensor_value(hr_ms_importer *r, const HrMindir__Tensor *stored, hr_ms_value *out) {
    *out = (hr_ms_value){0};
    if (!stored->has_raw_data && !stored->external_data) {
        out->is_foreign = hr_ms_read_type(r, stored, &out->type) != HR_OK;
        if (out->is_foreign) out->type.shape.rank = -1;
        return HR_OK;
    }
    hr_tensor tensor;
    HR_TRY(hr_ms_read_tensor(r, stored, &tensor));
    *out = (hr_ms_value){.name = hr_ms_new_name(r, "Constant"), .type = hr_type_of_tensor(&tensor)};
    hr_net_add_weight(r->net, out->name, &tensor);
    return HR_OK;
}

static size_t count_listed(const HrMindir__Attribute *stored) {
    return stored->n_tensors + stored->n_ints + stored->n_floats + stored->n_doubles;
}

static hr_status listed_value(hr_ms_importer *r, const HrMindir__Attribute *stored, size_t i,
                              hr_ms_value *out) {
    if (i < stored->n_tensors) return tensor_value(r, stored->tensors[i], out);
    if (i < stored->n_ints) *out = of_integer(stored->ints[i]);
    if (i < stored->n_floats) *out = of_real(stored->floats[i]);
    if (i < stored->n_doubles) *out = of_real(stored->doubles[i]);
    return HR_OK;
}

static hr_status plain_value(hr_ms_importer *r, const HrMindir__Attribute *stored, hr_ms_value *out) {
    *out = (hr_ms_value){.type.shape.rank = -1};
    const char *old_form = stored->ref_attr_name;
    if (old_form && (strstr(old_form, "Tuple[") || strstr(old_form, "List["))) {
        HR_TRY(make_tuple(r, count_listed(stored), out));
        for (size_t i = 0; i < out->count; i++) HR_TRY(listed_value(r, stored, i, &out->items[i]));
        return HR_OK;
    }
    if (stored->t) return tensor_value(r, stored->t, out);
    if (stored->has_i) *out = of_integer(stored->i);
    if (stored->has_f || stored->has_d) *out = of_real(stored->has_f ? stored->f : stored->d);
    if (!stored->has_s) return listed_value(r, stored, 0, out);
    out->text = hr_arena_printf(&r->scratch, "%.*s", (int)HR_MIN(stored->s.len, 64),
                                stored->s.len ? (const char *)stored->s.data : "");
    return out->text ? HR_OK : hr_fail_memory(r->err);
}

static hr_status read_nested(hr_ms_importer *r, const HrMindir__Attribute *stored, int depth,
                             hr_ms_value *out) {
    if (stored->type != HR_MINDIR_TUPLE && stored->type != HR_MINDIR_LIST) return plain_value(r, stored, out);
    if (depth == DEEPEST_TUPLE)
        return hr_fail(r->err, HR_ERR_UNSUPPORTED, "tuples are nested more than %d deep", depth);
    HR_TRY(make_tuple(r, stored->n_values, out));
    for (size_t i = 0; i < stored->n_values; i++) {
        HrMindir__Attribute *item;
        hr_span bytes = {stored->values[i].data, stored->values[i].len};
        HR_TRY(hr_protobuf_unpack(&hr_mindir__attribute__descriptor, bytes, &r->scratch, &item, r->err));
        HR_TRY(read_nested(r, item, depth + 1, &out->items[i]));
    }
    return HR_OK;
}

hr_status hr_ms_read_value(hr_ms_importer *r, const HrMindir__Attribute *stored, hr_ms_value *out) {
    return read_nested(r, stored, 0, out);
}
