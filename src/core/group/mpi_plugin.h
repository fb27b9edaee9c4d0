/* The face of the plug-in that wraps Open MPI. Only opening and closing it wait for other ranks. */
#ifndef HR_CORE_GROUP_MPI_PLUGIN_H
#define HR_CORE_GROUP_MPI_PLUGIN_H

#include "core/group.h"

/* The calls on one channel match in order. */
typedef enum { HR_MAIN_CHANNEL, HR_SUMS_CHANNEL, HR_CONTROL_CHANNEL, HR_CHANNEL_COUNT } hr_channel;

typedef enum {
    HR_MPI_BROADCAST,
    HR_MPI_SEND,
    HR_MPI_RECEIVE,
    HR_MPI_GATHER,
    HR_MPI_EXCHANGE,
    HR_MPI_REDUCE,
    HR_MPI_SCATTER_SUM,
} hr_mpi_kind;

typedef struct {
    hr_mpi_kind kind;
    hr_channel channel;
    void *data;
    const void *source; /* for those that do not work in place */
    size_t count;       /* at most INT_MAX */
    hr_dtype dtype;
    hr_group_reduction reduction;
    int peer; /* or the root; a reduction and a receipt take HR_EVERY_RANK */
} hr_mpi_call;

typedef struct {
    int rank, size;
    int on_host;  /* the ranks that run here, with this one */
    int on_cores; /* those of them that may use any of this one's cores */
} hr_mpi_place;

typedef void *hr_mpi_request; /* NULL once it is done */

/* These give NULL, or else MPI's words for what went wrong. */
HR_API const char *hr_mpi_open(hr_mpi_place *out);
HR_API const char *hr_mpi_start(const hr_mpi_call *call, hr_mpi_request *out);
HR_API const char *hr_mpi_test(hr_mpi_request *request);
HR_API const char *hr_mpi_cancel(hr_mpi_request *request); /* of a receipt */

/* False once the program has ended MPI itself. */
HR_API bool hr_mpi_is_open(void);
HR_API void hr_mpi_close(void);

#endif
