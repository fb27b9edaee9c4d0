/* A source that can only be read in order. Its tickets hold their values. */
#include "engine/pipeline/stream.h"

#include <stdlib.h>

static hr_status hold_row(const hr_stream_context *context, hr_ticket *ticket, hr_error *err) {
    const hr_node *node = ticket->node;
    hr_meter_enter(&context->crew.evaluator->meter, HR_ACTIVITY_DEALING);
    for (size_t i = 0; i < node->source->schema.column_count; i++) {
        const hr_value *value = context->plan->values[node->first_value + i];
        if (value->is_live)
            HR_TRY(
                hr_ticket_hold(ticket, value, &context->crew.evaluator->read[i], context->plan->memory, err));
    }
    return HR_OK;
}

/* Leaves the values in the evaluator's `read`. */
static hr_status read_row(const hr_stream_context *context, const hr_node *node, uint64_t row, bool *ended,
                          hr_error *err) {
    hr_evaluator *evaluator = context->crew.evaluator;
    *ended = false;
    if (atomic_load_explicit(context->crew.stop, memory_order_relaxed))
        return hr_fail(err, HR_ERR_CANCELLED, "cancelled");
    hr_meter_begin(&evaluator->meter, HR_UNIT_STREAMED_ROW, node);
    hr_evaluator_begin(evaluator, NULL);
    for (size_t i = 0; i < node->source->schema.column_count; i++)
        evaluator->wanted[i] = context->plan->values[node->first_value + i]->is_live;
    hr_row_request request = {row, evaluator->wanted, &evaluator->work.scratch, ended};
    return node->source->methods->read(node->source, &request, evaluator->read, err);
}

static hr_status next(hr_stream *stream, hr_ticket **out, hr_error *err) {
    for (;; stream->counter++, stream->tally.rows++) {
        bool ended;
        hr_error cause;
        hr_status status = read_row(stream->context, stream->node, stream->counter, &ended, &cause);
        if (status == HR_OK && ended) return HR_OK;
        if (status == HR_OK) break;
        HR_TRY(hr_stream_drop(stream, status, cause.message, err));
    }
    stream->tally.rows++;
    HR_TRY(hr_stream_issue(stream, 0, NULL, 0, out, err));
    hr_status status = hold_row(stream->context, *out, err);
    if (status == HR_OK) return HR_OK;
    hr_ticket_release(*out);
    *out = NULL;
    return status;
}

const hr_stream_kind hr_stream_source = {sizeof(hr_stream), .issues = true, .next = next};

static int compare_rows(const void *left, const void *right) {
    const hr_ticket *a = ((const hr_member *)left)->ticket, *b = ((const hr_member *)right)->ticket;
    if (a->node != b->node) return a->node->id < b->node->id ? -1 : 1;
    if (a->position.epoch != b->position.epoch) return a->position.epoch < b->position.epoch ? -1 : 1;
    return (a->position.index > b->position.index) - (a->position.index < b->position.index);
}

hr_status hr_stream_refill(hr_stream_context *context, hr_members *unheld, hr_error *err) {
    size_t count = hr_members_count(unheld);
    if (count > 1) qsort(hr_members_at(unheld, 0), count, sizeof(hr_member), compare_rows);
    for (size_t i = 0; i < count; i++) {
        hr_member *member = hr_members_at(unheld, i);
        hr_ticket *ticket = member->ticket;
        bool ended = false;
        if (i == 0 || compare_rows(member - 1, member) != 0)
            HR_TRY(read_row(context, ticket->node, ticket->position.index, &ended, err));
        if (ended) {
            hr_error_set(err, "the state needs this row, but the stream ends before it");
            ticket->node->source->methods->name_row(ticket->node->source, ticket->position.index, err);
            return HR_ERR_INVALID;
        }
        HR_TRY(hold_row(context, ticket, err));
    }
    return HR_OK;
}
