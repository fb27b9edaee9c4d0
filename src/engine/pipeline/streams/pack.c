#include "engine/pipeline/probe.h"

#include <string.h>

typedef struct {
    hr_members segments;
    uint64_t filled;
} bin;

typedef struct {
    hr_stream base;
    hr_probe probe;
    uint64_t cut; /* how much of the probe's next sequence is placed already */
    uint64_t open;
    bin bins[HR_MOST_BINS]; /* the oldest first */
} pack_stream;

static hr_status close_bin(pack_stream *pack, size_t index, hr_ticket **out, hr_error *err) {
    HR_TRY(hr_stream_issue_all(&pack->base, 0, &pack->bins[index].segments, out, err));
    hr_members_free(&pack->bins[index].segments);
    pack->open--;
    memmove(pack->bins + index, pack->bins + index + 1, (pack->open - index) * sizeof(bin));
    pack->bins[pack->open] = (bin){0};
    return HR_OK;
}

static size_t fullest_bin(const pack_stream *pack) {
    size_t fullest = 0;
    for (size_t i = 1; i < pack->open; i++)
        if (pack->bins[i].filled > pack->bins[fullest].filled) fullest = i;
    return fullest;
}

/* Puts as much of the rest of the sequence into a bin as fits. */
static hr_status place(pack_stream *pack, bin *target, hr_ticket *sequence, uint64_t length, hr_error *err) {
    uint64_t room = pack->base.node->most_members - target->filled;
    hr_member segment = {hr_ticket_retain(sequence), pack->cut, HR_MIN(length - pack->cut, room)};
    HR_TRY(hr_members_add(&target->segments, segment, err));
    target->filled += segment.length;
    pack->cut += segment.length;
    return HR_OK;
}

static hr_status next(hr_stream *stream, hr_ticket **out, hr_error *err) {
    pack_stream *pack = (pack_stream *)stream;
    const hr_pack_params *params = stream->node->context.params;
    uint64_t capacity = (uint64_t)params->length;
    for (;;) {
        hr_ticket *sequence;
        uint64_t length;
        HR_TRY(hr_probe_peek(&pack->probe, stream, &sequence, &length, err));
        if (!sequence)
            return pack->open > 0 && !params->drop_remainder ? close_bin(pack, 0, out, err) : HR_OK;
        size_t index = 0;
        if (pack->cut < length) {
            while (!params->split && index < pack->open && pack->bins[index].filled + length > capacity)
                index++;
            if (index == (size_t)params->bins) return close_bin(pack, fullest_bin(pack), out, err);
            pack->open = HR_MAX(pack->open, index + 1);
            HR_TRY(place(pack, &pack->bins[index], sequence, length, err));
        }
        if (pack->cut >= length) {
            hr_ticket_release(hr_probe_take(&pack->probe, stream));
            pack->cut = 0;
        }
        if (pack->bins[index].filled == capacity) return close_bin(pack, index, out, err);
    }
}

static void transfer(hr_stream *stream, hr_archive *archive) {
    pack_stream *pack = (pack_stream *)stream;
    const hr_pack_params *params = stream->node->context.params;
    hr_archive_number(archive, &pack->cut, params->split ? INT64_MAX : 0);
    hr_archive_number(archive, &pack->open, params->split ? 1 : (uint64_t)params->bins);
    for (bin *open = pack->bins; open < pack->bins + pack->open; open++) {
        hr_archive_members(archive, stream->node, &open->segments, (size_t)params->length);
        if (!archive->is_reading) continue;
        for (size_t i = 0; i < hr_members_count(&open->segments); i++)
            open->filled += hr_members_at(&open->segments, i)->length;
        hr_archive_require(archive, open->filled > 0 && open->filled < (uint64_t)params->length);
    }
    hr_probe_transfer(&pack->probe, stream, archive);
}

static void clear(hr_stream *stream) {
    pack_stream *pack = (pack_stream *)stream;
    hr_probe_clear(&pack->probe);
    for (size_t i = 0; i < pack->open; i++) hr_members_free(&pack->bins[i].segments);
}

const hr_stream_kind hr_stream_pack = {sizeof(pack_stream), .issues = true, .next = next,
                                       .transfer = transfer, .clear = clear};
