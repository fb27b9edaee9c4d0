#include "ops/cpu/gemm.h"

/* A packed block of the right factor stays in the second cache, and a strip of the left one in the first. */
enum { BLOCK_DEPTH = 256, BLOCK_FLOATS = 256 * 256, GATHERED_ROWS = 8 * HR_STRIP_ROWS, GATHERED_STRIDE = 8 };

/* Equal parts, so that the last is no sliver. */
static size_t even_part(size_t length, size_t most, size_t multiple) {
    size_t parts = HR_MAX(HR_CEIL_DIV(length, most), 1);
    return HR_MAX(HR_ROUND_UP(HR_CEIL_DIV(length, parts), multiple), multiple);
}

static size_t packed_floats(size_t columns, size_t depth) {
    return HR_MIN(hr_packed_size(HR_MIN(depth, BLOCK_DEPTH), columns), BLOCK_FLOATS);
}

static bool needs_gathering(const hr_gemm *product) {
    return product->a.column_stride != 1;
}

size_t hr_gemm_scratch_size(const hr_gemm *product) {
    size_t strips =
        needs_gathering(product) ? HR_CEIL_DIV(HR_MIN(product->rows, GATHERED_ROWS), HR_STRIP_ROWS) : 0;
    size_t gathered = strips * HR_MIN(product->depth, BLOCK_DEPTH) * GATHERED_STRIDE;
    return HR_ROUND_UP((packed_floats(product->columns, product->depth) + gathered) * sizeof(float), 64);
}

hr_gemm hr_gemm_part(const hr_gemm *product, size_t row, size_t rows, size_t column, size_t columns) {
    hr_gemm part = *product;
    part.rows = HR_MIN(rows, product->rows - row);
    part.columns = HR_MIN(columns, product->columns - column);
    part.a = hr_matrix_from(part.a, row, 0);
    part.b = hr_matrix_from(part.b, 0, column);
    part.out += row * part.out_stride + column;
    if (part.addend) part.addend += row * part.out_stride + column;
    if (part.bias) part.bias += column;
    return part;
}

/* A left factor that is stored transposed would spend a line of the cache, and often a page, on each step of
 * a strip. This copies several strips at once, so that each is consecutive. */
static void gather_strips(float *room, hr_matrix a, size_t rows, size_t depth) {
    enum { AHEAD = 8 };
    for (size_t k = 0; k < depth; k++) {
        const float *from = a.data + k * a.column_stride;
        for (size_t row = 0; k + AHEAD < depth && row < rows; row += 16)
            __builtin_prefetch(from + AHEAD * a.column_stride + row);
        float *to = room + k * GATHERED_STRIDE;
        size_t row = 0;
        for (; row + HR_STRIP_ROWS <= rows; row += HR_STRIP_ROWS, to += depth * GATHERED_STRIDE)
            memcpy(to, from + row, HR_STRIP_ROWS * sizeof *to);
        for (; row < rows; row++) *to++ = from[row];
    }
}

/* The terms from `first` up to `first + depth`, for a block's columns. */
static void multiply_block(const hr_wide_kernels *wide, const hr_gemm *block, size_t first, size_t depth,
                           float *packed, float *gathered) {
    hr_panels panels = wide->pack(packed, hr_matrix_from(block->b, first, 0), depth, block->columns);
    bool gathers = needs_gathering(block), finishes = block->finish && first + depth == block->depth;
    for (size_t row = 0; row < block->rows; row += HR_STRIP_ROWS) {
        hr_gemm strip = hr_gemm_part(block, row, HR_STRIP_ROWS, 0, block->columns);
        hr_matrix a = hr_matrix_from(strip.a, 0, first);
        if (gathers) {
            if (row % GATHERED_ROWS == 0)
                gather_strips(gathered, a, HR_MIN(GATHERED_ROWS, block->rows - row), depth);
            a = (hr_matrix){gathered + row % GATHERED_ROWS / HR_STRIP_ROWS * depth * GATHERED_STRIDE, 1,
                            GATHERED_STRIDE};
        }
        wide->multiply(&(hr_panel_product){strip.rows, strip.columns, depth, a, panels, strip.out,
                                           strip.out_stride, first == 0 ? strip.addend : strip.out,
                                           first == 0 ? strip.bias : NULL});
        for (size_t i = 0; finishes && i < strip.rows; i++)
            block->finish(block->context, strip.out + i * strip.out_stride, strip.columns);
    }
}

void hr_gemm_run(const hr_wide_kernels *wide, const hr_gemm *product, void *scratch) {
    size_t depth = even_part(product->depth, BLOCK_DEPTH, 1);
    size_t columns = even_part(product->columns, BLOCK_FLOATS / depth / HR_WIDEST_PANEL * HR_WIDEST_PANEL,
                               wide->panel_width);
    float *packed = scratch, *gathered = packed + packed_floats(product->columns, product->depth);
    for (size_t column = 0; column < product->columns; column += columns) {
        hr_gemm block = hr_gemm_part(product, 0, product->rows, column, columns);
        for (size_t first = 0; first == 0 || first < product->depth; first += depth)
            multiply_block(wide, &block, first, HR_MIN(depth, product->depth - first), packed, gathered);
    }
}
