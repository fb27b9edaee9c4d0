/* The fast kernels against the scalar ones, at each instruction set and at several numbers of threads. */
#include "ops/harness.h"

#include <math.h>

static hr_tensor compare(test_op op, const hr_tensor *inputs, double tolerance) {
    return test_compare_kernels(op, inputs, tolerance).tensors[0];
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
    char with_size[160];
    snprintf(with_size, sizeof with_size, "{\"size\": [%d, %d]%s%s", (int)result->dims[2],
             (int)result->dims[3], params ? ", " : "", params ? params + 1 : "}");
    compare((test_op){name, with_size}, inputs, reordered);
}

static void compare_convolution(hr_shape x, hr_shape weight, const char *params) {
    hr_tensor in[MOST_TEST_INPUTS] = {test_random_floats(x, 1), test_random_floats(weight, 2)};
    in[2] = test_random_floats((hr_shape)SHAPE(weight.dims[0]), 3);
    hr_tensor dy = test_random_floats(compare((test_op){"conv2d", params}, in, reordered).shape, 4);
    compare_gradient("conv2d_backprop_input", params, &x, (hr_tensor[MOST_TEST_INPUTS]){dy, in[1]});
    compare_gradient("conv2d_backprop_filter", params, &weight, (hr_tensor[MOST_TEST_INPUTS]){in[0], dy});
}

LOOP_TEST(convolutions_match, HR_COUNTOF(convolutions)) {
    compare_convolution(convolutions[_i].x, convolutions[_i].weight, convolutions[_i].params);
}

static int draw(unsigned *seed, int least, int most) {
    return least + rand_r(seed) % (most - least + 1);
}

/* In turn: Winograd, depthwise, in groups, and plain. */
LOOP_TEST(convolutions_of_random_shapes_match, 32) {
    unsigned seed = (unsigned)_i;
    bool is_winograd = _i % 4 == 0, is_depthwise = _i % 4 == 1;
    int groups = is_depthwise ? draw(&seed, 2, 50) : _i % 4 == 2 ? draw(&seed, 2, 3) : 1;
    int channels = is_depthwise ? 1 : draw(&seed, is_winograd ? 16 : 1, 20);
    int filters = is_depthwise ? 1 : draw(&seed, is_winograd ? 8 : 1, 35);
    int size[2], stride[2], padding[2], dilation[2], side[2];
    for (int axis = 0; axis < 2; axis++) {
        size[axis] = is_winograd ? 3 : draw(&seed, 1, 4);
        stride[axis] = is_winograd ? 1 : draw(&seed, 1, 3);
        dilation[axis] = is_winograd ? 1 : draw(&seed, 1, 2);
        padding[axis] = draw(&seed, 0, 3);
        int reach = (size[axis] - 1) * dilation[axis] + 1;
        side[axis] = HR_MAX(reach - 2 * padding[axis], 1);
        side[axis] += draw(&seed, 0, is_depthwise ? 20 : 7);
    }
    char params[128];
    snprintf(params, sizeof params,
             "{\"stride\": [%d, %d], \"padding\": [%d, %d], \"dilation\": [%d, %d], \"groups\": %d}",
             stride[0], stride[1], padding[0], padding[1], dilation[0], dilation[1], groups);
    int64_t batch = draw(&seed, 1, 3), all_channels = (int64_t)groups * channels,
            all_filters = (int64_t)groups * filters;
    compare_convolution((hr_shape)SHAPE(batch, all_channels, side[0], side[1]),
                        (hr_shape)SHAPE(all_filters, channels, size[0], size[1]), params);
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
