#include "ops/harness.h"

#include "core/random.h"

#include <math.h>

test_bound_op test_bind_op(test_op op) {
    hr_error err;
    const hr_descriptor *descriptor;
    ASSERT_OK(hr_registry_find(hr_internal_op_registry(), op.name, &descriptor, &err));
    json_t *object = json_loads(op.params ? op.params : "{}", 0, NULL);
    ck_assert_ptr_nonnull(object);
    void *params = hr_arena_alloc(test_arena(), descriptor->params_size);
    ASSERT_OK(hr_params_bind(descriptor, object, test_arena(), params, &err));
    json_decref(object);
    return (test_bound_op){(const hr_op *)descriptor, params};
}

static void *filled_with_nan(size_t size) {
    return memset(hr_arena_alloc(test_arena(), size), 0xFF, size);
}

hr_tensor test_random_floats(hr_shape shape, uint64_t seed) {
    size_t count = hr_shape_count(&shape);
    float *values = hr_arena_array(test_arena(), count, sizeof *values);
    hr_rng rng = hr_rng_derive(seed, 0, 0, 0);
    for (size_t i = 0; i < count; i++) values[i] = (float)hr_rng_uniform(&rng, -1, 1);
    return (hr_tensor){HR_F32, shape, values};
}

hr_status test_run_op(const hr_backend *backend, test_op op, const hr_tensor *inputs, hr_tensor *out,
                      hr_error *err) {
    test_bound_op bound = test_bind_op(op);
    hr_type in_types[MOST_TEST_INPUTS], out_types[MOST_TEST_INPUTS];
    const hr_type *in[MOST_TEST_INPUTS + 1] = {0};
    const hr_tensor *given[MOST_TEST_INPUTS + 1] = {0}, *results[MOST_TEST_INPUTS + 1] = {0};
    void *state = NULL;
    hr_kernel_call call = {backend, bound.op, bound.params, given, results, NULL, test_arena(), &state, err};
    size_t count = 0;
    for (; count < MOST_TEST_INPUTS && inputs[count].data; count++) {
        in_types[count] = hr_type_of_tensor(&inputs[count]);
        in[count] = &in_types[count];
        given[count] = &inputs[count];
    }
    HR_TRY(bound.op->infer(bound.params, in, out_types, err));
    for (size_t i = 0; i < hr_op_output_count(bound.op, bound.params, count); i++) {
        out[i] = (hr_tensor){out_types[i].dtype, out_types[i].shape, inputs[i].data};
        if (bound.op->storage != HR_STORAGE_UPDATE) out[i].data = filled_with_nan(hr_tensor_bytes(&out[i]));
        results[i] = &out[i];
    }
    const hr_kernel *kernel;
    size_t scratch_size;
    HR_TRY(hr_kernel_select(&call, &kernel, &scratch_size));
    call.scratch = filled_with_nan(scratch_size);
    return kernel->run(&call);
}

void test_assert_close(const hr_tensor *got, const hr_tensor *want, double tolerance) {
    ck_assert_msg(hr_shape_equal(&got->shape, &want->shape), "the shape is %s, expected %s",
                  hr_shape_format(&got->shape).text, hr_shape_format(&want->shape).text);
    const float *a = got->data, *b = want->data;
    for (size_t i = 0; i < hr_shape_count(&want->shape); i++) {
        if (fabsf(a[i] - b[i]) <= tolerance || (isnan(a[i]) && isnan(b[i]))) continue;
        ck_abort_msg("element %zu is %.9g, expected %.9g", i, a[i], b[i]);
    }
}

static test_outputs run_and_free(hr_backend *backend, test_op op, const hr_tensor *inputs) {
    hr_error err;
    test_outputs out = {0};
    ASSERT_OK(test_run_op(backend, op, inputs, out.tensors, &err));
    hr_backend_free(backend);
    return out;
}

static test_outputs run_fast(int threads, unsigned cpu_flags, test_op op, const hr_tensor *inputs) {
    hr_error err;
    hr_backend *backend;
    ASSERT_OK(hr_cpu_backend_open(threads, cpu_flags, &backend, &err));
    return run_and_free(backend, op, inputs);
}

test_outputs test_compare_kernels(test_op op, const hr_tensor *inputs, double tolerance) {
    hr_error err;
    hr_backend *reference;
    ASSERT_OK(hr_reference_backend_open(&reference, &err));
    test_outputs want = run_and_free(reference, op, inputs);
    for (int level = -1; level < test_cpu_count(); level++) {
        unsigned flags = level < 0 ? 0 : test_cpu_flags(level);
        test_outputs alone = run_fast(1, flags, op, inputs), shared = run_fast(3, flags, op, inputs);
        for (size_t i = 0; want.tensors[i].data; i++) {
            test_assert_close(&alone.tensors[i], &want.tensors[i], tolerance);
            test_assert_close(&shared.tensors[i], &alone.tensors[i], 0);
        }
    }
    return want;
}
