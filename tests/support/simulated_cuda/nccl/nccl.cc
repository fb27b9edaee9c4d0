/* A stand-in for NCCL, over MPI, for the simulator's streams. With HEADRACE_SIMULATED_NCCL_FAILS=N, the
 * network of the last rank fails at its Nth collective, or with 0 while it connects. */
#include "../simulator.h"

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdlib>
#include <unistd.h>
#include <vector>

#define EXPORTED extern "C" __attribute__((visibility("default")))

struct unique_id {
    char bytes[128];
};

namespace {

enum { SUCCESS = 0, INVALID_USAGE = 5, REMOTE_ERROR = 6 };

const size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8};
const MPI_Datatype types[] = {MPI_INT8_T,   MPI_UINT8_T,       MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T,
                              MPI_UINT64_T, MPI_DATATYPE_NULL, MPI_FLOAT,   MPI_DOUBLE};
const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};

MPI_Comm world;
int own_rank, rank_count, async_error;
long calls;
struct message {
    char *data;
    size_t size;
    int peer;
};

std::vector<message> sends, receipts;
cudaStream_t grouped_stream;

long failing_call() {
    const char *text = getenv("HEADRACE_SIMULATED_NCCL_FAILS");
    return text ? atol(text) : -1;
}

/* The ranks talk at once, since another's stream would otherwise run only when it waits. The result reaches
 * `to` as late as the stream allows, so that a missing wait still shows. */
int queue(cudaStream_t stream, void *to, size_t size, std::function<void(char *result)> work) {
    simulated::locked lock(simulated::mutex);
    if (simulated::refuse_during_capture()) simulated::die("NCCL", "it is called during a capture");
    if (calls++ == 0) MPI_Comm_dup(MPI_COMM_WORLD, &world); /* on the thread that may call MPI */
    if (calls == failing_call() && own_rank == rank_count - 1) async_error = REMOTE_ERROR;
    std::vector<char> result(size);
    simulated::enqueue(stream, [&] { work(result.data()); });
    cudaStreamSynchronize(stream);
    return simulated::enqueue(stream, [=] { std::copy(result.begin(), result.end(), (char *)to); });
}

} // namespace

EXPORTED int ncclGetUniqueId(unique_id *id) {
    memset(id, 'H', sizeof *id);
    return SUCCESS;
}

EXPORTED int ncclCommInitRank(void **team, int ranks, unique_id id, int rank) {
    own_rank = rank;
    rank_count = ranks;
    *team = &world;
    if (failing_call() == 0 && rank == ranks - 1) return REMOTE_ERROR;
    while (failing_call() == 0) pause(); /* for that rank */
    return id.bytes[sizeof id - 1] == 'H' ? SUCCESS : INVALID_USAGE;
}

EXPORTED int ncclCommGetAsyncError(void *, int *result) {
    *result = async_error;
    return SUCCESS;
}

EXPORTED int ncclCommAbort(void *) {
    return SUCCESS;
}

EXPORTED const char *ncclGetErrorString(int result) {
    return result == REMOTE_ERROR ? "the network has failed" : "invalid usage";
}

EXPORTED int ncclAllReduce(const void *from, void *to, size_t count, int type, int how, void *,
                           cudaStream_t stream) {
    return queue(stream, to, count * sizes[type], [=](char *result) {
        MPI_Allreduce(from, result, (int)count, types[type], operations[how], world);
    });
}

EXPORTED int ncclReduce(const void *from, void *to, size_t count, int type, int how, int root, void *,
                        cudaStream_t stream) {
    return queue(stream, to, root == own_rank ? count * sizes[type] : 0, [=](char *result) {
        MPI_Reduce(from, result, (int)count, types[type], operations[how], root, world);
    });
}

EXPORTED int ncclReduceScatter(const void *from, void *to, size_t count, int type, int how, void *,
                               cudaStream_t stream) {
    return queue(stream, to, count * sizes[type], [=](char *result) {
        MPI_Reduce_scatter_block(from, result, (int)count, types[type], operations[how], world);
    });
}

EXPORTED int ncclAllGather(const void *from, void *to, size_t count, int type, void *, cudaStream_t stream) {
    return queue(stream, to, rank_count * count * sizes[type], [=](char *result) {
        MPI_Allgather(from, (int)count, types[type], result, (int)count, types[type], world);
    });
}

EXPORTED int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, void *,
                           cudaStream_t stream) {
    return queue(stream, to, count * sizes[type], [=](char *result) {
        if (root == own_rank) memcpy(result, from, count * sizes[type]);
        MPI_Bcast(result, (int)count, types[type], root, world);
    });
}

EXPORTED int ncclGroupStart() {
    sends.clear();
    receipts.clear();
    return SUCCESS;
}

EXPORTED int ncclSend(const void *from, size_t count, int type, int peer, void *, cudaStream_t stream) {
    grouped_stream = stream;
    sends.push_back({(char *)from, count * sizes[type], peer});
    return SUCCESS;
}

EXPORTED int ncclRecv(void *to, size_t count, int type, int peer, void *, cudaStream_t) {
    receipts.push_back({(char *)to, count * sizes[type], peer});
    return SUCCESS;
}

/* It takes only what Headrace asks for: receipts that follow each other in memory. */
EXPORTED int ncclGroupEnd() {
    char *first = receipts.front().data, *end = receipts.back().data + receipts.back().size;
    return queue(grouped_stream, first, end - first, [=](char *result) {
        std::vector<MPI_Request> requests;
        for (const message &part : sends)
            MPI_Isend(part.data, (int)part.size, MPI_BYTE, part.peer, 0, world, &requests.emplace_back());
        for (const message &part : receipts)
            MPI_Irecv(result + (part.data - first), (int)part.size, MPI_BYTE, part.peer, 0, world,
                      &requests.emplace_back());
        MPI_Waitall((int)requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    });
}
