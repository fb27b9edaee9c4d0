/* Device memory lies in one mapping, which is closed to the host except while a stream works. */
#include "simulator.h"

#include <cstdlib>
#include <map>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <vector>

namespace simulated {

constexpr size_t ADDRESS_SPACE = (size_t)16 << 30, ALIGNMENT = 256;
constexpr int UNWRITTEN = 0xFF; /* NaN in every float */

/* Sizes by start. They are never destroyed, because a plug-in may free memory as the program ends. */
using allocations = std::map<const char *, size_t>;
static allocations &on_device = *new allocations, &pinned = *new allocations;
static char *mapping;
static size_t reach, used; /* the end of the furthest allocation so far; the sum of those that live */
static int accesses;

device_access::device_access() {
    if (accesses++ == 0 && reach) mprotect(mapping, reach, PROT_READ | PROT_WRITE);
}

device_access::~device_access() {
    if (--accesses == 0 && reach) mprotect(mapping, reach, PROT_NONE);
}

static bool holds(const allocations &all, const void *start, size_t size) {
    auto after = all.upper_bound((const char *)start);
    if (after == all.begin()) return false;
    --after;
    return (const char *)start + size <= after->first + after->second;
}

void check_argument(const char *kernel, const void *pointer) {
    locked lock(mutex);
    if (pointer && !holds(on_device, pointer, 0) && !holds(pinned, pointer, 0))
        die(kernel, "an argument points to memory that the device cannot reach");
}

static char *find_gap(size_t size) {
    char *start = mapping;
    for (auto [taken, length] : on_device) {
        if (start + size + ALIGNMENT <= taken) break;
        start = (char *)taken + (length / ALIGNMENT + 2) * ALIGNMENT;
    }
    return start;
}

static bool agrees(cudaMemcpyKind kind, bool to_device, bool from_device) {
    return kind == cudaMemcpyDefault || kind == (to_device ? 1 : 0) + (from_device ? 2 : 0);
}

} // namespace simulated

using namespace simulated;

cudaError_t cudaMalloc(void **out, size_t size) {
    locked lock(mutex);
    if (cudaError_t error = refuse_during_capture()) return error;
    *out = nullptr;
    if (size == 0) return cudaSuccess;
    if (size > total_memory() || used + size > total_memory()) return fail(cudaErrorMemoryAllocation);
    if (!mapping)
        mapping = (char *)mmap(nullptr, ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                               -1, 0);
    if (mapping == MAP_FAILED) die("cudaMalloc", "cannot reserve addresses");
    char *start = find_gap(size);
    if (start + size > mapping + ADDRESS_SPACE) return fail(cudaErrorMemoryAllocation);
    reach = max<size_t>(reach, start + size - mapping);
    used += on_device[start] = size;
    ASAN_POISON_MEMORY_REGION(start, size + ALIGNMENT);
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    device_access access;
    *out = memset(start, UNWRITTEN, size);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    locked lock(mutex);
    if (!memory) return cudaSuccess;
    if (!on_device.count((char *)memory)) die("cudaFree", "not an allocation");
    if (cudaError_t error = cudaDeviceSynchronize()) return error;
    size_t size = on_device.extract((char *)memory).mapped();
    ASAN_POISON_MEMORY_REGION(memory, size);
    used -= size;
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **out, size_t size, unsigned) {
    locked lock(mutex);
    if (cudaError_t error = refuse_during_capture()) return error;
    if (posix_memalign(out, ALIGNMENT, size) != 0) return fail(cudaErrorMemoryAllocation);
    pinned[(char *)memset(*out, UNWRITTEN, size)] = size;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    locked lock(mutex);
    if (!memory) return cudaSuccess;
    if (cudaError_t error = cudaDeviceSynchronize()) return error;
    if (!pinned.erase((char *)memory)) die("cudaFreeHost", "not an allocation");
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *out, const void *address) {
    locked lock(mutex);
    out->type = holds(pinned, address, 1) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
    if (holds(on_device, address, 1)) out->type = cudaMemoryTypeDevice;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    locked lock(mutex);
    *total = total_memory();
    *available = *total - min(used, *total);
    return cudaSuccess;
}

/* As CUDA does, this reads pageable memory at once, and waits until it has written it. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    locked lock(mutex);
    if (size == 0) return cudaSuccess;
    bool to_device = holds(on_device, to, size), from_device = holds(on_device, from, size);
    if (!agrees(kind, to_device, from_device)) return fail(cudaErrorInvalidValue);
    bool to_pageable = !to_device && !holds(pinned, to, size);
    bool from_pageable = !from_device && !holds(pinned, from, size);
    if ((to_pageable || from_pageable) && is_capturing(stream)) return refuse_during_capture();
    if (from_pageable) {
        std::vector<char> staged((const char *)from, (const char *)from + size);
        enqueue(stream, [to, staged = std::move(staged)] { memcpy(to, staged.data(), staged.size()); });
    } else {
        enqueue(stream, [=] { memcpy(to, from, size); });
    }
    return to_pageable ? cudaStreamSynchronize(stream) : cudaSuccess;
}

/* CUDA does not promise that a copy from pageable or device memory has reached the device. */
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    locked lock(mutex);
    if (cudaError_t error = cudaMemcpyAsync(to, from, size, kind, nullptr)) return error;
    bool waits = holds(pinned, from, size) || holds(pinned, to, size);
    return waits ? cudaStreamSynchronize(nullptr) : cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream) {
    locked lock(mutex);
    if (size == 0) return cudaSuccess;
    if (!holds(on_device, to, size)) return fail(cudaErrorInvalidValue);
    return enqueue(stream, [=] { memset(to, byte, size); });
}

size_t simulated_cuda_allocations() {
    locked lock(mutex);
    return on_device.size() + pinned.size();
}
