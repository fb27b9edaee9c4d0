#include "ops/cuda/libraries/convolutions.cuh"

namespace hr_cuda {

using descriptor = cudnnBackendDescriptor_t;

static const int64_t TENSOR_IDS[] = {'x', 'w', 'y'};

static hr_status check(cudnnStatus_t result, const char *what, hr_error *err) {
    if (result == CUDNN_STATUS_SUCCESS) return HR_OK;
    char detail[512] = "";
    cudnnGetLastErrorString(detail, sizeof detail);
    hr_status status =
        result == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ? HR_ERR_MEMORY : HR_ERR_IO;
    return hr_fail(err, status, "%s: cuDNN says: %s %s", what, cudnnGetErrorString(result), detail);
}

convolution_plan::~convolution_plan() {
    for (size_t i = descriptors.size(); i-- > 0;) cudnnBackendDestroyDescriptor(descriptors[i]);
}

convolutions::~convolutions() {
    plans.clear();
    if (handle) cudnnDestroy(handle);
}

struct attribute {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    const void *values;
    int64_t count = 1;
};

/* Makes descriptors for a plan. Failure is sticky. */
struct maker {
    convolution_plan &owner;
    cudnnStatus_t status = CUDNN_STATUS_SUCCESS;

    bool is_well() const {
        return status == CUDNN_STATUS_SUCCESS;
    }

    descriptor blank(cudnnBackendDescriptorType_t type) {
        descriptor made = nullptr;
        if (is_well()) status = cudnnBackendCreateDescriptor(type, &made);
        if (is_well()) owner.descriptors.push_back(made);
        return made;
    }

    descriptor make(cudnnBackendDescriptorType_t type, std::initializer_list<attribute> attributes) {
        descriptor made = blank(type);
        for (const attribute &a : attributes)
            if (is_well()) status = cudnnBackendSetAttribute(made, a.name, a.type, a.count, a.values);
        if (is_well()) status = cudnnBackendFinalize(made);
        return made;
    }

    /* Returns how many there are. */
    int64_t read(descriptor from, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                 int64_t most, void *out) {
        int64_t count = 0;
        if (is_well()) status = cudnnBackendGetAttribute(from, name, type, most, &count, out);
        return is_well() ? count : 0;
    }
};

static descriptor describe(maker &m, const pictures &tensor, int64_t id) {
    hr_dtype dtype = tensor.values.dtype;
    cudnnDataType_t type = dtype == HR_F32    ? CUDNN_DATA_FLOAT
                           : dtype == HR_BF16 ? CUDNN_DATA_BFLOAT16
                                              : CUDNN_DATA_HALF;
    const int64_t alignment = LIBRARY_ALIGNMENT;
    return m.make(CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                  {{CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, &type},
                   {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, tensor.lengths, 4},
                   {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, tensor.strides, 4},
                   {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, &id},
                   {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, &alignment}});
}

/* cuDNN tells the groups from the channels of x and of the weight. */
static descriptor describe(maker &m, const hr_window &window) {
    const cudnnDataType_t sums = CUDNN_DATA_FLOAT;
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    const int64_t axes = 2, padding[] = {window.y.padding, window.x.padding};
    const int64_t dilation[] = {window.y.dilation, window.x.dilation},
                  stride[] = {window.y.stride, window.x.stride};
    return m.make(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                  {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, &sums},
                   {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, &mode},
                   {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, &axes},
                   {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, padding, axes},
                   {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, padding, axes},
                   {CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, dilation, axes},
                   {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, stride, axes}});
}

struct operation_names {
    cudnnBackendDescriptorType_t type;
    cudnnBackendAttributeName_t x, weight, y, window, alpha, beta;
};

#define NAMES(type, kind, x, weight, y)                                                                      \
    {                                                                                                        \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##type##_DESCRIPTOR,                                             \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##x,                                                   \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##weight,                                              \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##y,                                                   \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_CONV_DESC,                                             \
            CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_BETA  \
    }

/* By `makes`. */
static const operation_names OPERATIONS[] = {NAMES(FORWARD, FORWARD, X, W, Y),
                                             NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
                                             NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY)};

static descriptor describe_graph(maker &m, cudnnHandle_t handle, const convolution &work) {
    const operation_names &names = OPERATIONS[(int)work.result];
    descriptor x = describe(m, work.x, TENSOR_IDS[0]), weight = describe(m, work.weight, TENSOR_IDS[1]);
    descriptor y = describe(m, work.y, TENSOR_IDS[2]), window = describe(m, work.shape.window);
    const float one = 1, zero = 0;
    descriptor operation = m.make(names.type, {{names.x, CUDNN_TYPE_BACKEND_DESCRIPTOR, &x},
                                               {names.weight, CUDNN_TYPE_BACKEND_DESCRIPTOR, &weight},
                                               {names.y, CUDNN_TYPE_BACKEND_DESCRIPTOR, &y},
                                               {names.window, CUDNN_TYPE_BACKEND_DESCRIPTOR, &window},
                                               {names.alpha, CUDNN_TYPE_FLOAT, &one},
                                               {names.beta, CUDNN_TYPE_FLOAT, &zero}});
    return m.make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                  {{CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, &operation},
                   {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, &handle}});
}

/* The engines' configurations, the most promising first. A mode that fails adds none. */
static void add_candidates(convolution_plan &plan, descriptor graph, cudnnBackendHeurMode_t mode,
                           std::vector<descriptor> *all) {
    maker m = {plan};
    descriptor advice =
        m.make(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
               {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, &graph},
                {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &mode}});
    std::vector<descriptor> found(
        m.read(advice, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr));
    if (found.empty()) return;
    for (descriptor &configuration : found) configuration = m.blank(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    size_t count = m.read(advice, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, found.size(),
                          found.data());
    all->insert(all->end(), found.begin(), found.begin() + HR_MIN(count, found.size()));
}

static bool is_exact_enough(maker &m, descriptor configuration, hr_dtype dtype) {
    descriptor engine = m.blank(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    m.read(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine);
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    int64_t count = m.read(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                           CUDNN_NUMERICAL_NOTE_TYPE_COUNT, notes);
    for (int64_t i = 0; i < HR_MIN(count, (int64_t)CUDNN_NUMERICAL_NOTE_TYPE_COUNT); i++) {
        if (notes[i] == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
            notes[i] == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS)
            return false;
        if (notes[i] == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && dtype == HR_F32) return false;
    }
    return m.is_well();
}

/* NULL if the configuration does not suit. */
static descriptor make_execution(const convolutions &self, convolution_plan &plan, descriptor configuration,
                                 hr_dtype dtype) {
    maker m = {plan};
    if (!is_exact_enough(m, configuration, dtype)) return nullptr;
    descriptor execution =
        m.make(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
               {{CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, &configuration},
                {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, &self.handle}});
    int64_t workspace = 0;
    m.read(execution, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &workspace);
    return m.is_well() && (size_t)workspace <= self.shared.workspace_size ? execution : nullptr;
}

static cudnnStatus_t launch(const convolutions &self, descriptor execution, const convolution &work) {
    convolution_plan temporary;
    maker m = {temporary};
    void *const addresses[] = {work.x.values.data, work.weight.values.data, work.y.values.data};
    descriptor arguments =
        m.make(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
               {{CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses, 3},
                {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, TENSOR_IDS, 3},
                {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, &self.shared.workspace}});
    return m.is_well() ? cudnnBackendExecute(self.handle, execution, arguments) : m.status;
}

static hr_status make_plan(const convolutions &self, const std::string &key, const convolution &work,
                           convolution_plan &plan, hr_error *err) {
    maker m = {plan};
    descriptor graph = describe_graph(m, self.handle, work);
    if (CUDNN_STATUS_CATEGORY(m.status) == CUDNN_STATUS_NOT_SUPPORTED) return HR_OK;
    HR_TRY(check(m.status, key.c_str(), err));
    std::vector<descriptor> candidates;
    add_candidates(plan, graph, CUDNN_HEUR_MODE_A, &candidates);
    add_candidates(plan, graph, CUDNN_HEUR_MODE_FALLBACK, &candidates);
    std::vector<descriptor> executions(candidates.size());
    auto attempt = [&](int i) {
        if (!executions[i]) executions[i] = make_execution(self, plan, candidates[i], work.x.values.dtype);
        return executions[i] && launch(self, executions[i], work) == CUDNN_STATUS_SUCCESS;
    };
    int best;
    HR_TRY(self.shared.choose(key, (int)candidates.size(), attempt, &best, err));
    if (best >= 0) plan.chosen = executions[best];
    return HR_OK;
}

hr_status convolutions::convolve(const convolution &work, bool *is_done, hr_error *err) {
    if (!handle) {
        HR_TRY(check(cudnnCreate(&handle), "cannot start", err));
        HR_TRY(check(cudnnSetStream(handle, shared.device.stream), "cannot start", err));
    }
    const hr_convolution &c = work.shape;
    std::string key = make_key("convolution", {(int)work.result, work.x.values.dtype, (int64_t)c.batch,
                                               (int64_t)c.channels, (int64_t)c.filters, (int64_t)c.groups});
    for (const hr_slide &s : {c.window.y, c.window.x})
        key += make_key(",", {s.input, s.size, s.stride, s.padding, s.dilation});
    for (const pictures &p : {work.x, work.weight, work.y})
        key += make_key(",", {p.strides[1], p.strides[3]});
    auto [entry, is_new] = plans.try_emplace(key);
    hr_status status = is_new ? make_plan(*this, key, work, entry->second, err) : HR_OK;
    if (status != HR_OK) plans.erase(entry);
    HR_TRY(status);
    *is_done = entry->second.chosen != nullptr;
    return *is_done ? check(launch(*this, entry->second.chosen, work), key.c_str(), err) : HR_OK;
}

} // namespace hr_cuda
