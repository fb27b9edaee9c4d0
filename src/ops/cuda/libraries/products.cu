/* cuBLASLt's matrices are stored by columns, so it sees each of ours transposed, and finds out' = b' a'. */
#include "ops/cuda/libraries/products.cuh"

namespace hr_cuda {

static hr_status check(cublasStatus_t result, const char *what, hr_error *err) {
    if (result == CUBLAS_STATUS_SUCCESS) return HR_OK;
    return hr_fail(err, result == CUBLAS_STATUS_ALLOC_FAILED ? HR_ERR_MEMORY : HR_ERR_IO,
                   "%s: cuBLASLt says: %s", what, cublasLtGetStatusString(result));
}

#define CUBLAS_TRY(function, ...) HR_TRY(check(function(__VA_ARGS__), #function, err))

product_plan::~product_plan() {
    for (cublasLtMatrixLayout_t layout : {first, second, out})
        if (layout) cublasLtMatrixLayoutDestroy(layout);
    if (operation) cublasLtMatmulDescDestroy(operation);
}

products::~products() {
    if (handle) cublasLtDestroy(handle);
}

hr_status products::open(hr_error *err) {
    return check(cublasLtCreate(&handle), "cannot start", err);
}

/* `rows` and `columns` are those of the matrix as it is used. */
static hr_status describe(const matrices &m, size_t count, size_t rows, size_t columns,
                          cublasLtMatrixLayout_t *out, hr_error *err) {
    hr_dtype dtype = m.values.dtype;
    cudaDataType type = dtype == HR_F32 ? CUDA_R_32F : dtype == HR_BF16 ? CUDA_R_16BF : CUDA_R_16F;
    CUBLAS_TRY(cublasLtMatrixLayoutCreate, out, type, m.is_transposed ? rows : columns,
               m.is_transposed ? columns : rows, m.row_stride);
    if (count == 1) return HR_OK;
    int32_t batch = (int32_t)count;
    CUBLAS_TRY(cublasLtMatrixLayoutSetAttribute, *out, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
               sizeof batch);
    CUBLAS_TRY(cublasLtMatrixLayoutSetAttribute, *out, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
               &m.batch_stride, sizeof m.batch_stride);
    return HR_OK;
}

static hr_status describe(const product &work, product_plan *plan, hr_error *err) {
    CUBLAS_TRY(cublasLtMatmulDescCreate, &plan->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    int32_t first = work.b.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
            second = work.a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    CUBLAS_TRY(cublasLtMatmulDescSetAttribute, plan->operation, CUBLASLT_MATMUL_DESC_TRANSA, &first,
               sizeof first);
    CUBLAS_TRY(cublasLtMatmulDescSetAttribute, plan->operation, CUBLASLT_MATMUL_DESC_TRANSB, &second,
               sizeof second);
    HR_TRY(describe(work.b, work.count, work.depth, work.columns, &plan->first, err));
    HR_TRY(describe(work.a, work.count, work.rows, work.depth, &plan->second, err));
    return describe(work.out, work.count, work.rows, work.columns, &plan->out, err);
}

/* Of every row's start. */
static uint32_t alignment_of(const matrices &m) {
    uint64_t bits = (uintptr_t)m.values.data | (m.row_stride | m.batch_stride) * size_of(m.values.dtype) |
                    LIBRARY_ALIGNMENT;
    return (uint32_t)(bits & (0 - bits));
}

static cublasStatus_t launch(const products &self, const product_plan &plan,
                             const cublasLtMatmulAlgo_t &algorithm, const product &work) {
    const float one = 1, zero = 0;
    void *out = work.out.values.data;
    return cublasLtMatmul(self.handle, plan.operation, &one, work.b.values.data, plan.first,
                          work.a.values.data, plan.second, &zero, out, plan.out, out, plan.out, &algorithm,
                          self.shared.workspace, self.shared.workspace_size, self.shared.device.stream);
}

static hr_status state_limits(cublasLtMatmulPreference_t limits, const product &work, uint64_t workspace,
                              hr_error *err) {
    const std::pair<cublasLtMatmulPreferenceAttributes_t, uint32_t> settings[] = {
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(work.b)},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(work.a)},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(work.out)},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(work.out)},
        {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}, /* no 16-bit partial sums */
    };
    for (const auto &[name, value] : settings)
        CUBLAS_TRY(cublasLtMatmulPreferenceSetAttribute, limits, name, &value, sizeof value);
    CUBLAS_TRY(cublasLtMatmulPreferenceSetAttribute, limits, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
               &workspace, sizeof workspace);
    return HR_OK;
}

static hr_status make_plan(const products &self, const std::string &key, const product &work,
                           product_plan *plan, hr_error *err) {
    enum { MOST_CANDIDATES = 8 };
    HR_TRY(describe(work, plan, err));
    cublasLtMatmulPreferenceOpaque_t limits;
    CUBLAS_TRY(cublasLtMatmulPreferenceInit, &limits);
    HR_TRY(state_limits(&limits, work, self.shared.workspace_size, err));
    cublasLtMatmulHeuristicResult_t found[MOST_CANDIDATES];
    int count = 0, best;
    cublasStatus_t result =
        cublasLtMatmulAlgoGetHeuristic(self.handle, plan->operation, plan->first, plan->second, plan->out,
                                       plan->out, &limits, MOST_CANDIDATES, found, &count);
    if (result == CUBLAS_STATUS_NOT_SUPPORTED) return HR_OK;
    HR_TRY(check(result, key.c_str(), err));
    auto attempt = [&](int i) {
        return found[i].state == CUBLAS_STATUS_SUCCESS &&
               launch(self, *plan, found[i].algo, work) == CUBLAS_STATUS_SUCCESS;
    };
    HR_TRY(self.shared.choose(key, count, attempt, &best, err));
    plan->has_algorithm = best >= 0;
    if (best >= 0) plan->algorithm = found[best].algo;
    return HR_OK;
}

hr_status products::multiply(const product &work, bool *is_done, hr_error *err) {
    if (HR_MAX(HR_MAX(work.rows, work.columns), HR_MAX(work.depth, work.count)) > INT32_MAX) return HR_OK;
    std::string key = make_key(
        "product", {(int64_t)work.count, (int64_t)work.rows, (int64_t)work.columns, (int64_t)work.depth});
    for (const matrices &m : {work.a, work.b, work.out})
        key +=
            make_key(",", {m.values.dtype, m.is_transposed, m.row_stride, m.batch_stride, alignment_of(m)});
    auto [entry, is_new] = plans.try_emplace(key);
    hr_status status = is_new ? make_plan(*this, key, work, &entry->second, err) : HR_OK;
    if (status != HR_OK) plans.erase(entry);
    HR_TRY(status);
    const product_plan &plan = entry->second;
    *is_done = plan.has_algorithm;
    return *is_done ? check(launch(*this, plan, plan.algorithm, work), key.c_str(), err) : HR_OK;
}

} // namespace hr_cuda
