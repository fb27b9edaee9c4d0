/* The CUDA backend from C, on the simulator. */
#include "core/library.h"
#include "engine/graph/device.h"
#include "ops/channels_last.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdlib.h>

static hr_device *open_simulated(void) {
    char folder[PATH_MAX];
    hr_error err;
    hr_device *device;
    ck_assert_int_eq(hr_path_beside_library("simulated_cuda", folder, &err), HR_OK);
    setenv("HEADRACE_PLUGINS", folder, 1);
    ck_assert_msg(hr_device_open(HR_ARGS(hr_text("device", "cuda")), &device, &err) == HR_OK, "%s",
                  err.message);
    return device;
}

static size_t ask_simulator(const char *name) {
    size_t (*function)(void);
    void *symbol = dlsym(dlopen("libsimulated_cuda.so", RTLD_NOW | RTLD_NOLOAD), name);
    ck_assert_ptr_nonnull(symbol);
    memcpy(&function, &symbol, sizeof symbol);
    return function();
}

extern const hr_kernel hr_collective_kernels[];

/* Passes make the first two kinds only for a backend that has them, and the last is for several ranks. */
static bool is_optional(const hr_op *op) {
    return op == &hr_op_norm_coefficients ||
           strncmp(op->descriptor.name, "integer_", strlen("integer_")) == 0 ||
           op == &hr_op_global_batch_norm;
}

TEST(it_has_every_operator_that_the_cpu_has_for_one_rank) {
    hr_device *gpu = open_simulated(), *cpu;
    ck_assert_int_eq(hr_device_open(NULL, &cpu, NULL), HR_OK);
    for (const hr_kernel *const *family = cpu->backend->families; *family; family++)
        for (const hr_kernel *kernel = *family; kernel->op; kernel++)
            if (*family != hr_collective_kernels && !is_optional(kernel->op))
                ck_assert_msg(hr_backend_supports(gpu->backend, kernel->op), "%s",
                              kernel->op->descriptor.name);
    hr_device_free(cpu);
    hr_device_free(gpu);
}

TEST(later_runs_are_replayed_and_kept_variables_come_home_when_asked) {
    hr_device *device = open_simulated();
    float total[] = {1, 2}, term[] = {10, 20};
    hr_tensor variable = {HR_F32, {1, {2}}, total}, input = {HR_F32, {1, {2}}, term};
    hr_graph *graph = hr_graph_new(NULL);
    hr_graph_apply(graph, "assign_add",
                   (hr_ref[]){hr_graph_variable(graph, &variable), hr_graph_input(graph, &input)}, 2, NULL);
    hr_plan *plan;
    ck_assert_int_eq(hr_graph_compile(graph, device, NULL, &plan, NULL), HR_OK);
    size_t launches = ask_simulator("simulated_cuda_graph_launches");
    device->keeps_variables = true;
    for (int run = 0; run < 3; run++, term[0]++) ck_assert_int_eq(hr_plan_run(plan, &input, 1, NULL), HR_OK);
    ck_assert_uint_eq(ask_simulator("simulated_cuda_graph_launches") - launches, 2);
    ck_assert_float_eq(total[0], 1);
    ck_assert_int_eq(hr_device_bring_home(device, NULL), HR_OK);
    ck_assert_float_eq(total[0], 1 + 10 + 11 + 12);

    total[1] = 100;
    ck_assert_int_eq(hr_plan_run(plan, &input, 1, NULL), HR_OK);
    hr_plan_free(plan);
    ck_assert_float_eq(total[1], 120);
    hr_device_free(device);
    ck_assert_uint_eq(ask_simulator("simulated_cuda_allocations"), 0);
}
