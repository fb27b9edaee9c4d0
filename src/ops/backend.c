#include "ops/backend.h"

#include "ops/widening.h"

/* With a NULL `call`, any kernel of the operator. */
static const hr_kernel *find_kernel(const hr_backend *backend, const hr_op *op, const hr_kernel_call *call,
                                    bool needs_halves) {
    if (op->kernel) return op->kernel->takes_halves || !needs_halves ? op->kernel : NULL;
    for (const hr_kernel *const *family = backend->families; *family; family++) {
        for (const hr_kernel *kernel = *family; kernel->op; kernel++) {
            if (kernel->op != op || (needs_halves && !kernel->takes_halves)) continue;
            if (!call || !kernel->accepts || kernel->accepts(call)) return kernel;
        }
    }
    return NULL;
}

hr_status hr_kernel_select(const hr_kernel_call *call, const hr_kernel **out, size_t *scratch_size) {
    bool has_halves = hr_call_has_halves(call);
    const hr_kernel *kernel = find_kernel(call->backend, call->op, call, has_halves);
    *out = kernel = kernel || !has_halves ? kernel : &hr_widening_kernel;
    *scratch_size = 0;
    if (!kernel)
        return hr_fail(call->err, HR_ERR_UNSUPPORTED, "the %s backend has no kernel for it",
                       call->backend->name);
    return kernel->prepare ? kernel->prepare(call, scratch_size) : HR_OK;
}

bool hr_backend_supports(const hr_backend *backend, const hr_op *op) {
    return !op->infer || op->storage == HR_STORAGE_VIEW || find_kernel(backend, op, NULL, false);
}

void hr_backend_free(hr_backend *backend) {
    if (backend) backend->destroy(backend);
}
