/* A backend is a table of kernels. Kernels only compute: shape rules have checked what they are given. */
#ifndef HR_OPS_BACKEND_H
#define HR_OPS_BACKEND_H

#include "ops/accelerator.h"
#include "ops/op.h"

typedef struct hr_backend hr_backend;

/* Both lists end with NULL, which also stands for each absent optional input. Tensors may have no elements,
 * and inputs are aligned only to their type. */
typedef struct {
    const hr_backend *backend;
    const hr_op *op;
    const void *params;
    const hr_tensor *const *in, *const *out;
    void *scratch;   /* uninitialised, and aligned to 64 bytes */
    hr_arena *arena; /* for `prepare`; it lasts as long as the call does */
    void **state;    /* *state is `prepare`'s to set, for tables that `run` should not make again */
    hr_error *err;
} hr_kernel_call;

/* `accepts` and `prepare` are optional, and see the tensors' types but no elements. */
struct hr_kernel {
    const hr_op *op;
    bool (*accepts)(const hr_kernel_call *call);
    /* Runs once, so that `run` never has to load or allocate anything. */
    hr_status (*prepare)(const hr_kernel_call *call, size_t *scratch_size);
    hr_status (*run)(const hr_kernel_call *call);
    /* Without this it sees float32 copies in place of all float16 and bfloat16 tensors. */
    bool takes_halves;
    /* Its first output may be given the memory of an input of the same type that nothing reads later. */
    bool works_in_place;
    /* Without this, an operator's own kernel sees the host's copies of an accelerator's tensors. */
    bool knows_accelerators;
};

/* The first member of each backend's own struct. One caller at a time. */
struct hr_backend {
    const char *name;
    /* Best first, and ending with NULL. Each family ends with a kernel whose `op` is NULL. */
    const hr_kernel *const *families;
    void (*destroy)(hr_backend *backend);
    hr_accelerator *accelerator; /* NULL if tensors lie in the host's memory */
    /* NULL, or another plug-in's family. It comes before all others, and before an operator's own kernel. */
    const hr_kernel *added;
};

static inline size_t hr_tensor_list_length(const hr_tensor *const *list) {
    size_t count = 0;
    while (list[count]) count++;
    return count;
}

/* As the accelerator's functions. Without one they act at once. */
HR_MUST_USE hr_status hr_backend_copy(const hr_backend *backend, void *to, const void *from, size_t size,
                                      hr_error *err);
HR_MUST_USE hr_status hr_backend_clear(const hr_backend *backend, void *memory, size_t size, hr_error *err);
HR_MUST_USE hr_status hr_backend_wait(const hr_backend *backend, hr_error *err);

/* Copies to the host, and waits. */
HR_MUST_USE hr_status hr_backend_fetch(const hr_backend *backend, void *to, const void *from, size_t size,
                                       hr_error *err);

/* Prepares the first kernel of call->backend that accepts the call. Without one: HR_ERR_UNSUPPORTED. */
HR_MUST_USE hr_status hr_kernel_select(const hr_kernel_call *call, const hr_kernel **out,
                                       size_t *scratch_size);

/* Whether the operator has a kernel there, or needs none. */
bool hr_backend_supports(const hr_backend *backend, const hr_op *op);

void hr_backend_free(hr_backend *backend); /* NULL is allowed */

/* The fastest kernels that `cpu_flags` allow. Their results are the same at any number of threads. */
HR_MUST_USE hr_status hr_cpu_backend_open(int threads, unsigned cpu_flags, hr_backend **out, hr_error *err);

/* Only the scalar kernels, which define the operators. */
HR_MUST_USE hr_status hr_reference_backend_open(hr_backend **out, hr_error *err);

/* Loads the plug-in, and opens this rank's GPU. Unless it `uses_libraries`, cuDNN and cuBLASLt are left out.
 */
HR_MUST_USE hr_status hr_cuda_backend_open(bool uses_libraries, hr_backend **out, hr_error *err);

#endif
