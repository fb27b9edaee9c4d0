#include "ops/matrix.h"
#include "core/cpu.h"
#include "ops/cpu/blas.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/gemm.h"

#include <limits.h>

/* A batch of products, each cut into tiles of the output. */
typedef struct {
    const hr_kernel_call *call;
    hr_gemm first;
    size_t count, tile_rows, tile_columns;
} products;

static hr_matrix last_two_axes(const hr_tensor *tensor, bool transposed) {
    hr_matrix stored = {tensor->data, tensor->shape.dims[tensor->shape.rank - 1], 1};
    return transposed ? hr_matrix_transposed(stored) : stored;
}

static const hr_tensor *operand_of(const hr_kernel_call *call) {
    const hr_fused_matmul_params *params = call->params;
    return call->in[2 + params->has_bias + params->has_addend];
}

static void finish_run(const void *context, float *run, size_t count) {
    const hr_kernel_call *call = context;
    const hr_fused_matmul_params *params = call->params;
    ptrdiff_t offset = run - (float *)call->out[0]->data;
    if (params->then == HR_THEN_EXACT_GELU || params->then == HR_THEN_TANH_GELU) {
        float *slope = params->gives_slope ? (float *)call->out[1]->data + offset : NULL;
        hr_wide_of(call)->gelu(run, slope, run, count, params->then == HR_THEN_TANH_GELU);
        return;
    }
    const hr_tensor *operand = operand_of(call);
    const void *in[] = {operand ? (const float *)operand->data + offset : run, run, run};
    hr_cpu_of(call)->lanes->floats[hr_then_functions[params->then]](run, in, count);
}

static void add_fused_parts(const hr_kernel_call *call, hr_gemm *product) {
    const hr_fused_matmul_params *params = call->params;
    if (params->has_bias) product->bias = call->in[2]->data;
    if (params->has_addend) product->addend = call->in[2 + params->has_bias]->data;
    if (params->then != HR_THEN_NOTHING) product->finish = finish_run;
    product->context = call;
    if (operand_of(call)) product->partner = operand_of(call)->data;
    if (params->gives_slope) product->partner = call->out[1]->data;
    if (params->gives_row_sums) product->row_sums = call->out[1]->data;
}

/* The parameters of a fused product start with those of a plain one. */
static products products_of(const hr_kernel_call *call) {
    const hr_matmul_params *params = call->params;
    const hr_shape *a = &call->in[0]->shape, *out = &call->out[0]->shape;
    hr_gemm first = {
        .rows = out->dims[out->rank - 2],
        .columns = out->dims[out->rank - 1],
        .depth = a->dims[a->rank - 1 - params->transpose_a],
        .a = last_two_axes(call->in[0], params->transpose_a),
        .b = last_two_axes(call->in[1], params->transpose_b),
        .out = call->out[0]->data,
        .out_stride = out->dims[out->rank - 1],
    };
    if (call->op == &hr_op_fused_matmul) add_fused_parts(call, &first);
    size_t count = hr_shape_span(out, 0, out->rank - 2);
    if (call->in[1]->shape.rank == 2 && !params->transpose_a) { /* the batch is just more rows */
        first.rows *= count;
        count = 1;
    }
    return (products){call, first, count, HR_MAX(first.rows, 1), HR_MAX(first.columns, 1)};
}

/* Where the factor's matrix for product `index` starts. */
static size_t batch_offset(const hr_shape *factor, const hr_shape *out, size_t index) {
    size_t offset = 0, stride = hr_shape_span(factor, factor->rank - 2, factor->rank);
    for (int back = 3; back <= factor->rank; back++) {
        size_t length = out->dims[out->rank - back], own = factor->dims[factor->rank - back];
        offset += index % length % own * stride;
        index /= length;
        stride *= own;
    }
    return offset;
}

static size_t tiles_in_each(const products *p) {
    return HR_CEIL_DIV(p->first.rows, p->tile_rows) * HR_CEIL_DIV(p->first.columns, p->tile_columns);
}

static hr_gemm tile_of(const products *p, size_t number) {
    const hr_kernel_call *call = p->call;
    size_t index = number / tiles_in_each(p), tile = number % tiles_in_each(p);
    size_t across = HR_CEIL_DIV(p->first.columns, p->tile_columns);
    hr_gemm product = p->first;
    product.a.data += batch_offset(&call->in[0]->shape, &call->out[0]->shape, index);
    product.b.data += batch_offset(&call->in[1]->shape, &call->out[0]->shape, index);
    product.out += index * product.rows * product.columns;
    if (product.partner) product.partner += index * product.rows * product.columns;
    if (product.addend) product.addend += index * product.rows * product.columns;
    return hr_gemm_part(&product, tile / across * p->tile_rows, p->tile_rows, tile % across * p->tile_columns,
                        p->tile_columns);
}

/* Each tile packs its own part of the factors, so there are no more tiles than asked, and they are squarish.
 */
static void choose_tiles(products *p, size_t most, size_t row_multiple, size_t least_terms) {
    enum { COLUMN_MULTIPLE = 16 };
    const hr_gemm *whole = &p->first;
    size_t tiles = HR_CEIL_DIV(most, HR_MAX(p->count, 1)), best = SIZE_MAX;
    tiles = HR_MIN(tiles, whole->rows * whole->columns * whole->depth / least_terms);
    for (size_t down = 1; down <= tiles; down++) {
        if (tiles % down != 0) continue;
        size_t rows = HR_ROUND_UP(HR_CEIL_DIV(whole->rows, down), row_multiple);
        size_t columns = HR_ROUND_UP(HR_CEIL_DIV(whole->columns, tiles / down), COLUMN_MULTIPLE);
        if (rows + columns > best) continue;
        best = rows + columns;
        p->tile_rows = rows;
        p->tile_columns = columns;
    }
}

static void run_tiles(const products *p, hr_piece_fn run) {
    enum { TERMS_A_PIECE = 1 << 17 };
    size_t grain = HR_CEIL_DIV(TERMS_A_PIECE, p->tile_rows * p->tile_columns * HR_MAX(p->first.depth, 1));
    hr_parallel_for(hr_cpu_of(p->call)->pool, p->count * tiles_in_each(p), grain, run, p);
}

/* The tiles change no bit here, so they can follow the number of threads. */
static products tiled_for_threads(const hr_kernel_call *call) {
    enum { LEAST_TERMS = 1 << 17 };
    products p = products_of(call);
    choose_tiles(&p, (size_t)hr_parallel_threads(hr_cpu_of(call)->pool), HR_STRIP_ROWS, LEAST_TERMS);
    return p;
}

static bool is_one_piece(const products *p) {
    return p->count * tiles_in_each(p) <= 1;
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    products p = tiled_for_threads(call);
    size_t threads = is_one_piece(&p) ? 1 : (size_t)hr_parallel_threads(hr_cpu_of(call)->pool);
    *scratch_size = hr_gemm_scratch_size(&p.first) * threads;
    return HR_OK;
}

static void multiply_tiles(const void *context, hr_piece piece) {
    const products *p = context;
    size_t offset = is_one_piece(p) ? 0 : (size_t)piece.thread * hr_gemm_scratch_size(&p->first);
    for (size_t number = piece.begin; number < piece.end; number++) {
        hr_gemm tile = tile_of(p, number);
        hr_gemm_run(hr_wide_of(p->call), &tile, (uint8_t *)p->call->scratch + offset);
    }
}

static hr_status matmul(const hr_kernel_call *call) {
    products p = tiled_for_threads(call);
    run_tiles(&p, multiply_tiles);
    return HR_OK;
}

const hr_kernel hr_matrix_kernels[] = {
    {&hr_op_matmul, .prepare = prepare, .run = matmul},
    {&hr_op_fused_matmul, .prepare = prepare, .run = matmul},
    {0},
};

static hr_blas_factor blas_factor(hr_matrix matrix, bool transposed) {
    return (hr_blas_factor){matrix.data, (int)(transposed ? matrix.column_stride : matrix.row_stride),
                            transposed};
}

static void multiply_tiles_by_blas(const void *context, hr_piece piece) {
    const products *p = context;
    const hr_matmul_params *params = p->call->params;
    for (size_t number = piece.begin; number < piece.end; number++) {
        hr_gemm tile = tile_of(p, number);
        hr_blas_multiply(&(hr_blas_product){
            .rows = (int)tile.rows,
            .columns = (int)tile.columns,
            .depth = (int)tile.depth,
            .a = blas_factor(tile.a, params->transpose_a),
            .b = blas_factor(tile.b, params->transpose_b),
            .out = tile.out,
            .out_stride = (int)tile.out_stride,
        });
        hr_gemm_finish(&tile);
    }
}

/* With AVX2, our own loops measure faster until every side is long, mostly because threads need not pack the
 * same blocks again. Their portable form is no match for OpenBLAS. */
static bool suits_blas(const hr_kernel_call *call) {
    enum { LONG_SIDE = 1536 };
    hr_gemm p = products_of(call).first;
    size_t shortest = HR_MIN(HR_MIN(p.rows, p.columns), p.depth);
    return HR_HAS_BLAS && shortest >= (hr_cpu_of(call)->cpu_flags & HR_CPU_AVX2 ? LONG_SIDE : 1) &&
           HR_MAX(HR_MAX(p.rows, p.columns), p.depth) <= INT_MAX;
}

static hr_status prepare_blas(const hr_kernel_call *call, size_t *scratch_size) {
    (void)scratch_size;
    return hr_blas_load(call->err);
}

/* How OpenBLAS rounds depends on the tile, so the shapes alone choose them. */
static hr_status matmul_blas(const hr_kernel_call *call) {
    enum { MOST_TILES = 16, ROW_MULTIPLE = 16, LEAST_TERMS = 1 << 20 };
    products p = products_of(call);
    choose_tiles(&p, MOST_TILES, ROW_MULTIPLE, LEAST_TERMS);
    run_tiles(&p, multiply_tiles_by_blas);
    return HR_OK;
}

const hr_kernel hr_blas_kernels[] = {
    {&hr_op_matmul, .accepts = suits_blas, .prepare = prepare_blas, .run = matmul_blas},
    {&hr_op_fused_matmul, .accepts = suits_blas, .prepare = prepare_blas, .run = matmul_blas},
    {0},
};
