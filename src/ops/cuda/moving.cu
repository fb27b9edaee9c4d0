/* The operators that are strided copies. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/arrays/concat.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
}

namespace hr_cuda {

hr_status copy_strided(call_t call, size_t count, view to, walk to_path, view from, walk from_path) {
    return for_each(call, count,
                    [=] __device__(size_t i) { to.copy(to_path.offset(i), from, from_path.offset(i)); });
}

static int64_t stride_of(const hr_tensor *tensor, int64_t axis) {
    return span_of(tensor, axis + 1, tensor->shape.rank);
}

/* Between all of `small`, in its order, and the elements of `large` along `path`. */
static hr_status copy_part(call_t call, const hr_tensor *small, view large, const walk &path,
                           bool fills_large) {
    size_t count = count_of(small);
    walk whole = walk().then(count, 1);
    return fills_large ? copy_strided(call, count, large, path, small, whole)
                       : copy_strided(call, count, small, whole, large, path);
}

static hr_status assign(call_t call) {
    return copy_bytes(call, call->out[0]->data, call->in[1]->data, bytes_of(call->out[0]));
}

static hr_status broadcast_to(call_t call) {
    return copy_part(call, call->out[0], call->in[0], broadcast_walk(call->in[0], call->out[0]), false);
}

static hr_status permute(call_t call) {
    const int64_t *perm = params_of<hr_transpose_params>(call).perm.values;
    const hr_tensor *x = call->in[0], *y = call->out[0];
    walk path;
    for (int axis = 0; axis < y->shape.rank; axis++) path.then(y->shape.dims[axis], stride_of(x, perm[axis]));
    return copy_part(call, y, x, path, false);
}

static hr_status copy_grid(call_t call, const hr_tensor *small, const hr_tensor *large, bool fills_large) {
    if (count_of(small) == 0) return HR_OK;
    const hr_grid_params &params = params_of<hr_grid_params>(call);
    walk path;
    int64_t corner = 0;
    for (int axis = 0; axis < small->shape.rank; axis++) {
        corner += params.begin.values[axis] * stride_of(large, axis);
        path.then(small->shape.dims[axis], params.step.values[axis] * stride_of(large, axis));
    }
    return copy_part(call, small, view(large).from(corner), path, fills_large);
}

static hr_status extract(call_t call) {
    return copy_grid(call, call->out[0], call->in[0], false);
}

static hr_status embed(call_t call) {
    view y = call->out[0];
    double value = params_of<hr_grid_params>(call).value;
    auto fill = [=] __device__(size_t i) { y.set_number(i, value); };
    HR_TRY(for_each(call, count_of(call->out[0]), fill));
    return copy_grid(call, call->in[0], call->out[0], true);
}

static hr_status copy_parts(call_t call, const hr_tensor *const *parts, const hr_tensor *whole, int64_t axis,
                            bool fills_whole) {
    around shape = around_axis(whole, axis);
    for (size_t offset = 0; *parts && count_of(whole) > 0; parts++) {
        size_t width = around_axis(*parts, axis).length * shape.inner;
        walk path = walk().then(shape.outer, shape.length * shape.inner).then(width, 1);
        HR_TRY(copy_part(call, *parts, view(whole).from(offset), path, fills_whole));
        offset += width;
    }
    return HR_OK;
}

static hr_status concat(call_t call) {
    return copy_parts(call, call->in, call->out[0], params_of<hr_axis_params>(call).axis, true);
}
static hr_status split(call_t call) {
    return copy_parts(call, call->out, call->in[0], params_of<hr_parts_params>(call).axis, false);
}

const named_kernel moving_kernels[] = {
    {"assign", assign},   {"broadcast_to", broadcast_to},
    {"permute", permute}, {"extract", extract},
    {"embed", embed},     {"concat", concat},
    {"split", split},     {},
};

} // namespace hr_cuda
