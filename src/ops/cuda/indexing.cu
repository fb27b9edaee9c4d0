/* The operators that take indices. All are checked, and put in the scratch, before anything is written. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/arrays/scatter.h"
#include "ops/shape.h"
}

namespace hr_cuda {

static const char OUTSIDE[] = "element %.0f of the indices is %.0f, outside an axis of length %.0f";

/* Between a table [outer, length, inner] and slices [outer, count, inner]. */
struct lookup {
    scratch room;
    size_t count;
    size_t *indices;
    int *is_bad;
    view updates; /* a copy of overwrite's, since a variable may be its own update */

    explicit lookup(call_t call)
        : room(call), count(count_of(call->in[1])), indices(room.take<size_t>(count)),
          is_bad(room.take<int>(1)) {
        const hr_tensor *given = call->op->storage == HR_STORAGE_UPDATE ? call->in[2] : NULL;
        if (given && count_of(given) == count_of(call->in[0]))
            updates = room.take(count_of(given), given->dtype);
    }
};

static hr_status read_indices(call_t call, lookup l, size_t length) {
    view given = call->in[1];
    fault_report report(call, OUTSIDE);
    HR_CUDA_TRY(cudaMemsetAsync(l.is_bad, 0, sizeof *l.is_bad, gpu_of(call).stream), call->err);
    return for_each(call, l.count, [=] __device__(size_t i) {
        l.indices[i] = (size_t)given.integer(i);
        if (l.indices[i] < length) return;
        report((double)i, (double)given.integer(i), (double)length);
        atomicOr(l.is_bad, 1);
    });
}

static hr_status gather(call_t call) {
    lookup l(call);
    around table = around_axis(call->in[0], params_of<hr_axis_params>(call).axis);
    view x = call->in[0], out = call->out[0];
    HR_TRY(read_indices(call, l, table.length));
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        size_t row = i / table.inner;
        if (!*l.is_bad)
            out.copy(i, x,
                     (row / l.count * table.length + l.indices[row % l.count]) * table.inner +
                         i % table.inner);
    });
}

enum merging { SUM, MINIMUM, LAST };

static __device__ void merge(merging how, const view &table, size_t at, const view &slices, size_t from) {
    if (how == LAST) {
        table.copy(at, slices, from);
    } else if (table.holds_floats()) {
        float kept = table[at], x = slices[from];
        table.set(at, how == SUM ? kept + x : kept < x || isnan(kept) ? kept : x);
    } else {
        int64_t kept = table.integer(at), x = slices.integer(from);
        table.set_integer(at, how == SUM ? (int64_t)((uint64_t)kept + (uint64_t)x) : HR_MIN(kept, x));
    }
}

/* A thread owns one column of a band of the table's rows and reads all the indices, so terms keep their
 * order. */
static hr_status scatter_slices(call_t call, lookup l, around table, view slices, merging how) {
    HR_TRY(read_indices(call, l, table.length));
    size_t columns = table.outer * table.inner;
    if (columns * table.length == 0) return HR_OK;
    size_t bands = HR_CLAMP(threads_at_once(call) / columns, 1, table.length);
    view out = call->out[0];
    double start = how == SUM ? 0 : out.dtype == HR_I32 ? INT32_MAX : (double)INFINITY;
    return for_each(call, columns * bands, [=] __device__(size_t thread) {
        if (*l.is_bad) return;
        size_t column = thread % table.inner, band = thread / table.inner % bands,
               outer = thread / table.inner / bands;
        size_t first = band * table.length / bands, end = (band + 1) * table.length / bands;
        size_t top = outer * table.length * table.inner + column;
        for (size_t row = first; how != LAST && row < end; row++)
            out.set_number(top + row * table.inner, start);
        for (size_t slice = 0; slice < l.count; slice++) {
            size_t row = l.indices[slice];
            if (row >= first && row < end)
                merge(how, out, top + row * table.inner, slices,
                      (outer * l.count + slice) * table.inner + column);
        }
    });
}

template <merging HOW> static hr_status scatter(call_t call) {
    return scatter_slices(call, lookup(call),
                          around_axis(call->out[0], params_of<hr_scatter_params>(call).axis), call->in[0],
                          HOW);
}

static hr_status overwrite(call_t call) {
    lookup l(call);
    const hr_tensor *variable = call->out[0];
    int64_t axes = params_of<hr_overwrite_params>(call).axes;
    bool is_own_update = call->in[2]->data == variable->data && l.updates.data;
    if (is_own_update) HR_TRY(copy_bytes(call, l.updates.data, variable->data, bytes_of(variable)));
    around table = {1, span_of(variable, 0, axes), span_of(variable, axes, variable->shape.rank)};
    return scatter_slices(call, l, table, is_own_update ? l.updates : view(call->in[2]), LAST);
}

static hr_status flat_index(call_t call) {
    hr_int_list list = params_of<hr_shape_params>(call).shape;
    hr_shape shape = {(int)list.count};
    for (size_t axis = 0; axis < list.count; axis++) shape.dims[axis] = list.values[axis];
    view indices = call->in[0], out = call->out[0];
    fault_report report(call, OUTSIDE);
    return for_each(call, count_of(call->out[0]), [=] __device__(size_t i) {
        uint64_t flat = 0;
        for (int axis = 0; axis < shape.rank; axis++) {
            int64_t index = indices.integer(i * shape.rank + axis);
            if (index < 0 || index >= shape.dims[axis])
                report((double)(i * shape.rank + axis), (double)index, (double)shape.dims[axis]);
            flat = flat * shape.dims[axis] + index;
        }
        out.set_integer(i, (int64_t)flat);
    });
}

struct permutation {
    scratch room;
    size_t count;
    int *is_seen;

    explicit permutation(call_t call)
        : room(call), count(count_of(call->in[0])), is_seen(room.take<int>(count)) {
    }
};

static hr_status invert_permutation(call_t call) {
    permutation p(call);
    view x = call->in[0], inverse = call->out[0];
    fault_report outside(call, OUTSIDE), repeated(call, "the permutation holds %.0f twice");
    if (p.count)
        HR_CUDA_TRY(cudaMemsetAsync(p.is_seen, 0, p.count * sizeof(int), gpu_of(call).stream), call->err);
    return for_each(call, p.count, [=] __device__(size_t i) {
        int64_t index = x.integer(i);
        if ((size_t)index >= p.count)
            outside((double)i, (double)index, (double)p.count);
        else if (atomicExch(&p.is_seen[index], 1))
            repeated((double)index);
        else
            inverse.set_integer(index, i);
    });
}

const named_kernel indexing_kernels[] = {
    {"gather", gather, room_of<lookup>},
    {"scatter_sum", scatter<SUM>, room_of<lookup>, FLOAT32_ONLY},
    {"scatter_min", scatter<MINIMUM>, room_of<lookup>},
    {"overwrite", overwrite, room_of<lookup>},
    {"flat_index", flat_index},
    {"invert_permutation", invert_permutation, room_of<permutation>},
    {},
};

} // namespace hr_cuda
