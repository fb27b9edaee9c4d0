/* Opening the backend, and its side of hr_accelerator. */
#include "ops/cuda/libraries.cuh"

#include <stdlib.h>

namespace hr_cuda {

static gpu *owner_of(hr_accelerator *self) {
    return (gpu *)((char *)self - offsetof(gpu, accelerator));
}

static hr_status enter(hr_accelerator *, hr_error *err) {
    return hr_cuda_check(cudaSetDevice(0), "cannot use the GPU", err);
}

static void release(void *memory) {
    if (memory) cudaFree(memory);
}

static bool holds(const void *address) {
    cudaPointerAttributes attributes;
    hr_status status = hr_cuda_check(cudaPointerGetAttributes(&attributes, address), "", NULL);
    return status == HR_OK && attributes.type == cudaMemoryTypeDevice;
}

static hr_status copy(hr_accelerator *self, void *to, const void *from, size_t size, hr_error *err) {
    return hr_cuda_check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, owner_of(self)->stream),
                         "cannot copy", err);
}

static hr_status clear_memory(hr_accelerator *self, void *memory, size_t size, hr_error *err) {
    return hr_cuda_check(cudaMemsetAsync(memory, 0, size, owner_of(self)->stream), "cannot clear", err);
}

static hr_status wait(hr_accelerator *self, hr_error *err) {
    gpu *device = owner_of(self);
    const fault *found = device->fetched;
    HR_TRY(copy(self, device->fetched, device->found, sizeof(fault), err));
    HR_TRY(hr_cuda_check(cudaStreamSynchronize(device->stream), "work on the GPU failed", err));
    if (!found->is_set) return HR_OK;
    HR_TRY(clear_memory(self, device->found, sizeof(fault), err));
    hr_error_set(err, found->format, found->values[0], found->values[1], found->values[2], found->values[3]);
    hr_error_prefix(err, "%s", found->op);
    return HR_ERR_TYPE;
}

/* A pipeline's threads go on calling CUDA meanwhile, which the global mode would forbid. */
static hr_status begin_capture(hr_accelerator *self, hr_error *err) {
    HR_CUDA_TRY(cudaStreamBeginCapture(owner_of(self)->stream, cudaStreamCaptureModeThreadLocal), err);
    return HR_OK;
}

static hr_status end_capture(hr_accelerator *self, void **capture, hr_error *err) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    HR_CUDA_TRY(cudaStreamEndCapture(owner_of(self)->stream, &graph), err);
    cudaError_t result = cudaGraphInstantiate(&ready, graph, 0);
    cudaGraphDestroy(graph);
    *capture = result == cudaSuccess ? ready : NULL;
    return hr_cuda_check(result, "cannot make a CUDA graph of the step", err);
}

static hr_status replay(hr_accelerator *self, void *capture, hr_error *err) {
    return hr_cuda_check(cudaGraphLaunch((cudaGraphExec_t)capture, owner_of(self)->stream),
                         "cannot replay the step", err);
}

static void free_capture(void *capture) {
    cudaGraphExecDestroy((cudaGraphExec_t)capture);
}

static void destroy(hr_backend *backend) {
    gpu *device = (gpu *)backend;
    if (device->stream) cudaStreamSynchronize(device->stream);
    delete device->library;
    release(device->found);
    if (device->fetched) cudaFreeHost(device->fetched);
    if (device->stream) cudaStreamDestroy(device->stream);
    free(device->kernels);
    free(device);
}

static hr_status list_kernels(gpu *device, hr_error *err) {
#define LIST(name) name##_kernels,
    const named_kernel *const families[] = {HR_EACH_CUDA_FAMILY(LIST)};
    size_t count = 0;
    for (const named_kernel *kernel : families)
        for (; kernel->op; kernel++) count++;
    hr_kernel *next = device->kernels = (hr_kernel *)calloc(count + 1, sizeof *next);
    if (!next) return hr_fail_memory(err);
    for (const named_kernel *kernel : families) {
        for (; kernel->op; kernel++, next++) {
            next->op = device->host.find_op(kernel->op);
            if (!next->op)
                return hr_fail(err, HR_ERR_UNSUPPORTED, "the library has no operator \"%s\"", kernel->op);
            next->prepare = kernel->prepare;
            next->run = kernel->run;
            next->takes_halves = !(kernel->flags & FLOAT32_ONLY);
            next->works_in_place = kernel->flags & IN_PLACE;
        }
    }
    device->families[0] = device->kernels;
    return HR_OK;
}

static hr_status start(gpu *device, [[maybe_unused]] bool uses_libraries, hr_error *err) {
    cudaDeviceProp properties;
    HR_TRY(hr_cuda_open(0, &properties, err));
    device->processors = properties.multiProcessorCount;
    HR_CUDA_TRY(cudaStreamCreateWithFlags(&device->stream, cudaStreamNonBlocking), err);
    device->accelerator = {device->stream, enter, hr_cuda_allocate, release,     holds,  copy,
                           clear_memory,   wait,  begin_capture,    end_capture, replay, free_capture};
    HR_TRY(hr_cuda_allocate((void **)&device->found, sizeof(fault), "the backend", err));
    HR_TRY(hr_cuda_allocate_pinned((void **)&device->fetched, sizeof(fault), "the backend", err));
    HR_TRY(clear_memory(&device->accelerator, device->found, sizeof(fault), err));
#ifndef HR_SIMULATED_CUDA
    if (uses_libraries) HR_TRY(open_libraries(*device, properties, &device->library, err));
#endif
    return list_kernels(device, err);
}

} // namespace hr_cuda

extern "C" HR_API hr_status hr_cudnn_backend_open(const char *version, const hr_cuda_host *host,
                                                  bool uses_libraries, hr_backend **out, hr_error *err) {
    using namespace hr_cuda;
    if (strcmp(version, HR_VERSION_TEXT) != 0)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "libheadrace_cudnn.so is of Headrace %s, not %s",
                       HR_VERSION_TEXT, version);
    gpu *device = (gpu *)calloc(1, sizeof *device);
    if (!device) return hr_fail_memory(err);
    device->backend = {"cuda", device->families, destroy, &device->accelerator};
    device->host = *host;
    hr_status status = start(device, uses_libraries, err);
    if (status != HR_OK) destroy(&device->backend);
    *out = status == HR_OK ? &device->backend : NULL;
    return status;
}
