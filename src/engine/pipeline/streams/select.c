/* filter and flat_map: each input gives any number of outputs. */
#include "engine/pipeline/probe.h"

typedef struct {
    hr_stream base;
    hr_probe probe;
    uint64_t pieces_given; /* of the probe's next ticket */
} select_stream;

static hr_status next_of_filter(hr_stream *stream, hr_ticket **out, hr_error *err) {
    hr_probe *probe = &((select_stream *)stream)->probe;
    for (;;) {
        uint64_t keep;
        HR_TRY(hr_probe_peek(probe, stream, out, &keep, err));
        if (!*out) return HR_OK;
        hr_probe_take(probe, stream);
        if (keep) return HR_OK;
        hr_ticket_release(*out);
    }
}

static hr_status next_of_flat_map(hr_stream *stream, hr_ticket **out, hr_error *err) {
    select_stream *select = (select_stream *)stream;
    const hr_flat_map_params *params = stream->node->context.params;
    uint64_t size = (uint64_t)HR_MAX(params->size, 1);
    for (;;) {
        hr_ticket *whole;
        uint64_t length;
        HR_TRY(hr_probe_peek(&select->probe, stream, &whole, &length, err));
        if (!whole) return HR_OK;
        uint64_t pieces = params->drop_remainder ? length / size : HR_CEIL_DIV(length, size);
        if (select->pieces_given < pieces) {
            HR_TRY(
                hr_stream_issue(stream, select->pieces_given++, &(hr_member){.ticket = whole}, 1, out, err));
            hr_ticket_retain(whole);
        }
        if (select->pieces_given >= pieces) {
            hr_ticket_release(hr_probe_take(&select->probe, stream));
            select->pieces_given = 0;
        }
        if (*out) return HR_OK;
    }
}

static void transfer(hr_stream *stream, hr_archive *archive) {
    select_stream *select = (select_stream *)stream;
    hr_archive_number(archive, &select->pieces_given, INT64_MAX);
    hr_probe_transfer(&select->probe, stream, archive);
}

static void clear(hr_stream *stream) {
    hr_probe_clear(&((select_stream *)stream)->probe);
}

const hr_stream_kind hr_stream_filter = {sizeof(select_stream), .next = next_of_filter, .transfer = transfer,
                                         .clear = clear};
const hr_stream_kind hr_stream_flat_map = {sizeof(select_stream), .issues = true, .next = next_of_flat_map,
                                           .transfer = transfer, .clear = clear};
