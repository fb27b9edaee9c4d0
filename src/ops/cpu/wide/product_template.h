/* Packing and multiplying. A tile of 6 rows by 2 vectors keeps its 12 sums in registers. */
#include "ops/cpu/vector.h"

static void pack_rows(float *room, hr_matrix b, size_t depth, size_t columns) {
    for (size_t k = 0; k < depth; k++) {
        const float *row = b.data + k * b.row_stride;
        float *to = room + k * PANEL;
        size_t column = 0;
        for (; column + PANEL <= columns; column += PANEL, to += depth * PANEL) {
            store(to, load(row + column));
            store(to + LANES, load(row + column + LANES));
        }
        if (column == columns) continue;
        size_t rest = columns - column;
        store(to, load_some(row + column, rest));
        store(to + LANES, rest > LANES ? load_some(row + column + LANES, rest - LANES) : splat(0));
    }
}

#if HR_VECTOR_FLOATS >= 8
/* Turns 8 columns, each consecutive in memory, into part of a panel. Loading halves saves shuffles. */
HR_ALWAYS_INLINE void pack_eight_columns(float *room, const float *from, size_t stride, size_t depth) {
    size_t k = 0;
    for (; k + 4 <= depth; k += 4, room += 4 * PANEL) {
        __m256 pairs[4];
        for (size_t i = 0; i < 4; i++)
            pairs[i] = _mm256_loadu2_m128(from + (i + 4) * stride + k, from + i * stride + k);
        __m256 early[] = {_mm256_unpacklo_ps(pairs[0], pairs[1]), _mm256_unpacklo_ps(pairs[2], pairs[3])};
        __m256 late[] = {_mm256_unpackhi_ps(pairs[0], pairs[1]), _mm256_unpackhi_ps(pairs[2], pairs[3])};
        _mm256_storeu_ps(room, _mm256_shuffle_ps(early[0], early[1], _MM_SHUFFLE(1, 0, 1, 0)));
        _mm256_storeu_ps(room + PANEL, _mm256_shuffle_ps(early[0], early[1], _MM_SHUFFLE(3, 2, 3, 2)));
        _mm256_storeu_ps(room + 2 * PANEL, _mm256_shuffle_ps(late[0], late[1], _MM_SHUFFLE(1, 0, 1, 0)));
        _mm256_storeu_ps(room + 3 * PANEL, _mm256_shuffle_ps(late[0], late[1], _MM_SHUFFLE(3, 2, 3, 2)));
    }
    if (k < depth) hr_transpose(room, PANEL, from + k, stride, 8, depth - k);
}
#endif

static void pack_columns(float *room, hr_matrix b, size_t depth, size_t columns) {
    for (size_t column = 0; column < columns; column += PANEL, room += depth * PANEL) {
        const float *from = b.data + column * b.column_stride;
        size_t width = HR_MIN(PANEL, columns - column), done = 0;
        if (width < PANEL) memset(room, 0, depth * PANEL * sizeof *room);
#if HR_VECTOR_FLOATS >= 8
        for (; done + 8 <= width; done += 8)
            pack_eight_columns(room + done, from + done * b.column_stride, b.column_stride, depth);
#endif
        if (done < width)
            hr_transpose(room + done, PANEL, from + done * b.column_stride, b.column_stride, width - done,
                         depth);
    }
}

static hr_panels pack(float *room, hr_matrix b, size_t depth, size_t columns) {
    (b.column_stride == 1 ? pack_rows : pack_columns)(room, b, depth, columns);
    return (hr_panels){room, depth * PANEL};
}

/* `rows` and `vectors` are constants wherever this is used. The last vector has `lanes` columns. */
HR_ALWAYS_INLINE void multiply_tile(const hr_panel_product *p, size_t row, size_t column, int rows,
                                    int vectors, size_t lanes) {
    const size_t row_stride = p->a.row_stride, step = p->a.column_stride, out_stride = p->out_stride;
    const size_t corner = row * out_stride + column;
    const float *a = p->a.data + row * row_stride, *b = p->b.data + column / PANEL * p->b.panel_stride;
    const float *addend = p->addend, *bias = p->bias;
    float *out = p->out + corner;
    vec sums[HR_STRIP_ROWS][2];
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
        __builtin_prefetch(out + i * out_stride + (vectors - 1) * LANES + lanes - 1);
        if (addend) __builtin_prefetch(addend + corner + i * out_stride);
        sums[i][0] = bias ? load_some(bias + column, vectors == 1 ? lanes : LANES) : splat(0);
        sums[i][1] = bias && vectors == 2 ? load_some(bias + column + LANES, lanes) : splat(0);
    }
#pragma GCC unroll 4
    for (const float *end = b + p->depth * PANEL; b < end; a += step, b += PANEL) {
        vec left = load(b), right = load(b + LANES);
#pragma GCC unroll 6
        for (int i = 0; i < rows; i++) {
            vec factor = splat(a[i * row_stride]);
            sums[i][0] = madd(factor, left, sums[i][0]);
            if (vectors == 2) sums[i][1] = madd(factor, right, sums[i][1]);
        }
    }
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
#pragma GCC unroll 2
        for (int v = 0; v < vectors; v++) {
            size_t at = i * out_stride + (size_t)v * LANES, count = v == vectors - 1 ? lanes : LANES;
            store_some(out + at, addend ? sums[i][v] + load_some(addend + corner + at, count) : sums[i][v],
                       count);
        }
    }
}

HR_ALWAYS_INLINE void multiply_strip(const hr_panel_product *p, size_t row, int rows) {
    size_t column = 0;
    for (; column + PANEL <= p->columns; column += PANEL) multiply_tile(p, row, column, rows, 2, LANES);
    size_t rest = p->columns - column;
    if (rest > LANES)
        multiply_tile(p, row, column, rows, 2, rest - LANES);
    else if (rest > 0)
        multiply_tile(p, row, column, rows, 1, rest);
}

static void multiply(const hr_panel_product *p) {
    size_t row = 0;
    for (; row + HR_STRIP_ROWS <= p->rows; row += HR_STRIP_ROWS) multiply_strip(p, row, HR_STRIP_ROWS);
    size_t rest = p->rows - row;
    if (rest & 4) multiply_strip(p, row, 4);
    if (rest & 2) multiply_strip(p, row, 2); /* a rest below 6 never holds both */
    if (rest & 1) multiply_strip(p, p->rows - 1, 1);
}
