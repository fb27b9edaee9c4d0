/* concat, zip and mix, where some input can only be read in order. */
#include "dataset/joins/lottery.h"
#include "engine/pipeline/stream.h"

/* Gives NULL if that input has ended. */
static hr_status take_from(hr_stream *stream, size_t input, hr_ticket **out, hr_error *err) {
    hr_member member = {0};
    HR_TRY(hr_stream_next(stream->inputs[input], &member.ticket, err));
    if (!member.ticket) return HR_OK;
    hr_status status = hr_stream_issue(stream, input, &member, 1, out, err);
    if (status != HR_OK) hr_ticket_release(member.ticket);
    return status;
}

static hr_status next_of_concat(hr_stream *stream, hr_ticket **out, hr_error *err) {
    for (size_t input = 0; input < stream->input_count && !*out; input++)
        HR_TRY(take_from(stream, input, out, err));
    return HR_OK;
}

const hr_stream_kind hr_stream_concat = {sizeof(hr_stream), .issues = true, .next = next_of_concat};

typedef struct {
    hr_stream base;
    hr_members taken;
} zip_stream;

static hr_status next_of_zip(hr_stream *stream, hr_ticket **out, hr_error *err) {
    hr_members *taken = &((zip_stream *)stream)->taken;
    while (hr_members_count(taken) < stream->input_count) {
        hr_ticket *ticket;
        HR_TRY(hr_stream_next(stream->inputs[hr_members_count(taken)], &ticket, err));
        if (!ticket) return HR_OK;
        HR_TRY(hr_members_add(taken, (hr_member){.ticket = ticket}, err));
    }
    return hr_stream_issue_all(stream, 0, taken, out, err);
}

static void transfer_zip(hr_stream *stream, hr_archive *archive) {
    hr_archive_members(archive, stream->node, &((zip_stream *)stream)->taken, stream->input_count - 1);
}

static void clear_zip(hr_stream *stream) {
    hr_members_free(&((zip_stream *)stream)->taken);
}

const hr_stream_kind hr_stream_zip = {sizeof(zip_stream), .issues = true, .next = next_of_zip,
                                      .transfer = transfer_zip, .clear = clear_zip};

typedef struct {
    hr_stream base;
    uint64_t slot;      /* within the phase */
    hr_lottery lottery; /* without `sums` until the phase has been set up */
    double sums[HR_MOST_INPUTS + 1];
} mix_stream;

static bool start_phase(mix_stream *mix) {
    bool ended[HR_MOST_INPUTS];
    for (size_t i = 0; i < mix->base.input_count; i++) ended[i] = mix->base.inputs[i]->ended;
    return hr_lottery_init(&mix->lottery, &mix->base.node->join_context, ended, mix->sums);
}

static hr_status next_of_mix(hr_stream *stream, hr_ticket **out, hr_error *err) {
    mix_stream *mix = (mix_stream *)stream;
    while (mix->lottery.sums || start_phase(mix)) {
        HR_TRY(take_from(stream, hr_lottery_draw(&mix->lottery, mix->slot).input, out, err));
        mix->slot++;
        if (*out || stream->node->join_context.params->stop == HR_STOP_AT_FIRST) break;
        mix->slot = 0;
        mix->lottery.sums = NULL;
    }
    return HR_OK;
}

static void transfer_mix(hr_stream *stream, hr_archive *archive) {
    hr_archive_number(archive, &((mix_stream *)stream)->slot, INT64_MAX);
}

const hr_stream_kind hr_stream_mix = {sizeof(mix_stream), .issues = true, .next = next_of_mix,
                                      .transfer = transfer_mix};
