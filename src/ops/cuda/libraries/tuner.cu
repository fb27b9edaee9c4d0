#include "ops/cuda/libraries/tuner.cuh"

namespace hr_cuda {

tuner::~tuner() {
    if (workspace) cudaFree(workspace);
    if (started) cudaEventDestroy(started);
    if (ended) cudaEventDestroy(ended);
}

hr_status tuner::open(const cudaDeviceProp &properties, hr_error *err) {
    workspace_size = HR_MIN((size_t)1 << 30, properties.totalGlobalMem / 32);
    HR_TRY(hr_cuda_allocate(&workspace, workspace_size, "the workspace of cuDNN and cuBLASLt", err));
    HR_CUDA_TRY(cudaEventCreate(&started), err);
    HR_CUDA_TRY(cudaEventCreate(&ended), err);
    return HR_OK;
}

hr_status tuner::choose(const std::string &key, int count, const std::function<bool(int)> &attempt, int *out,
                        hr_error *err) const {
    enum { MOST_TIMED = 8, REPEATS = 3 };
    std::string whole_key = setting + " " + key;
    *out = device.host.recall_choice(whole_key.c_str());
    if (*out >= 0 && *out < count && attempt(*out)) return HR_OK;
    *out = -1;
    float best = INFINITY;
    for (int candidate = 0, timed = 0; candidate < count && timed < MOST_TIMED; candidate++) {
        bool works = attempt(candidate); /* the first call also loads its code */
        if (works) HR_CUDA_TRY(cudaEventRecord(started, device.stream), err);
        for (int i = 0; works && i < REPEATS; i++) works = attempt(candidate);
        cudaGetLastError(); /* a refusal may have left one; a fault shows again below */
        if (!works) continue;
        float milliseconds;
        HR_CUDA_TRY(cudaEventRecord(ended, device.stream), err);
        HR_TRY(hr_cuda_check(cudaEventSynchronize(ended), key.c_str(), err));
        HR_CUDA_TRY(cudaEventElapsedTime(&milliseconds, started, ended), err);
        timed++;
        if (milliseconds < best) *out = candidate;
        best = fminf(best, milliseconds);
    }
    if (*out >= 0) device.host.remember_choice(whole_key.c_str(), *out);
    return HR_OK;
}

std::string make_key(const char *kind, std::initializer_list<int64_t> numbers) {
    std::string key = kind;
    for (int64_t number : numbers) key += " " + std::to_string(number);
    return key;
}

} // namespace hr_cuda
