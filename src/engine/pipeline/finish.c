#include "engine/pipeline/finish.h"

#include "engine/pipeline/device/device_row.h"

#include <string.h>

static size_t first_sample(const hr_row *row) {
    size_t sample = 0;
    while (sample < row->item.own.count && row->is_gap[sample]) sample++;
    return sample;
}

static hr_shape shape_of_samples(const hr_row *row, const hr_row_plan *plan, size_t index) {
    const hr_slot *slot = &plan->slots[index];
    size_t first = first_sample(row);
    if (!slot->padding && first < row->item.own.count) return hr_row_loose(row, index)[first].shape;
    hr_shape shape =
        slot->padding ? hr_item_padded_shape(plan, &row->item, slot->padding) : slot->column.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] < 0) shape.dims[axis] = row->longest[index].dims[axis];
    return shape;
}

static hr_status refuse_shape(const hr_row *row, hr_evaluator *evaluator, size_t index, size_t sample,
                              const hr_shape *expected, hr_error *err) {
    const hr_slot *slot = &evaluator->plan->slots[index];
    hr_error_set(err,
                 "batch: column \"%s\" is %s here, but %s in the batch's first row; give the rows one shape, "
                 "or use \"padded_batch\"",
                 slot->column.name, hr_shape_format(&hr_row_loose(row, index)[sample].shape).text,
                 hr_shape_format(expected).text);
    hr_evaluator_begin_sample(evaluator,
                              hr_item_sample(evaluator->plan, &row->item, row->item.own.first + sample));
    hr_name_origin(&evaluator->place, slot->value, err);
    return HR_ERR_TYPE;
}

static hr_status stack(hr_row *row, hr_evaluator *evaluator, size_t index, size_t *sample, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    const hr_slot *slot = &plan->slots[index];
    const hr_tensor *parts = hr_row_loose(row, index);
    hr_tensor place = {slot->column.dtype, shape_of_samples(row, plan, index), NULL};
    hr_shape stacked = hr_shape_prepend(&place.shape, (int64_t)row->samples);
    HR_TRY(hr_tensor_alloc(&row->values[index], place.dtype, &stacked, &row->arena, err));
    hr_padding zeros = {0};
    if (row->gaps) HR_TRY(hr_padding_set_filler(&zeros, &slot->column, 0, err));
    if (slot->padding || row->gaps)
        hr_padding_fill(slot->padding ? slot->padding : &zeros, &row->values[index], 0);

    size_t bytes = hr_tensor_bytes(&place);
    uint8_t *next = row->values[index].data;
    for (size_t i = 0; i < row->item.own.count; i++) {
        place.data = next;
        if (!row->is_gap[i] || hr_keeps_gaps(plan)) next += bytes;
        if (row->is_gap[i]) continue;
        *sample = i;
        if (slot->padding)
            hr_copy_corner(&place, &parts[i]);
        else if (hr_shape_equal(&parts[i].shape, &place.shape))
            memcpy(place.data, parts[i].data, bytes);
        else
            return refuse_shape(row, evaluator, index, i, &place.shape, err);
    }
    return HR_OK;
}

static void mend_gaps(hr_row *row, const hr_row_plan *plan, size_t index) {
    const hr_column *column = &plan->slots[index].column;
    size_t bytes = hr_shape_count(&column->shape) * hr_dtype_size(column->dtype), kept = 0;
    for (size_t i = 0; i < row->item.own.count; i++) {
        if (hr_keeps_gaps(plan)) {
            if (row->is_gap[i]) memset(hr_row_place(row, index, i), 0, bytes);
        } else if (!row->is_gap[i]) {
            memmove(hr_row_place(row, index, kept++), hr_row_place(row, index, i), bytes);
        }
    }
}

static void mark_valid(hr_row *row, size_t index) {
    bool *valid = hr_row_place(row, index, 0);
    for (size_t i = 0; i < row->item.own.count; i++) valid[i] = row->item.own.first + i < row->item.rows;
}

hr_status hr_row_finish(hr_row *row, hr_evaluator *evaluator, size_t *sample, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    *sample = 0;
    row->samples = row->item.own.count - (hr_keeps_gaps(plan) ? 0 : row->gaps);
    for (size_t i = 0; i < plan->slot_count; i++) {
        const hr_tensor *loose = hr_row_loose(row, i);
        if (plan->slots[i].recipe) {
            row->values[i] = hr_device_row_pictures(row, plan, plan->slots[i].recipe);
        } else if (!plan->batch) {
            if (loose) row->values[i] = *loose;
        } else if (loose) {
            HR_TRY(stack(row, evaluator, i, sample, err));
        } else if (hr_row_place(row, i, 0)) {
            row->values[i].shape.dims[0] = (int64_t)row->samples;
            if (plan->slots[i].value->kind == &hr_value_validity) mark_valid(row, i);
            if (row->gaps) mend_gaps(row, plan, i);
        }
    }
    return HR_OK;
}

const hr_value_kind hr_value_validity = {"batch", NULL};
