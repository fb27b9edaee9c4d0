/* What the CPU kernels share. */
#ifndef HR_OPS_CPU_CPU_H
#define HR_OPS_CPU_CPU_H

#include "core/parallel.h"
#include "ops/backend.h"
#include "ops/cpu/gather.h"

typedef struct {
    hr_backend backend;
    hr_parallel *pool;
    hr_gather_fn gather_product;
} hr_cpu_backend;

static inline const hr_cpu_backend *hr_cpu_of(const hr_kernel_call *call) {
    return (const hr_cpu_backend *)call->backend;
}

/* With fewer elements than this, handing a simple loop to another thread costs more than it saves. */
enum { HR_ELEMENTS_A_PIECE = 8192 };

/* Runs `run`, whose context is `call`, over `count` items of `item_size` elements each. */
hr_status hr_cpu_for_each(const hr_kernel_call *call, size_t count, size_t item_size, hr_piece_fn run);

/* The scalar kernels, which define the operators. */
extern const hr_kernel hr_channel_kernels[], hr_convolution_kernels[], hr_elementwise_kernels[],
    hr_loss_kernels[], hr_matrix_kernels[], hr_pooling_kernels[], hr_update_kernels[];

/* Those that replace them where they can. */
extern const hr_kernel hr_blas_kernels[], hr_direct_convolution_kernels[], hr_vector_channel_kernels[],
    hr_vector_pooling_kernels[];

#endif
