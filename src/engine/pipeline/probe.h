/* Looking ahead for a stream that decides by its rows' contents. Tickets are measured many at a time, on
 * several threads, and then handed over in order. */
#ifndef HR_ENGINE_PIPELINE_PROBE_H
#define HR_ENGINE_PIPELINE_PROBE_H

#include "engine/pipeline/stream.h"

/* Fixed, so that a state is the same at any number of threads. */
enum { HR_PROBE_TICKETS = 256 };

typedef struct {
    int64_t number;
    hr_status status;
    hr_bad_row *failure; /* the message, if there was memory for it */
} hr_measurement;

/* Starts as {0}. */
typedef struct {
    hr_members ahead;
    size_t first; /* those before it have been handed over */
    bool is_measured, is_cheap;
    hr_measurement results[HR_PROBE_TICKETS];
} hr_probe;

struct hr_probe_job {
    const hr_stream *stream;
    hr_probe *probe;
    size_t count;
    atomic_size_t unclaimed;
};

/* Measures tickets until none is unclaimed. Any number of threads may. */
void hr_probe_work(hr_probe_job *job, hr_evaluator *evaluator);

/* The input's next ticket that is not bad, or NULL at its end, with its measure. It stays the probe's. */
HR_MUST_USE hr_status hr_probe_peek(hr_probe *probe, hr_stream *stream, hr_ticket **out, uint64_t *measure,
                                    hr_error *err);

/* Moves past that ticket, and hands it to the caller. */
hr_ticket *hr_probe_take(hr_probe *probe, hr_stream *stream);

void hr_probe_transfer(hr_probe *probe, const hr_stream *stream, hr_archive *archive);
void hr_probe_clear(hr_probe *probe);

#endif
