#include "engine/pipeline/dealer.h"

#include <stdlib.h>
#include <string.h>

/* A snapshot is taken once this many tickets have been issued since the last, or half as many as that had
 * numbers. So it costs a little for each row, and a resume decides no more than that many again. */
enum { LEAST_TICKETS_A_SNAPSHOT = 256 };

hr_status hr_snapshot_create(uint64_t taken, const uint64_t *numbers, size_t count, hr_snapshot **out,
                             hr_error *err) {
    hr_snapshot *snapshot = *out = malloc(sizeof *snapshot + count * sizeof *numbers);
    if (!snapshot) return hr_fail_memory(err);
    *snapshot = (hr_snapshot){1, taken, count};
    if (count) memcpy(snapshot->numbers, numbers, count * sizeof *numbers);
    return HR_OK;
}

static hr_status load_snapshot(hr_stream *stream, const hr_snapshot *snapshot, hr_archive *archive,
                               hr_error *err) {
    *archive = (hr_archive){.is_reading = true, .unread = snapshot->numbers, .unread_count = snapshot->count};
    hr_stream_transfer(stream, archive);
    if (hr_archive_require(archive, archive->unread_count == 0)) return HR_OK;
    if (archive->status == HR_ERR_MEMORY) return hr_fail_memory(err);
    return hr_fail(err, HR_ERR_CORRUPT, "the state is damaged: its buffers do not fit the pipeline");
}

hr_status hr_snapshot_check(const hr_snapshot *snapshot, const hr_row_plan *plan, hr_error *err) {
    hr_stream_context context = {.plan = plan};
    hr_stream *stream;
    HR_TRY(hr_stream_create(hr_row_plan_output(plan), &context, &stream, err));
    hr_archive archive;
    hr_status status = load_snapshot(stream, snapshot, &archive, err);
    hr_archive_free(&archive);
    hr_stream_free(stream);
    return status;
}

hr_bookmark hr_bookmark_copy(const hr_bookmark *bookmark) {
    if (bookmark->snapshot)
        atomic_fetch_add_explicit(&bookmark->snapshot->references, 1, memory_order_relaxed);
    return *bookmark;
}

void hr_bookmark_free(hr_bookmark *bookmark) {
    if (bookmark->snapshot && atomic_fetch_sub(&bookmark->snapshot->references, 1) == 1)
        free(bookmark->snapshot);
    bookmark->snapshot = NULL;
}

void hr_receipt_free(hr_receipt *receipt) {
    hr_bookmark_free(&receipt->after);
    hr_bad_rows_free(receipt->dropped);
    receipt->dropped = NULL;
}

hr_status hr_dealer_init(hr_dealer *dealer, const hr_row_plan *plan, hr_error *err) {
    *dealer = (hr_dealer){.plan = plan, .context.plan = plan};
    const hr_node *output = hr_row_plan_output(plan);
    return output->stream ? hr_stream_create(output, &dealer->context, &dealer->stream, err) : HR_OK;
}

static void forget_dropped(hr_dealer *dealer) {
    hr_bad_rows_free(dealer->context.dropped);
    dealer->context.dropped = NULL;
}

void hr_dealer_free(hr_dealer *dealer) {
    hr_stream_free(dealer->stream);
    hr_bookmark_free(&dealer->next);
    forget_dropped(dealer);
}

void hr_dealer_restart(hr_dealer *dealer, const hr_bookmark *from, uint64_t end_epoch) {
    hr_bookmark_free(&dealer->next);
    forget_dropped(dealer);
    dealer->next = hr_bookmark_copy(from);
    dealer->end_epoch = end_epoch;
    dealer->pause_at = HR_ENDLESS;
    dealer->has_fetched_ahead = false;
    dealer->is_in_place = false;
}

/* Without a batch stage, a step is one row for each rank. */
static uint64_t outputs_a_step(const hr_row_plan *plan) {
    return plan->batch ? 1 : (uint64_t)plan->options.world;
}

static uint64_t own_output(const hr_row_plan *plan) {
    return plan->batch ? 0 : (uint64_t)plan->options.rank;
}

static void end_epoch(hr_dealer *dealer, hr_receipt *receipt) {
    receipt->ends_epoch = true;
    receipt->epoch_outputs = dealer->next.taken;
    receipt->epoch_samples = dealer->samples + dealer->context.left_over;
    hr_bookmark_free(&dealer->next);
    dealer->next = (hr_bookmark){.epoch = dealer->next.epoch + 1};
    dealer->is_in_place = false;
}

static void deal_indexed(hr_dealer *dealer, hr_item *item, hr_receipt *receipt) {
    const hr_row_plan *plan = dealer->plan;
    uint64_t count = hr_row_plan_output(plan)->count, own = dealer->next.taken + own_output(plan);
    if (dealer->next.taken >= count) {
        end_epoch(dealer, receipt);
        return;
    }
    if (own < count) *item = hr_item_at(plan, (hr_position){dealer->next.epoch, own});
    dealer->next.taken = HR_MIN(dealer->next.taken + outputs_a_step(plan), count);
}

hr_item hr_dealer_foresee(const hr_dealer *dealer, uint64_t distance) {
    const hr_row_plan *plan = dealer->plan;
    uint64_t count = hr_row_plan_output(plan)->count;
    uint64_t step = outputs_a_step(plan), epoch = dealer->next.epoch;
    uint64_t own = dealer->next.taken + (distance - 1) * step;
    if (own >= count) { /* each later epoch starts with a whole step */
        uint64_t steps_past = (own - count) / step, steps_an_epoch = HR_CEIL_DIV(count, step);
        epoch += 1 + steps_past / steps_an_epoch;
        own = steps_past % steps_an_epoch * step;
    }
    own += own_output(plan);
    return epoch < dealer->end_epoch && own < count ? hr_item_at(plan, (hr_position){epoch, own})
                                                    : (hr_item){0};
}

/* One is also due after a bad row. A resume must not meet that row on its way to the position, because the
 * row may have been repaired by then, or `on_error` changed. */
static hr_status snapshot_if_due(hr_dealer *dealer, hr_error *err) {
    size_t numbers = dealer->next.snapshot ? dealer->next.snapshot->count : 0;
    bool has_enough = dealer->context.issued >= HR_MAX(LEAST_TICKETS_A_SNAPSHOT, numbers / 2);
    if (!has_enough && !dealer->context.met_bad_row) return HR_OK;
    dealer->context.issued = 0;
    dealer->context.met_bad_row = false;
    hr_archive archive = {0};
    hr_stream_transfer(dealer->stream, &archive);
    hr_bookmark_free(&dealer->next);
    hr_status status = archive.status == HR_OK ? HR_OK : hr_fail_memory(err);
    if (status == HR_OK)
        status = hr_snapshot_create(dealer->next.taken, (const uint64_t *)archive.written.data,
                                    archive.written.size / sizeof(uint64_t), &dealer->next.snapshot, err);
    hr_archive_free(&archive);
    return status;
}

static hr_status pull(hr_dealer *dealer, hr_ticket **out, hr_error *err) {
    HR_TRY(hr_stream_next(dealer->stream, out, err));
    if (!*out) return HR_OK;
    dealer->next.taken++;
    dealer->samples += dealer->plan->batch ? (*out)->member_count : 1;
    hr_status status = snapshot_if_due(dealer, err);
    if (status == HR_OK) return HR_OK;
    hr_ticket_release(*out);
    *out = NULL;
    return status;
}

static hr_status restore_snapshot(hr_dealer *dealer, hr_error *err) {
    hr_archive archive;
    hr_status status = load_snapshot(dealer->stream, dealer->next.snapshot, &archive, err);
    if (status == HR_OK) status = hr_stream_refill(&dealer->context, &archive.unheld, err);
    hr_archive_free(&archive);
    return status;
}

/* The rows that are dropped on the way were reported when the position was first reached. */
static hr_status catch_up(hr_dealer *dealer, hr_error *err) {
    uint64_t target = dealer->next.taken;
    hr_stream_start(dealer->stream, dealer->next.epoch);
    dealer->context.issued = dealer->context.left_over = dealer->samples = 0;
    dealer->context.met_bad_row = false;
    dealer->next.taken = dealer->next.snapshot ? dealer->next.snapshot->taken : 0;
    if (dealer->next.snapshot) HR_TRY(restore_snapshot(dealer, err));
    while (dealer->next.taken < target && !dealer->stream->ended) {
        hr_ticket *ticket;
        HR_TRY(pull(dealer, &ticket, err));
        hr_ticket_release(ticket);
        forget_dropped(dealer);
    }
    dealer->is_in_place = true;
    return HR_OK;
}

/* Moves the dropped rows, in order, to the end of a list, and returns its new end. */
static hr_bad_row **take_dropped(hr_dealer *dealer, hr_bad_row **end) {
    hr_bad_row *newest = dealer->context.dropped, *in_order = NULL;
    while (dealer->context.dropped) {
        hr_bad_row *row = dealer->context.dropped;
        dealer->context.dropped = row->next;
        row->next = in_order;
        in_order = row;
    }
    *end = in_order;
    return newest ? &newest->next : end;
}

static hr_status deal_streamed(hr_dealer *dealer, hr_item *item, hr_receipt *receipt, hr_error *err) {
    const hr_row_plan *plan = dealer->plan;
    if (!dealer->is_in_place) HR_TRY(catch_up(dealer, err));
    hr_status status = HR_OK;
    hr_bad_row **dropped_end = &receipt->dropped;
    uint64_t pulled = 0;
    for (; pulled < outputs_a_step(plan); pulled++) {
        hr_ticket *ticket;
        status = pull(dealer, &ticket, err);
        if (status != HR_OK || !ticket) break;
        dropped_end = take_dropped(dealer, dropped_end);
        if (pulled == own_output(plan)) *item = hr_item_of_ticket(plan, ticket);
        if (item->ticket != ticket) hr_ticket_release(ticket);
    }
    /* What came before a bad row is delivered first. The stream will fail again. */
    if (status != HR_OK && !(hr_is_bad_row(status) && (pulled > 0 || dealer->context.dropped))) {
        hr_ticket_release(item->ticket);
        hr_receipt_free(receipt);
        return status;
    }
    /* Rows dropped after the step's last output belong to the next step, where a resume meets them too. */
    if (pulled == 0) take_dropped(dealer, dropped_end);
    if (status == HR_OK && pulled == 0) end_epoch(dealer, receipt);
    return HR_OK;
}

hr_status hr_dealer_next(hr_dealer *dealer, const hr_crew *crew, hr_item *item, hr_receipt *receipt,
                         hr_error *err) {
    *item = (hr_item){0};
    *receipt = (hr_receipt){0};
    if (dealer->stream) {
        dealer->context.crew = *crew;
        HR_TRY(deal_streamed(dealer, item, receipt, err));
    } else {
        deal_indexed(dealer, item, receipt);
    }
    receipt->after = hr_bookmark_copy(&dealer->next);
    return HR_OK;
}
