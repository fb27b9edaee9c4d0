/* The latest events of a run, in a ring of fixed size, and their writing in Chrome's trace-event format. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_TRACE_H
#define HR_ENGINE_PIPELINE_STATISTICS_TRACE_H

#include "engine/pipeline/statistics/activities.h"

enum { HR_TRACE_EVENTS = 1 << 17 };

/* Safe from any thread. */
typedef struct hr_trace hr_trace;

typedef enum {
    HR_EVENT_RUN,   /* its `number` is of samples */
    HR_EVENT_PROBE, /* a thread's part in evaluating tickets */
    HR_EVENT_DEAL,
    HR_EVENT_ACTIVITY, /* its `number` says which */
    HR_EVENT_WAIT,
    HR_EVENT_READY, /* a counter: its `number` is of outputs */
} hr_event_kind;

/* The spans of one thread must nest, or Perfetto drops them. */
typedef struct {
    hr_event_kind kind;
    size_t thread; /* 0 is the consumer, and workers count from 1 */
    double start, end;
    size_t number;
} hr_event;

/* NULL when memory is short. */
hr_trace *hr_trace_create(void);
void hr_trace_free(hr_trace *trace); /* NULL is allowed */

void hr_trace_add(hr_trace *trace, hr_event event);
void hr_trace_clear(hr_trace *trace);

HR_MUST_USE hr_status hr_trace_write(hr_trace *trace, const hr_activities *activities, const char *path,
                                     hr_error *err);

#endif
