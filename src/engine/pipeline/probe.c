#include "engine/pipeline/probe.h"

#include "core/cpu.h"
#include "engine/pipeline/fetch_ahead.h"

/* Less work than this is done sooner than another thread wakes. */
static const double worth_sharing_seconds = 100e-6;

static hr_status measure(hr_evaluator *evaluator, const hr_node *node, hr_ticket *ticket, int64_t *out,
                         hr_error *err) {
    hr_meter_begin(&evaluator->meter, HR_UNIT_DECISION, node);
    hr_evaluator_begin(evaluator, node->demand);
    hr_evaluator_redeem(evaluator, ticket);
    bool *was_held = hr_arena_alloc(&evaluator->work.scratch, node->held.count);
    if (!was_held) return hr_fail_memory(err);
    for (size_t i = 0; i < node->held.count; i++) was_held[i] = evaluator->known[node->held.items[i]->id];
    HR_TRY(hr_evaluate(evaluator, node->measure, NULL, err));
    *out = hr_tensor_integer(&evaluator->values[node->measure->id], 0);
    if (*out == 0 && node->stream != &hr_stream_bucket) return HR_OK; /* the row goes no further */
    for (size_t i = 0; i < node->held.count; i++) {
        const hr_value *value = node->held.items[i];
        if (evaluator->known[value->id] && !was_held[i])
            HR_TRY(
                hr_ticket_hold(ticket, value, &evaluator->values[value->id], evaluator->plan->memory, err));
    }
    return HR_OK;
}

void hr_probe_work(hr_probe_job *job, hr_evaluator *evaluator) {
    hr_probe *probe = job->probe;
    const atomic_bool *stop = job->stream->context->crew.stop;
    hr_error err;
    while (!atomic_load_explicit(stop, memory_order_relaxed)) {
        size_t index = atomic_fetch_add_explicit(&job->unclaimed, 1, memory_order_relaxed);
        if (index >= job->count) return;
        hr_measurement *result = &probe->results[index];
        result->status = measure(evaluator, job->stream->node, hr_members_at(&probe->ahead, index)->ticket,
                                 &result->number, &err);
        if (result->status != HR_OK &&
            hr_bad_row_create(result->status, err.message, &result->failure, NULL) != HR_OK)
            result->status = HR_ERR_MEMORY;
    }
}

static hr_status measure_all(hr_probe *probe, const hr_stream *stream, hr_error *err) {
    const hr_crew *crew = &stream->context->crew;
    hr_probe_job job = {stream, probe, hr_members_count(&probe->ahead), 0};
    for (size_t i = 0; crew->evaluator->plan->reads_remote && i < job.count; i++)
        HR_TRY(hr_fetch_for_decision(crew->evaluator, stream->node, hr_members_at(&probe->ahead, i)->ticket,
                                     err));
    double start = hr_seconds();
    if (crew->share && !probe->is_cheap)
        crew->share(crew->pool, &job, crew->evaluator);
    else
        hr_probe_work(&job, crew->evaluator);
    hr_meter_begin(&crew->evaluator->meter, HR_UNIT_DEAL, NULL);
    probe->is_cheap = hr_seconds() - start < worth_sharing_seconds;
    probe->is_measured = true;
    return atomic_load(crew->stop) ? hr_fail(err, HR_ERR_CANCELLED, "cancelled") : HR_OK;
}

/* A bad row further on waits its turn: the input fails again when these tickets are used up. */
static hr_status refill(hr_probe *probe, hr_stream *stream, hr_error *err) {
    probe->ahead.buffer.size = probe->first = 0;
    probe->is_measured = false;
    hr_status status = hr_stream_gather(stream, &probe->ahead, HR_PROBE_TICKETS, err);
    return hr_is_bad_row(status) && hr_members_count(&probe->ahead) > 0 ? HR_OK : status;
}

hr_status hr_probe_peek(hr_probe *probe, hr_stream *stream, hr_ticket **out, uint64_t *measure,
                        hr_error *err) {
    for (*out = NULL;;) {
        if (probe->first == hr_members_count(&probe->ahead)) HR_TRY(refill(probe, stream, err));
        if (hr_members_count(&probe->ahead) == 0) return HR_OK;
        if (!probe->is_measured) HR_TRY(measure_all(probe, stream, err));
        hr_measurement *result = &probe->results[probe->first];
        if (result->status == HR_OK) {
            *out = hr_members_at(&probe->ahead, probe->first)->ticket;
            *measure = (uint64_t)result->number;
            return HR_OK;
        }
        if (!result->failure) return hr_fail_memory(err);
        HR_TRY(hr_stream_drop(stream, result->status, result->failure->message, err));
        hr_bad_rows_free(result->failure);
        result->failure = NULL;
        hr_ticket_release(hr_probe_take(probe, stream));
    }
}

hr_ticket *hr_probe_take(hr_probe *probe, hr_stream *stream) {
    hr_member *member = hr_members_at(&probe->ahead, probe->first++);
    hr_ticket *ticket = member->ticket;
    member->ticket = NULL;
    stream->tally.rows++;
    return ticket;
}

/* The measures are not saved: they are taken again. */
void hr_probe_transfer(hr_probe *probe, const hr_stream *stream, hr_archive *archive) {
    hr_members waiting = probe->ahead;
    if (probe->first) waiting.buffer.data += probe->first * sizeof(hr_member);
    waiting.buffer.size -= probe->first * sizeof(hr_member);
    hr_archive_members(archive, stream->node, archive->is_reading ? &probe->ahead : &waiting,
                       HR_PROBE_TICKETS);
}

void hr_probe_clear(hr_probe *probe) {
    hr_members_free(&probe->ahead);
    for (size_t i = 0; i < HR_PROBE_TICKETS; i++) hr_bad_rows_free(probe->results[i].failure);
}
