#include "ops/cpu/gemm.h"

/* A packed block of the right factor stays in the second cache, and a strip of the left one in the first. */
enum { BLOCK_DEPTH = 256, BLOCK_FLOATS = 256 * 256, GATHERED_ROWS = 8 * HR_STRIP_ROWS, GATHERED_STRIDE = 8 };

enum { LINE_FLOATS = 16, COLUMNS_AT_ONCE = HR_WIDEST_PANEL, MOST_LINES_A_TURN = 24 };

/* Equal parts, so that the last is no sliver. */
static size_t even_part(size_t length, size_t most, size_t multiple) {
    size_t parts = HR_MAX(HR_CEIL_DIV(length, most), 1);
    return HR_MAX(HR_ROUND_UP(HR_CEIL_DIV(length, parts), multiple), multiple);
}

static bool needs_gathering(const hr_gemm *product) {
    return product->a.column_stride != 1;
}

/* A left factor is gathered again for each block of columns, so it gets blocks that are shallow and wide. */
static size_t most_depth(const hr_gemm *product) {
    return needs_gathering(product) ? BLOCK_DEPTH / 2 : BLOCK_DEPTH;
}

static size_t packed_floats(const hr_gemm *product) {
    return HR_MIN(hr_packed_size(HR_MIN(product->depth, most_depth(product)), product->columns),
                  BLOCK_FLOATS);
}

/* One line more than it needs, or all the strips would fall into the same sets of the cache. */
static size_t gathered_strip_floats(size_t depth) {
    return depth * GATHERED_STRIDE + LINE_FLOATS;
}

size_t hr_gemm_scratch_size(const hr_gemm *product) {
    size_t strips =
        needs_gathering(product) ? HR_CEIL_DIV(HR_MIN(product->rows, GATHERED_ROWS), HR_STRIP_ROWS) : 0;
    size_t gathered = strips * gathered_strip_floats(HR_MIN(product->depth, most_depth(product)));
    return HR_ROUND_UP((packed_floats(product) + gathered) * sizeof(float), 64);
}

hr_gemm hr_gemm_part(const hr_gemm *product, size_t row, size_t rows, size_t column, size_t columns) {
    hr_gemm part = *product;
    part.rows = HR_MIN(rows, product->rows - row);
    part.columns = HR_MIN(columns, product->columns - column);
    part.a = hr_matrix_from(part.a, row, 0);
    part.b = hr_matrix_from(part.b, 0, column);
    part.out += row * part.out_stride + column;
    if (part.addend) part.addend += row * part.out_stride + column;
    if (part.partner) part.partner += row * part.out_stride + column;
    if (part.bias) part.bias += column;
    if (part.row_sums) part.row_sums = column == 0 ? part.row_sums + row : NULL;
    return part;
}

/* Memory that is needed next, in runs too short for the processor to foresee. It is asked for a little at a
 * time, so that it arrives while the arithmetic goes on. */
typedef struct {
    const float *run;
    size_t runs, length, stride;
    size_t done, lines_a_turn;
} upcoming;

static upcoming upcoming_part(hr_matrix matrix, size_t rows, size_t columns, size_t turns) {
    upcoming part = {matrix.data, rows, columns, matrix.row_stride, 0, 0};
    if (matrix.column_stride != 1) part = (upcoming){matrix.data, columns, rows, matrix.column_stride, 0, 0};
    part.lines_a_turn =
        HR_MIN(HR_CEIL_DIV(part.runs * HR_CEIL_DIV(part.length, LINE_FLOATS), turns), MOST_LINES_A_TURN);
    return part;
}

static void fetch_some(upcoming *part) {
    for (size_t line = 0; line < part->lines_a_turn && part->runs > 0; line++) {
        __builtin_prefetch(part->run + part->done, 0, 2);
        part->done += LINE_FLOATS;
        if (part->done < part->length) continue;
        part->done = 0;
        if (--part->runs > 0) part->run += part->stride;
    }
}

/* A left factor that is stored transposed would spend a line of the cache, and often a page, on each step of
 * a strip. This copies several strips at once, so that each is consecutive. */
static void gather_strips(float *room, hr_matrix a, size_t rows, size_t depth) {
    for (size_t k = 0; k < depth; k++) {
        const float *from = a.data + k * a.column_stride;
        float *to = room + k * GATHERED_STRIDE;
        size_t row = 0;
        for (; row + HR_STRIP_ROWS <= rows; row += HR_STRIP_ROWS, to += gathered_strip_floats(depth))
            memcpy(to, from + row, HR_STRIP_ROWS * sizeof *to);
        for (; row < rows; row++) *to++ = from[row];
    }
}

HR_ALWAYS_INLINE void sum_steps(float *sums, hr_matrix a, size_t rows, size_t depth) {
    for (size_t k = 0; k < depth; k++)
        for (size_t row = 0; row < rows; row++) sums[row] += a.data[k * a.column_stride + row];
}

/* `a` is stored transposed, and has at most GATHERED_ROWS rows. */
static void add_row_sums(float *totals, hr_matrix a, size_t rows, size_t depth, bool is_first) {
    float sums[GATHERED_ROWS] = {0};
    if (rows == GATHERED_ROWS) /* with a constant count, the sums stay in registers */
        sum_steps(sums, a, GATHERED_ROWS, depth);
    else
        sum_steps(sums, a, rows, depth);
    for (size_t row = 0; row < rows; row++) totals[row] = is_first ? sums[row] : totals[row] + sums[row];
}

void hr_gemm_finish(const hr_gemm *product) {
    const hr_gemm *p = product;
    for (size_t row = 0; row < p->rows; row++) {
        float *out = p->out + row * p->out_stride;
        for (size_t i = 0; p->bias && i < p->columns; i++) out[i] += p->bias[i];
        for (size_t i = 0; p->addend && i < p->columns; i++) out[i] += p->addend[row * p->out_stride + i];
        if (p->finish) p->finish(p->context, out, p->columns);
    }
    for (size_t first = 0; p->row_sums && first < p->depth; first += BLOCK_DEPTH)
        for (size_t row = 0; row < p->rows; row += GATHERED_ROWS)
            add_row_sums(p->row_sums + row, hr_matrix_from(p->a, row, first),
                         HR_MIN(GATHERED_ROWS, p->rows - row), HR_MIN(BLOCK_DEPTH, p->depth - first),
                         first == 0);
}

/* Some columns of a product, and a stretch of its depth. */
typedef struct {
    const hr_wide_kernels *wide;
    const hr_gemm *product;
    size_t first, depth;
    hr_panels b;
    float *gathered;
    upcoming left;
} block;

static void multiply_strip(block *k, size_t row, hr_matrix a) {
    const hr_gemm *p = k->product;
    size_t rows = HR_MIN(HR_STRIP_ROWS, p->rows - row), corner = row * p->out_stride;
    bool is_first = k->first == 0, finishes = p->finish && k->first + k->depth == p->depth;
    upcoming partner = {0};
    if (finishes && p->partner)
        partner = upcoming_part((hr_matrix){p->partner + corner, p->out_stride, 1}, rows, p->columns,
                                HR_CEIL_DIV(p->columns, COLUMNS_AT_ONCE));
    const float *addend = is_first ? p->addend : p->out, *bias = is_first ? p->bias : NULL;
    size_t step = COLUMNS_AT_ONCE / k->wide->panel_width * k->b.panel_stride;
    hr_panel_product part = {rows, 0, k->depth, a, k->b, .out_stride = p->out_stride};
    for (size_t column = 0; column < p->columns; column += COLUMNS_AT_ONCE, part.b.data += step) {
        fetch_some(&k->left);
        fetch_some(&partner);
        part.columns = HR_MIN(COLUMNS_AT_ONCE, p->columns - column);
        part.out = p->out + corner + column;
        part.addend = addend ? addend + corner + column : NULL;
        part.bias = bias ? bias + column : NULL;
        k->wide->multiply(&part);
    }
    for (size_t i = 0; finishes && i < rows; i++)
        p->finish(p->context, p->out + corner + i * p->out_stride, p->columns);
}

static void multiply_block(block *k) {
    const hr_gemm *p = k->product;
    size_t group = needs_gathering(p) ? GATHERED_ROWS : HR_STRIP_ROWS;
    size_t turns = group / HR_STRIP_ROWS * HR_CEIL_DIV(p->columns, COLUMNS_AT_ONCE);
    for (size_t row = 0; row < p->rows; row += group) {
        size_t rows = HR_MIN(group, p->rows - row), next = row + rows;
        hr_matrix a = hr_matrix_from(p->a, row, k->first);
        if (next < p->rows)
            k->left =
                upcoming_part(hr_matrix_from(a, rows, 0), HR_MIN(group, p->rows - next), k->depth, turns);
        if (p->row_sums) add_row_sums(p->row_sums + row, a, rows, k->depth, k->first == 0);
        if (needs_gathering(p)) {
            gather_strips(k->gathered, a, rows, k->depth);
            a = (hr_matrix){k->gathered, 1, GATHERED_STRIDE};
        }
        for (size_t strip = row; strip < next; strip += HR_STRIP_ROWS) {
            if (strip > row) a.data += gathered_strip_floats(k->depth);
            multiply_strip(k, strip, a);
        }
    }
}

void hr_gemm_run(const hr_wide_kernels *wide, const hr_gemm *product, void *scratch) {
    size_t depth = even_part(product->depth, most_depth(product), 1);
    size_t most_columns = BLOCK_FLOATS / depth / HR_WIDEST_PANEL * HR_WIDEST_PANEL;
    size_t columns = even_part(product->columns, most_columns, wide->panel_width);
    for (size_t column = 0; column < product->columns; column += columns) {
        hr_gemm part = hr_gemm_part(product, 0, product->rows, column, columns);
        for (size_t first = 0; first == 0 || first < part.depth; first += depth) {
            block k = {wide, &part, first, HR_MIN(depth, part.depth - first),
                       .gathered = (float *)scratch + packed_floats(product)};
            k.b = wide->pack(scratch, hr_matrix_from(part.b, first, 0), k.depth, part.columns);
            multiply_block(&k);
        }
    }
}
