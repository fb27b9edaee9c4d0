/* A backend is a table of kernels. Kernels only compute: shape rules have checked what they are given. */
#ifndef HR_OPS_BACKEND_H
#define HR_OPS_BACKEND_H

#include "ops/op.h"

typedef struct hr_backend hr_backend;

typedef struct {
    const hr_backend *backend;
    const void *params;
    const hr_tensor *in[HR_MAX_INPUTS]; /* NULL where an optional one is absent */
    const hr_tensor *out[HR_MAX_OUTPUTS];
    void *scratch; /* uninitialised, and aligned to 64 bytes */
    hr_error *err;
} hr_kernel_call;

/* `accepts` and `prepare` are optional, and see the tensors' types but no elements. */
typedef struct {
    const hr_op *op;
    bool (*accepts)(const hr_kernel_call *call);
    /* Runs once, so that `run` never has to load or allocate anything. */
    hr_status (*prepare)(const hr_kernel_call *call, size_t *scratch_size);
    hr_status (*run)(const hr_kernel_call *call);
} hr_kernel;

/* The first member of each backend's own struct. One caller at a time. */
struct hr_backend {
    const char *name;
    /* Best first, and ending with NULL. Each family ends with a kernel whose `op` is NULL. */
    const hr_kernel *const *families;
    void (*destroy)(hr_backend *backend);
};

/* Prepares the first kernel of call->backend that accepts the call. Without one: HR_ERR_UNSUPPORTED. */
HR_MUST_USE hr_status hr_kernel_select(const hr_op *op, const hr_kernel_call *call, const hr_kernel **out,
                                       size_t *scratch_size);

void hr_backend_free(hr_backend *backend); /* NULL is allowed */

/* The fastest kernels that `cpu_flags` allow. Their results are the same at any number of threads. */
HR_MUST_USE hr_status hr_cpu_backend_open(int threads, unsigned cpu_flags, hr_backend **out, hr_error *err);

/* Only the scalar kernels, which define the operators. */
HR_MUST_USE hr_status hr_reference_backend_open(hr_backend **out, hr_error *err);

#endif
