#include "core/plugin.h"
#include "ops/channels_last.h"
#include "ops/cuda/choices.h"
#include "ops/cuda/nccl/transfers.h"
#include "ops/cuda/plugin.h"

#include <dlfcn.h>

static struct { hr_cuda_open_fn hr_cudnn_backend_open; } entry;

static const hr_symbol symbols[] = {HR_SYMBOL(entry, hr_cudnn_backend_open)};

static hr_plugin plugin = {"libheadrace_cudnn.so",
                           {NULL, "cuDNN 9 and cuBLAS, and a Headrace that was built with nvcc", symbols,
                            HR_COUNTOF(symbols), false},
                           ""};

static const hr_op *find_op(const char *name) {
    const hr_descriptor *found;
    return hr_registry_find(hr_internal_op_registry(), name, &found, NULL) == HR_OK ? (const hr_op *)found
                                                                                    : NULL;
}

static hr_convolution convolution_of(const hr_kernel_call *call) {
    const hr_op *op = call->op;
    bool is_first = op == &hr_op_conv2d || op == &hr_op_conv2d_input_grad || op == &hr_op_conv2d_weight_grad;
    return (is_first ? hr_convolution_of : hr_convolution_of_last)(op, call->params, &call->in[0]->shape,
                                                                   &call->in[1]->shape);
}

hr_status hr_cuda_backend_open(bool uses_libraries, hr_backend **out, hr_error *err) {
    static const hr_cuda_host host = {find_op,           convolution_of,     hr_pool2d_window,
                                      hr_recall_choice,  hr_remember_choice, hr_nccl_sum,
                                      hr_transfers_await};
    *out = NULL;
    hr_status status = hr_plugin_load(&plugin, err);
    if (status != HR_OK && !dlopen("libcuda.so.1", RTLD_LAZY))
        hr_error_append(err, "; and no NVIDIA driver is installed");
    HR_TRY(status);
    HR_TRY(entry.hr_cudnn_backend_open(HR_VERSION_TEXT, &host, uses_libraries, out, err));
    (*out)->added = hr_nccl_kernels;
    return HR_OK;
}
