/* A running stream: a node that gives its tickets one after another. One thread at a time drives them all. */
#ifndef HR_ENGINE_PIPELINE_STREAM_H
#define HR_ENGINE_PIPELINE_STREAM_H

#include "engine/pipeline/archive.h"
#include "engine/pipeline/bad_rows.h"
#include "engine/pipeline/evaluator.h"

typedef struct hr_probe_job hr_probe_job;

/* What the thread that drives the streams lends them. */
typedef struct {
    hr_evaluator *evaluator;
    const atomic_bool *stop;

    /* Optional. Works on the job together with idle threads, and returns when all have left it. */
    void (*share)(void *pool, hr_probe_job *job, hr_evaluator *evaluator);
    void *pool;
} hr_crew;

typedef struct {
    const hr_row_plan *plan;
    hr_crew crew;
    hr_bad_row *dropped; /* since the last output; the newest first */
    uint64_t issued;     /* tickets, since whoever drives the streams cleared it */
    bool met_bad_row;    /* likewise */
    uint64_t left_over;  /* likewise: the rows that "drop_remainder" kept out of batches */
} hr_stream_context;

typedef struct hr_stream hr_stream;

/* The first member of each kind's own struct, the rest of which is zero at the start of an epoch. */
struct hr_stream {
    const hr_node *node;
    const hr_stream_kind *kind;
    hr_stream_context *context;
    hr_stream **inputs;
    size_t input_count;

    uint64_t epoch, counter; /* the kind counts what it likes */
    bool ended;
    hr_bad_tally tally;
};

struct hr_stream_kind {
    size_t size;
    bool issues; /* tickets of its own, rather than passing its input's on */

    /* Gives NULL at the end. After a bad row has failed it, it can still be saved, and fails again. */
    hr_status (*next)(hr_stream *stream, hr_ticket **out, hr_error *err);

    /* These are optional. `transfer` writes or reads what the kind's own struct holds; `clear` frees that. */
    uint64_t (*input_epoch)(const hr_stream *stream);
    void (*transfer)(hr_stream *stream, hr_archive *archive);
    void (*clear)(hr_stream *stream);
};

extern const hr_stream_kind hr_stream_source, hr_stream_slice, hr_stream_repeat, hr_stream_shuffle,
    hr_stream_filter, hr_stream_flat_map, hr_stream_pack, hr_stream_batch, hr_stream_bucket, hr_stream_concat,
    hr_stream_zip, hr_stream_mix;

/* The streams of a node and of all beneath it. An indexed node is read in order. */
HR_MUST_USE hr_status hr_stream_create(const hr_node *node, hr_stream_context *context, hr_stream **out,
                                       hr_error *err);
void hr_stream_free(hr_stream *stream); /* NULL is allowed */

void hr_stream_start(hr_stream *stream, uint64_t epoch);

/* The caller releases the ticket. */
HR_MUST_USE hr_status hr_stream_next(hr_stream *stream, hr_ticket **out, hr_error *err);

/* To read an archive, the stream must just have been started. */
void hr_stream_transfer(hr_stream *stream, hr_archive *archive);

/* Reads the rows of stream sources again for the tickets of an archive. */
HR_MUST_USE hr_status hr_stream_refill(hr_stream_context *context, hr_members *unheld, hr_error *err);

/* For the kinds. */

/* Issues the stream's next ticket, and takes over the members' references unless it fails. */
HR_MUST_USE hr_status hr_stream_issue(hr_stream *stream, uint64_t choice, const hr_member *members,
                                      size_t count, hr_ticket **out, hr_error *err);

/* The same for all of a list, which is left empty. */
HR_MUST_USE hr_status hr_stream_issue_all(hr_stream *stream, uint64_t choice, hr_members *list,
                                          hr_ticket **out, hr_error *err);

/* Adds the input's tickets to the list until it has `count`, or the input ends. */
HR_MUST_USE hr_status hr_stream_gather(hr_stream *stream, hr_members *list, size_t count, hr_error *err);

/* Succeeds if the pipeline may go on without a row that failed. */
HR_MUST_USE hr_status hr_stream_drop(hr_stream *stream, hr_status status, const char *message, hr_error *err);

#endif
