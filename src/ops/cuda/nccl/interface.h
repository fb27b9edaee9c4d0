/* The few functions of NCCL 2 that we call, declared here so that the build does not need NCCL. */
#ifndef HR_OPS_CUDA_NCCL_INTERFACE_H
#define HR_OPS_CUDA_NCCL_INTERFACE_H

#include <stddef.h>

typedef struct {
    char bytes[128];
} hr_nccl_id;

enum { HR_NCCL_SUCCESS = 0, HR_NCCL_IN_PROGRESS = 7 };
enum { HR_NCCL_SUM, HR_NCCL_PRODUCT, HR_NCCL_MAX, HR_NCCL_MIN };
enum {
    HR_NCCL_I8,
    HR_NCCL_U8,
    HR_NCCL_I32,
    HR_NCCL_U32,
    HR_NCCL_I64,
    HR_NCCL_U64,
    HR_NCCL_F16,
    HR_NCCL_F32,
    HR_NCCL_F64
};

/* `team` is a communicator, and `stream` a cudaStream_t. */
typedef struct {
    int (*ncclGetUniqueId)(hr_nccl_id *id);
    int (*ncclCommInitRank)(void **team, int ranks, hr_nccl_id id, int rank);
    int (*ncclCommGetAsyncError)(void *team, int *result);
    int (*ncclCommAbort)(void *team);
    const char *(*ncclGetErrorString)(int result);
    int (*ncclGroupStart)(void);
    int (*ncclGroupEnd)(void);
    int (*ncclAllReduce)(const void *from, void *to, size_t count, int type, int how, void *team,
                         void *stream);
    int (*ncclReduce)(const void *from, void *to, size_t count, int type, int how, int root, void *team,
                      void *stream);
    int (*ncclReduceScatter)(const void *from, void *to, size_t count_each, int type, int how, void *team,
                             void *stream);
    int (*ncclAllGather)(const void *from, void *to, size_t count_each, int type, void *team, void *stream);
    int (*ncclBroadcast)(const void *from, void *to, size_t count, int type, int root, void *team,
                         void *stream);
    int (*ncclSend)(const void *from, size_t count, int type, int peer, void *team, void *stream);
    int (*ncclRecv)(void *to, size_t count, int type, int peer, void *team, void *stream);
} hr_nccl_functions;

#endif
