/* The blocks, shuffled and laid end to end, make a tape of all the rows. Each lane owns one stretch of the
 * tape, exactly as long as the slots that it fills, and cuts it into windows at the edges of blocks. A
 * position is traced to its lane, to an offset on the tape, to another offset in that window, and to a row.
 */
#include "dataset/samplers/counts.h"
#include "dataset/samplers/draws.h"

enum { MOST_DEFAULT_LANES = 8 };

typedef struct {
    int64_t block_size, lanes, window;
} block_params;

/* Of the tape. */
typedef struct {
    uint64_t start, end;
} stretch;

/* A place is a block's number along the tape. */
typedef struct {
    uint64_t block_size, full_blocks;
    uint64_t short_size;  /* of the input's last block; 0 if that is full */
    uint64_t short_place; /* `full_blocks` if there is no short block */
    hr_rng order;         /* of the full blocks */
} tape;

static uint64_t lane_count(const hr_stage_context *context) {
    const block_params *params = context->params;
    if (params->lanes) return (uint64_t)params->lanes;
    uint64_t lanes = MOST_DEFAULT_LANES;
    while (context->batch_size % lanes != 0) lanes /= 2;
    return lanes;
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    HR_TRY(hr_sampler_need_end(context, err));
    uint64_t lanes = lane_count(context), fitting = lanes;
    while (context->batch_size % fitting != 0) fitting--;
    if (fitting != lanes)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"lanes\" is %" PRIu64 ", but must divide the batch size, %" PRIu64 "; %" PRIu64
                       " does",
                       lanes, context->batch_size, fitting);
    *out = context->input_count;
    return HR_OK;
}

/* Without batches, the lanes take turns. Both of these return an offset on the tape, within `lane`. */
static uint64_t deal_rows(const hr_stage_context *context, uint64_t index, stretch *lane) {
    uint64_t lanes = lane_count(context), number = index % lanes;
    uint64_t turns = context->input_count / lanes, longer_lanes = context->input_count % lanes;
    lane->start = number * turns + HR_MIN(number, longer_lanes);
    lane->end = lane->start + turns + (number < longer_lanes);
    return lane->start + index / lanes;
}

/* Lanes divide a batch by the rule that ranks do, so that their edges meet in a short last batch too. */
static uint64_t deal_batches(const hr_stage_context *context, uint64_t index, stretch *lane) {
    uint64_t lanes = lane_count(context), size = context->batch_size;
    uint64_t full_batches = context->input_count / size, last_size = context->input_count % size;
    uint64_t batch = index / size, slot = index % size;
    uint64_t this_size = batch < full_batches ? size : last_size;
    uint64_t number = ((slot + 1) * lanes - 1) / this_size;
    uint64_t first_slot = number * this_size / lanes, width = size / lanes;
    lane->start = number * full_batches * width + number * last_size / lanes;
    lane->end = (number + 1) * full_batches * width + (number + 1) * last_size / lanes;
    return lane->start + batch * width + (slot - first_slot);
}

static tape lay_tape(const hr_stage_context *context, uint64_t epoch) {
    uint64_t block_size = (uint64_t)((const block_params *)context->params)->block_size;
    tape laid = {
        .block_size = block_size,
        .full_blocks = context->input_count / block_size,
        .short_size = context->input_count % block_size,
        .order = hr_sampler_rng(context, epoch, HR_STREAM_BLOCK_ORDER, 0),
    };
    /* Drawn apart from the order, so that finding it needs no inverse of that. */
    hr_rng rng = hr_sampler_rng(context, epoch, HR_STREAM_BLOCK_ORDER, 1);
    laid.short_place = laid.short_size ? hr_rng_below(&rng, laid.full_blocks + 1) : laid.full_blocks;
    return laid;
}

static uint64_t start_of_place(const tape *laid, uint64_t place) {
    if (place <= laid->short_place) return place * laid->block_size;
    return (place - 1) * laid->block_size + laid->short_size;
}

static uint64_t place_at(const tape *laid, uint64_t offset) {
    if (offset < laid->short_place * laid->block_size + laid->short_size) return offset / laid->block_size;
    return (offset - laid->short_size) / laid->block_size + 1;
}

static uint64_t row_at(const tape *laid, uint64_t offset) {
    uint64_t place = place_at(laid, offset);
    uint64_t block = laid->full_blocks;
    if (place != laid->short_place)
        block = hr_sampler_permute(laid->order, laid->full_blocks, place - (place > laid->short_place));
    return block * laid->block_size + (offset - start_of_place(laid, place));
}

static stretch window_at(const tape *laid, stretch lane, uint64_t window_blocks, uint64_t offset) {
    uint64_t place = place_at(laid, offset);
    uint64_t first_place = place - (place - place_at(laid, lane.start)) % window_blocks;
    uint64_t start = start_of_place(laid, first_place),
             end = start_of_place(laid, first_place + window_blocks);
    return (stretch){HR_MAX(start, lane.start), HR_MIN(end, lane.end)};
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const block_params *params = context->params;
    stretch lane;
    uint64_t offset = context->batch_size ? deal_batches(context, position.index, &lane)
                                          : deal_rows(context, position.index, &lane);
    tape laid = lay_tape(context, position.epoch);
    stretch window = window_at(&laid, lane, (uint64_t)params->window, offset);
    hr_rng order = hr_sampler_rng(context, position.epoch, HR_STREAM_BLOCK_WINDOWS, window.start);
    offset = window.start + hr_sampler_permute(order, window.end - window.start, offset - window.start);
    return (hr_position){position.epoch, row_at(&laid, offset)};
}

static const hr_param params[] = {
    {HR_PARAM(block_params, block_size, INT), .fallback = "256", .min = 1, .max = INT32_MAX,
     .doc = "The consecutive rows of a block."},
    {HR_PARAM(block_params, lanes, INT), .fallback = "null", .min = 1, .max = 1 << 16,
     .doc = "Must divide the batch size; by default, the largest of 8, 4, 2 and 1 that does. Ranks read "
            "whole blocks if their number divides it."},
    {HR_PARAM(block_params, window, INT), .fallback = "8", .min = 1, .max = 1 << 24,
     .doc = "The blocks whose rows a lane mixes at a time. A batch draws from lanes * window blocks."},
};

const hr_stage_kind hr_stage_block_shuffle = {
    .descriptor = {"block_shuffle",
                   "A shuffle for disks and object stores. Each epoch it deals blocks of rows at random to "
                   "lanes, each of which fills its part of every batch from a window of its blocks.",
                   HR_PARAMS(block_params, params)},
    .random = true,
    .count = count,
    .trace = trace,
};
