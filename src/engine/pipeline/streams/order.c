/* take, skip, shard, repeat and shuffle, for an input that can only be read in order. */
#include "engine/pipeline/stream.h"

/* `counter` counts the inputs. */
static hr_status next_of_slice(hr_stream *stream, hr_ticket **out, hr_error *err) {
    hr_slice slice = stream->node->slice;
    for (;;) {
        uint64_t index = stream->counter;
        if (index >= slice.first && HR_CEIL_DIV(index - slice.first, slice.step) >= slice.most) return HR_OK;
        hr_ticket *ticket;
        HR_TRY(hr_stream_next(stream->inputs[0], &ticket, err));
        if (!ticket) return HR_OK;
        stream->counter++;
        if (index >= slice.first && (index - slice.first) % slice.step == 0) {
            *out = ticket;
            return HR_OK;
        }
        hr_ticket_release(ticket);
    }
}

const hr_stream_kind hr_stream_slice = {sizeof(hr_stream), .next = next_of_slice};

/* A pass may be empty by chance. After this many in a row, the input is taken to have run dry. */
enum { MOST_EMPTY_PASSES = 1000 };

/* `counter` counts the passes. */
typedef struct {
    hr_stream base;
    uint64_t fruitful_passes; /* up to the last that gave a row */
} repeat_stream;

static uint64_t epoch_of_pass(const hr_stream *stream) {
    return hr_repeat_epoch(stream->node->context.params, stream->epoch, stream->counter);
}

/* Whether an endless repeat, whose pass has just ended, would look for a row for ever. */
static bool has_run_dry(const repeat_stream *repeat) {
    uint64_t empty_passes = repeat->base.counter + 1 - repeat->fruitful_passes;
    return repeat->fruitful_passes == 0 || empty_passes >= MOST_EMPTY_PASSES;
}

static hr_status next_of_repeat(hr_stream *stream, hr_ticket **out, hr_error *err) {
    repeat_stream *repeat = (repeat_stream *)stream;
    int64_t passes = ((const hr_count_params *)stream->node->context.params)->count;
    while (passes < 0 || stream->counter < (uint64_t)passes) {
        HR_TRY(hr_stream_next(stream->inputs[0], out, err));
        if (*out) repeat->fruitful_passes = stream->counter + 1;
        if (*out || (passes < 0 && has_run_dry(repeat))) break;
        stream->counter++;
        hr_stream_start(stream->inputs[0], epoch_of_pass(stream));
    }
    return HR_OK;
}

static void transfer_repeat(hr_stream *stream, hr_archive *archive) {
    hr_archive_number(archive, &((repeat_stream *)stream)->fruitful_passes, stream->counter + 1);
}

const hr_stream_kind hr_stream_repeat = {sizeof(repeat_stream), .next = next_of_repeat,
                                         .input_epoch = epoch_of_pass, .transfer = transfer_repeat};

/* `counter` counts the outputs. */
typedef struct {
    hr_stream base;
    hr_members buffer;
} shuffle_stream;

static hr_status next_of_shuffle(hr_stream *stream, hr_ticket **out, hr_error *err) {
    hr_members *buffer = &((shuffle_stream *)stream)->buffer;
    HR_TRY(hr_stream_gather(stream, buffer, stream->node->most_members, err));
    size_t count = hr_members_count(buffer);
    if (count == 0) return HR_OK;
    const hr_stage_context *context = &stream->node->context;
    hr_rng rng =
        hr_rng_derive(context->seed, stream->epoch, HR_STREAM_SHUFFLE + context->ordinal, stream->counter++);
    hr_member *drawn = hr_members_at(buffer, hr_rng_below(&rng, count));
    *out = drawn->ticket;
    *drawn = *hr_members_at(buffer, count - 1);
    buffer->buffer.size -= sizeof *drawn;
    return HR_OK;
}

static void transfer_shuffle(hr_stream *stream, hr_archive *archive) {
    hr_archive_members(archive, stream->node, &((shuffle_stream *)stream)->buffer,
                       stream->node->most_members);
}

static void clear_shuffle(hr_stream *stream) {
    hr_members_free(&((shuffle_stream *)stream)->buffer);
}

const hr_stream_kind hr_stream_shuffle = {sizeof(shuffle_stream), .next = next_of_shuffle,
                                          .transfer = transfer_shuffle, .clear = clear_shuffle};
