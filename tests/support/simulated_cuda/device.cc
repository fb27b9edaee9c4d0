/* The one GPU, as HEADRACE_SIMULATED_GPU describes it, and errors. */
#include "simulator.h"

#include <cstdio>
#include <cstdlib>

namespace simulated {

std::recursive_mutex mutex;
static thread_local cudaError_t last_error;

cudaError_t fail(cudaError_t error) {
    return last_error = error;
}

void die(const char *kernel, const char *mistake) {
    fprintf(stderr, "simulated CUDA: %s: %s\n", kernel, mistake);
    abort();
}

static const char *setting() {
    const char *text = getenv("HEADRACE_SIMULATED_GPU");
    return text ? text : "4096";
}

size_t total_memory() {
    return (size_t)(strtod(setting(), nullptr) * (1 << 20));
}

} // namespace simulated

using namespace simulated;

cudaError_t cudaDriverGetVersion(int *version) {
    *version = strcmp(setting(), "no_driver") == 0 ? 0 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (strcmp(setting(), "no_driver") == 0) return fail(cudaErrorInsufficientDriver);
    *count = strcmp(setting(), "none") != 0;
    return *count ? cudaSuccess : fail(cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int *index) {
    *index = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
    return index == 0 ? cudaSuccess : fail(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int index) {
    *properties = {"simulated GPU", total_memory(), 48 << 10, 227 << 10, 9, 0, 2};
    return cudaSetDevice(index);
}

cudaError_t cudaGetLastError() {
    return replace(&last_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorNotReady: return "not ready";
    case cudaErrorStreamCaptureUnsupported:
    case cudaErrorStreamCaptureInvalidated:
    case cudaErrorStreamCaptureIsolation: return "not allowed during a capture";
    default: return "no usable device";
    }
}
