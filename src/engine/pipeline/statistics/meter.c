#include "core/cpu.h"
#include "engine/pipeline/statistics/timer.h"

#include <math.h>
#include <stdlib.h>

/* All of the first rows and outputs are timed, so that a short run's counts are exact. */
enum { UNITS_ALWAYS_TIMED = 256 };

enum { LONGEST_GAP = 1 << 20, OVERDUE_INTERVALS = 8, GAP_WHEN_OVERDUE = 16 };

static const double seconds_between_reviews = 0.01;

static const struct {
    double share; /* of a core, that timing them may take */
    hr_activity_kind first_activity;
} units[HR_UNIT_KINDS] = {
    [HR_UNIT_ROW] = {0.003, HR_ACTIVITY_ORDERING},      [HR_UNIT_FOREIGN_ROW] = {0.002, HR_ACTIVITY_PADDING},
    [HR_UNIT_OUTPUT] = {0.001, HR_ACTIVITY_STACKING},   [HR_UNIT_DECISION] = {0.002, HR_ACTIVITY_DECISION},
    [HR_UNIT_STREAMED_ROW] = {0.001, HR_ACTIVITY_READ}, [HR_UNIT_DEAL] = {0.0005, HR_ACTIVITY_DEALING},
    [HR_UNIT_QUEUE] = {0.0005, HR_ACTIVITY_QUEUE},
};

hr_status hr_meter_open(hr_meter *meter, hr_ledger *ledger, size_t thread, hr_error *err) {
    hr_timer *timer = meter->timer = calloc(1, sizeof *timer);
    if (!timer) return hr_fail_memory(err);
    timer->ledger = ledger;
    timer->thread = thread;
    timer->rng = hr_rng_derive(0, 0, 0, thread);
    double now = hr_seconds();
    for (size_t kind = 0; kind < HR_UNIT_KINDS; kind++) {
        timer->cadences[kind] = (hr_cadence){.gap = 1, .last_timed = now};
        meter->countdowns[kind] = 1;
    }
    return HR_OK;
}

void hr_meter_close(hr_meter *meter) {
    if (meter->timer && meter->timer->has_account) hr_thread_account_close(meter->timer->account);
    free(meter->timer);
}

/* It is random, or it could keep step with the batches and always meet the same slot. */
static uint64_t next_gap(hr_timer *timer, hr_unit_kind kind) {
    bool is_counted = kind != HR_UNIT_DEAL && kind != HR_UNIT_QUEUE;
    if (is_counted && atomic_fetch_add(&timer->ledger->units_timed[kind], 1) < UNITS_ALWAYS_TIMED) return 1;
    const hr_cadence *cadence = &timer->cadences[kind];
    double mean = fmin(cadence->interval * cadence->units / cadence->seconds, LONGEST_GAP);
    uint64_t half = (uint64_t)(mean / 2);
    return 1 + half + hr_rng_below(&timer->rng, (uint64_t)mean + 1);
}

/* Time without a core earns nothing, or timing would cost more on a busy machine. */
static void set_countdown(hr_meter *meter, hr_unit_kind kind) {
    const double fading = 0.75;
    double now = meter->timer->accounts_time, queued = meter->timer->accounts.queued;
    hr_cadence *cadence = &meter->timer->cadences[kind];
    double passed =
        fmax(now - cadence->last_timed - (queued - cadence->queued), meter->timer->ledger->accounts_seconds);
    cadence->units = fading * cadence->units + (double)cadence->gap;
    cadence->seconds = fading * cadence->seconds + passed;
    cadence->queued = queued;
    cadence->last_timed = now;
    meter->countdowns[kind] = cadence->gap = next_gap(meter->timer, kind);
}

void hr_timer_begin(hr_meter *meter, hr_unit_kind kind, const hr_node *node) {
    hr_meter_end(meter);
    if (meter->countdowns[kind] > 0) return;
    hr_timer *timer = meter->timer;
    hr_ledger *ledger = timer->ledger;
    meter->is_timing = true;
    timer->unit = kind;
    timer->weight = (double)timer->cadences[kind].gap;
    timer->first_activity = node ? ledger->activities.of_node[node->id] : units[kind].first_activity;
    hr_timer_count(timer, &ledger->tallies[timer->first_activity].calls);
    hr_timer_prepare(timer);
    set_countdown(meter, kind);
    hr_timer_start_span(timer, timer->first_activity);
}

void hr_timer_end(hr_meter *meter) {
    hr_timer *timer = meter->timer;
    hr_timer_end_span(timer);
    meter->is_timing = false;
    double threads_a_core = fmax((double)timer->ledger->threads / (double)timer->ledger->cores, 1);
    double interval = timer->overhead * threads_a_core / units[timer->unit].share;
    hr_cadence *cadence = &timer->cadences[timer->unit];
    cadence->interval = cadence->interval > 0 ? (3 * cadence->interval + interval) / 4 : interval;
}

void hr_meter_review(hr_meter *meter, double now) {
    if (now < meter->timer->next_review) return;
    meter->timer->next_review = now + seconds_between_reviews;
    for (size_t kind = 0; kind < HR_UNIT_KINDS; kind++) {
        hr_cadence *cadence = &meter->timer->cadences[kind];
        uint64_t *countdown = &meter->countdowns[kind];
        if (*countdown <= GAP_WHEN_OVERDUE ||
            now - cadence->last_timed < OVERDUE_INTERVALS * cadence->interval)
            continue;
        uint64_t shorter = 1 + hr_rng_below(&meter->timer->rng, GAP_WHEN_OVERDUE);
        cadence->gap -= *countdown - shorter;
        *countdown = shorter;
    }
}
