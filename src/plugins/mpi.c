/* libheadrace_mpi.so: the only code that knows MPI. */
#include "core/group/mpi_plugin.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

_Static_assert(sizeof(MPI_Request) == sizeof(hr_mpi_request), "a request of Open MPI's is a pointer");

static MPI_Comm channels[HR_CHANNEL_COUNT];
static int own_rank;
static bool has_started_mpi; /* and not the program, as with mpi4py */

static const char *words_for(int code) {
    static char words[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS) return NULL;
    return MPI_Error_string(code, words, &length) == MPI_SUCCESS ? words : "an unknown failure";
}

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const char *failure = words_for(call);                                                               \
        if (failure) return failure;                                                                         \
    } while (0)

static const char *count_neighbours(MPI_Comm host, hr_mpi_place *place) {
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_ZERO(&own);
    TRY(MPI_Comm_size(host, &place->on_host));
    cpu_set_t *all = calloc((size_t)place->on_host, sizeof *all);
    if (!all) return "out of memory";
    int code = MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, host);
    place->on_cores = 0;
    for (int i = 0; i < place->on_host; i++) {
        CPU_AND(&all[i], &all[i], &own);
        place->on_cores += CPU_COUNT(&all[i]) > 0 || CPU_COUNT(&own) == 0;
    }
    free(all);
    return words_for(code);
}

const char *hr_mpi_open(hr_mpi_place *out) {
    int is_started, has_ended, threading;
    TRY(MPI_Finalized(&has_ended));
    if (has_ended) return "the program has already ended MPI";
    TRY(MPI_Initialized(&is_started));
    if (!is_started) TRY(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading));
    has_started_mpi = !is_started;
    for (int i = 0; i < HR_CHANNEL_COUNT; i++) {
        TRY(MPI_Comm_dup(MPI_COMM_WORLD, &channels[i]));
        TRY(MPI_Comm_set_errhandler(channels[i], MPI_ERRORS_RETURN));
    }
    TRY(MPI_Comm_rank(MPI_COMM_WORLD, &own_rank));
    TRY(MPI_Comm_size(MPI_COMM_WORLD, &out->size));
    out->rank = own_rank;
    MPI_Comm host;
    TRY(MPI_Comm_split_type(channels[HR_MAIN_CHANNEL], MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    const char *failure = count_neighbours(host, out);
    MPI_Comm_free(&host);
    return failure;
}

static MPI_Datatype type_of(hr_dtype dtype) {
    switch (dtype) {
    case HR_I8: return MPI_INT8_T;
    case HR_I16: return MPI_INT16_T;
    case HR_I32: return MPI_INT32_T;
    case HR_I64: return MPI_INT64_T;
    case HR_U8: return MPI_UINT8_T;
    case HR_U16: return MPI_UINT16_T;
    case HR_U32: return MPI_UINT32_T;
    case HR_U64: return MPI_UINT64_T;
    case HR_F32: return MPI_FLOAT;
    case HR_F64: return MPI_DOUBLE;
    default: return MPI_DATATYPE_NULL;
    }
}

static MPI_Op operation_of(hr_group_reduction reduction) {
    switch (reduction) {
    case HR_GROUP_MAX: return MPI_MAX;
    case HR_GROUP_MIN: return MPI_MIN;
    case HR_GROUP_PRODUCT: return MPI_PROD;
    default: return MPI_SUM;
    }
}

static int start(const hr_mpi_call *call, MPI_Request *out) {
    MPI_Comm channel = channels[call->channel];
    MPI_Datatype type = type_of(call->dtype);
    MPI_Op operation = operation_of(call->reduction);
    void *data = call->data;
    int count = (int)call->count, peer = call->peer;
    switch (call->kind) {
    case HR_MPI_BROADCAST: return MPI_Ibcast(data, count, type, peer, channel, out);
    case HR_MPI_SEND: return MPI_Isend(data, count, type, peer, 0, channel, out);
    case HR_MPI_RECEIVE:
        return MPI_Irecv(data, count, type, peer == HR_EVERY_RANK ? MPI_ANY_SOURCE : peer, 0, channel, out);
    case HR_MPI_GATHER: return MPI_Iallgather(call->source, count, type, data, count, type, channel, out);
    case HR_MPI_EXCHANGE: return MPI_Ialltoall(call->source, count, type, data, count, type, channel, out);
    case HR_MPI_SCATTER_SUM:
        return MPI_Ireduce_scatter_block(call->source, data, count, type, MPI_SUM, channel, out);
    default: break;
    }
    if (peer == HR_EVERY_RANK)
        return MPI_Iallreduce(MPI_IN_PLACE, data, count, type, operation, channel, out);
    if (peer == own_rank) return MPI_Ireduce(MPI_IN_PLACE, data, count, type, operation, peer, channel, out);
    return MPI_Ireduce(data, NULL, count, type, operation, peer, channel, out);
}

const char *hr_mpi_start(const hr_mpi_call *call, hr_mpi_request *out) {
    MPI_Request request = MPI_REQUEST_NULL;
    int code = start(call, &request);
    *out = request; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): hr_mpi_test() ends it */
    return words_for(code);
}

const char *hr_mpi_test(hr_mpi_request *request) {
    MPI_Request pending = *request;
    int is_done = 0;
    TRY(MPI_Test(&pending, &is_done, MPI_STATUS_IGNORE));
    if (is_done) *request = NULL;
    return NULL;
}

const char *hr_mpi_cancel(hr_mpi_request *request) {
    MPI_Request pending = *request;
    TRY(MPI_Cancel(&pending));
    *request = NULL;
    return words_for(MPI_Request_free(&pending));
}

bool hr_mpi_is_open(void) {
    int has_ended;
    return MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended;
}

void hr_mpi_close(void) {
    if (has_started_mpi) MPI_Finalize();
}
