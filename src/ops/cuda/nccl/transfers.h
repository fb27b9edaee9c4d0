/* Moving tensors between the ranks' GPUs. NCCL works on the accelerator's side stream, and is never captured:
 * it needs all ranks to capture alike, and a rank captures anew whenever its own addresses change. */
#ifndef HR_OPS_CUDA_NCCL_TRANSFERS_H
#define HR_OPS_CUDA_NCCL_TRANSFERS_H

#include "core/group.h"
#include "ops/backend.h"

typedef enum {
    HR_TRANSFER_REDUCE,
    HR_TRANSFER_SCATTER_SUM,
    HR_TRANSFER_GATHER,
    HR_TRANSFER_BROADCAST,
    HR_TRANSFER_EXCHANGE
} hr_transfer_kind;

typedef struct {
    hr_transfer_kind kind;
    const void *from;
    void *to;
    size_t count; /* for each rank, where there is a part for each */
    hr_dtype dtype;
    hr_group_reduction reduction;
    int root; /* a reduction also takes HR_EVERY_RANK */
} hr_transfer;

/* Queues it behind the main stream's work so far. The main stream goes on until hr_transfers_join(). Ranks
 * must agree on the transfer and on `digest`. */
HR_MUST_USE hr_status hr_transfer_begin(const hr_kernel_call *call, const hr_transfer *transfer,
                                        uint64_t digest);
HR_MUST_USE hr_status hr_transfers_join(const hr_kernel_call *call);

/* Waits for all transfers, unless NCCL or another rank fails. The host must do this before it waits for the
 * main stream, which it could not stop doing. */
HR_MUST_USE hr_status hr_transfers_await(hr_accelerator *accelerator, hr_error *err);

/* In kernels.c: the family of the collective operators, and the sum that other kernels need. */
extern const hr_kernel hr_nccl_kernels[];
HR_MUST_USE hr_status hr_nccl_sum(const hr_kernel_call *call, double *values, size_t count);

#endif
