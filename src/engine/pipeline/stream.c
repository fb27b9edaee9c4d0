#include "engine/pipeline/stream.h"

#include <stdlib.h>
#include <string.h>

static hr_status scan_next(hr_stream *stream, hr_ticket **out, hr_error *err) {
    return stream->counter < stream->node->count ? hr_stream_issue(stream, 0, NULL, 0, out, err) : HR_OK;
}

static const hr_stream_kind scan = {sizeof(hr_stream), .issues = true, .next = scan_next};

hr_status hr_stream_create(const hr_node *node, hr_stream_context *context, hr_stream **out, hr_error *err) {
    const hr_stream_kind *kind = node->stream ? node->stream : &scan;
    hr_stream *stream = *out = calloc(1, kind->size);
    if (!stream) return hr_fail_memory(err);
    *stream = (hr_stream){.node = node, .kind = kind, .context = context};
    if (!node->stream || node->input_count == 0) return HR_OK;
    stream->inputs = calloc(node->input_count, sizeof(hr_stream *));
    hr_status status = stream->inputs ? HR_OK : hr_fail_memory(err);
    for (size_t i = 0; status == HR_OK && i < node->input_count; i++) {
        status = hr_stream_create(node->inputs[i], context, &stream->inputs[i], err);
        stream->input_count += status == HR_OK;
    }
    if (status == HR_OK) return HR_OK;
    hr_stream_free(stream);
    *out = NULL;
    return status;
}

void hr_stream_free(hr_stream *stream) {
    if (!stream) return;
    if (stream->kind->clear) stream->kind->clear(stream);
    for (size_t i = 0; i < stream->input_count; i++) hr_stream_free(stream->inputs[i]);
    free(stream->inputs);
    free(stream);
}

void hr_stream_start(hr_stream *stream, uint64_t epoch) {
    const hr_stream_kind *kind = stream->kind;
    if (kind->clear) kind->clear(stream);
    memset(&stream->epoch, 0, kind->size - offsetof(hr_stream, epoch));
    stream->epoch = epoch;
    for (size_t i = 0; i < stream->input_count; i++)
        hr_stream_start(stream->inputs[i], kind->input_epoch ? kind->input_epoch(stream) : epoch);
}

hr_status hr_stream_next(hr_stream *stream, hr_ticket **out, hr_error *err) {
    *out = NULL;
    if (atomic_load_explicit(stream->context->crew.stop, memory_order_relaxed))
        return hr_fail(err, HR_ERR_CANCELLED, "cancelled");
    if (stream->ended) return HR_OK;
    HR_TRY(stream->kind->next(stream, out, err));
    stream->ended = !*out;
    return HR_OK;
}

void hr_stream_transfer(hr_stream *stream, hr_archive *archive) {
    hr_archive_number(archive, &stream->epoch, UINT64_MAX);
    hr_archive_number(archive, &stream->counter, INT64_MAX);
    hr_archive_flag(archive, &stream->ended);
    if (stream->kind->transfer) stream->kind->transfer(stream, archive);
    for (size_t i = 0; i < stream->input_count; i++) hr_stream_transfer(stream->inputs[i], archive);
}

hr_status hr_stream_issue(hr_stream *stream, uint64_t choice, const hr_member *members, size_t count,
                          hr_ticket **out, hr_error *err) {
    hr_position position = {stream->epoch, stream->counter++};
    stream->context->issued++;
    return hr_ticket_create(stream->node, position, choice, members, count, out, err);
}

hr_status hr_stream_issue_all(hr_stream *stream, uint64_t choice, hr_members *list, hr_ticket **out,
                              hr_error *err) {
    HR_TRY(hr_stream_issue(stream, choice, hr_members_at(list, 0), hr_members_count(list), out, err));
    list->buffer.size = 0;
    return HR_OK;
}

hr_status hr_stream_gather(hr_stream *stream, hr_members *list, size_t count, hr_error *err) {
    while (hr_members_count(list) < count) {
        hr_ticket *ticket;
        HR_TRY(hr_stream_next(stream->inputs[0], &ticket, err));
        if (!ticket) break;
        HR_TRY(hr_members_add(list, (hr_member){.ticket = ticket}, err));
    }
    return HR_OK;
}

hr_status hr_stream_drop(hr_stream *stream, hr_status status, const char *message, hr_error *err) {
    hr_stream_context *context = stream->context;
    context->met_bad_row = true;
    if (!hr_is_bad_row(status) || context->plan->policy.on_error == HR_ON_ERROR_FAIL)
        return hr_fail(err, status, "%s", message);
    if (stream->node->is_zipped)
        return hr_fail(err, status, "%s; it cannot be left out, or \"zip\" would pair the later rows wrongly",
                       message);
    hr_bad_row *row;
    HR_TRY(hr_bad_row_create(status, message, &row, err));
    uint64_t expected = stream->input_count ? stream->node->inputs[0]->count : HR_UNKNOWN;
    status = hr_bad_tally_add(&stream->tally, row, expected, context->plan, err);
    if (status != HR_OK) {
        hr_bad_rows_free(row);
        return status;
    }
    row->next = context->dropped;
    context->dropped = row;
    return HR_OK;
}
