#include "engine/pipeline/item.h"

/* An endless epoch draws replacements from the stretch of this many rows that the bad one is in. */
static const uint64_t endless_stretch = 1 << 16;

static hr_item slice_for_rank(const hr_row_plan *plan, hr_item item, size_t full_size) {
    size_t slots = ((const hr_batch_params *)plan->batch->context.params)->pad ? full_size : item.rows;
    size_t rank = (size_t)plan->options.rank, world = (size_t)plan->options.world;
    item.own.first = rank * slots / world;
    item.own.count = (rank + 1) * slots / world - item.own.first;
    item.work = item.own;
    if (plan->pads_to_longest)
        item.work = (hr_slot_range){0, HR_MAX(item.rows, item.own.first + item.own.count)};
    return item;
}

/* `node` is indexed, and is the batch stage or follows it. */
static hr_item batch_at(const hr_row_plan *plan, const hr_node *node, hr_position position) {
    for (; node != plan->sample_node; node = node->inputs[0]) position = hr_node_step_back(node, position);
    size_t size = plan->batch->most_members;
    hr_item item = {position, .rows = HR_MIN(size, plan->sample_node->count - position.index)};
    return slice_for_rank(plan, item, size);
}

hr_item hr_item_at(const hr_row_plan *plan, hr_position output) {
    if (!plan->batch) return (hr_item){output, NULL, 1, {0, 1}, {0, 1}};
    return batch_at(plan, hr_row_plan_output(plan), output);
}

hr_item hr_item_of_ticket(const hr_row_plan *plan, hr_ticket *ticket) {
    if (!plan->batch) return (hr_item){ticket->position, ticket, 1, {0, 1}, {0, 1}};
    if (!plan->batch->stream) return batch_at(plan, ticket->node, ticket->position);
    hr_position key = {ticket->position.epoch, ticket->position.index * plan->batch->most_members};
    hr_item item = {key, ticket, .rows = ticket->member_count};
    return slice_for_rank(plan, item,
                          HR_MAX(hr_batch_size(plan->batch->context.params, ticket->choice), item.rows));
}

bool hr_item_replacement(const hr_row_plan *plan, const hr_item *item, size_t slot, hr_rng *rng,
                         hr_sample_ref *out) {
    slot %= item->rows;
    uint64_t index = item->first.index + slot, first = 0, count = plan->sample_node->count;
    if (item->ticket) {
        first = item->first.index;
        count = item->rows;
    } else if (count == HR_ENDLESS) {
        first = index - index % endless_stretch;
        count = endless_stretch;
    }
    if (count < 2) return false;
    if (rng->state == 0) *rng = hr_rng_derive(plan->seed, item->first.epoch, HR_STREAM_REPLACE, index);
    uint64_t drawn = hr_rng_below(rng, count - 1);
    drawn += first + drawn >= index;
    *out = item->ticket ? hr_item_sample(plan, item, drawn)
                        : (hr_sample_ref){{item->first.epoch, first + drawn}, NULL};
    return true;
}

hr_shape hr_item_padded_shape(const hr_row_plan *plan, const hr_item *item, const hr_padding *padding) {
    hr_shape shape = padding->shape;
    if (!padding->to_boundary) return shape;
    hr_int_list boundaries = ((const hr_batch_params *)plan->batch->context.params)->bucket_boundaries;
    shape.dims[0] = boundaries.values[HR_MIN(item->ticket->choice, boundaries.count - 1)] - 1;
    return shape;
}

hr_status hr_item_check_fits(const hr_row_plan *plan, const hr_item *item, const hr_padding *padding,
                             const hr_tensor *value, hr_error *err) {
    hr_shape room = hr_item_padded_shape(plan, item, padding);
    for (int axis = 0; axis < room.rank && !padding->truncates; axis++)
        if (room.dims[axis] >= 0 && value->shape.dims[axis] > room.dims[axis])
            return hr_fail(err, HR_ERR_TYPE, "it is %s, but is padded to %s; set \"truncate\" to cut it",
                           hr_shape_format(&value->shape).text, hr_shape_format(&room).text);
    return HR_OK;
}
