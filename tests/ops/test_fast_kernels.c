/* The fast kernels against the scalar ones, at each instruction set and at several numbers of threads. */
#include "ops/harness.h"

#include <math.h>

static hr_tensor run_on(hr_backend *backend, test_op op, const hr_tensor *inputs) {
    hr_error err;
    hr_tensor out;
    ASSERT_OK(test_run_op(backend, op, inputs, &out, &err));
    hr_backend_free(backend);
    return out;
}

static hr_tensor run_fast(int threads, unsigned cpu_flags, test_op op, const hr_tensor *inputs) {
    hr_error err;
    hr_backend *backend;
    ASSERT_OK(hr_cpu_backend_open(threads, cpu_flags, &backend, &err));
    return run_on(backend, op, inputs);
}

/* Returns the scalar kernel's output. Threads may change nothing at all. */
static hr_tensor compare(test_op op, const hr_tensor *inputs, double tolerance) {
    hr_error err;
    hr_backend *reference;
    ASSERT_OK(hr_reference_backend_open(&reference, &err));
    hr_tensor want = run_on(reference, op, inputs);
    for (int level = -1; level < test_cpu_count(); level++) {
        unsigned flags = level < 0 ? 0 : test_cpu_flags(level);
        hr_tensor alone = run_fast(1, flags, op, inputs), shared = run_fast(3, flags, op, inputs);
        test_assert_close(&alone, &want, tolerance);
        test_assert_close(&shared, &alone, 0);
    }
    return want;
}

/* Sums of up to a few thousand terms below 1, in another order, and with or without fused rounding. */
static const double reordered = 2e-4;

static const struct {
    hr_shape x, weight;
    const char *params;
} convolutions[] = {
    {SHAPE(2, 1, 28, 28), SHAPE(6, 1, 5, 5), "{\"padding\": 2}"},
    {SHAPE(2, 6, 14, 14), SHAPE(16, 6, 5, 5), NULL},
    {SHAPE(19, 3, 9, 7), SHAPE(21, 3, 3, 2), "{\"stride\": [2, 3], \"padding\": [1, 0]}"},
    {SHAPE(3, 9, 5, 6), SHAPE(33, 9, 1, 1), "{\"stride\": 2}"},
    {SHAPE(1, 2, 3, 3), SHAPE(3, 2, 2, 4), "{\"padding\": [0, 4]}"},
    {SHAPE(1, 1, 1, 1), SHAPE(1, 1, 1, 1), NULL},
    {SHAPE(0, 2, 3, 3), SHAPE(3, 2, 2, 2), NULL},
};

static void compare_gradient(const char *name, const char *params, const hr_shape *result,
                             const hr_tensor *inputs) {
    char with_size[128];
    snprintf(with_size, sizeof with_size, "{\"size\": [%d, %d]%s%s", (int)result->dims[2],
             (int)result->dims[3], params ? ", " : "", params ? params + 1 : "}");
    compare((test_op){name, with_size}, inputs, reordered);
}

LOOP_TEST(convolutions_match, HR_COUNTOF(convolutions)) {
    const char *params = convolutions[_i].params;
    hr_tensor in[MOST_TEST_INPUTS] = {test_random_floats(convolutions[_i].x, 1),
                                      test_random_floats(convolutions[_i].weight, 2)};
    hr_tensor y = compare((test_op){"conv2d", params}, in, reordered);
    in[2] = test_random_floats((hr_shape)SHAPE(y.shape.dims[1]), 3);
    compare((test_op){"conv2d", params}, in, reordered);
    hr_tensor dy = test_random_floats(y.shape, 4);
    compare_gradient("conv2d_backprop_input", params, &in[0].shape, (hr_tensor[MOST_TEST_INPUTS]){dy, in[1]});
    compare_gradient("conv2d_backprop_filter", params, &in[1].shape,
                     (hr_tensor[MOST_TEST_INPUTS]){in[0], dy});
}

LOOP_TEST(pooling_matches_with_ties_and_nan, 16) {
    hr_tensor images = test_random_floats((hr_shape)SHAPE(5, 50, 6, 6 + _i), _i);
    hr_tensor in[MOST_TEST_INPUTS] = {images};
    float *x = images.data;
    for (size_t i = 0; i < hr_shape_count(&in[0].shape); i++) x[i] = x[i] > 0.9f ? NAN : roundf(2 * x[i]);
    hr_tensor y = compare((test_op){"max_pool2d", "{\"size\": 2}"}, in, 0);
    in[1] = test_random_floats(y.shape, 99);
    compare((test_op){"max_pool2d_grad", "{\"size\": 2}"}, in, 0);
}

static const int64_t products[][3] = {{1, 1, 1}, {5, 7, 3}, {64, 120, 400}, {131, 150, 70}, {3, 4, 0}};

LOOP_TEST(matrix_products_match, 4 * HR_COUNTOF(products)) {
    int64_t rows = products[_i / 4][0], columns = products[_i / 4][1], depth = products[_i / 4][2];
    bool transpose_a = _i & 1, transpose_b = _i & 2;
    hr_shape a = SHAPE(transpose_a ? depth : rows, transpose_a ? rows : depth);
    hr_shape b = SHAPE(transpose_b ? columns : depth, transpose_b ? depth : columns);
    const char *params = hr_arena_printf(test_arena(), "{\"transpose_a\": %s, \"transpose_b\": %s}",
                                         transpose_a ? "true" : "false", transpose_b ? "true" : "false");
    hr_tensor in[MOST_TEST_INPUTS] = {test_random_floats(a, 1), test_random_floats(b, 2)};
    compare((test_op){"matmul", params}, in, reordered);
}

static const hr_shape channelled[] = {SHAPE(200, 91), SHAPE(3, 5, 2), SHAPE(40, 7, 9, 11)};

LOOP_TEST(channel_operators_match, HR_COUNTOF(channelled)) {
    hr_tensor in[MOST_TEST_INPUTS] = {test_random_floats(channelled[_i], 1)};
    in[1] = compare((test_op){.name = "channel_sum"}, in, reordered);
    compare((test_op){.name = "bias_add"}, in, 0);
}
