#include "engine/pipeline/replay/lineage.h"

#include "transforms/codec/decode.h"

/* Two axes, or three with few enough channels at one end. */
static bool may_be_picture(const hr_shape *shape) {
    if (shape->rank != 3) return shape->rank == 2;
    return shape->dims[2] <= HR_MAX_CHANNELS || shape->dims[0] <= HR_MAX_CHANNELS;
}

static bool may_hold_pictures(const hr_column *column) {
    if (column->dtype == HR_BYTES) return column->shape.rank == 0;
    return column->dtype != HR_STRING && may_be_picture(&column->shape);
}

static bool is_encoded_picture(const hr_value *value) {
    if (value->kind == &hr_value_chosen || value->kind == &hr_value_cached)
        for (size_t i = 0; i < value->inputs.count; i++)
            if (is_encoded_picture(value->inputs.items[i])) return true;
    return value->is_picture;
}

/* Bytes may be anything, and so may a table of numbers, unless it is made from a picture. */
static bool holds_pictures(const hr_value *value) {
    const hr_column *column = &value->column;
    if (!may_hold_pictures(column)) return false;
    if (column->dtype == HR_BYTES) return is_encoded_picture(value);
    if (column->shape.rank == 3 || column->dtype == HR_U8) return true;
    return value->inputs.count > 0 && holds_pictures(value->inputs.items[0]);
}

static hr_status find_named(const hr_row_plan *plan, const char *name, const hr_slot **out, hr_error *err) {
    size_t index;
    HR_TRY(hr_schema_require(&plan->schema, name, &index, err));
    *out = &plan->slots[index];
    const hr_column *column = &(*out)->value->column;
    if (may_hold_pictures(column)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "column \"%s\" is %s %s, which is not a picture", name,
                   hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);
}

hr_status hr_find_picture_slot(const hr_row_plan *plan, const char *name, const hr_slot **out,
                               hr_error *err) {
    if (plan->schema.batched)
        return hr_fail(err, HR_ERR_INVALID, "a preview shows samples, but these records hold whole batches");
    if (name) return find_named(plan, name, out, err);
    for (size_t i = 0; i < plan->schema.column_count; i++) {
        *out = &plan->slots[i];
        if (holds_pictures((*out)->value)) return HR_OK;
    }
    hr_error_set(err, "there are no pictures to show; the columns are");
    for (size_t i = 0; i < plan->schema.column_count; i++) {
        const hr_column *column = &plan->schema.columns[i];
        hr_error_append(err, "%s \"%s\" (%s %s)", i ? "," : "", column->name, hr_dtype_name(column->dtype),
                        hr_shape_format(&column->shape).text);
    }
    return HR_ERR_INVALID;
}

const hr_step *hr_decoding_step(const hr_value *value) {
    const hr_chain *chain = &value->chain;
    return chain->step_count > 0 && chain->steps->bound.transform == &hr_transform_decode ? chain->steps
                                                                                          : NULL;
}

const hr_value *hr_earlier_picture(const hr_value *value) {
    if (value->kind == &hr_value_packed) return NULL;
    bool has_no_choice = value->kind == &hr_value_transformed || value->kind == &hr_value_cached;
    for (size_t i = 0; i < value->inputs.count; i++) {
        const hr_value *input = value->inputs.items[i];
        if (hr_decoding_step(value) || holds_pictures(input)) return input;
        if (has_no_choice && may_hold_pictures(&input->column)) return input;
    }
    return NULL;
}
