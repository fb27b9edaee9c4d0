/* The inside of a meter that is on: meter.c chooses the units, timer.c times their spans, and timed_value.c
 * follows the making of values. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_TIMER_H
#define HR_ENGINE_PIPELINE_STATISTICS_TIMER_H

#include "core/random.h"
#include "core/thread_time.h"
#include "engine/pipeline/statistics/ledger.h"

/* How often units of one kind are timed. */
typedef struct {
    uint64_t gap;          /* the units that the next timed one stands for */
    double last_timed;     /* when */
    double queued;         /* the thread's time without a core, until then */
    double units, seconds; /* fading sums, which give their rate */
    double interval;       /* the seconds between timed ones that keep the cost within its share */
} hr_cadence;

struct hr_timer {
    hr_ledger *ledger;
    size_t thread;
    int account; /* the scheduler's; opened by the thread itself */
    bool has_account;
    hr_rng rng;
    double next_review;
    hr_cadence cadences[HR_UNIT_KINDS];

    hr_unit_kind unit; /* the rest is of the unit that is being timed */
    double weight;
    double overhead; /* of timing it, in seconds */
    size_t first_activity, activity;
    double span_start;
    hr_thread_accounts accounts; /* as last read */
    double accounts_time;
    double short_spans;    /* their seconds, since then */
    size_t decoded_source; /* the read that the present value decodes from, or HR_NO_ACTIVITY */
};

/* Reads the accounts that the first long span is measured from. */
void hr_timer_prepare(hr_timer *timer);

/* What is done between the end of one span and the start of the next is charged to neither. */
void hr_timer_start_span(hr_timer *timer, size_t activity);
void hr_timer_end_span(hr_timer *timer);

/* Adds the unit's weight to a count in the ledger. */
void hr_timer_count(hr_timer *timer, double *count);

/* Ends the span, counts a call, and starts a span of it. */
void hr_timer_call(hr_timer *timer, size_t activity);

#endif
