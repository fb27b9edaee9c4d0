/* Deciding a plan's outputs, one after another and on through the epochs, without making them. Every rank
 * deals the same global outputs, and keeps its part of each. */
#ifndef HR_ENGINE_PIPELINE_DEALER_H
#define HR_ENGINE_PIPELINE_DEALER_H

#include "engine/pipeline/item.h"
#include "engine/pipeline/stream.h"

/* The streams' archive after `taken` outputs. It never changes. */
typedef struct {
    atomic_size_t references;
    uint64_t taken;
    size_t count;
    uint64_t numbers[];
} hr_snapshot;

HR_MUST_USE hr_status hr_snapshot_create(uint64_t taken, const uint64_t *numbers, size_t count,
                                         hr_snapshot **out, hr_error *err);

/* HR_ERR_CORRUPT unless the plan's streams can read it. */
HR_MUST_USE hr_status hr_snapshot_check(const hr_snapshot *snapshot, const hr_row_plan *plan, hr_error *err);

/* A position, the same on every rank. Streams reach it from the snapshot, or else from the epoch's start. */
typedef struct {
    uint64_t epoch;
    uint64_t taken; /* batches; or without a batch stage, rows over all ranks */
    hr_snapshot *snapshot;
} hr_bookmark;

hr_bookmark hr_bookmark_copy(const hr_bookmark *bookmark);
void hr_bookmark_free(hr_bookmark *bookmark);

/* What the consumer learns when its turn comes. */
typedef struct {
    hr_bookmark after;
    bool ends_epoch;
    uint64_t epoch_outputs, epoch_samples; /* at its end, if a stream was dealt from its start */
    hr_bad_row *dropped;                   /* by the streams */
} hr_receipt;

void hr_receipt_free(hr_receipt *receipt);

typedef struct {
    const hr_row_plan *plan;
    hr_bookmark next;
    uint64_t end_epoch;
    uint64_t pause_at;      /* nothing is dealt from this position on; a restart lifts that */
    bool has_fetched_ahead; /* since the restart */

    hr_stream_context context; /* the rest is for a plan whose output is a stream */
    hr_stream *stream;
    bool is_in_place;
    uint64_t samples;
} hr_dealer;

/* Free it even if this fails. It must not move. */
HR_MUST_USE hr_status hr_dealer_init(hr_dealer *dealer, const hr_row_plan *plan, hr_error *err);
void hr_dealer_free(hr_dealer *dealer);

void hr_dealer_restart(hr_dealer *dealer, const hr_bookmark *from, uint64_t end_epoch);

static inline bool hr_dealer_has_more(const hr_dealer *dealer) {
    return dealer->next.epoch < dealer->end_epoch && dealer->next.taken < dealer->pause_at;
}

/* `item->rows` is 0 if this rank has nothing to make. The caller frees the receipt and releases the item's
 * ticket. Only a stream needs a crew, can take long, or can fail; it must then be restarted. */
HR_MUST_USE hr_status hr_dealer_next(hr_dealer *dealer, const hr_crew *crew, hr_item *item,
                                     hr_receipt *receipt, hr_error *err);

/* Of an indexed plan: the item that comes `distance` after the last one dealt, or one of no rows. */
hr_item hr_dealer_foresee(const hr_dealer *dealer, uint64_t distance);

#endif
