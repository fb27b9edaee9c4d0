/* Values that are cut from a sequence, or joined from several. */
#include "engine/pipeline/evaluator.h"

#include <string.h>

/* The order was decided from an earlier look at the row. */
static hr_status refuse_shrunken(const hr_evaluator *evaluator, const hr_value *input, hr_error *err) {
    hr_error_set(err, "it is shorter than when it was first read");
    return hr_blame(evaluator, input, HR_ERR_CORRUPT, err);
}

static size_t element_bytes(const hr_tensor *sequence) {
    return hr_tensor_bytes(&(hr_tensor){sequence->dtype, hr_shape_drop_first(&sequence->shape), NULL});
}

static hr_status cut_piece(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_flat_map_params *params = value->node->context.params;
    const hr_value *input = value->inputs.items[0];
    HR_TRY(hr_evaluate(evaluator, input, NULL, err));
    hr_tensor piece = evaluator->values[input->id];
    uint64_t size = (uint64_t)HR_MAX(params->size, 1), length = (uint64_t)piece.shape.dims[0];
    uint64_t number = evaluator->place.choices[value->node->id];
    if (number >= (params->drop_remainder ? length / size : HR_CEIL_DIV(length, size)))
        return refuse_shrunken(evaluator, input, err);
    piece.data = (uint8_t *)piece.data + number * size * element_bytes(&piece);
    if (params->size)
        piece.shape.dims[0] = (int64_t)HR_MIN(size, length - number * size);
    else
        piece.shape = hr_shape_drop_first(&piece.shape);
    evaluator->values[value->id] = piece;
    return HR_OK;
}

static hr_status make_room(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    hr_call call = {.work = &evaluator->work, .into = into};
    return hr_call_output(&call, value->column.dtype, &value->column.shape, &evaluator->values[value->id],
                          err);
}

/* A pack's columns are consecutive values. They are all made at once, so that each sequence is visited once.
 */
static hr_value_list siblings(const hr_evaluator *evaluator, const hr_value *value) {
    hr_value **first = evaluator->plan->values + value->id;
    while (first[-1]->kind == &hr_value_packed && first[-1]->node == value->node) first--;
    size_t count = 0;
    while (first[count]->kind == &hr_value_packed) count++; /* segment_ids follows them */
    return (hr_value_list){first, count};
}

static hr_status copy_segment(hr_evaluator *evaluator, const hr_value *packed, hr_member member,
                              size_t offset, hr_error *err) {
    const hr_value *input = packed->inputs.items[0];
    HR_TRY(hr_evaluate(evaluator, input, NULL, err));
    const hr_tensor *sequence = &evaluator->values[input->id];
    if (member.start + member.length > (uint64_t)sequence->shape.dims[0])
        return refuse_shrunken(evaluator, input, err);
    size_t bytes = element_bytes(sequence);
    if (bytes)
        memcpy((uint8_t *)evaluator->values[packed->id].data + offset * bytes,
               (const uint8_t *)sequence->data + member.start * bytes, member.length * bytes);
    return HR_OK;
}

static hr_status pack(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    hr_value_list columns = siblings(evaluator, value);
    for (size_t i = 0; i < columns.count; i++)
        HR_TRY(make_room(evaluator, columns.items[i], columns.items[i] == value ? into : NULL, err));
    const hr_ticket *ticket = evaluator->place.tickets[value->node->id];
    size_t filled = 0;
    for (size_t segment = 0; segment < ticket->member_count; segment++) {
        memset(evaluator->known + value->index, 0, columns.items[0]->id - value->index);
        hr_evaluator_redeem(evaluator, ticket->members[segment].ticket);
        for (size_t i = 0; i < columns.count; i++)
            HR_TRY(copy_segment(evaluator, columns.items[i], ticket->members[segment], filled, err));
        filled += ticket->members[segment].length;
    }
    for (size_t i = 0; i < columns.count; i++) {
        hr_tensor *out = &evaluator->values[columns.items[i]->id];
        hr_padding_fill(columns.items[i]->detail, out,
                        filled * (element_bytes(out) / hr_dtype_size(out->dtype)));
        evaluator->known[columns.items[i]->id] = true;
    }
    return HR_OK;
}

static hr_status number_segments(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    HR_TRY(make_room(evaluator, value, into, err));
    const hr_ticket *ticket = evaluator->place.tickets[value->node->id];
    int32_t *next = evaluator->values[value->id].data, *end = next + value->column.shape.dims[0];
    bool gives_positions = value->index == 1;
    for (size_t segment = 0; segment < ticket->member_count; segment++)
        for (size_t i = 0; i < ticket->members[segment].length; i++)
            *next++ = (int32_t)(gives_positions ? i : segment + 1);
    while (next < end) *next++ = 0;
    return HR_OK;
}

const hr_value_kind hr_value_piece = {"flat_map", cut_piece};
const hr_value_kind hr_value_packed = {"pack", pack};
const hr_value_kind hr_value_segments = {"pack", number_segments};
