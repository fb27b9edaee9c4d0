/* A rank that fails or exits sends every other an alarm, which says how many calls it had started. Whoever
 * waits for a later call knows that it cannot end, and joins that rank in a vote on the control channel. MPI
 * cannot take back a collective call, so unless all have started the same calls, it is never used again. */
#include "core/group/link.h"

#include "core/buffer.h"
#include "core/cpu.h"
#include "core/plugin.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { DATA_CHANNELS = HR_CONTROL_CHANNEL };

typedef struct {
    uint64_t calls[DATA_CHANNELS];
    uint64_t votes; /* that have ended */
} call_counts;

/* The alarms before one vote. */
typedef struct {
    int count;
    call_counts reachable; /* the least of theirs */
} alarms;

typedef enum { GOING_ON, FAILING, LEAVING } intention;

typedef struct {
    call_counts started;
    int64_t intention, status;
} ballot;

static struct {
    __typeof__(hr_mpi_open) *hr_mpi_open;
    __typeof__(hr_mpi_start) *hr_mpi_start;
    __typeof__(hr_mpi_test) *hr_mpi_test;
    __typeof__(hr_mpi_cancel) *hr_mpi_cancel;
    __typeof__(hr_mpi_is_open) *hr_mpi_is_open;
    __typeof__(hr_mpi_close) *hr_mpi_close;
} mpi;

static struct {
    hr_mpi_place place;
    pid_t process;
    call_counts started;
    hr_buffer requests[HR_CHANNEL_COUNT]; /* of hr_mpi_request */
    ballot *ballots;                      /* by rank */

    hr_mpi_request listening;
    call_counts arriving;
    alarms heard[2]; /* a rank that is done with a vote may call the next while others still count */

    hr_status verdict; /* once it is broken */
    hr_error reason;
} link_state;

static hr_status fail_as_broken(hr_error *err) {
    return hr_fail(err, link_state.verdict, "%s", link_state.reason.message);
}

static hr_status check(const char *failure, hr_error *err) {
    if (!failure) return HR_OK;
    link_state.verdict =
        hr_fail(&link_state.reason, HR_ERR_IO, "rank %d: %s", link_state.place.rank, failure);
    return fail_as_broken(err);
}

static hr_status post(const hr_mpi_call *call, hr_error *err) {
    hr_mpi_request *request = hr_buffer_extend(&link_state.requests[call->channel], sizeof *request);
    return check(request ? mpi.hr_mpi_start(call, request) : "out of memory", err);
}

static hr_mpi_call control_call(hr_mpi_kind kind, void *data, size_t size, int peer) {
    return (hr_mpi_call){kind, HR_CONTROL_CHANNEL, data, .count = size, .dtype = HR_U8, .peer = peer};
}

static hr_status listen_for_alarm(hr_error *err) {
    hr_mpi_call call = control_call(HR_MPI_RECEIVE, &link_state.arriving, sizeof(call_counts), HR_EVERY_RANK);
    return check(mpi.hr_mpi_start(&call, &link_state.listening), err);
}

static alarms *alarms_before(uint64_t vote) {
    return &link_state.heard[vote % HR_COUNTOF(link_state.heard)];
}

static hr_status hear_alarm(hr_error *err) {
    HR_TRY(check(mpi.hr_mpi_test(&link_state.listening), err));
    if (link_state.listening) return HR_OK;
    alarms *heard = alarms_before(link_state.arriving.votes);
    if (heard->count++ == 0) heard->reachable = link_state.arriving;
    for (int i = 0; i < DATA_CHANNELS; i++)
        heard->reachable.calls[i] = HR_MIN(heard->reachable.calls[i], link_state.arriving.calls[i]);
    return listen_for_alarm(err);
}

/* Testing a request is also what moves the data. The list is empty once all are done. */
static hr_status advance(hr_channel channel, hr_error *err) {
    hr_buffer *list = &link_state.requests[channel];
    hr_mpi_request *requests = (hr_mpi_request *)list->data;
    for (size_t i = 0; i < list->size / sizeof *requests; i++) {
        if (requests[i]) HR_TRY(check(mpi.hr_mpi_test(&requests[i]), err));
        if (requests[i]) return HR_OK;
    }
    list->size = 0;
    return HR_OK;
}

/* Data moves only while it is polled, so sleeping would slow a large transfer. A wait longer than any of a
 * step should leave the core alone. */
static void pause_since(double start) {
    static const double patience = 1;
    if (hr_seconds() - start < patience)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

static bool cannot_end(hr_channel channel) {
    const alarms *heard = alarms_before(link_state.started.votes);
    return channel != HR_CONTROL_CHANNEL && heard->count > 0 &&
           link_state.started.calls[channel] > heard->reachable.calls[channel];
}

/* Leaves requests in the list if they cannot end. */
static hr_status drain(hr_channel channel, hr_error *err) {
    for (double start = hr_seconds();; pause_since(start)) {
        HR_TRY(advance(channel, err));
        if (link_state.requests[channel].size == 0) return HR_OK;
        HR_TRY(hear_alarm(err));
        if (cannot_end(channel)) return HR_OK;
    }
}

static hr_status cast_ballot(intention own, hr_status status, hr_error *err) {
    for (int rank = 0; own != GOING_ON && rank < link_state.place.size; rank++) {
        hr_mpi_call alarm = control_call(HR_MPI_SEND, &link_state.started, sizeof(call_counts), rank);
        if (rank != link_state.place.rank) HR_TRY(post(&alarm, err));
    }
    ballot mine = {link_state.started, own, status};
    hr_mpi_call gathering = control_call(HR_MPI_GATHER, link_state.ballots, sizeof mine, 0);
    gathering.source = &mine;
    HR_TRY(post(&gathering, err));
    HR_TRY(drain(HR_CONTROL_CHANNEL, err));

    int expected = 0; /* none may be left over to break a later call */
    for (int rank = 0; rank < link_state.place.size; rank++)
        expected += rank != link_state.place.rank && link_state.ballots[rank].intention != GOING_ON;
    alarms *heard = alarms_before(link_state.started.votes++);
    for (double start = hr_seconds(); heard->count < expected; pause_since(start)) HR_TRY(hear_alarm(err));
    heard->count = 0;
    return HR_OK;
}

/* -1 if there is none. */
static int first_rank_that_is(intention wanted) {
    for (int rank = 0; rank < link_state.place.size; rank++)
        if (link_state.ballots[rank].intention == wanted) return rank;
    return -1;
}

static bool are_in_step(void) {
    for (int rank = 0; rank < link_state.place.size; rank++)
        if (memcmp(link_state.ballots[rank].started.calls, link_state.started.calls,
                   sizeof link_state.started.calls) != 0)
            return false;
    return true;
}

static hr_status vote(intention own, hr_status status, hr_error *err) {
    hr_error reason = {""};
    if (own == FAILING && err) reason = *err;
    HR_TRY(cast_ballot(own, status, err));
    int failed = first_rank_that_is(FAILING), left = first_rank_that_is(LEAVING);
    if (failed < 0 && (left < 0 || first_rank_that_is(GOING_ON) < 0)) return HR_OK;
    if (failed >= 0) {
        hr_mpi_call telling = control_call(HR_MPI_BROADCAST, &reason, sizeof reason, failed);
        HR_TRY(post(&telling, err));
        HR_TRY(drain(HR_CONTROL_CHANNEL, err));
        if (failed > 0) hr_error_prefix(&reason, "rank %d", failed);
        status = (hr_status)link_state.ballots[failed].status;
    } else {
        status = hr_fail(&reason, HR_ERR_IO, "rank %d has ended, while others still need it", left);
    }
    if (left < 0 && are_in_step()) {
        HR_TRY(drain(HR_SUMS_CHANNEL, err));
    } else {
        link_state.verdict = status;
        link_state.reason = reason;
    }
    return hr_fail(err, status, "%s", reason.message);
}

hr_status hr_link_agree(hr_status status, hr_error *err) {
    if (link_state.verdict != HR_OK) return fail_as_broken(err);
    return vote(status == HR_OK ? GOING_ON : FAILING, status, err);
}

hr_status hr_link_poll(hr_error *err) {
    if (link_state.verdict != HR_OK) return fail_as_broken(err);
    HR_TRY(hear_alarm(err));
    return alarms_before(link_state.started.votes)->count == 0 ? HR_OK : vote(GOING_ON, HR_OK, err);
}

hr_status hr_link_start(const hr_mpi_call *call, hr_error *err) {
    if (link_state.verdict != HR_OK) return fail_as_broken(err);
    link_state.started.calls[call ? call->channel : HR_MAIN_CHANNEL]++;
    if (!call) return HR_OK;
    HR_TRY(post(call, err));
    return advance(call->channel, err);
}

hr_status hr_link_wait(hr_channel channel, hr_error *err) {
    if (link_state.verdict != HR_OK) return fail_as_broken(err);
    HR_TRY(drain(channel, err));
    return link_state.requests[channel].size == 0 ? HR_OK : vote(GOING_ON, HR_OK, err);
}

/* The launcher ends the job when a rank exits without closing MPI, so rank 0 first gets time to say why. */
static void leave(void) {
    if (getpid() != link_state.process || !mpi.hr_mpi_is_open()) return;
    bool all_leave = link_state.verdict == HR_OK && vote(LEAVING, HR_OK, NULL) == HR_OK;
    if (all_leave && !mpi.hr_mpi_cancel(&link_state.listening))
        mpi.hr_mpi_close();
    else if (link_state.place.rank > 0)
        sleep(1);
}

static hr_status load_plugin(hr_error *err) {
    static const hr_symbol symbols[] = {
        HR_SYMBOL(mpi, hr_mpi_open),   HR_SYMBOL(mpi, hr_mpi_start),   HR_SYMBOL(mpi, hr_mpi_test),
        HR_SYMBOL(mpi, hr_mpi_cancel), HR_SYMBOL(mpi, hr_mpi_is_open), HR_SYMBOL(mpi, hr_mpi_close),
    };
    static hr_plugin plugin = {.name = "libheadrace_mpi.so",
                               .library = {.package = "libopenmpi-dev, and build again",
                                           .symbols = symbols,
                                           .symbol_count = HR_COUNTOF(symbols)}};
    return hr_plugin_load(&plugin, err);
}

hr_status hr_link_open(hr_mpi_place *out, hr_error *err) {
    HR_TRY(load_plugin(err));
    const char *failure = mpi.hr_mpi_open(out);
    if (failure) return hr_fail(err, HR_ERR_UNSUPPORTED, "MPI does not start: %s", failure);
    link_state.place = *out;
    link_state.process = getpid();
    link_state.ballots = calloc((size_t)out->size, sizeof *link_state.ballots);
    if (!link_state.ballots) return hr_fail_memory(err);
    HR_TRY(listen_for_alarm(err));
    return atexit(leave) == 0 ? HR_OK : hr_fail_memory(err);
}
