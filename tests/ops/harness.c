#include "ops/harness.h"

#include "core/random.h"

#include <math.h>

test_bound_op test_bind_op(test_op op) {
    hr_error err;
    const hr_descriptor *descriptor;
    ASSERT_OK(hr_registry_find(&hr_op_registry, op.name, &descriptor, &err));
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
    hr_kernel_call call = {.backend = backend, .params = bound.params, .err = err};
    hr_type in_types[HR_MAX_INPUTS], out_types[HR_MAX_OUTPUTS];
    const hr_type *in[HR_MAX_INPUTS] = {0};
    for (size_t i = 0; i < HR_MAX_INPUTS && inputs[i].data; i++) {
        in_types[i] = (hr_type){inputs[i].dtype, inputs[i].shape};
        in[i] = &in_types[i];
        call.in[i] = &inputs[i];
    }
    HR_TRY(bound.op->infer(bound.params, in, out_types, err));
    if (bound.op->storage == HR_STORAGE_UPDATE) {
        *out = inputs[0];
        for (size_t i = 0; i < bound.op->outputs; i++) call.out[i] = &inputs[i];
    } else {
        *out = (hr_tensor){out_types[0].dtype, out_types[0].shape, NULL};
        out->data = filled_with_nan(hr_tensor_bytes(out));
        call.out[0] = out;
    }
    const hr_kernel *kernel;
    size_t scratch_size;
    HR_TRY(hr_kernel_select(bound.op, &call, &kernel, &scratch_size));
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
