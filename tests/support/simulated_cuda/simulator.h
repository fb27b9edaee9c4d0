/* What the simulator's files share. Each call of the runtime holds the one lock. */
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include <cuda_runtime.h>

#include <functional>
#include <mutex>

namespace simulated {

extern std::recursive_mutex mutex;
using locked = std::lock_guard<std::recursive_mutex>;

cudaError_t fail(cudaError_t error); /* notes it for cudaGetLastError() */
[[noreturn]] void die(const char *kernel, const char *mistake);
size_t total_memory();

/* Device memory can be touched while one of these lives. */
struct device_access {
    device_access();
    ~device_access();
};

cudaError_t enqueue(cudaStream_t handle, std::function<void()> work);
bool is_capturing(cudaStream_t stream);
cudaError_t refuse_during_capture(); /* if this thread has begun one, which is then spoilt */

} // namespace simulated

#endif
