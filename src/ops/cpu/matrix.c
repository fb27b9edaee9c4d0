#include "ops/matrix.h"
#include "ops/cpu/blas.h"
#include "ops/cpu/cpu.h"

#include <limits.h>

/* A factor as the product sees it, after any transposition. */
typedef struct {
    const float *data;
    size_t row_stride, column_stride;
} factor;

typedef struct {
    const hr_kernel_call *call;
    factor a, b; /* [rows, depth] and [depth, columns] */
    float *out;
    size_t rows, columns, depth;
    size_t tile_rows, tile_columns;
} product;

static factor factor_of(const hr_tensor *matrix, bool transposed) {
    size_t stride = matrix->shape.dims[1];
    return transposed ? (factor){matrix->data, 1, stride} : (factor){matrix->data, stride, 1};
}

static const float *element(const factor *matrix, size_t row, size_t column) {
    return matrix->data + row * matrix->row_stride + column * matrix->column_stride;
}

static product product_of(const hr_kernel_call *call) {
    const hr_matmul_params *params = call->params;
    return (product){
        .call = call,
        .a = factor_of(call->in[0], params->transpose_a),
        .b = factor_of(call->in[1], params->transpose_b),
        .out = call->out[0]->data,
        .rows = call->out[0]->shape.dims[0],
        .columns = call->out[0]->shape.dims[1],
        .depth = call->in[0]->shape.dims[params->transpose_a ? 0 : 1],
    };
}

static hr_status matmul(const hr_kernel_call *call) {
    product p = product_of(call);
    for (size_t row = 0; row < p.rows; row++) {
        for (size_t column = 0; column < p.columns; column++) {
            float sum = 0;
            for (size_t k = 0; k < p.depth; k++) sum += *element(&p.a, row, k) * *element(&p.b, k, column);
            p.out[row * p.columns + column] = sum;
        }
    }
    return HR_OK;
}

const hr_kernel hr_matrix_kernels[] = {
    {&hr_op_matmul, .run = matmul},
    {0},
};

/* OpenBLAS, on tiles of the output. How it rounds depends on the tile, so the shapes alone choose them. */

enum { MOST_TILES = 16, SMALL_TILE_TERMS = 1 << 20, SHORTEST_CUT_SIDE = 64, TILE_MULTIPLE = 16 };

static void choose_tiles(product *p) {
    p->tile_rows = p->rows;
    p->tile_columns = p->columns;
    for (size_t tiles = 1; tiles < MOST_TILES; tiles *= 2) {
        size_t *longer = p->tile_rows >= p->tile_columns ? &p->tile_rows : &p->tile_columns;
        if (*longer < SHORTEST_CUT_SIDE || p->tile_rows * p->tile_columns * p->depth <= SMALL_TILE_TERMS)
            return;
        *longer = HR_ROUND_UP(HR_CEIL_DIV(*longer, 2), TILE_MULTIPLE);
    }
}

static void multiply_tile(const void *context, hr_piece piece) {
    const product *p = context;
    const hr_matmul_params *params = p->call->params;
    size_t across = HR_CEIL_DIV(p->columns, p->tile_columns);
    size_t row = piece.begin / across * p->tile_rows, column = piece.begin % across * p->tile_columns;
    hr_blas_multiply(&(hr_blas_product){
        .rows = HR_MIN(p->tile_rows, p->rows - row),
        .columns = HR_MIN(p->tile_columns, p->columns - column),
        .depth = p->depth,
        .a = {element(&p->a, row, 0), p->call->in[0]->shape.dims[1], params->transpose_a},
        .b = {element(&p->b, 0, column), p->call->in[1]->shape.dims[1], params->transpose_b},
        .out = p->out + row * p->columns + column,
        .out_stride = p->columns,
    });
}

static bool suits_blas(const hr_kernel_call *call) {
    product p = product_of(call);
    return HR_MIN(HR_MIN(p.rows, p.columns), p.depth) > 0 &&
           HR_MAX(HR_MAX(p.rows, p.columns), p.depth) <= INT_MAX;
}

static hr_status prepare_blas(const hr_kernel_call *call, size_t *scratch_size) {
    (void)scratch_size;
    return hr_blas_load(call->err);
}

static hr_status matmul_blas(const hr_kernel_call *call) {
    product p = product_of(call);
    choose_tiles(&p);
    size_t tiles = HR_CEIL_DIV(p.rows, p.tile_rows) * HR_CEIL_DIV(p.columns, p.tile_columns);
    hr_parallel_for(hr_cpu_of(call)->pool, tiles, 1, multiply_tile, &p);
    return HR_OK;
}

const hr_kernel hr_blas_kernels[] = {
    {&hr_op_matmul, .accepts = suits_blas, .prepare = prepare_blas, .run = matmul_blas},
    {0},
};
