/* Opening the backend, and its side of hr_accelerator. */
#include "ops/cuda/libraries.cuh"

#include <stdlib.h>

namespace hr_cuda {

static gpu *owner_of(hr_accelerator *self) {
    return (gpu *)((char *)self - offsetof(gpu, accelerator));
}

static hr_status enter(hr_accelerator *self, hr_error *err) {
    return hr_cuda_check(cudaSetDevice(owner_of(self)->index), "cannot use the GPU", err);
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
    gpu *device = owner_of(self);
    if (device->has_transfers && !holds(to)) { /* a copy to the host may wait for the stream */
        device->has_transfers = false;
        HR_TRY(device->host.await_transfers(self, err));
    }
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

/* A wait takes the event as it is now, so one serves every time. */
static hr_status order_streams(hr_accelerator *self, void *first, void *then, hr_error *err) {
    gpu *device = owner_of(self);
    device->has_transfers = true;
    HR_CUDA_TRY(cudaEventRecord(device->handover, (cudaStream_t)first), err);
    HR_CUDA_TRY(cudaStreamWaitEvent((cudaStream_t)then, device->handover, 0), err);
    return HR_OK;
}

static hr_status poll_side_stream(hr_accelerator *self, bool *is_idle, hr_error *err) {
    cudaError_t state = cudaStreamQuery(owner_of(self)->side_stream);
    *is_idle = state == cudaSuccess;
    return state == cudaErrorNotReady ? HR_OK : hr_cuda_check(state, "work on the GPU failed", err);
}

/* That of this rank's number on its host. A launcher that shows each rank only its own GPU makes it 0. */
static int own_gpu() {
    const char *local_rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    if (!local_rank) local_rank = getenv("SLURM_LOCALID");
    int count = 0;
    if (!local_rank || cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return 0;
    return (int)(strtoul(local_rank, NULL, 10) % (unsigned)count);
}

static void destroy(hr_backend *backend) {
    gpu *device = (gpu *)backend;
    if (device->stream) cudaStreamSynchronize(device->stream);
    delete device->library;
    release(device->found);
    if (device->fetched) cudaFreeHost(device->fetched);
    if (device->stream) cudaStreamDestroy(device->stream);
    if (device->side_stream) cudaStreamDestroy(device->side_stream);
    if (device->handover) cudaEventDestroy(device->handover);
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
    device->index = own_gpu();
    HR_TRY(hr_cuda_open(device->index, &properties, err));
    device->processors = properties.multiProcessorCount;
    HR_CUDA_TRY(cudaStreamCreateWithFlags(&device->stream, cudaStreamNonBlocking), err);
    HR_CUDA_TRY(cudaStreamCreateWithFlags(&device->side_stream, cudaStreamNonBlocking), err);
    HR_CUDA_TRY(cudaEventCreateWithFlags(&device->handover, cudaEventDisableTiming), err);
    device->accelerator = {
        device->stream,      enter,         hr_cuda_allocate, release,     holds,  copy,
        clear_memory,        wait,          begin_capture,    end_capture, replay, free_capture,
        device->side_stream, order_streams, poll_side_stream};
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
