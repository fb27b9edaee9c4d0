#include "engine/pipeline/statistics/timer.h"

#include "core/cpu.h"

/* A shorter span cannot have lost its core, so the clock says all about it, and no system call is needed. */
static const double shortest_long_span = 20e-6;

static const double longest_brief_span = 2e-6;

/* Against the calibration, which found every cache warm. */
static const double cold_slowdown = 2;

enum { CLOCK_READINGS_A_SPAN = 4 }; /* two, and as much again for the ledger */

static void read_accounts(hr_timer *timer) {
    timer->accounts = hr_thread_accounts_read(timer->account);
    timer->accounts_time = hr_seconds();
    timer->short_spans = 0;
    timer->overhead += cold_slowdown * timer->ledger->accounts_seconds;
}

void hr_timer_prepare(hr_timer *timer) {
    if (!timer->has_account) timer->account = hr_thread_account_open(hr_thread_number());
    timer->has_account = true;
    timer->overhead = 0;
    read_accounts(timer);
}

static hr_cost cost_of_long_span(hr_timer *timer, double seconds) {
    hr_thread_accounts before = timer->accounts;
    double time_before = timer->accounts_time;
    double other_cpu = timer->short_spans + timer->ledger->accounts_seconds;
    read_accounts(timer);
    double all_cpu = timer->accounts.cpu - before.cpu;
    hr_cost cost = {.cpu = HR_CLAMP(all_cpu - other_cpu, 0, seconds)};
    if (timer->accounts.sleeps == before.sleeps) return cost;
    double queued = timer->accounts.queued - before.queued;
    cost.waiting = HR_CLAMP(timer->accounts_time - time_before - all_cpu - queued, 0, seconds - cost.cpu);
    return cost;
}

static hr_cost cost_of_span(hr_timer *timer, double seconds) {
    if (seconds >= shortest_long_span) return cost_of_long_span(timer, seconds);
    timer->short_spans += seconds;
    double cpu = HR_MAX(seconds - timer->ledger->clock_seconds, 0);
    return seconds < longest_brief_span ? (hr_cost){.brief_cpu = cpu} : (hr_cost){.cpu = cpu};
}

static void add_cost(hr_cost *sum, hr_cost cost, double weight) {
    sum->brief_cpu += weight * cost.brief_cpu;
    sum->cpu += weight * cost.cpu;
    sum->waiting += weight * cost.waiting;
}

void hr_timer_start_span(hr_timer *timer, size_t activity) {
    timer->activity = activity;
    timer->span_start = hr_seconds();
}

void hr_timer_end_span(hr_timer *timer) {
    double end = hr_seconds();
    hr_ledger *ledger = timer->ledger;
    hr_cost cost = cost_of_span(timer, end - timer->span_start);
    timer->overhead += cold_slowdown * CLOCK_READINGS_A_SPAN * ledger->clock_seconds;
    pthread_mutex_lock(&ledger->lock);
    add_cost(&ledger->tallies[timer->activity].own, cost, timer->weight);
    add_cost(&ledger->tallies[timer->first_activity].whole, cost, timer->weight);
    pthread_mutex_unlock(&ledger->lock);
    if (ledger->trace)
        hr_trace_add(ledger->trace,
                     (hr_event){HR_EVENT_ACTIVITY, timer->thread, timer->span_start, end, timer->activity});
}

void hr_timer_count(hr_timer *timer, double *count) {
    pthread_mutex_lock(&timer->ledger->lock);
    *count += timer->weight;
    pthread_mutex_unlock(&timer->ledger->lock);
}

void hr_timer_call(hr_timer *timer, size_t activity) {
    hr_timer_end_span(timer);
    hr_timer_count(timer, &timer->ledger->tallies[activity].calls);
    hr_timer_start_span(timer, activity);
}

void hr_timer_enter(hr_timer *timer, hr_activity_kind kind, const hr_value *value) {
    hr_timer_call(timer, value ? timer->ledger->activities.of_value[value->id] : (size_t)kind);
}

void hr_timer_count_hit(hr_timer *timer) {
    hr_timer_count(timer, &timer->ledger->tallies[timer->activity].hits);
}
