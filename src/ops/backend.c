#include "ops/backend.h"

#include "ops/staging.h"
#include "ops/widening.h"

static const hr_kernel *find_in_family(const hr_kernel *kernel, const hr_op *op, const hr_kernel_call *call,
                                       bool needs_halves) {
    for (; kernel && kernel->op; kernel++) {
        if (kernel->op != op || (needs_halves && !kernel->takes_halves)) continue;
        if (!call || !kernel->accepts || kernel->accepts(call)) return kernel;
    }
    return NULL;
}

/* With a NULL `call`, any kernel of the operator. */
static const hr_kernel *find_kernel(const hr_backend *backend, const hr_op *op, const hr_kernel_call *call,
                                    bool needs_halves) {
    const hr_kernel *kernel = find_in_family(backend->added, op, call, needs_halves);
    if (!kernel && op->kernel) {
        if (needs_halves && !op->kernel->takes_halves) return NULL;
        return backend->accelerator && !op->kernel->knows_accelerators ? &hr_staging_kernel : op->kernel;
    }
    for (const hr_kernel *const *family = backend->families; !kernel && *family; family++)
        kernel = find_in_family(*family, op, call, needs_halves);
    return kernel;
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

hr_status hr_backend_copy(const hr_backend *backend, void *to, const void *from, size_t size, hr_error *err) {
    if (size == 0) return HR_OK;
    if (backend->accelerator) return backend->accelerator->copy(backend->accelerator, to, from, size, err);
    memcpy(to, from, size);
    return HR_OK;
}

hr_status hr_backend_clear(const hr_backend *backend, void *memory, size_t size, hr_error *err) {
    if (size == 0) return HR_OK;
    if (backend->accelerator) return backend->accelerator->clear(backend->accelerator, memory, size, err);
    memset(memory, 0, size);
    return HR_OK;
}

hr_status hr_backend_wait(const hr_backend *backend, hr_error *err) {
    return backend->accelerator ? backend->accelerator->wait(backend->accelerator, err) : HR_OK;
}

hr_status hr_backend_fetch(const hr_backend *backend, void *to, const void *from, size_t size,
                           hr_error *err) {
    HR_TRY(hr_backend_copy(backend, to, from, size, err));
    return hr_backend_wait(backend, err);
}

void hr_backend_free(hr_backend *backend) {
    if (backend) backend->destroy(backend);
}
