#include "core/group.h"

#include "core/cpu.h"
#include "core/group/link.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts in an int, so what works in place goes in parts. */
enum { LONGEST_PART = 1 << 28 };

static atomic_int own_rank, rank_count = 1;

/* Those of mpirun, of other launchers that speak PMI, and of srun. Slurm's SLURM_NTASKS would not do: the one
 * process that runs a batch script has it too. */
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

static hr_status meet(const char *variable, const char *text, hr_error *err) {
    char *end;
    long launched = strtol(text, &end, 10);
    if (*end || launched < 1)
        return hr_fail(err, HR_ERR_INVALID, "%s is \"%s\", expected a number of ranks", variable, text);
    if (launched == 1) return HR_OK;
    hr_mpi_place place;
    hr_status status = hr_link_open(&place, err);
    if (status == HR_OK && place.size != launched)
        status = hr_fail(err, HR_ERR_UNSUPPORTED, "MPI finds %d; use Open MPI's mpirun, or srun --mpi=pmix",
                         place.size);
    if (status != HR_OK) hr_error_prefix(err, "%s says that there are %ld ranks", variable, launched);
    HR_TRY(status);
    own_rank = place.rank;
    rank_count = place.size;
    hr_cpu_share(place.on_cores, place.on_host);
    return HR_OK;
}

static hr_status joining_status;
static hr_error joining_error;

static void join(void) {
    for (size_t i = 0; i < HR_COUNTOF(size_variables); i++) {
        const char *text = getenv(size_variables[i]);
        if (!text || !*text) continue;
        joining_status = meet(size_variables[i], text, &joining_error);
        return;
    }
}

hr_status hr_group_join(int *rank, int *size, hr_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join);
    if (rank) *rank = own_rank;
    if (size) *size = rank_count;
    return joining_status == HR_OK ? HR_OK : hr_fail(err, joining_status, "%s", joining_error.message);
}

int hr_group_rank(void) {
    return own_rank;
}

int hr_group_size(void) {
    return rank_count;
}

hr_status hr_group_agree(hr_status status, hr_error *err) {
    return rank_count == 1 ? status : hr_link_agree(status, err);
}

hr_status hr_group_poll(hr_error *err) {
    return rank_count == 1 ? HR_OK : hr_link_poll(err);
}

static hr_status start_in_parts(hr_mpi_call call, bool takes_part, hr_error *err) {
    for (size_t left = call.count; left > 0; left -= call.count) {
        call.count = HR_MIN(left, LONGEST_PART);
        HR_TRY(hr_link_start(takes_part ? &call : NULL, err));
        if (takes_part) call.data = (uint8_t *)call.data + call.count * hr_dtype_size(call.dtype);
    }
    return HR_OK;
}

static hr_status run_in_place(hr_mpi_call call, bool takes_part, hr_error *err) {
    if (rank_count == 1) return HR_OK;
    HR_TRY(start_in_parts(call, takes_part, err));
    return hr_link_wait(HR_MAIN_CHANNEL, err);
}

static hr_status run_from_source(hr_mpi_call call, hr_error *err) {
    if (call.count == 0) return HR_OK;
    if (rank_count == 1) {
        memcpy(call.data, call.source, call.count * hr_dtype_size(call.dtype));
        return HR_OK;
    }
    if (call.count > INT_MAX / (size_t)rank_count)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%zu bytes for each of %d ranks are more than MPI can count",
                       call.count * hr_dtype_size(call.dtype), rank_count);
    HR_TRY(hr_link_start(&call, err));
    return hr_link_wait(HR_MAIN_CHANNEL, err);
}

hr_status hr_group_barrier(hr_error *err) {
    return hr_group_reduce(&(int32_t){0}, 1, HR_I32, HR_GROUP_SUM, err);
}

hr_status hr_group_broadcast(void *data, size_t size, int root, hr_error *err) {
    hr_mpi_call call = {HR_MPI_BROADCAST, .data = data, .count = size, .dtype = HR_U8, .peer = root};
    return run_in_place(call, true, err);
}

hr_status hr_group_pass(void *data, size_t size, int from, int to, hr_error *err) {
    bool sends = own_rank == from;
    hr_mpi_call call = {sends ? HR_MPI_SEND : HR_MPI_RECEIVE, .data = data, .count = size, .dtype = HR_U8,
                        .peer = sends ? to : from};
    return run_in_place(call, sends || own_rank == to, err);
}

hr_status hr_group_gather(const void *own, void *all, size_t size, hr_error *err) {
    hr_mpi_call call = {HR_MPI_GATHER, .data = all, .source = own, .count = size, .dtype = HR_U8};
    return run_from_source(call, err);
}

hr_status hr_group_exchange(const void *sent, void *received, size_t size, hr_error *err) {
    hr_mpi_call call = {HR_MPI_EXCHANGE, .data = received, .source = sent, .count = size, .dtype = HR_U8};
    return run_from_source(call, err);
}

hr_status hr_group_reduce(void *values, size_t count, hr_dtype dtype, hr_group_reduction how, hr_error *err) {
    hr_mpi_call call = {HR_MPI_REDUCE, HR_MAIN_CHANNEL, values, NULL, count, dtype, how, HR_EVERY_RANK};
    return run_in_place(call, true, err);
}

hr_status hr_group_compare(uint64_t digest, bool *is_same, hr_error *err) {
    int64_t own = (int64_t)(digest >> 1), extremes[] = {own, -own};
    HR_TRY(hr_group_reduce(extremes, HR_COUNTOF(extremes), HR_I64, HR_GROUP_MAX, err));
    *is_same = extremes[0] == -extremes[1];
    return HR_OK;
}

hr_status hr_group_scatter_sum(const void *all, void *own, size_t count, hr_dtype dtype, hr_error *err) {
    hr_mpi_call call = {HR_MPI_SCATTER_SUM, .data = own, .source = all, .count = count, .dtype = dtype};
    return run_from_source(call, err);
}

hr_status hr_group_begin_sum(float *values, size_t count, int root, hr_error *err) {
    hr_mpi_call call = {HR_MPI_REDUCE, HR_SUMS_CHANNEL, values, NULL, count, HR_F32, HR_GROUP_SUM, root};
    return rank_count == 1 ? HR_OK : start_in_parts(call, true, err);
}

hr_status hr_group_end_sums(hr_error *err) {
    return rank_count == 1 ? HR_OK : hr_link_wait(HR_SUMS_CHANNEL, err);
}
