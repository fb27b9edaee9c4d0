/* The fast convolutions, on 8-bit numbers and on floats, against plain loops. They are called without a graph
 * or a backend's table, so that these tests also run under emulation. */
#include "ops/cpu/cpu.h"
#include "ops/integers/integers.h"
#include "support/helpers.h"
#include "support/test.h"

#include <math.h>

typedef struct {
    int64_t batch, height, width, channels, filters, size, stride, padding, dilation, groups;
} layer;

static const layer layers[] = {
    {2, 13, 11, 3, 20, 7, 2, 3, 1, 1},  /* runs of an odd length */
    {1, 7, 7, 70, 35, 3, 1, 1, 1, 1},   /* Winograd's, making its filters' points as it goes */
    {1, 14, 13, 131, 8, 3, 1, 0, 1, 1}, /* the same, with more tiles */
    {3, 18, 15, 9, 33, 3, 1, 2, 1, 1},  /* and keeping them */
    {2, 9, 8, 16, 64, 1, 2, 0, 1, 1},   {2, 9, 10, 6, 10, 3, 1, 2, 2, 2}, {1, 5, 5, 4, 8, 2, 3, 0, 1, 4},
    {2, 9, 7, 37, 37, 3, 1, 1, 1, 37},  {1, 11, 9, 8, 8, 5, 2, 2, 1, 8},  {101, 1, 1, 33, 70, 1, 1, 0, 1, 1},
};

/* The portable routines come first. */
static unsigned flags_of(int index) {
    return index == 0 ? 0 : test_cpu_flags(index - 1);
}

static hr_conv2d_params window_of(const layer *l) {
    return (hr_conv2d_params){{&l->stride, 1}, {&l->padding, 1}, {&l->dilation, 1}, .groups = l->groups};
}

static hr_tensor random_tensor(hr_arena *arena, hr_dtype dtype, hr_shape shape, uint64_t seed) {
    hr_tensor tensor;
    ck_assert(hr_tensor_alloc(&tensor, dtype, &shape, arena, NULL) == HR_OK);
    for (size_t i = 0; i < hr_shape_count(&shape); i++) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        if (dtype == HR_F32)
            ((float *)tensor.data)[i] = (float)(seed >> 40) * 0x1p-23f - 1;
        else
            ((uint8_t *)tensor.data)[i] = (uint8_t)(seed >> 56);
    }
    return tensor;
}

typedef struct {
    hr_arena *arena;
    const hr_op *op;
    const void *params;
    hr_tensor in[4];
    size_t count;
} use;

static hr_tensor run(const use *u, const hr_kernel *const *families, unsigned cpu_flags, int threads) {
    hr_cpu_backend cpu = {{.name = "test", .families = families}, .cpu_flags = cpu_flags};
    ck_assert(hr_parallel_create(threads, &cpu.pool, NULL) == HR_OK);
    const hr_tensor *in[8] = {0};
    hr_type types[4], result;
    const hr_type *known[8] = {0};
    for (size_t i = 0; i < u->count; i++) {
        in[i] = &u->in[i];
        types[i] = hr_type_of_tensor(in[i]);
        known[i] = &types[i];
    }
    ck_assert(u->op->infer(u->params, known, &result, NULL) == HR_OK);
    hr_tensor out = random_tensor(u->arena, result.dtype, result.shape, cpu_flags + threads);
    void *state = NULL;
    hr_kernel_call call = {
        &cpu.backend,      u->op,          u->params, in, (const hr_tensor *[]){&out, NULL},
        .arena = u->arena, .state = &state};
    const hr_kernel *kernel;
    size_t scratch_size;
    ck_assert(hr_kernel_select(&call, &kernel, &scratch_size) == HR_OK);
    call.scratch = random_tensor(u->arena, HR_U8, (hr_shape){1, {(int64_t)scratch_size + 64}}, 1).data;
    ck_assert(kernel->run(&call) == HR_OK);
    hr_parallel_free(cpu.pool);
    return out;
}

static void assert_as_plain(const use *u, unsigned cpu_flags) {
    const hr_kernel *const plain[] = {hr_integer_kernels, hr_quantization_kernels, NULL};
    const hr_kernel *const fast[] = {hr_integer_winograd_kernels, hr_integer_product_kernels,
                                     hr_integer_elementwise_kernels, NULL};
    hr_tensor want = run(u, plain, 0, 1);
    for (int threads = 1; threads <= 3; threads += 2)
        ck_assert_msg(memcmp(run(u, fast, cpu_flags, threads).data, want.data, hr_tensor_bytes(&want)) == 0,
                      "%s of %s differs on %d threads", u->op->descriptor.name,
                      hr_shape_format(&u->in[0].shape).text, threads);
}

static use convolution_of(hr_arena *arena, const layer *l, hr_dtype dtype, const void *params) {
    hr_shape by_filter = {1, {l->filters}};
    return (use){arena,
                 &hr_op_integer_conv2d,
                 params,
                 {random_tensor(arena, dtype, (hr_shape){4, {l->batch, l->height, l->width, l->channels}}, 1),
                  random_tensor(arena, HR_I8,
                                (hr_shape){4, {l->filters, l->channels / l->groups, l->size, l->size}}, 2),
                  random_tensor(arena, HR_F32, by_filter, 3), random_tensor(arena, HR_F32, by_filter, 4)},
                 4};
}

LOOP_TEST(integer_convolutions_give_the_plain_bits, 1 + test_cpu_count()) {
    static const hr_requantization results[] = {
        {HR_U8, 77, -77, 178}, {HR_I8, -5, 0, 90.5}, {HR_F32, 0, -INFINITY, 50}};
    for (size_t i = 0; i < HR_COUNTOF(layers) * HR_COUNTOF(results); i++) {
        hr_arena arena = {0};
        const layer *l = &layers[i / HR_COUNTOF(results)];
        hr_integer_conv2d_params params = {window_of(l), i % 2 ? -100 : 3, results[i % HR_COUNTOF(results)]};
        use u = convolution_of(&arena, l, i % 2 ? HR_I8 : HR_U8, &params);
        for (int64_t f = 0; f < l->filters; f++) /* so that few results are limited */
            ((float *)u.in[2].data)[f] /= 100 * sqrtf((float)hr_shape_span(&u.in[1].shape, 1, 4));
        assert_as_plain(&u, flags_of(_i));
        hr_arena_free(&arena);
    }
}

/* 114 channels are the most that Winograd's method can take with such weights, and one more goes elsewhere.
 */
LOOP_TEST(the_largest_sums_are_exact, 1 + test_cpu_count()) {
    for (int i = 0; i < 8; i++) {
        hr_arena arena = {0};
        layer l = {1, 10, 10, 114 + i % 2, 8, 3, 1, 0, 1, 1};
        int zero = i & 2 ? 255 : 0, weight = i & 4 ? -128 : 127;
        hr_integer_conv2d_params params = {window_of(&l), zero, {HR_F32, 0, -INFINITY, INFINITY}};
        use u = convolution_of(&arena, &l, HR_U8, &params);
        memset(u.in[0].data, 255 - zero, hr_tensor_bytes(&u.in[0]));
        memset(u.in[1].data, weight, hr_tensor_bytes(&u.in[1]));
        u.in[2].data = (float[]){1, 1, 1, 1, 1, 1, 1, 1};
        u.in[3].data = (float[8]){0};
        const hr_kernel *const fast[] = {hr_integer_winograd_kernels, hr_integer_product_kernels, NULL};
        hr_tensor got = run(&u, fast, flags_of(_i), 1);
        for (size_t k = 0; k < hr_shape_count(&got.shape); k++)
            ck_assert(((float *)got.data)[k] == (float)(9 * l.channels * (255 - 2 * zero) * weight));
        hr_arena_free(&arena);
    }
}

LOOP_TEST(sums_and_quantisation_give_the_plain_bits, 1 + test_cpu_count()) {
    hr_arena arena = {0};
    hr_shape shape = {1, {HR_ELEMENTS_A_PIECE + 77}};
    hr_integer_add_params params = {9, -20, 0.5, 0.75, {HR_U8, 31, -31, 224}};
    assert_as_plain(&(use){&arena,
                           &hr_op_integer_add,
                           &params,
                           {random_tensor(&arena, HR_U8, shape, 1), random_tensor(&arena, HR_I8, shape, 2)},
                           2},
                    flags_of(_i));
    hr_tensor x = random_tensor(&arena, HR_F32, shape, 3), scale = {HR_F32, .data = &(float){0x1p-7f}},
              zero = {HR_I8, .data = &(int8_t){11}};
    memcpy(x.data, (float[]){NAN, INFINITY, -INFINITY, 0x1p-8f, 0x3p-8f, 3e38f}, 6 * sizeof(float));
    assert_as_plain(&(use){&arena, &hr_op_quantize_linear, &(hr_axis_params){1}, {x, scale, zero}, 3},
                    flags_of(_i));
    hr_arena_free(&arena);
}

static hr_tensor as_floats(hr_arena *arena, const hr_tensor *bytes) {
    hr_tensor floats = random_tensor(arena, HR_F32, bytes->shape, 0);
    for (size_t i = 0; i < hr_shape_count(&bytes->shape); i++)
        ((float *)floats.data)[i] = (float)hr_tensor_integer(bytes, i);
    return floats;
}

/* On whole numbers, the plain integer kernel gives the exact answer. */
LOOP_TEST(float_convolutions_agree_whether_or_not_they_pack_once, 1 + test_cpu_count()) {
    const hr_kernel *const plain[] = {hr_integer_kernels, NULL};
    const hr_kernel *const fast[] = {hr_depthwise_kernels, hr_winograd_kernels,
                                     hr_product_convolution_kernels, NULL};
    for (size_t i = 0; i < 2 * HR_COUNTOF(layers); i++) {
        hr_arena arena = {0};
        const layer *l = &layers[i / 2];
        hr_integer_conv2d_params exact = {window_of(l), 0, {HR_F32, 0, -INFINITY, INFINITY}};
        use whole = convolution_of(&arena, l, HR_I8, &exact);
        hr_conv2d_last_params params = {window_of(l), .has_constant_weight = i % 2};
        use u = {&arena,
                 &hr_op_conv2d_last,
                 &params,
                 {as_floats(&arena, &whole.in[0]), as_floats(&arena, &whole.in[1]), whole.in[3], whole.in[2]},
                 4};
        hr_tensor want = run(&whole, plain, 0, 1), got = run(&u, fast, flags_of(_i), 1);
        double typical = 128 * 128 / 3.0 * sqrt((double)hr_shape_span(&u.in[1].shape, 1, 4));
        for (size_t k = 0; k < hr_shape_count(&want.shape); k++)
            ck_assert_msg(fabsf(((float *)got.data)[k] - ((float *)want.data)[k]) < 1e-4 * typical,
                          "case %zu differs at %zu", i, k);
        ck_assert_mem_eq(run(&u, fast, flags_of(_i), 3).data, got.data, hr_tensor_bytes(&got));
        hr_arena_free(&arena);
    }
}
