/* Gathering tickets into batches: in order, or by length. */
#include "engine/pipeline/probe.h"

typedef struct {
    hr_stream base;
    hr_probe probe;
    hr_members buckets[HR_MOST_BUCKETS]; /* a plain batch has one, and no use for the probe */
} batch_stream;

static const hr_batch_params *params_of(const hr_stream *stream) {
    return stream->node->context.params;
}

static hr_status flush_next_bucket(hr_stream *stream, hr_ticket **out, hr_error *err) {
    hr_members *buckets = ((batch_stream *)stream)->buckets;
    for (size_t i = 0; i <= params_of(stream)->bucket_boundaries.count; i++) {
        size_t rows = hr_members_count(&buckets[i]);
        if (rows > 0 && !params_of(stream)->drop_remainder)
            return hr_stream_issue_all(stream, i, &buckets[i], out, err);
        stream->context->left_over += rows;
    }
    return HR_OK;
}

static hr_status next_in_order(hr_stream *stream, hr_ticket **out, hr_error *err) {
    hr_members *batch = ((batch_stream *)stream)->buckets;
    size_t size = hr_batch_size(params_of(stream), 0);
    HR_TRY(hr_stream_gather(stream, batch, size, err));
    if (hr_members_count(batch) < size) return flush_next_bucket(stream, out, err);
    return hr_stream_issue_all(stream, 0, batch, out, err);
}

static hr_status next_by_length(hr_stream *stream, hr_ticket **out, hr_error *err) {
    batch_stream *batch = (batch_stream *)stream;
    for (;;) {
        hr_ticket *ticket;
        uint64_t length;
        HR_TRY(hr_probe_peek(&batch->probe, stream, &ticket, &length, err));
        if (!ticket) return flush_next_bucket(stream, out, err);
        size_t index = hr_bucket_of(params_of(stream), (int64_t)length);
        hr_members *bucket = &batch->buckets[index];
        HR_TRY(hr_members_add(bucket, (hr_member){.ticket = hr_probe_take(&batch->probe, stream)}, err));
        if (hr_members_count(bucket) == hr_batch_size(params_of(stream), index))
            return hr_stream_issue_all(stream, index, bucket, out, err);
    }
}

static void transfer(hr_stream *stream, hr_archive *archive) {
    batch_stream *batch = (batch_stream *)stream;
    for (size_t i = 0; i <= params_of(stream)->bucket_boundaries.count; i++)
        hr_archive_members(archive, stream->node, &batch->buckets[i],
                           hr_batch_size(params_of(stream), i) - 1);
    if (stream->node->measure) hr_probe_transfer(&batch->probe, stream, archive);
}

static void clear(hr_stream *stream) {
    batch_stream *batch = (batch_stream *)stream;
    hr_probe_clear(&batch->probe);
    for (size_t i = 0; i <= params_of(stream)->bucket_boundaries.count; i++)
        hr_members_free(&batch->buckets[i]);
}

const hr_stream_kind hr_stream_batch = {sizeof(batch_stream), .issues = true, .next = next_in_order,
                                        .transfer = transfer, .clear = clear};
const hr_stream_kind hr_stream_bucket = {sizeof(batch_stream), .issues = true, .next = next_by_length,
                                         .transfer = transfer, .clear = clear};
