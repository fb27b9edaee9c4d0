#include "ops/backend.h"

static const hr_kernel *find_kernel(const hr_op *op, const hr_kernel_call *call) {
    for (const hr_kernel *const *family = call->backend->families; *family; family++)
        for (const hr_kernel *kernel = *family; kernel->op; kernel++)
            if (kernel->op == op && (!kernel->accepts || kernel->accepts(call))) return kernel;
    return NULL;
}

hr_status hr_kernel_select(const hr_op *op, const hr_kernel_call *call, const hr_kernel **out,
                           size_t *scratch_size) {
    const hr_kernel *kernel = *out = find_kernel(op, call);
    *scratch_size = 0;
    if (!kernel)
        return hr_fail(call->err, HR_ERR_UNSUPPORTED, "the %s backend has no kernel for it",
                       call->backend->name);
    return kernel->prepare ? kernel->prepare(call, scratch_size) : HR_OK;
}

void hr_backend_free(hr_backend *backend) {
    if (backend) backend->destroy(backend);
}
