/* A transfer that only some ranks queue would block their GPUs for ever. So the hosts first meet over MPI,
 * which notices a rank that has failed, while the GPUs still have earlier work to do. */
#include "ops/cuda/nccl/transfers.h"

#include "core/cpu.h"
#include "core/digest.h"
#include "core/library.h"
#include "ops/cuda/nccl/interface.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

static hr_nccl_functions nccl;

/* Like the group, it serves the whole process. */
static struct {
    void *team;
    hr_status verdict; /* once it is given up */
    hr_error reason;
} connection;

static hr_status load(hr_error *err) {
    static const hr_symbol symbols[] = {
        HR_SYMBOL(nccl, ncclGetUniqueId),
        HR_SYMBOL(nccl, ncclCommInitRank),
        HR_SYMBOL(nccl, ncclCommGetAsyncError),
        HR_SYMBOL(nccl, ncclCommAbort),
        HR_SYMBOL(nccl, ncclGetErrorString),
        HR_SYMBOL(nccl, ncclGroupStart),
        HR_SYMBOL(nccl, ncclGroupEnd),
        HR_SYMBOL(nccl, ncclAllReduce),
        HR_SYMBOL(nccl, ncclReduce),
        HR_SYMBOL(nccl, ncclReduceScatter),
        HR_SYMBOL(nccl, ncclAllGather),
        HR_SYMBOL(nccl, ncclBroadcast),
        HR_SYMBOL(nccl, ncclSend),
        HR_SYMBOL(nccl, ncclRecv),
    };
    static hr_library library = {"libnccl.so.2", "NVIDIA's libnccl2", symbols, HR_COUNTOF(symbols), false};
    return hr_library_load(&library, err);
}

static hr_status check(int result, const char *what, hr_error *err) {
    if (result == HR_NCCL_SUCCESS) return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: NCCL says: %s", what, nccl.ncclGetErrorString(result));
}

/* Ends the transfers that wait on the GPU. What they were to write is then wrong, so all later ones fail. */
static hr_status give_up(hr_status status, hr_error *err) {
    connection.verdict = hr_fail(&connection.reason, status, "%s", err ? err->message : "NCCL has failed");
    if (connection.team) nccl.ncclCommAbort(connection.team);
    connection.team = NULL;
    return status;
}

/* Static, since the thread may outlive the call. There is only one attempt. */
static struct {
    hr_nccl_id id;
    atomic_bool has_entered, has_ended;
    void *team;
    hr_status status;
    hr_error error;
} attempt;

static void *make_attempt(void *accelerator) {
    hr_accelerator *gpu = accelerator;
    attempt.status = gpu->enter(gpu, &attempt.error);
    attempt.has_entered = true;
    if (attempt.status == HR_OK)
        attempt.status =
            check(nccl.ncclCommInitRank(&attempt.team, hr_group_size(), attempt.id, hr_group_rank()),
                  "cannot connect the GPUs, of which each rank needs its own", &attempt.error);
    attempt.has_ended = true;
    return NULL;
}

/* NCCL waits for ever if another rank fails meanwhile, so it does that on a thread that can be left behind.
 */
static hr_status connect_ranks(hr_accelerator *gpu, hr_error *err) {
    HR_TRY(load(err));
    if (hr_group_rank() == 0)
        HR_TRY(check(nccl.ncclGetUniqueId(&attempt.id), "cannot connect the GPUs", err));
    HR_TRY(hr_group_broadcast(&attempt.id, sizeof attempt.id, 0, err));
    HR_TRY(hr_group_barrier(err));
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_attempt, gpu) != 0)
        return hr_fail(err, HR_ERR_MEMORY, "cannot start a thread");
    pthread_detach(thread);
    for (; !attempt.has_ended; usleep(1000))
        if (attempt.has_entered) HR_TRY(hr_group_poll(err));
    if (attempt.status != HR_OK) return hr_fail(err, attempt.status, "%s", attempt.error.message);
    connection.team = attempt.team;
    return hr_group_barrier(err); /* a first transfer, too, blocks the host until all have begun it */
}

/* -1 if NCCL has none. */
static int type_of(hr_dtype dtype) {
    switch (dtype) {
    case HR_I8: return HR_NCCL_I8;
    case HR_U8: return HR_NCCL_U8;
    case HR_I32: return HR_NCCL_I32;
    case HR_U32: return HR_NCCL_U32;
    case HR_I64: return HR_NCCL_I64;
    case HR_U64: return HR_NCCL_U64;
    case HR_F32: return HR_NCCL_F32;
    case HR_F64: return HR_NCCL_F64;
    default: return -1;
    }
}

static int exchange(const hr_transfer *transfer, void *stream) {
    size_t size = transfer->count * hr_dtype_size(transfer->dtype);
    int result = nccl.ncclGroupStart();
    if (result != HR_NCCL_SUCCESS) return result;
    for (int peer = 0; result == HR_NCCL_SUCCESS && peer < hr_group_size(); peer++) {
        size_t at = (size_t)peer * size;
        result = nccl.ncclSend((const uint8_t *)transfer->from + at, size, HR_NCCL_U8, peer, connection.team,
                               stream);
        if (result == HR_NCCL_SUCCESS)
            result =
                nccl.ncclRecv((uint8_t *)transfer->to + at, size, HR_NCCL_U8, peer, connection.team, stream);
    }
    int ending = nccl.ncclGroupEnd();
    return result == HR_NCCL_SUCCESS ? ending : result;
}

static int queue(const hr_transfer *t, void *stream) {
    static const int reductions[] = {[HR_GROUP_SUM] = HR_NCCL_SUM,
                                     [HR_GROUP_MAX] = HR_NCCL_MAX,
                                     [HR_GROUP_MIN] = HR_NCCL_MIN,
                                     [HR_GROUP_PRODUCT] = HR_NCCL_PRODUCT};
    int type = type_of(t->dtype), how = reductions[t->reduction];
    void *team = connection.team;
    switch (t->kind) {
    case HR_TRANSFER_SCATTER_SUM:
        return nccl.ncclReduceScatter(t->from, t->to, t->count, type, how, team, stream);
    case HR_TRANSFER_GATHER: return nccl.ncclAllGather(t->from, t->to, t->count, type, team, stream);
    case HR_TRANSFER_BROADCAST:
        return nccl.ncclBroadcast(t->from, t->to, t->count, type, t->root, team, stream);
    case HR_TRANSFER_EXCHANGE: return exchange(t, stream);
    default: break;
    }
    if (t->root == HR_EVERY_RANK)
        return nccl.ncclAllReduce(t->from, t->to, t->count, type, how, team, stream);
    return nccl.ncclReduce(t->from, t->to, t->count, type, how, t->root, team, stream);
}

static hr_status meet(const hr_transfer *transfer, uint64_t others, hr_error *err) {
    const int64_t numbers[] = {transfer->kind, (int64_t)transfer->count, transfer->dtype, transfer->reduction,
                               transfer->root};
    hr_digest digest = {.low = others};
    hr_digest_add(&digest, numbers, sizeof numbers);
    bool is_same;
    HR_TRY(hr_group_compare(digest.low, &is_same, err));
    if (is_same) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE,
                   "another rank differs in the operator, or in the type or shape of its tensor");
}

hr_status hr_transfer_begin(const hr_kernel_call *call, const hr_transfer *transfer, uint64_t digest) {
    hr_accelerator *gpu = call->backend->accelerator;
    hr_error *err = call->err;
    size_t size = transfer->count * hr_dtype_size(transfer->dtype);
    if (hr_group_size() == 1)
        return transfer->to == transfer->from
                   ? HR_OK
                   : hr_backend_copy(call->backend, transfer->to, transfer->from, size, err);
    if (connection.verdict != HR_OK) return hr_fail(err, connection.verdict, "%s", connection.reason.message);
    if (type_of(transfer->dtype) < 0)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "NCCL cannot reduce %s", hr_dtype_name(transfer->dtype));
    HR_TRY(gpu->order_streams(gpu, gpu->stream, gpu->side_stream, err));
    HR_TRY(meet(transfer, digest, err));
    if (size == 0) return HR_OK;
    hr_status status = connection.team ? HR_OK : connect_ranks(gpu, err);
    if (status == HR_OK) status = check(queue(transfer, gpu->side_stream), "cannot start a transfer", err);
    return status == HR_OK ? HR_OK : give_up(status, err);
}

hr_status hr_transfers_join(const hr_kernel_call *call) {
    hr_accelerator *gpu = call->backend->accelerator;
    return connection.team ? gpu->order_streams(gpu, gpu->side_stream, gpu->stream, call->err) : HR_OK;
}

/* A rank whose last transfer has ended may exit while ours is about to, so only a long wait asks the group.
 */
static hr_status watch_side_stream(hr_accelerator *gpu, hr_error *err) {
    static const double patience = 1;
    for (double start = hr_seconds();; sched_yield()) {
        bool is_idle;
        int state;
        HR_TRY(gpu->poll_side_stream(gpu, &is_idle, err));
        HR_TRY(check(nccl.ncclCommGetAsyncError(connection.team, &state), "a transfer failed", err));
        if (state != HR_NCCL_IN_PROGRESS) HR_TRY(check(state, "a transfer failed", err));
        if (is_idle) return HR_OK;
        if (hr_seconds() - start < patience) continue;
        HR_TRY(hr_group_poll(err));
        usleep(1000);
    }
}

hr_status hr_transfers_await(hr_accelerator *accelerator, hr_error *err) {
    if (!connection.team) return HR_OK;
    hr_status status = watch_side_stream(accelerator, err);
    return status == HR_OK ? HR_OK : give_up(status, err);
}
