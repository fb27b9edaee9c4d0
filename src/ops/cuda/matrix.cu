#include "ops/cuda/channels.cuh"
#include "ops/cuda/functions.cuh"
#include "ops/cuda/libraries.cuh"

extern "C" {
#include "ops/matrix.h"
}

namespace hr_cuda {

hr_status multiply(call_t call, const product &work) {
    size_t results = work.count * work.rows * work.columns;
    bool is_done = false;
    libraries *library = gpu_of(call).library;
    if (library && results > 0 && work.depth > 0) HR_TRY(library->multiply(work, &is_done, call->err));
    const product p = work;
    return for_each(call, is_done ? 0 : results, [=] __device__(size_t i) {
        size_t column = i % p.columns, row = i / p.columns % p.rows, index = i / p.columns / p.rows;
        float sum = 0;
        for (size_t k = 0; k < p.depth; k++)
            sum = fmaf(p.a.values[p.a.place(index, row, k)], p.b.values[p.b.place(index, k, column)], sum);
        p.out.values.set(p.out.place(index, row, column), sum);
    });
}

/* The matrices that follow each other at one stride in both factors make one batch. */
static hr_status matmul(call_t call) {
    const hr_matmul_params &params = params_of<hr_matmul_params>(call);
    const hr_tensor *a = call->in[0], *b = call->in[1], *out = call->out[0];
    size_t count = span_of(out, 0, out->shape.rank - 2), rows = axis_from_end(out, 2),
           columns = axis_from_end(out, 1);
    if (count_of(out) == 0) return HR_OK;
    if (b->shape.rank == 2 && !params.transpose_a) { /* the batch is just more rows */
        rows *= count;
        count = 1;
    }
    walk a_path = broadcast_walk(a, out, 2), b_path = broadcast_walk(b, out, 2);
    int a_last = HR_MAX(a_path.rank - 1, 0), b_last = HR_MAX(b_path.rank - 1, 0);
    size_t batch = HR_MIN(count, HR_MIN(a_path.lengths[a_last], b_path.lengths[b_last]));
    for (size_t first = 0; first < count; first += batch) {
        HR_TRY(multiply(call, {batch,
                               rows,
                               columns,
                               axis_from_end(a, 1 + params.transpose_a),
                               {view(a).from(a_path.offset(first)), (int64_t)axis_from_end(a, 1),
                                a_path.strides[a_last], params.transpose_a},
                               {view(b).from(b_path.offset(first)), (int64_t)axis_from_end(b, 1),
                                b_path.strides[b_last], params.transpose_b},
                               {view(out).from(first * rows * columns), (int64_t)columns,
                                (int64_t)(rows * columns), false}}));
    }
    return HR_OK;
}

static __device__ float apply_then(int then, float sum, float operand) {
    const void *const in[] = {then <= HR_THEN_RELU_GRAD ? &operand : &sum, &sum, &sum};
    float result = sum;
    switch (then) {
    case HR_THEN_MUL: lane_mul(&result, in, 1); break;
    case HR_THEN_RELU_GRAD: lane_relu_grad(&result, in, 1); break;
    case HR_THEN_RELU: lane_relu(&result, in, 1); break;
    case HR_THEN_RELU6: lane_relu6(&result, in, 1); break;
    case HR_THEN_TANH: lane_tanh(&result, in, 1); break;
    case HR_THEN_SIGMOID: lane_sigmoid(&result, in, 1); break;
    case HR_THEN_SILU: lane_silu(&result, in, 1); break;
    case HR_THEN_EXACT_GELU: lane_exact_gelu(&result, in, 1); break;
    case HR_THEN_TANH_GELU: lane_tanh_gelu(&result, in, 1); break;
    }
    return result;
}

/* The rows of a transposed left factor are the columns that are stored. */
struct row_sums {
    scratch room;
    channel_layout layout;
    float *partials;

    explicit row_sums(call_t call)
        : room(call), layout(around_axis(call->in[0], -1)),
          partials(room.take<float>(
              params_of<hr_fused_matmul_params>(call).gives_row_sums ? partial_count(call, layout) : 0)) {
    }
};

static hr_status fused_matmul(call_t call) {
    const hr_fused_matmul_params params = params_of<hr_fused_matmul_params>(call);
    HR_TRY(matmul(call));
    row_sums sums(call);
    if (params.gives_row_sums)
        HR_TRY(sum_channels(call, sums.layout, sums.partials, call->in[0], call->out[1], 1));
    if (!params.has_bias && !params.has_addend && params.then == HR_THEN_NOTHING) return HR_OK;
    const hr_tensor *const *rest = call->in + 2;
    view bias = params.has_bias ? *rest++ : NULL, addend = params.has_addend ? *rest++ : NULL,
         operand = *rest;
    view out = call->out[0], slope = params.gives_slope ? call->out[1] : NULL;
    size_t columns = axis_from_end(call->out[0], 1);
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        float sum = out[i] + (bias.data ? bias[i % columns] : 0) + (addend.data ? addend[i] : 0);
        if (slope.data) slope.set(i, gelu_slope(sum, params.then == HR_THEN_TANH_GELU));
        out.set(i, apply_then(params.then, sum, operand.data ? operand[i] : 0));
    });
}

const named_kernel matrix_kernels[] = {
    {"matmul", matmul},
    {"fused_matmul", fused_matmul, room_of<row_sums>},
    {},
};

} // namespace hr_cuda
