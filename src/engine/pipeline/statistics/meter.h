/* Timing a sample of one thread's work in detail. The work is cut into units, each of which lasts until the
 * next begins. Most cost a countdown, whether statistics are on or off; now and then one is timed, and stands
 * for those that were passed over. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_METER_H
#define HR_ENGINE_PIPELINE_STATISTICS_METER_H

#include "engine/pipeline/statistics/activities.h"

/* Each kind has its own countdown, so that rare and costly units are not lost among many cheap ones. */
typedef enum {
    HR_UNIT_ROW,
    HR_UNIT_FOREIGN_ROW, /* of another rank */
    HR_UNIT_OUTPUT,      /* finishing one */
    HR_UNIT_DECISION,    /* measuring one ticket */
    HR_UNIT_STREAMED_ROW,
    HR_UNIT_DEAL,
    HR_UNIT_QUEUE, /* what lies between two runs */
    HR_UNIT_KINDS,
} hr_unit_kind;

typedef struct hr_ledger hr_ledger;
typedef struct hr_timer hr_timer;

/* As {0} it is off: its countdowns wrap, and never end. */
typedef struct {
    uint64_t countdowns[HR_UNIT_KINDS];
    bool is_timing;
    hr_timer *timer;
} hr_meter;

/* Turns the meter on for worker number `thread`, from 1. It must not move after that. */
HR_MUST_USE hr_status hr_meter_open(hr_meter *meter, hr_ledger *ledger, size_t thread, hr_error *err);
void hr_meter_close(hr_meter *meter);

/* Call it now and then, so that a countdown that was set for cheap units does not outlast them. */
void hr_meter_review(hr_meter *meter, double now);

/* These are for the inline functions below. */
void hr_timer_begin(hr_meter *meter, hr_unit_kind kind, const hr_node *node);
void hr_timer_end(hr_meter *meter);
void hr_timer_enter(hr_timer *timer, hr_activity_kind kind, const hr_value *value);
void hr_timer_count_hit(hr_timer *timer);

/* `node` is the stream of a decision or of a streamed row. */
static inline void hr_meter_begin(hr_meter *meter, hr_unit_kind kind, const hr_node *node) {
    if (HR_UNLIKELY(--meter->countdowns[kind] == 0 || meter->is_timing)) hr_timer_begin(meter, kind, node);
}

static inline void hr_meter_end(hr_meter *meter) {
    if (HR_UNLIKELY(meter->is_timing)) hr_timer_end(meter);
}

/* The unit goes on with one of the common activities, or with a per-batch function. */
static inline void hr_meter_enter(hr_meter *meter, hr_activity_kind kind) {
    if (HR_UNLIKELY(meter->is_timing)) hr_timer_enter(meter->timer, kind, NULL);
}

static inline void hr_meter_enter_function(hr_meter *meter, const hr_value *value) {
    if (HR_UNLIKELY(meter->is_timing)) hr_timer_enter(meter->timer, HR_ACTIVITY_FUNCTION, value);
}

static inline void hr_meter_count_hit(hr_meter *meter) {
    if (HR_UNLIKELY(meter->is_timing)) hr_timer_count_hit(meter->timer);
}

/* Makes a value while a unit is being timed. */
HR_MUST_USE hr_status hr_make_timed(hr_evaluator *evaluator, const hr_value *value, void *into,
                                    hr_error *err);

/* For a chain, which knows of no meter. They do nothing unless this thread is within hr_make_timed(). */
void hr_meter_note_next_run(void);
void hr_meter_note_picture(const hr_encoded *picture);

#endif
