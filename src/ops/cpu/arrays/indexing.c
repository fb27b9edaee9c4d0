/* The operators that take indices. All indices are checked, and put in the scratch, before anything is
 * written. */
#include "ops/arrays/gather.h"
#include "ops/arrays/ranking.h"
#include "ops/arrays/scatter.h"
#include "ops/cpu/arrays/strided.h"
#include "ops/cpu/cpu.h"
#include "ops/shape.h"

#include <math.h>

static hr_status read_index(const hr_tensor *indices, size_t at, size_t length, size_t *out, hr_error *err) {
    int64_t index = hr_tensor_integer(indices, at);
    *out = (size_t)index;
    if (*out < length) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE,
                   "element %zu of the indices is %" PRId64 ", outside an axis of length %zu", at, index,
                   length);
}

static hr_status room_for_indices(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = hr_shape_count(&call->in[1]->shape) * sizeof(size_t);
    return HR_OK;
}

/* Between a table [outer, length, inner] and slices [outer, count, inner]. */
typedef struct {
    const hr_tensor *in, *out;
    hr_around table;
    const size_t *indices;
    size_t count;
    bool is_minimum;
    size_t bands; /* that a scatter cuts `length` into */
} lookup;

static hr_status start_lookup(const hr_kernel_call *call, hr_around table, lookup *out) {
    size_t *indices = call->scratch;
    *out = (lookup){call->in[0], call->out[0], table, indices, .count = hr_shape_count(&call->in[1]->shape)};
    for (size_t i = 0; i < out->count; i++)
        HR_TRY(read_index(call->in[1], i, table.length, &indices[i], call->err));
    return HR_OK;
}

HR_ALWAYS_INLINE void pick_rows(uint8_t *to, const uint8_t *table, const size_t *indices, size_t count,
                                size_t row_size) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * row_size, table + indices[i] * row_size, row_size);
}

static void gather_rows(const void *context, hr_piece piece) {
    const lookup *l = context;
    size_t row_size = l->table.inner * hr_dtype_size(l->in->dtype);
    for (size_t row = piece.begin, count; row < piece.end; row += count) {
        const uint8_t *table = (const uint8_t *)l->in->data + row / l->count * l->table.length * row_size;
        uint8_t *to = (uint8_t *)l->out->data + row * row_size;
        size_t first = row % l->count;
        count = HR_MIN(l->count - first, piece.end - row);
        if (l->table.inner == 1)
            HR_WITH_ELEMENT_SIZE(row_size, pick_rows, to, table, l->indices + first, count);
        else
            pick_rows(to, table, l->indices + first, count, row_size);
    }
}

static hr_status gather(const hr_kernel_call *call) {
    lookup l;
    HR_TRY(start_lookup(
        call, hr_around_axis(&call->in[0]->shape, ((const hr_axis_params *)call->params)->axis), &l));
    if (l.table.inner > 0)
        hr_parallel_for(hr_cpu_of(call)->pool, l.table.outer * l.count,
                        HR_CEIL_DIV(2 * HR_ELEMENTS_A_PIECE, l.table.inner), gather_rows, &l);
    return HR_OK;
}

/* Rows [first, end) of one table, and the slices that fall in it. */
typedef struct {
    size_t table, slices; /* where each begins, in elements */
    size_t first, end;
} band;

static void scatter_floats(const lookup *l, band b) {
    size_t inner = l->table.inner;
    float *table = (float *)l->out->data + b.table;
    if (l->is_minimum)
        for (size_t i = b.first * inner; i < b.end * inner; i++) table[i] = INFINITY;
    else
        memset(table + b.first * inner, 0, (b.end - b.first) * inner * sizeof *table);
    for (size_t slice = 0; slice < l->count; slice++) {
        if (l->indices[slice] < b.first || l->indices[slice] >= b.end) continue;
        float *restrict row = table + l->indices[slice] * inner;
        const float *restrict x = (const float *)l->in->data + b.slices + slice * inner;
        if (l->is_minimum)
            for (size_t i = 0; i < inner; i++) row[i] = row[i] < x[i] || isnan(row[i]) ? row[i] : x[i];
        else
            for (size_t i = 0; i < inner; i++) row[i] += x[i];
    }
}

static void scatter_integers(const lookup *l, band b) {
    size_t inner = l->table.inner;
    hr_tensor out = *l->out;
    int64_t largest = out.dtype == HR_I32 ? INT32_MAX : INT64_MAX;
    for (size_t i = b.first * inner; i < b.end * inner; i++)
        hr_tensor_set_integer(&out, b.table + i, l->is_minimum ? largest : 0);
    for (size_t slice = 0; slice < l->count; slice++) {
        if (l->indices[slice] < b.first || l->indices[slice] >= b.end) continue;
        for (size_t i = 0, at = b.table + l->indices[slice] * inner; i < inner; i++, at++) {
            int64_t kept = hr_tensor_integer(&out, at),
                    x = hr_tensor_integer(l->in, b.slices + slice * inner + i);
            hr_tensor_set_integer(&out, at,
                                  l->is_minimum ? HR_MIN(kept, x) : (int64_t)((uint64_t)kept + (uint64_t)x));
        }
    }
}

static void scatter_bands(const void *context, hr_piece piece) {
    const lookup *l = context;
    size_t length = l->table.length, inner = l->table.inner;
    for (size_t item = piece.begin; item < piece.end; item++) {
        size_t outer = item / l->bands, nth = item % l->bands;
        band b = {outer * length * inner, outer * l->count * inner, nth * length / l->bands,
                  (nth + 1) * length / l->bands};
        (l->out->dtype == HR_F32 ? scatter_floats : scatter_integers)(l, b);
    }
}

/* Threads own rows of the result, so each row's terms keep their order. Every band reads all the indices,
 * which limits how many are worth having. */
static hr_status scatter(const hr_kernel_call *call) {
    enum { MOST_BANDS = 32, ELEMENTS_AN_INDEX = 8 };
    lookup l;
    HR_TRY(start_lookup(
        call, hr_around_axis(&call->out[0]->shape, ((const hr_scatter_params *)call->params)->axis), &l));
    if (hr_shape_count(&l.out->shape) == 0) return HR_OK;
    l.is_minimum = call->op == &hr_op_scatter_min;
    size_t work = (l.table.length + l.count) * l.table.inner;
    size_t affordable = work / HR_MAX(l.count * ELEMENTS_AN_INDEX, HR_ELEMENTS_A_PIECE);
    l.bands = HR_CLAMP(affordable, 1, MOST_BANDS);
    hr_parallel_for(hr_cpu_of(call)->pool, l.table.outer * l.bands, HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, work),
                    scatter_bands, &l);
    return HR_OK;
}

static hr_status overwrite(const hr_kernel_call *call) {
    const hr_shape *shape = &call->out[0]->shape;
    int axes = (int)((const hr_overwrite_params *)call->params)->axes;
    lookup l;
    hr_around table = {1, hr_shape_span(shape, 0, axes), hr_shape_span(shape, axes, shape->rank)};
    HR_TRY(start_lookup(call, table, &l));
    size_t row_size = table.inner * hr_dtype_size(l.out->dtype);
    const uint8_t *updates = call->in[2]->data;
    if (row_size == 0 || l.count == 0) return HR_OK;
    if (updates == l.out->data) /* a variable may be its own update */
        updates = memcpy((size_t *)call->scratch + l.count, updates, l.count * row_size);
    for (size_t i = 0; i < l.count; i++)
        memcpy((uint8_t *)l.out->data + l.indices[i] * row_size, updates + i * row_size, row_size);
    return HR_OK;
}

static hr_status prepare_overwrite(const hr_kernel_call *call, size_t *scratch_size) {
    HR_TRY(room_for_indices(call, scratch_size));
    size_t size = hr_tensor_bytes(call->in[2]);
    if (size == hr_tensor_bytes(call->in[0])) *scratch_size += size;
    return HR_OK;
}

static hr_status flat_index(const hr_kernel_call *call) {
    hr_int_list shape = ((const hr_shape_params *)call->params)->shape;
    int64_t *flat = call->out[0]->data;
    for (size_t i = 0, count = hr_shape_count(&call->out[0]->shape); i < count; i++) {
        flat[i] = 0;
        for (size_t axis = 0, index; axis < shape.count; axis++) {
            HR_TRY(read_index(call->in[0], i * shape.count + axis, (size_t)shape.values[axis], &index,
                              call->err));
            flat[i] = flat[i] * shape.values[axis] + (int64_t)index;
        }
    }
    return HR_OK;
}

static hr_status room_for_flags(const hr_kernel_call *call, size_t *scratch_size) {
    *scratch_size = hr_shape_count(&call->in[0]->shape) * sizeof(bool);
    return HR_OK;
}

static hr_status invert_permutation(const hr_kernel_call *call) {
    hr_tensor inverse = *call->out[0];
    size_t count = hr_shape_count(&inverse.shape);
    bool *is_seen = call->scratch;
    for (size_t i = 0; i < count; i++) is_seen[i] = false;
    for (size_t i = 0, index; i < count; i++) {
        HR_TRY(read_index(call->in[0], i, count, &index, call->err));
        if (is_seen[index]) return hr_fail(call->err, HR_ERR_TYPE, "the permutation holds %zu twice", index);
        is_seen[index] = true;
        hr_tensor_set_integer(&inverse, index, (int64_t)i);
    }
    return HR_OK;
}

const hr_kernel hr_indexing_kernels[] = {
    {&hr_op_gather, .prepare = room_for_indices, .run = gather, .takes_halves = true},
    {&hr_op_scatter_sum, .prepare = room_for_indices, .run = scatter},
    {&hr_op_scatter_min, .prepare = room_for_indices, .run = scatter},
    {&hr_op_overwrite, .prepare = prepare_overwrite, .run = overwrite, .takes_halves = true},
    {&hr_op_flat_index, .run = flat_index},
    {&hr_op_invert_permutation, .prepare = room_for_flags, .run = invert_permutation},
    {0},
};
