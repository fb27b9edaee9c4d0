#include "engine/graph/device.h"

#include "core/cpu.h"
#include "core/pages.h"
#include "engine/graph/accelerated/accelerated.h"
#include "ops/cpu/blas.h"

#include <stdlib.h>

typedef struct {
    int64_t threads;
    int device, kernels;
    const char *openblas;
} device_options;

enum { KERNELS_FASTEST, KERNELS_PORTABLE, KERNELS_REFERENCE };

enum { DEVICE_CPU, DEVICE_CUDA };

static const char *const device_choices[] = {"cpu", "cuda", NULL};
static const char *const kernel_choices[] = {"fastest", "portable", "reference", NULL};

static const hr_param params[] = {
    {HR_PARAM(device_options, device, CHOICE), .fallback = "\"cpu\"", .choices = device_choices,
     .doc = "cuda is the first NVIDIA GPU, or under a launcher that of the rank's number on its host. There, "
            "only the fastest kernels use cuDNN and cuBLASLt."},
    {HR_PARAM(device_options, threads, INT), .fallback = "null", .min = 1, .max = 1024,
     .doc = "By default one for each core. It never changes a result."},
    {HR_PARAM(device_options, kernels, CHOICE), .fallback = "\"fastest\"", .choices = kernel_choices,
     .doc =
         "The fastest for this processor; those that any processor has; or the plain loops that define the "
         "operators, on one thread."},
    {HR_PARAM(device_options, openblas, TEXT), .fallback = "null",
     .doc = "A file to load in place of the system's OpenBLAS, unless HEADRACE_OPENBLAS names one. A process "
            "loads only one, when a product first needs it."},
};

const hr_descriptor hr_device_options_descriptor = {"device", "The options of hr_device_open().",
                                                    HR_PARAMS(device_options, params)};

hr_status hr_device_of_backend(hr_backend *backend, hr_device **out, hr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) {
        hr_backend_free(backend);
        return hr_fail_memory(err);
    }
    (*out)->backend = backend;
    return HR_OK;
}

hr_status hr_device_open(const hr_arg *options, hr_device **out, hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    device_options bound;
    hr_status status = hr_params_bind_args(&hr_device_options_descriptor, options, &arena, &bound, err);
    if (status == HR_OK && bound.openblas) status = hr_blas_prefer(bound.openblas, err);
    hr_arena_free(&arena);
    HR_TRY(status);
    hr_backend *backend;
    if (bound.device == DEVICE_CUDA)
        HR_TRY(hr_cuda_backend_open(bound.kernels == KERNELS_FASTEST, &backend, err));
    else if (bound.kernels == KERNELS_REFERENCE)
        HR_TRY(hr_reference_backend_open(&backend, err));
    else
        HR_TRY(hr_cpu_backend_open(bound.threads ? (int)bound.threads : hr_cpu_count(),
                                   bound.kernels == KERNELS_FASTEST ? hr_cpu_flags() : 0, &backend, err));
    return hr_device_of_backend(backend, out, err);
}

void hr_device_free(hr_device *device) {
    if (!device) return;
    hr_accelerator *accelerator = device->backend->accelerator;
    if (accelerator) accelerator->release(device->eager_room.start);
    (accelerator ? accelerator->release : free)(device->block);
    hr_backend_free(device->backend);
    hr_arena_free(&device->scratch);
    free(device);
}

static hr_status reserve_on_accelerator(hr_device *device, size_t size, hr_error *err) {
    hr_accelerator *accelerator = device->backend->accelerator;
    HR_TRY(accelerator->enter(accelerator, err));
    if (device->block && size <= device->block_size) return HR_OK;
    accelerator->release(device->block);
    device->block_size = HR_MAX(size, 1);
    return accelerator->allocate((void **)&device->block, device->block_size, "a step", err);
}

hr_status hr_device_reserve(hr_device *device, size_t size, hr_error *err) {
    if (device->backend->accelerator) return reserve_on_accelerator(device, size, err);
    if (device->block && size <= device->block_size) return HR_OK;
    free(device->block);
    device->block_size = size;
    device->block = hr_allocate_block(size);
    if (!device->block) return hr_fail(err, HR_ERR_MEMORY, "out of memory: a step needs %zu bytes", size);
    return HR_OK;
}

hr_status hr_node_call_create(const hr_graph_node *node, const hr_backend *backend, hr_arena *arena,
                              hr_node_call *out, hr_error *err) {
    size_t slots = hr_op_input_slots(node->op, node->input_count);
    out->in = hr_arena_array(arena, slots + 1, sizeof(hr_tensor *));
    out->out = hr_arena_array(arena, node->output_count + 1, sizeof(hr_tensor *));
    void **state = hr_arena_array(arena, 1, sizeof *state);
    out->call = (hr_kernel_call){backend, node->op, node->params, out->in, out->out, NULL, arena, state, err};
    return out->in && out->out && state ? HR_OK : hr_fail_memory(err);
}

static hr_status run_alone(hr_device *device, const hr_graph *graph, const hr_graph_node *node,
                           hr_arena *arena, hr_error *err) {
    hr_node_call use;
    HR_TRY(hr_node_call_create(node, device->backend, arena, &use, err));
    hr_tensor *tensors = hr_arena_array(arena, node->input_count + node->output_count, sizeof *tensors);
    if (!tensors) return hr_fail_memory(err);
    for (size_t i = 0; i < node->input_count; i++, tensors++) {
        *tensors = hr_graph_tensor(graph, node->in[i]);
        use.in[i] = tensors;
    }
    for (size_t i = 0; i < node->output_count; i++, tensors++) {
        *tensors = hr_graph_tensor(graph, node->out[i]);
        use.out[i] = tensors;
    }
    const hr_kernel *kernel;
    size_t scratch_size;
    HR_TRY(hr_kernel_select(&use.call, &kernel, &scratch_size));
    if (device->backend->accelerator) {
        if (kernel->knows_accelerators) return hr_fail(err, HR_ERR_UNSUPPORTED, "it runs only in a plan");
        return hr_device_run_on_copies(device, &use.call, kernel, scratch_size, err);
    }
    use.call.scratch = hr_arena_alloc(arena, HR_MAX(scratch_size, 64));
    return use.call.scratch ? kernel->run(&use.call) : hr_fail_memory(err);
}

hr_status hr_device_evaluate(hr_device *device, hr_graph *graph, const hr_graph_node *node, hr_error *err) {
    for (size_t i = 0; i < node->output_count; i++) {
        hr_ref_info *result = &graph->refs[node->out[i]];
        if (node->op->storage != HR_STORAGE_OWN) {
            result->data = graph->refs[node->in[i]].data;
            continue;
        }
        hr_tensor tensor = hr_graph_tensor(graph, node->out[i]);
        result->data = hr_arena_alloc(&graph->arena, hr_tensor_bytes(&tensor));
        if (!result->data) return hr_fail_memory(err);
    }
    if (node->op->storage == HR_STORAGE_VIEW) return HR_OK;
    hr_arena arena = device->scratch; /* taken, since a user's kernel may evaluate operators too */
    device->scratch = (hr_arena){0};
    hr_status status = run_alone(device, graph, node, &arena, err);
    hr_arena_reset(&arena);
    hr_arena_free(&device->scratch);
    device->scratch = arena;
    if (status != HR_OK) hr_node_prefix_error(node, err);
    return status;
}
