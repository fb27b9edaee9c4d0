#include "dataset/tables/json_columns.h"

#include <string.h>

static bool is_null(const hr_json_value *value) {
    return !value->is_irregular && value->shape.rank == 0 && value->kinds == HR_CELL_MISSING;
}

/* It fits a column of any rank. */
static bool is_empty_list(const hr_json_value *value) {
    return !value->is_irregular && value->shape.rank == 1 && value->shape.dims[0] == 0;
}

static void widen(hr_json_evidence *evidence, int64_t rank, const int64_t *dims) {
    if (rank < 0 || rank >= HR_MAX_RANK || (evidence->has_shape && rank != evidence->rank)) {
        evidence->is_irregular = true;
        return;
    }
    for (int64_t axis = 0; axis < rank; axis++)
        evidence->dims[axis] = !evidence->has_shape || evidence->dims[axis] == dims[axis] ? dims[axis] : -1;
    evidence->rank = rank;
    evidence->has_shape = true;
}

void hr_json_evidence_add(hr_json_evidence *evidence, const hr_json_value *value, uint64_t row) {
    evidence->has_value = true;
    evidence->has_empty_list |= is_empty_list(value);
    if (is_null(value) || is_empty_list(value)) return;
    evidence->rows++;
    evidence->is_irregular |= value->is_irregular;
    if (value->is_irregular) return;
    widen(evidence, value->shape.rank, value->shape.dims);
    hr_span shown = value->text;
    if (shown.data[0] == '"') shown = (hr_span){shown.data + 1, shown.size - 2};
    hr_evidence_add(&evidence->cells, value->kinds, shown, row);
}

void hr_json_evidence_merge(hr_json_evidence *total, const hr_json_evidence *part, size_t file) {
    hr_evidence_merge(&total->cells, &part->cells, file);
    total->rows += part->rows;
    total->has_value |= part->has_value;
    total->has_empty_list |= part->has_empty_list;
    total->is_irregular |= part->is_irregular;
    if (part->has_shape) widen(total, part->rank, part->dims);
}

void hr_json_column_settle(hr_json_column *out, hr_json_evidence *evidence, uint64_t rows,
                           const hr_dtype *given) {
    hr_column *column = &out->column;
    if (evidence->has_empty_list && !evidence->has_shape) widen(evidence, 1, (int64_t[]){-1});
    if (evidence->has_empty_list && evidence->rank == 0) evidence->is_irregular = true;
    column->shape = (hr_shape){0};
    out->is_verbatim = evidence->is_irregular && (!given || *given == HR_STRING);
    if (out->is_verbatim) {
        column->dtype = HR_STRING;
        return;
    }
    column->shape.rank = (int)evidence->rank;
    for (int axis = 0; axis < column->shape.rank; axis++) column->shape.dims[axis] = evidence->dims[axis];
    if (evidence->rows < rows && column->shape.rank > 0) column->shape.dims[0] = -1;
    if (evidence->rows < rows && column->shape.rank == 0) evidence->cells.kinds |= HR_CELL_MISSING;
    column->dtype = given ? *given : hr_evidence_type(&evidence->cells);
}

static hr_status store(hr_span element, const char *fill, hr_arena *arena, hr_tensor *out, size_t index,
                       hr_error *err) {
    if (element.data[0] == 'n' || element.data[0] == 'N') return hr_cell_store_missing(fill, out, index, err);
    if (element.data[0] == '"') HR_TRY(hr_json_unquote(element, arena, &element, err));
    if (out->dtype != HR_STRING)
        return hr_cell_store(element, (hr_number_style){.decimal = '.'}, out, index, err);
    ((hr_span *)out->data)[index] = element;
    return HR_OK;
}

hr_status hr_json_column_read(const hr_json_column *json, const hr_json_value *value, const char *fill,
                              hr_arena *arena, hr_tensor *out, hr_error *err) {
    const hr_column *column = &json->column;
    hr_shape shape = column->shape;
    if (!value || is_null(value) || (shape.rank > 0 && is_empty_list(value))) {
        if (shape.rank > 0 && shape.dims[0] > 0) return hr_fail(err, HR_ERR_TYPE, "the list is missing");
        for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = HR_MAX(shape.dims[axis], 0);
        HR_TRY(hr_tensor_alloc(out, column->dtype, &shape, arena, err));
        return shape.rank == 0 ? hr_cell_store_missing(fill, out, 0, err) : HR_OK;
    }
    if (json->is_verbatim)
        return hr_tensor_of_span(out, HR_STRING, value->text.data, value->text.size, arena, err);
    if (value->is_irregular || !hr_shape_fits(&value->shape, &shape))
        return hr_fail(err, HR_ERR_TYPE, "'%s' is not a value of shape %s", hr_cell_quote(value->text).text,
                       hr_shape_format(&shape).text);
    HR_TRY(hr_tensor_alloc(out, column->dtype, &value->shape, arena, err));
    if (shape.rank == 0) return store(value->text, fill, arena, out, 0, err);
    hr_span rest = value->text;
    for (size_t i = 0, count = hr_shape_count(&value->shape); i < count; i++)
        HR_TRY(store(hr_json_next_element(&rest), fill, arena, out, i, err));
    return HR_OK;
}
